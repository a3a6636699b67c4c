"""What a frame is made from: one episode's plan in one context."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cmdp_core.agents.base import Plan
from cmdp_core.agents.explanation import Explanation
from cmdp_core.common.arrays import Flags, Floats, Ints
from cmdp_core.mdp.kernels import add_occupancy
from cmdp_core.mdp.model import MDP, uncapped


class Still(NamedTuple):
    """`stacked` gives each field a first axis of episodes.

    The tables are small, so NumPy takes about as long for fifty of them as for one.
    """

    episode: Ints
    policy: Floats  # [H, S, A], like the next three
    q: Floats
    occupancy: Floats  # in the true MDP
    bonus: Floats  # [reward or dynamics, H, S, A]
    bonus_caps: Floats  # [2]; NaN if the agent names none
    q_caps: Floats  # [H]
    has_values: Flags  # whether the agent estimates values at all
    refuted: Flags  # whether the data contradict every candidate
    sums: Floats  # counterfactual counts, or else the occupancy so far; binned


def still(episode: int, plan: Plan, said: Explanation, truth: MDP, sums: Floats) -> Still:
    """What is kept of a plan that `peek` has given."""
    policy, occupancy = np.array(plan.policy), np.zeros(plan.policy.shape)
    add_occupancy(*truth.dynamics, truth.pick, policy, truth.start_state, 1.0, occupancy)
    return Still(
        episode=np.array(episode),
        policy=policy,
        q=plan.q,
        occupancy=occupancy,
        bonus=np.array(plan.bonus),
        bonus_caps=np.array(said.bonus_caps or (np.nan, np.nan)),
        q_caps=uncapped(len(policy)) if said.q_caps is None else said.q_caps,
        has_values=np.array(plan.model is not None or plan.q.any()),
        refuted=np.array(said.belief is not None and said.belief.refuted),
        sums=sums.copy(),
    )


def stacked(stills: Sequence[Still]) -> Still:
    """Several as one."""
    return Still._make(map(np.array, zip(*stills, strict=True)))
