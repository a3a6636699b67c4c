"""The planner, for a researcher's own agent."""

from typing import Any

import numpy as np

from cmdp_core.agents.base import Bonus, Plan
from cmdp_core.common.arrays import Floats
from cmdp_core.common.errors import InputError
from cmdp_core.mdp.model import MDP


def as_bonus(given: Any, shape: tuple[int, ...]) -> Bonus:
    """Two tables [H, S, A]. A lone number or array is a reward bonus."""

    def table(part: Any) -> Floats:
        if isinstance(part, np.ndarray) and part.shape == shape:
            return part
        try:
            return np.array(np.broadcast_to(part, shape), dtype=float, order="C")
        except (TypeError, ValueError):
            raise InputError(
                f"The bonus has shape {np.shape(part)}; it must fit [H, S, A] = {shape}.", "bonus"
            ) from None

    reward, dynamics = given if isinstance(given, Bonus) else (given, 0.0)
    return Bonus(table(reward), table(dynamics))


def plan(
    model: MDP, bonus: Any = 0.0, *, cap: float = np.inf, seed: int = 0, episode: int = 0
) -> Plan:
    """Backward induction with Q = min{cap, r + bonus + PV}. Ties go by `seed` and `episode`."""
    if not isinstance(model, MDP):
        raise InputError(f"model is a {type(model).__name__}; it must be an MDP.", "model")
    both = as_bonus(bonus, model.shape)
    rewards = np.ascontiguousarray(model.means + both.reward + both.dynamics)
    if not np.isfinite(rewards).all():
        raise InputError("The bonus contains NaN or infinity.", "bonus")
    q, policy = model.plan(rewards, np.full(len(rewards), float(cap)), seed, episode)
    return Plan(policy, q, both, model)
