"""Plans on their way from an agent to a user: checked if a plug-in's, completed, and frozen."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cmdp_core.agents.base import Bonus, Plan
from cmdp_core.common.arrays import Floats, frozen
from cmdp_core.common.errors import InputError
from cmdp_core.envs.prior import Prior
from cmdp_core.mdp.model import check_policy
from cmdp_core.oracles.guard import checked_model


def checked(plan: Any, prior: Prior, owner: str) -> Plan:
    """Validate a plug-in's plan, and return a copy. The kernels do not check bounds."""
    if not isinstance(plan, Plan):
        raise InputError(f"{owner}.plan must return a Plan, not {type(plan).__name__}.")

    shape = prior.shape

    def table(name: str, values: Any) -> Floats:
        array = np.array(values, dtype=float, order="C")
        if array.shape != shape:
            raise InputError(f"{owner}'s {name} has shape {array.shape}; it must be {shape}.")
        if not np.isfinite(array).all():
            raise InputError(f"{owner}'s {name} contains NaN or infinity.")
        return array

    result = Plan(table("policy", plan.policy), details=plan.details)
    if plan.model is not None:
        try:
            result = result._replace(model=checked_model(plan.model, prior))
        except InputError as error:
            raise InputError(f"In {owner}'s plan, {error}") from None
    check_policy(result.policy, f"{owner}'s policy")
    if plan.q is not None:
        result = result._replace(q=table("q", plan.q))
    if plan.bonus is not None:
        result = result._replace(bonus=Bonus(*(table("bonus", part) for part in plan.bonus)))
        if min(part.min() for part in result.bonus) < 0:
            raise InputError(f"{owner}'s bonus is negative somewhere; it must not be.")
    return result


def finished(plan: Plan, details: Any) -> Plan:
    """Return a plan as users get it: read-only, with every step, and zeros for what it lacks."""

    def full(table: Floats | float) -> Floats:
        return np.broadcast_to(table, plan.policy.shape)

    def notes(given: Any) -> Mapping[str, Any]:
        return given if isinstance(given, Mapping) else {} if given is None else {"value": given}

    return Plan(
        frozen(plan.policy),
        full(0.0 if plan.q is None else plan.q),
        Bonus(*map(full, plan.bonus or (0.0, 0.0))),
        plan.model and plan.model.detached(),
        {**notes(plan.details), **notes(details)},
    )
