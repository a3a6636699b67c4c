"""The planner, for a researcher's own agent."""

from typing import Any

import numpy as np

from cmdp_core.agents.base import Bonus, Plan
from cmdp_core.common.arrays import Floats
from cmdp_core.common.errors import InputError, shown
from cmdp_core.mdp.model import MDP

_INFINITY = np.float64(np.inf).view(np.uint64)


def checked_bonus(given: Any, shape: tuple[int, ...], owner: str, least: float = -np.inf) -> Bonus:
    """Two tables of this shape. A lone number or array is a reward bonus."""

    def table(part: Any) -> Floats:
        if part is None:
            raise InputError(f"{owner} returns nothing; it must return the bonus.", "bonus")
        try:
            array = np.asarray(part, dtype=float)
        except (TypeError, ValueError):
            raise InputError(f"{owner} is {shown(part)}; it must be numbers.", "bonus") from None
        try:
            spread = array if array.shape == shape else np.full(shape, array)
        except ValueError:
            raise InputError(
                f"{owner} has shape {array.shape[-3:]}; it must fit [H, S, A] = {shape[-3:]}.",
                "bonus",
            ) from None
        if array.view(np.uint64).max() < _INFINITY:  # one pass: doubles ≥ 0 sort like their bits
            return spread
        low, high = array.min(), array.max()
        if not -np.inf < low <= high < np.inf:
            raise InputError(f"{owner} contains NaN or infinity.", "bonus")
        if low < least:
            raise InputError(f"{owner} is negative somewhere; it must not be.", "bonus")
        return spread

    reward, dynamics = given if isinstance(given, Bonus) else (given, 0.0)
    return Bonus(table(reward), table(dynamics))


def plan(
    model: MDP, bonus: Any = 0.0, *, cap: float = np.inf, seed: int = 0, episode: int = 0
) -> Plan:
    """Backward induction with Q = min{cap, r + bonus + PV}. Ties go by `seed` and `episode`."""
    if not isinstance(model, MDP):
        raise InputError(f"model is a {type(model).__name__}; it must be an MDP.", "model")
    both = checked_bonus(bonus, model.shape, "The bonus")
    q, policy = model.plan(model.means, np.full(model.horizon, float(cap)), seed, episode, both)
    return Plan(policy, q, both, model)
