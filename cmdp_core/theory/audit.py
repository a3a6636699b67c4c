"""Running the three algorithms with the truth in view, to evaluate both sides of each statement.

Sums run over every episode; the sides are recorded at about a hundred. Averages over a
continuous space use its fixed sample.
"""

from collections.abc import Iterator, Mapping

from cmdp_core.agents.linear import LinearAgent
from cmdp_core.agents.uc3rl import UC3RL
from cmdp_core.common.pace import Progress, part_of
from cmdp_core.runs.playthrough import recorded_episodes
from cmdp_core.runs.simulation import simulate
from cmdp_core.runs.specs import RunSpec
from cmdp_core.theory import deng, levy
from cmdp_core.theory.checks import Audit
from cmdp_core.theory.statements import STATEMENTS


def audit(runs: Mapping[str, RunSpec], progress: Progress = lambda _: None) -> Audit:
    """Check every statement, and return the findings.

    `runs` holds a run for each algorithm's name. They share one environment and one T.
    """
    result = Audit(recorded_episodes(next(iter(runs.values())).episodes))
    for done, run in enumerate(runs.values()):
        sim = simulate(run)
        rounds = _rounds(run.episodes, part_of(progress, done, len(runs)))
        if isinstance(sim.agent, UC3RL):
            levy.check(sim, sim.agent, rounds, result)
        else:
            assert isinstance(sim.agent, LinearAgent)
            deng.check(sim, sim.agent, rounds, result)
    for key in STATEMENTS:
        if key not in result.checks:
            result.add(key, [], ["its algorithm cannot run on this environment"])
    return result


def _rounds(episodes: int, progress: Progress) -> Iterator[int]:
    for t in range(1, episodes + 1):
        yield t
        progress(t / episodes)
