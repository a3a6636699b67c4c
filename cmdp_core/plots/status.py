"""The player's status line: what is deciding the actions, in words."""

import numpy as np

from cmdp_core.agents.base import Agent, Plan
from cmdp_core.common.arrays import Flags, Floats
from cmdp_core.experiments.simulation import spent
from cmdp_core.plots.grids import tied

NOTABLE = 0.25  # share of the policy's steps


def status(agent: type[Agent], plan: Plan, occupancy: Floats, episode: int) -> str:
    """For the plan of `episode` and its true occupancy."""
    horizon, details = len(occupancy), plan.details
    parts = []

    def share(where: Flags) -> float:
        return float((occupancy * where).sum() / horizon)

    if "bonus_caps" in details:
        reward, dynamics = (
            share(bonus >= cap)
            for bonus, cap in zip(plan.bonus, details["bonus_caps"], strict=True)
        )
        if min(reward, dynamics) >= NOTABLE:
            parts.append(f"Both bonuses are saturated on {min(reward, dynamics):.0%} of its steps.")
        elif max(reward, dynamics) >= NOTABLE:
            which = "reward" if reward > dynamics else "dynamics"
            parts.append(
                f"The {which} bonus is saturated on {max(reward, dynamics):.0%} of its steps."
            )
        elif plan.bonus.reward.any() or plan.bonus.dynamics.any():
            parts.append("The bonuses are below their caps on most steps.")
        else:
            parts.append("No bonus: it trusts its estimate.")
    if occupancy.shape[2] > 1 and np.ptp(plan.policy) == 0:
        parts.append("It plays every action with equal probability.")
    elif plan.q.any() or plan.model is not None:
        ties = share((tied(plan.q) > 1)[..., None])
        capped = (
            "q_caps" in details and share(plan.q >= details["q_caps"][:, None, None]) >= NOTABLE
        )
        if ties >= NOTABLE:
            parts.append(f"Ties decide {ties:.0%} of its actions{' (Q is capped)' * capped}.")
        else:
            parts.append("Values, not ties, decide most actions.")
    oracle = details.get("dynamics_oracle")
    if oracle is not None and oracle["misses"].min(axis=1).any():
        parts.append("The data rule out every candidate; it uses the least contradicted.")
    if agent.rolls_in:
        trajectories, steps = spent(True, horizon)
        parts.append(f"{episode * trajectories:,} trajectories spent ({episode * steps:,} steps).")
    return " ".join(parts)
