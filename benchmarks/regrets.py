"""Mean total regret over 1,000 episodes and seeds 0–19, at default parameters.

python -m benchmarks.regrets claims    # each algorithm at home, on instance seeds 0–4
python -m benchmarks.regrets scaling   # more contexts, and more states
python -m benchmarks.regrets boasts    # decoys that promise too much
python -m benchmarks.regrets tables    # the default class on tables, beside UCBVI and uniform
python -m benchmarks.regrets seas      # the presets on other seas, beside no bonus
"""

import sys
from typing import Any

from cmdp_core import from_gymnasium, run_experiment
from cmdp_core.agents.registry import ALGORITHMS
from cmdp_core.common.words import number

NO_BONUS = {"reward_bonus": 0, "dynamics_bonus": 0}
INSTANCES = {"env.seed": [0, 1, 2, 3, 4]}


def means(env: str, agent: dict[str, Any], sweep: dict[str, Any]) -> list[str]:
    """One figure per value of the first swept key, averaged over any others."""
    summary = run_experiment({"env": {"name": env}, "agents": [agent], "sweep": sweep}).summary
    totals = summary.groupby(next(iter(sweep)), sort=False)["total_regret"]
    return [number(x) for x in totals.mean()]


def row(*cells: object) -> None:
    """Print a row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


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


def boasts() -> None:
    """Modest decoys, then boastful ones."""
    for env in ("riverswim", "recommender", "continuum"):
        for name in ("uc3rl", "hopeful-greedy", "never-learns"):
            sweep = {"env.decoys": ["modest", "boastful"]}
            row(f"`{env}`", f"`{name}`", *means(env, {"name": name}, sweep))


def tables() -> None:
    """In each table's own units."""
    import gymnasium

    from tests.envs.test_published import inventory

    cliff = from_gymnasium([gymnasium.make("CliffWalking-v1")], horizon=20, name="cliff")
    envs = [{"file": f"examples/{name}.csv", "label": name} for name in ("costs", "machine")]
    envs += [{"name": cliff}, {"name": inventory(), "label": "inventory"}]
    agents = [{"name": name} for name in (*ALGORITHMS, "ucbvi-per-context", "uniform")]
    print(run_experiment({"envs": envs, "agents": agents}).table().round().to_string())


def seas() -> None:
    """Defaults throughout."""
    agents = [{"name": name, "label": name} for name in ALGORITHMS]
    agents += [{"name": name, "label": f"{name}, no bonus"} | NO_BONUS for name in ALGORITHMS]
    changes = {
        "default": {},
        "wind 0.1": {"wind": 0.1},
        "other prizes": {"north_east": 0.2, "south_east": 1, "south_west": 0.3, "north_west": 0.5},
        "size 3": {"size": 3},
    }
    envs = [{"name": "sailing", "label": label} | change for label, change in changes.items()]
    print(run_experiment({"envs": envs, "agents": agents}).table().round().to_string())


if __name__ == "__main__":
    for table in sys.argv[1:] or ["claims"]:
        {one.__name__: one for one in (claims, scaling, boasts, tables, seas)}[table]()
