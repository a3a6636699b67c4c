"""Whether following a diagnosis lowers the regret.

    python benchmarks/advice.py [FIRST_SEED]

Over a grid of worlds, algorithms and wrong settings, one seed is diagnosed, and its advice is
scored on three others. The rules were chosen with first seeds from 100; the docs report 0.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from loky import get_reusable_executor

from cmdp_core import Simulation, diagnose, make_env, run
from cmdp_core.runs.bonus_size import scaled_bonuses

ALGORITHMS = ("uc3rl", "linear-i", "linear-ii")
WORLDS = [(name, {}) for name in ("sailing", "fishing", "riverswim", "lock", "traffic", "random")]
WORLDS += [("riverswim", {"oracle": "linear"}), ("recommender", {})]
FACTORS = (0, 0.1, 1, 10, 100)
Case = tuple[str, str, dict[str, Any]]


def cases() -> Iterator[Case]:
    """Bonuses from none to the paper's, and classes from too small to too large."""
    for (world, fit), agent in ((world, agent) for world in WORLDS for agent in ALGORITHMS):
        spec = Simulation(make_env(world), agent, **fit).spec
        bonuses = [
            scaled_bonuses(spec, [f])[0] if f else spec.agent.preset("No bonus", spec.env)
            for f in FACTORS
        ]
        for bonus in (*bonuses, spec.agent.preset("Paper", spec.env)):
            yield world, agent, fit | bonus
        for resolution in {"sailing": (1, 8), "fishing": (1, 2, 12)}.get(world, ()):
            yield world, agent, {"resolution": resolution}


def trial(case: Case, seed: int) -> tuple[str, float, float]:
    """Return the diagnosis, and the mean regret on other seeds without and with its advice."""
    world, agent, settings = case
    env = make_env(world)
    said = diagnose(run(env, agent, seed=seed, split=True, **settings))
    if not said.advice:
        return said.kind, np.nan, np.nan
    before, after = (
        np.mean([run(env, agent, seed=seed + n, **given).regret.sum() for n in (1, 2, 3)])
        for given in (settings, settings | said.advice)
    )
    return said.kind, before, after


if __name__ == "__main__":
    every, first = list(cases()), int(sys.argv[1]) if sys.argv[1:] else 0
    found = list(get_reusable_executor().map(trial, every, [first] * len(every)))
    advised = [(case, *one) for case, one in zip(every, found, strict=True) if one[1] >= 0]
    for case, kind, before, after in advised:
        if after >= before:
            print(f"Did not help: {case}, {kind}: {before:,.1f} became {after:,.1f}")
    ratios = np.array([after / before for *_, before, after in advised])
    print(f"{len(every)} runs: {dict(Counter(kind for kind, *_ in found))}")
    print(f"{len(advised)} got advice, which helped {(ratios < 1).sum()}.", end=" ")
    print(f"It left a median of {np.median(ratios):.0%} of the regret.")
