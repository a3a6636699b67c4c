"""Mean total regret over 1,000 episodes and seeds 0–19, at default parameters.

python benchmarks/regrets.py agents    # every agent on every built-in
python benchmarks/regrets.py claims    # each algorithm at home, on instance seeds 0–4
python benchmarks/regrets.py scaling   # more contexts, and more states
"""

import sys
from typing import Any

from cmdp_core import run_experiment
from cmdp_core.agents.registry import AGENTS, ALGORITHMS
from cmdp_core.common.words import number
from cmdp_core.envs.registry import ENVIRONMENTS

NO_BONUS = {"reward_bonus": 0, "dynamics_bonus": 0}
INSTANCES = {"env.seed": [0, 1, 2, 3, 4]}


def means(env: str, agent: dict[str, Any], sweep: dict[str, Any]) -> list[str]:
    """One figure per value of the first swept key, averaged over any others."""
    summary = run_experiment({"env": {"name": env}, "agents": [agent], "sweep": sweep}).summary
    return [number(x) for x in summary.groupby(next(iter(sweep)))["total_regret"].mean()]


def row(*cells: object) -> None:
    """Print a row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def agents() -> None:
    """On instance seed 0."""
    row("agent", *(f"`{env}`" for env in ENVIRONMENTS))
    for agent in AGENTS:
        row(f"`{agent}`", *(means(e, {"name": agent}, {"env.seed": [0]})[0] for e in ENVIRONMENTS))


def claims() -> None:
    """With the bonus, without it, and greedy."""
    homes = {"lock": ["uc3rl"], "recommender": ["linear-i"], "traffic": ["linear-ii"]}
    for env, names in ({"riverswim": list(ALGORITHMS)} | homes).items():
        for name in names:
            tuned = means(env, {"name": name}, INSTANCES)
            plain = means(env, {"name": name} | NO_BONUS, INSTANCES)
            row(f"`{env}`", f"`{name}`", *(f"{a} ({b})" for a, b in zip(tuned, plain, strict=True)))
        row(f"`{env}`", "`greedy`", *means(env, {"name": "greedy"}, INSTANCES))


def scaling() -> None:
    """On instance seeds 0–4."""
    for contexts in (4, 256):
        sweep = INSTANCES | {"env.contexts": [contexts]}
        row(
            f"`riverswim`, {contexts} contexts",
            "`uc3rl`",
            *means("riverswim", {"name": "uc3rl"}, sweep),
        )
    for name in ALGORITHMS[1:]:
        for states in (100, 10_000):
            sweep = INSTANCES | {"env.states": [states]}
            row(
                f"`continuum`, {states:,} states",
                f"`{name}`",
                *means("continuum", {"name": name}, sweep),
            )


if __name__ == "__main__":
    for table in sys.argv[1:] or ["agents", "claims"]:
        {"agents": agents, "claims": claims, "scaling": scaling}[table]()
