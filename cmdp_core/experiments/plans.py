"""Plans on their way from an agent to a user: checked if foreign, completed, and frozen."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from cmdp_core.agents.base import Bonus, Plan
from cmdp_core.common.arrays import Floats, frozen
from cmdp_core.common.errors import InputError


def checked(plan: Any, shape: tuple[int, int, int], owner: str) -> Plan:
    """A valid copy of a plug-in's plan. The kernels do not check bounds, so this must."""
    if not isinstance(plan, Plan):
        raise InputError(f"{owner}.plan must return a Plan, not {type(plan).__name__}.")

    def table(name: str, values: Any) -> Floats:
        array = np.array(values, dtype=float, order="C")
        if array.shape != shape:
            raise InputError(f"{owner}'s {name} has shape {array.shape}; it must be {shape}.")
        if not np.isfinite(array).all():
            raise InputError(f"{owner}'s {name} contains NaN or infinity.")
        return array

    result = Plan(table("policy", plan.policy), model=plan.model, details=plan.details)
    wrong = (result.policy < 0).any(axis=2) | (abs(result.policy.sum(axis=2) - 1) > 1e-9)
    for step, state in np.argwhere(wrong)[:1]:
        raise InputError(
            f"{owner}'s policy at step {step}, state {state} is {result.policy[step, state]}; "
            "it must be probabilities that sum to 1."
        )
    if plan.q is not None:
        result.q = table("q", plan.q)
    if plan.bonus is not None:
        result.bonus = Bonus(*(table("bonus", part) for part in plan.bonus))
    return result


def finished(plan: Plan, details: Mapping[str, Any]) -> Plan:
    """Read-only, with zeros for what the agent left out."""
    zeros = np.broadcast_to(0.0, plan.policy.shape)
    return Plan(
        frozen(plan.policy),
        zeros if plan.q is None else frozen(plan.q),
        Bonus(zeros, zeros) if plan.bonus is None else Bonus(*map(frozen, plan.bonus)),
        plan.model,
        MappingProxyType({**plan.details, **details}),
    )
