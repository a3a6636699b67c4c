"""Scoring a plan exactly in the true MDP, and sampling an episode with it."""

from typing import NamedTuple

import numpy as np

from cmdp_core.agents.base import Plan
from cmdp_core.agents.linear_ii import sample_by_roll_ins
from cmdp_core.common.arrays import Columns, Floats, Ints, in_place_kernel, kernel
from cmdp_core.envs.environment import Truth
from cmdp_core.mdp.kernels import add_occupancy, expectation, largest, tolerance
from cmdp_core.mdp.sampling import ZERO, Keys, SampleArrays, follow

# What is recorded of an episode. A mean is per step, along the policy in the true MDP.
COLUMNS = (
    "regret",
    "value",
    "reward_bonus_mean",
    "dynamics_bonus_mean",
    "reward_bonus_max",
    "dynamics_bonus_max",
)


class Scored(NamedTuple):
    """Plans in a batch of contexts, with their true occupancies and regrets."""

    plan: Plan
    occupancy: Floats
    regrets: Floats


@kernel
def regret(best: float, value: float) -> float:
    """Return V* − V^π, or 0 where they tie."""
    return best - value if best - value > tolerance(best) else 0.0


@in_place_kernel
def play(
    truth: tuple[Floats, Columns, Floats, Ints, Floats, Floats, int],
    plans: tuple[Floats, Floats, Floats],
    draws: tuple[Keys, bool, bool],
    first: int,
    places: Ints,
    rows: Ints,
    occupancy: Floats,
    records: Floats,
    samples: SampleArrays,
) -> None:
    """Score and sample episode `first` + rows[i], which has the context places[i] of a stack.

    `truth` is as `Truth.arrays`, `plans` are the policies and both bonuses, and `draws` the keys,
    whether rewards are noisy, and whether it rolls in. Row rows[i] of `records` gets the `COLUMNS`,
    and that of `samples` the transitions. A context that repeats is scored once. The plans, the
    samples and the last episode's `occupancy` are flattened.
    """
    weights, columns, emission, picks, means, best, start = truth
    states, actions, rewards, arrivals = samples
    keys, noisy, rolls_in = draws
    cells, horizon = len(occupancy), picks.shape[1]
    for i, c in enumerate(places):
        own, row, pick = slice(c * cells, (c + 1) * cells), rows[i], picks[c]
        policy, b_r, b_p, record = plans[0][own], plans[1][own], plans[2][own], records[row]
        if i and c == places[i - 1]:
            for column in range(len(record)):
                record[column] = records[rows[i - 1], column]
        else:
            occupancy[:] = 0.0
            add_occupancy(weights, columns, emission, pick, horizon, policy, start, 1.0, occupancy)
            value = expectation(occupancy, means[c])
            record[0], record[1] = regret(best[c], value), value
            record[2], record[3] = (
                expectation(occupancy, b_r) / horizon,
                expectation(occupancy, b_p) / horizon,
            )
            record[4], record[5] = largest(b_r), largest(b_p)
        world = weights, columns, emission, pick, means[c], start, noisy, keys
        steps = slice(row * horizon, (row + 1) * horizon)
        out = states[steps], actions[steps], rewards[steps], arrivals[steps]
        if rolls_in:
            sample_by_roll_ins(world, policy, first + row, out)
        else:
            follow(world, policy, first + row, ZERO, ZERO, horizon, out)


def regret_of(policy: Floats, truth: Truth) -> float:
    """Return the regret of a policy [H, S, A] in the true MDP of one context."""
    occupancy = truth.mdp.add_occupancy(policy)
    return regret(truth.value, expectation(occupancy.ravel(), truth.mdp.means.ravel()))


def score_batch(truth: Truth, plan: Plan) -> Scored:
    """Score the plans of a batch of contexts, without sampling."""
    occupancy = truth.mdp.add_occupancy(plan.policy)
    count, means = len(occupancy), truth.mdp.means
    regrets = _regrets(truth.value, occupancy.reshape(count, -1), means.reshape(count, -1))
    return Scored(plan, occupancy, regrets)


@kernel
def _regrets(best: Floats, occupancy: Floats, means: Floats) -> Floats:
    regrets = np.empty(len(best))
    for c in range(len(best)):
        regrets[c] = regret(best[c], expectation(occupancy[c], means[c]))
    return regrets
