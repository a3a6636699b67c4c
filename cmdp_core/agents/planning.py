"""Planning in an estimated MDP with a bonus added to its rewards."""

from typing import Any

import numpy as np

from cmdp_core.agents.base import Bonus, Plan
from cmdp_core.common.arrays import Floats
from cmdp_core.common.errors import InputError, shown
from cmdp_core.mdp.model import MDP, NO_BONUS

_INFINITY = np.float64(np.inf).view(np.uint64)


def optimal_plan(
    model: MDP, bonus: Bonus | None, seed: int, episode: int, cap: float = np.inf
) -> Plan:
    """Return the plan of backward induction, Q = min{cap, r + bonuses + P·V}.

    Ties between actions are broken by a draw that depends only on `seed` and `episode`.
    """
    q, policy = model.plan(model.means, seed, episode, bonus or NO_BONUS, cap)
    return Plan(policy, q, bonus, model)  # type: ignore[arg-type]


def uniform_plan(plan: Plan) -> Plan:
    """Return the plan with a policy that gives every action the same probability."""
    return plan._replace(policy=np.full(plan.policy.shape, 1 / plan.policy.shape[-1]))


def checked_bonus(given: Any, shape: tuple[int, ...], owner: str, least: float = -np.inf) -> Bonus:
    """Validate a user's bonus, and return two tables of this shape.

    A lone number or array is a reward bonus. `owner` names its source in an error's message.
    """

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
    """Plan in a model by backward induction, Q = min{cap, r + bonus + P·V}.

    Args:
        model: The MDP to plan in, such as `self.estimate.mdp(context)`.
        bonus: A number or an array that broadcasts to [H, S, A], or a `Bonus` of two.
        cap: The largest value that Q may take.
        seed: With `episode`, it decides which of several equally good actions is taken.
        episode: The episode that is being planned.

    Returns:
        A `Plan` with the `policy` [H, S, A], its `q`, the `bonus` and the `model`.

    Raises:
        InputError: If `model` is no MDP, or the bonus has another shape or is not finite.
    """
    if not isinstance(model, MDP):
        raise InputError(f"model is a {type(model).__name__}; it must be an MDP.", "model")
    both = checked_bonus(bonus, model.shape, "The bonus")
    return optimal_plan(model, both, seed, episode, float(cap))
