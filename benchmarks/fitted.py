"""Learners with the linear class: tune each on seeds 100–107, then report it on seeds 0–19.

Every learner gets seven settings of its main parameter in every world.

    python benchmarks/fitted.py [WORLD …]
"""

import sys
from typing import Any

from cmdp_core import best_single_policy, run_experiment
from cmdp_core.agents.options import BONUSES, rounded
from cmdp_core.common.words import number
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec

TUNING, REPORTED = list(range(100, 108)), list(range(20))
NOISY = {"name": "fishing", "pattern": "line", "horizon": 3, "reward_noise": "bernoulli"}
WORLDS: dict[str, tuple[dict[str, Any], int, dict[str, Any]]] = {  # world, episodes, class
    "sea 5": ({"name": "sailing"}, 1000, {}),
    "fishing": ({"name": "fishing"}, 1000, {}),
    "noisy fishing": (NOISY, 5000, {"resolution": 2}),
    "sea 7": ({"name": "sailing", "size": 7}, 1000, {}),
    "sea 9": ({"name": "sailing", "size": 9}, 1000, {}),
    **{
        name: ({"name": name}, 1000, {})
        for name in ("riverswim", "lock", "recommender", "traffic", "continuum")
    },
}
FACTORS = (0.25, 0.5, 0.7, 1, 1.4, 2, 8)  # on the default multipliers
SETTINGS: dict[str, list[dict[str, float]]] = {
    "greedy": [{}],
    "epsilon-greedy": [
        {"epsilon": epsilon, "decay": decay}
        for epsilon, decay in (
            (0.05, 0),
            (0.1, 0),
            (0.2, 0),
            (0.5, 0.25),
            (1, 0.25),
            (1, 0.35),
            (1, 0.5),
        )
    ],
    "optimistic-start": [{"untried": x} for x in (0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 1)],
    "explore-then-commit": [{"explore": n} for n in (15, 30, 60, 90, 130, 200, 400)],
    "posterior-sampling": [
        {"temperature": heat, "reward_width": width}
        for heat, width in (
            (0.03, 1),
            (0.03, 2),
            (0.1, 0.5),
            (0.1, 1),
            (0.1, 2),
            (0.3, 0.5),
            (1, 0.3),
        )
    ],
}


def totals(world: str, agents: list[dict[str, Any]], seeds: list[int]) -> Any:
    """Total regret by the agent's place in the list."""
    env, episodes, _ = WORLDS[world]
    listed = [agent | {"label": str(at)} for at, agent in enumerate(agents)]
    config = {"env": env, "episodes": episodes, "seeds": seeds, "agents": listed}
    return run_experiment(config).summary.groupby("agent", sort=False)["total_regret"]


def measure(world: str) -> None:
    """Print each learner's mean and worst seed, at its tuned setting and at its default."""
    given, episodes, shared = WORLDS[world]
    env = EnvSpec.of(given["name"], {key: value for key, value in given.items() if key != "name"})
    shared = shared | {"oracle": "linear"}
    print(
        f"{world}, best single policy: {number(episodes * best_single_policy(env.build()).regret)}"
    )
    for name in ("uc3rl", "linear-i", "linear-ii", "visit-bonus", *SETTINGS):
        plain, usual = {"name": name} | shared, AgentSpec.of(name, env, shared).values()
        settings = SETTINGS.get(name) or [
            {bonus: rounded(factor * usual[bonus]) for bonus in BONUSES} for factor in FACTORS
        ]
        tried = totals(world, [plain | setting for setting in settings], TUNING).mean()
        best = settings[int(tried.idxmin())]
        same = best.items() <= usual.items()
        found = totals(world, [plain | best, plain][: 2 - same], REPORTED)
        cells = [
            f"{number(m)} ({number(w)})" for m, w in zip(found.mean(), found.max(), strict=True)
        ]
        print(
            f"{world}, {name}: tuned {cells[0]}, default {cells[-1]}; {best} "
            f"from {' '.join(map(number, tried))}",
            flush=True,
        )


if __name__ == "__main__":
    for chosen in sys.argv[1:] or WORLDS:
        measure(chosen)
