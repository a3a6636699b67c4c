"""Plans on their way from an agent to a user: checked if foreign, completed, and frozen."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cmdp_core.agents.base import Bonus, Plan
from cmdp_core.common.arrays import Floats, frozen
from cmdp_core.common.errors import InputError
from cmdp_core.mdp.model import check_policy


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

    result = Plan(table("policy", plan.policy), model=plan.model, details=plan.details or {})
    check_policy(result.policy, f"{owner}'s policy")
    if plan.q is not None:
        result = result._replace(q=table("q", plan.q))
    if plan.bonus is not None:
        result = result._replace(bonus=Bonus(*(table("bonus", part) for part in plan.bonus)))
        if min(part.min() for part in result.bonus) < 0:
            raise InputError(f"{owner}'s bonus is negative somewhere; it must not be.")
    return result


def finished(plan: Plan, details: Mapping[str, Any]) -> Plan:
    """Read-only, with zeros for what the agent left out."""
    zeros = np.broadcast_to(0.0, plan.policy.shape)
    return Plan(
        frozen(plan.policy),
        zeros if plan.q is None else frozen(plan.q),
        Bonus(zeros, zeros) if plan.bonus is None else Bonus(*map(frozen, plan.bonus)),
        plan.model and plan.model.detached(),
        {**plan.details, **details},
    )
