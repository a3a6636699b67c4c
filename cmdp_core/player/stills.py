"""What a frame is made from: one episode's plan in one context."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cmdp_core.agents.base import Plan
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


def still(episode: int, plan: Plan, truth: MDP, sums: Floats) -> Still:
    """What is kept of a plan that `peek` has given."""
    policy, occupancy = np.array(plan.policy), np.zeros(plan.policy.shape)
    add_occupancy(*truth.dynamics, truth.pick, policy, truth.start_state, occupancy)
    oracle = plan.details.get("dynamics_oracle")
    return Still(
        episode=np.array(episode),
        policy=policy,
        q=plan.q,
        occupancy=occupancy,
        bonus=np.array(plan.bonus),
        bonus_caps=np.array(plan.details.get("bonus_caps", (np.nan, np.nan))),
        q_caps=plan.details.get("q_caps", uncapped(len(policy))),
        has_values=np.array(plan.model is not None or plan.q.any()),
        refuted=np.array(oracle is not None and oracle["misses"].all(axis=1).any()),
        sums=sums.copy(),
    )


def stacked(stills: Sequence[Still]) -> Still:
    """Several as one."""
    return Still._make(map(np.array, zip(*stills, strict=True)))
