"""The player's status line: what is deciding the actions, in words."""

import numpy as np

from cmdp_core.charts.grids import tied
from cmdp_core.common.arrays import Flags
from cmdp_core.player.stills import Still
from cmdp_core.runs.simulation import spent

NOTABLE = 0.25  # share of the policy's steps


def statuses(stack: Still, rolls_in: bool) -> list[str]:
    """A line for each episode of a stack."""
    count, horizon, _, n_actions = stack.policy.shape

    def share(where: Flags) -> list[float]:
        return list((stack.occupancy * where).reshape(count, -1).sum(axis=1) / horizon)

    saturated = stack.bonus >= stack.bonus_caps[..., None, None, None]
    reward, dynamics = share(saturated[:, 0]), share(saturated[:, 1])
    has_caps = ~np.isnan(stack.bonus_caps[:, 0])
    has_bonus = np.asarray(stack.bonus.reshape(count, -1).any(axis=1))
    uniform = np.ptp(stack.policy.reshape(count, -1), axis=1) == 0
    ties = share((tied(stack.q) > 1)[..., None])
    capped = share(stack.q >= stack.q_caps[..., None, None])

    lines = []
    for at, episode in enumerate(stack.episode.tolist()):
        parts = [_bonuses(reward[at], dynamics[at], has_bonus[at])] if has_caps[at] else []
        if uniform[at] and n_actions > 1:
            parts.append("It plays every action with equal probability.")
        elif stack.has_values[at]:
            parts.append(_ties(ties[at], capped[at]))
        if stack.refuted[at]:
            parts.append("The data rule out every candidate.")
        if rolls_in:
            walks, steps = spent(True, horizon)
            parts.append(f"{episode * walks:,} trajectories spent ({episode * steps:,} steps).")
        lines.append(" ".join(parts))
    return lines


def _bonuses(reward: float, dynamics: float, any_bonus: bool) -> str:
    if min(reward, dynamics) >= NOTABLE:
        return f"Both bonuses are saturated on {min(reward, dynamics):.0%} of its steps."
    if max(reward, dynamics) >= NOTABLE:
        which = "reward" if reward > dynamics else "dynamics"
        return f"The {which} bonus is saturated on {max(reward, dynamics):.0%} of its steps."
    if any_bonus:
        return "The bonuses are below their caps on most steps."
    return "No bonus: it trusts its estimate."


def _ties(ties: float, capped: float) -> str:
    if ties < NOTABLE:
        return "Values, not ties, decide most actions."
    return f"Ties decide {ties:.0%} of its actions{' (Q is capped)' if capped >= NOTABLE else ''}."
