"""A run's bonus in the world's units: what an untried action is worth, and how fast that fades."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cmdp_core.agents.options import BONUSES, rounded
from cmdp_core.common.words import counted, number, roughly
from cmdp_core.runs.specs import RunSpec

# Of the tuned bonus, between none and the paper's.
FACTORS = (0.03, 0.1, 0.25, 0.5, 1, 2, 4, 10, 100)


class BonusSize(NamedTuple):
    """Both bonuses together, on the learner's scale of rewards from 0 to 1."""

    untried: float
    capped: int  # tries for which it stays at its cap
    halved: int  # tries after which half is gone


def _bonus_by_tries(run: RunSpec) -> Callable[[int], float] | None:
    agent = run.agent
    return agent.kind.bonus_by_tries(agent.size_in(run.env.size), agent.params, run.episodes)


def follows_data(run: RunSpec) -> bool:
    """Say whether a rule rescales the bonus in each epoch, so that it has no one size."""
    return run.agent.values().get("bonus_rule") == "data"


def decay_exponent(run: RunSpec) -> float | None:
    """Return the p for which the bonus falls as 1/n^p, or None if it follows no such law."""
    after, many = _bonus_by_tries(run), 2**58
    if after is None or not after(4 * many) or follows_data(run):
        return None
    return round(math.log(after(many) / after(4 * many), 4), 2)


def bonus_size(run: RunSpec) -> BonusSize | None:
    """Return the bonus at the start of a run, or None for an agent with a formula of its own."""
    after = _bonus_by_tries(run)
    if after is None:
        return None

    def tries_until(level: float) -> int:
        low, high = -1, 2**62  # the bonus is above the level after `low` tries, but not `high`
        while high - low > 1:
            middle = (low + high) // 2 if high < 4 * max(low, 1) else max(2 * low, low + 1)
            low, high = (middle, high) if after(middle) > level else (low, middle)
        return high

    untried, cap = after(0), 1 + run.env.size.horizon
    capped = tries_until(np.nextafter(cap, 0)) if untried >= cap else 0
    return BonusSize(untried, capped, tries_until(untried / 2))


def bonus_words(run: RunSpec) -> str:
    """Return `bonus_size` as a sentence."""
    found = bonus_size(run)
    if found is None:
        return ""
    if not found.untried:
        return "An untried action looks no better than its estimate."
    if follows_data(run):
        return "Its size follows the data; see Bonus decay. No theorem covers this."
    worth = f"An untried action looks {roughly(run.env.reward_scale * found.untried)} better"
    if found.capped:
        return f"{worth} a step. That is the cap, and lasts {_tries(found.capped)}."
    return f"{worth}; half of that is gone after {_tries(found.halved)}."


def _tries(count: int) -> str:
    return counted(count, "try") if count == 1 else f"{number(count)} tries"


def scaled_bonuses(run: RunSpec, factors: Sequence[float]) -> list[dict[str, float]]:
    """Return both multipliers at each factor of their tuned values."""
    tuned = run.agent.tuned(run.env).params.as_dict()
    return [
        {name: tuned[name] if factor == 1 else rounded(factor * tuned[name]) for name in BONUSES}
        for factor in factors
    ]
