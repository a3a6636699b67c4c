"""Choose the defaults on a list with the same effort: 21 settings each, on unreported seeds.

A setting's score is the geometric mean, over environments, of 1 + its mean total regret.

    python benchmarks/tune.py [AGENT …]
"""

import itertools
import sys
from typing import Any

import numpy as np

from cmdp_core import run_experiment

ENV_SEED, SEEDS = 100, list(range(100, 110))
WORLDS = ("riverswim", "lock", "recommender", "traffic", "continuum", "random")
BONUSES = (3e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3)


def grid(**axes: Any) -> list[dict[str, float]]:
    """Every combination."""
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


LINEAR = [
    {"reward_bonus": bonus, "dynamics_bonus": bonus, "ridge": ridge}
    for bonus in BONUSES
    for ridge in (3e-4, 3e-3, 3e-2)
]
COUNTS = grid(bonus=[float(f"{value:.1g}") for value in np.geomspace(1e-4, 1, 21)])
SETTINGS = {
    "uc3rl": grid(dynamics_bonus=BONUSES, reward_bonus=(1e-5, 1e-4, 1e-3)),
    "linear-i": LINEAR,
    "linear-ii": LINEAR,
    "epsilon-greedy": grid(epsilon=(0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 1), decay=(0, 0.25, 0.5)),
    "posterior-sampling": grid(
        temperature=(0.1, 0.3, 1, 3, 10, 30, 100), reward_width=(0.001, 0.01, 0.1)
    ),
    "ucbvi-per-context": COUNTS,
    "ucbvi-blind": COUNTS,
}


def tune(agent: str, envs: list[dict[str, Any]]) -> None:
    """Print the three best settings."""
    settings = SETTINGS[agent]
    agents = [{"name": agent, "label": str(at)} | setting for at, setting in enumerate(settings)]
    means = []
    for env in envs:
        summary = run_experiment({"env": env, "agents": agents, "seeds": SEEDS}).summary
        means.append(summary.groupby("agent", sort=False)["total_regret"].mean().to_numpy())
    scores = np.exp(np.log1p(means).mean(axis=0))
    for at in np.argsort(scores)[:3]:
        regrets = " ".join(f"{row[at]:.0f}" for row in means)
        print(f"{agent}: score {scores[at]:.1f} for {settings[at]}; regrets {regrets}", flush=True)
    print(f"{agent}: least regret of any setting", *(f"{row.min():.0f}" for row in means))


if __name__ == "__main__":
    for chosen in sys.argv[1:] or SETTINGS:
        tune(chosen, [{"name": name, "seed": ENV_SEED} for name in WORLDS])
