"""What is recorded of an episode. Means are along the policy, in the true MDP."""

from cmdp_core.common.arrays import Columns, Floats, Ints, kernel
from cmdp_core.mdp.kernels import TIE, add_occupancy, expectation, largest

COLUMNS = (
    "regret",
    "value",
    "reward_bonus_mean",
    "dynamics_bonus_mean",
    "reward_bonus_max",
    "dynamics_bonus_max",
)


@kernel
def score(
    weights: Floats,
    columns: Columns,
    emission: Floats,
    pick: Ints,
    means: Floats,
    policy: Floats,
    start: int,
    best: float,
    reward_bonus: Floats,
    dynamics_bonus: Floats,
    occupancy: Floats,
    row: Floats,
) -> None:
    """Fill `row` with the `COLUMNS`, and `occupancy` with that of the policy."""
    horizon = len(policy)
    occupancy.fill(0.0)
    add_occupancy(weights, columns, emission, pick, policy, start, 1.0, occupancy)
    value = expectation(occupancy, means)
    row[0] = best - value if best - value > TIE * max(1.0, best) else 0.0
    row[1] = value
    row[2] = expectation(occupancy, reward_bonus) / horizon
    row[3] = expectation(occupancy, dynamics_bonus) / horizon
    row[4], row[5] = largest(reward_bonus), largest(dynamics_bonus)
