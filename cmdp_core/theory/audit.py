"""Running the three algorithms with the truth in view, to evaluate both sides of each statement.

Sums run over every episode; the sides are recorded at about a hundred. Averages over a
continuous space use its fixed sample.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from cmdp_core.agents.count_bonus import confidence_logs
from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.linear import LinearAgent
from cmdp_core.agents.uc3rl import UC3RL
from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.common.pace import Progress, part_of
from cmdp_core.envs.assumptions import Coverage, coverage
from cmdp_core.oracles.base import Estimate
from cmdp_core.runs.full_run import recorded_episodes
from cmdp_core.runs.simulation import Simulation, simulate
from cmdp_core.runs.specs import RunSpec
from cmdp_core.theory import inequalities
from cmdp_core.theory.bounds import BOUNDS, Problem
from cmdp_core.theory.statements import STATEMENTS

_HELLINGER_NUMBERS = 2_000_000  # in one dense transition table

Sides = list[tuple[float, float]]


@dataclass(frozen=True)
class Check:
    """One statement on one run. With `obstacles`, its conditions are not met."""

    episodes: Ints
    sides: Floats  # [episodes, (left, right)], or empty where they cannot be computed
    obstacles: Sequence[str]
    note: str = ""

    @property
    def verdict(self) -> Literal["holds", "violated", "not applicable"]:
        """What the run shows."""
        if self.obstacles:
            return "not applicable"
        return "holds" if inequalities.holds(*self.sides.T) else "violated"


@dataclass
class Audit:
    """The checks by statement; each algorithm's regret; and UC³RL's V̂ − V* per context."""

    episodes: Ints
    checks: dict[str, Check] = field(default_factory=dict)
    regret: dict[str, Floats] = field(default_factory=dict)
    problems: dict[str, Problem] = field(default_factory=dict)  # those whose theorem has a bound
    optimism: Floats | None = None
    contexts: Sequence[str] = ()  # their names
    weights: Floats | None = None  # and chances

    def add(self, key: str, sides: Sides, obstacles: Sequence[str], note: str = "") -> None:
        """Record a statement. Empty obstacles are left out."""
        self.checks[key] = Check(self.episodes, np.array(sides), [o for o in obstacles if o], note)


def audit(runs: Mapping[str, RunSpec], progress: Progress = lambda _: None) -> Audit:
    """Check every statement. `runs` share one environment and T, and differ in the algorithm."""
    result = Audit(recorded_episodes(next(iter(runs.values())).episodes))
    for done, run in enumerate(runs.values()):
        sim = simulate(run)
        rounds = _rounds(run.episodes, part_of(progress, done, len(runs)))
        if isinstance(sim.agent, UC3RL):
            _levy(sim, sim.agent, rounds, result)
        else:
            assert isinstance(sim.agent, LinearAgent)
            _deng(sim, sim.agent, rounds, result)
    for key in STATEMENTS:
        if key not in result.checks:
            result.add(key, [], ["its algorithm cannot run on this environment"])
    return result


def _rounds(episodes: int, progress: Progress) -> Iterator[int]:
    for t in range(1, episodes + 1):
        yield t
        progress(t / episodes)


def _outside(sim: Simulation, agent: OracleAgent) -> str:
    """Why the statements about a finite class that holds the truth do not apply."""
    if agent.oracle_spec.fitted:
        return f"it is about a finite list, and the class {agent.oracle_spec.name!r} is fitted"
    if agent.growth > 1:
        return "it refits after every episode, and with growth above 1 the estimate is older"
    return "" if 0 in sim.env.reward_origin else "the truth is not in the class"


def _rescaled(sim: Simulation) -> str:
    params = sim.agent.params
    paper = params.reward_bonus == params.dynamics_bonus == 1
    return "" if paper else "the bonuses are rescaled, and it is about the paper's constants"


def _levy(sim: Simulation, agent: UC3RL, rounds: Iterable[int], result: Audit) -> None:
    env, marks = sim.env, set(result.episodes.tolist())
    prior, weights, delta = env.prior, env.context_probabilities, agent.params.delta
    horizon, total, size = env.horizon, sim.episodes, agent.class_size.candidates
    fitted = agent.oracle_spec.fitted
    truths = [env.truth(context) for context in env.contexts]
    dense = (1 if prior.stationary else horizon) * env.n_states**2 * env.n_actions
    too_large = "" if dense <= _HELLINGER_NUMBERS else "too many states for Hellinger distances"

    true_counts, estimated_counts = np.zeros((2, len(weights), *prior.shape))
    distances: dict[int, tuple[Estimate, Floats]] = {}  # per context, for the latest estimate
    lemma_3: Sides = []
    records, optimism, potential, regret = [], [], 0.0, 0.0
    for t in rounds:
        errors, pairs, excess = np.zeros(2), [], []
        for c, (context, truth) in enumerate(zip(env.contexts, truths, strict=True)):
            plan = sim.peek(context)
            assert plan.model is not None
            real, believed = truth.mdp.occupancy(plan.policy), plan.model.occupancy(plan.policy)
            potential += weights[c] * inequalities.potential(believed, estimated_counts[c])
            if t in marks:
                squared = (plan.model.rewards - truth.mdp.rewards) ** 2
                errors[0] += weights[c] * (true_counts[c] * squared).sum()
                excess.append(plan.q[0, env.start_state].max() - truth.value)
                if not too_large:
                    if c not in distances or distances[c][0] is not agent.estimate:
                        same = prior.stationary and not agent.oracle_spec.plugin
                        distances[c] = (
                            agent.estimate,
                            inequalities.hellinger(truth.mdp, plan.model, same),
                        )
                    distance = distances[c][1]
                    errors[1] += weights[c] * (true_counts[c] * distance).sum()
                    pairs.append(
                        inequalities.change_of_measure(real, believed, plan.model.rewards, distance)
                    )
            true_counts[c] += real
            estimated_counts[c] += believed
        regret += sim.step().regret
        if t in marks:
            records.append((potential, *errors, regret))
            optimism.append(excess)
            lemma_3 += [max(pairs, key=lambda p: p[0] / (p[1] + 1e-12))] if pairs else []

    potentials, reward_errors, dynamics_errors, regrets = np.array(records).T
    outside = _outside(sim, agent)
    bound = inequalities.potential_bound(int(np.prod(prior.shape)), result.episodes.astype(float))
    result.add("change-of-measure", lemma_3, [too_large])
    result.add("potential", list(zip(potentials, bound, strict=True)), [])
    limit = 68 * horizon * math.log(2 * total**3 * size / delta)
    result.add(
        "reward-oracle", [] if fitted else [(error, limit) for error in reward_errors], [outside]
    )
    limit = 2 * horizon * math.log(total * horizon * size / delta)
    sides = [] if too_large or fitted else [(error, limit) for error in dynamics_errors]
    result.add("dynamics-oracle", sides, [outside, too_large])

    result.optimism, result.contexts, result.weights = (
        np.array(optimism),
        env.context_labels,
        weights,
    )
    _optimism(sim, agent, result.optimism @ weights, result)
    sides = []
    if not fitted:
        problem = result.problems[agent.name] = Problem(*prior.shape, size, delta)
        sides = [(r, BOUNDS[agent.name](problem, total)) for r in regrets]
    short = "" if total > 1 else "it needs T > 1"
    result.add(agent.name, sides, [_rescaled(sim), outside, short])
    result.regret[agent.name] = regrets


def _optimism(sim: Simulation, agent: UC3RL, excess: Floats, result: Audit) -> None:
    env, h = sim.env, sim.env.horizon
    best = float(env.context_probabilities @ [env.truth(c).value for c in env.contexts])
    logs = confidence_logs(h, agent.class_size, sim.episodes, agent.params.delta)
    slack = math.inf
    if min(agent.beta_r, agent.beta_p) > 1e-200:
        slack = 112 * h**3 * logs[0] / agent.beta_r + 157 * h**4 * logs[1] / agent.beta_p
    finite = math.isfinite(slack)
    obstacles = [
        "" if agent.params.counterfactual == "current" else "it is about the 'current' form",
        "" if h > 10 else "it assumes H > 10",
        "" if finite else "without a bonus its slack is infinite",
        _outside(sim, agent),
    ]
    finite &= not agent.oracle_spec.fitted
    sides = [(best, best + above + slack) for above in excess] if finite else []
    note = f"The slack is {slack:,.1f}, and no value exceeds H = {h}." if finite else ""
    result.add("optimism", sides, obstacles, note)


def _deng(sim: Simulation, agent: LinearAgent, rounds: Iterable[int], result: Audit) -> None:
    env, name, params = sim.env, agent.name, agent.params
    prior, marks = env.prior, set(result.episodes.tolist())
    layout = prior.feature_layout(name, agent.basis)[0]
    cover = coverage(env) if name == "linear-ii" else Coverage(1.0, 1.0)
    problem = Problem(
        *prior.shape, agent.class_size.candidates, params.delta, layout.dimension, params.ridge,
        cover.constant or 1.0,
    )  # fmt: skip
    elliptical = inequalities.EllipticalPotential(
        env.horizon, layout, max(1, problem.regulariser(1))
    )
    lemma_5: Sides = []
    lemma_24: Sides = []
    records, gap, regret = [], 0.0, 0.0
    for t in rounds:
        gap += 0 if agent.fitted else sim.gap()
        if t in marks and name == "linear-i" and not agent.fitted:
            pairs = []
            for context in env.contexts:
                plan = sim.peek(context)
                assert plan.model is not None
                tables = plan.model.rewards, env.mdp(context).rewards, plan.bonus.reward
                pairs.append(inequalities.tightest_reward_error(*tables))
            lemma_5.append(max(pairs, key=lambda p: p[0] / (p[1] + 1e-9)))
        episode = sim.step()
        regret += episode.regret
        elliptical.add(prior.block_features(name, episode.context, agent.basis)[0], episode.samples)
        if t in marks:
            records.append((gap, regret))
            lemma_24.append(elliptical.sides())

    gaps, result.regret[name] = np.array(records).T
    noise = "the rewards are noisy, and Deng's are deterministic" if prior.noisy else ""
    if "elliptical" not in result.checks:
        result.add("elliptical", lemma_24, [])
    obstacles = [_rescaled(sim), noise, _outside(sim, agent), cover.obstacle]
    if name == "linear-i":
        small = "" if params.reward_bonus == 1 else "the reward bonus is rescaled"
        own = "it is about Model I's own ridge estimate, which a fitted class replaces"
        result.add("reward-bonus", lemma_5, [small, noise, own * agent.fitted])
    elif cover.constant and not math.isclose(params.coverage, cover.constant):
        obstacles.append(f"the coverage is not the true C = {cover.constant:.3g}")
    sides = []
    if cover.constant and not agent.fitted:
        result.problems[name] = problem
        sides = [(value, BOUNDS[name](problem, sim.episodes)) for value in gaps]
    result.add(name, sides, obstacles)
