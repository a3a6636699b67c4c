"""The tables of step against state, which a frame holds when a panel asks for them.

Each table is [slice, state bin, step bin]. Slice 0 is for all actions (for a bonus, the policy's
action), and slice a + 1 is for action a alone.
"""

import numpy as np

from cmdp_core.charts.grids import Grid, indifferent
from cmdp_core.charts.style import Json
from cmdp_core.player.packing import pack
from cmdp_core.player.snapshots import Snapshots


def table_bytes(grid: Grid) -> int:
    """Return roughly what the tables add to the size of one frame."""
    return 600 + 28 * len(grid.steps) * len(grid.states) * (grid.env.n_actions + 1)


def describe_tables(grid: Grid) -> Json:
    """Return the names of the tables' rows and the step, from 1, in the middle of each column."""
    return {"states": grid.state_names, "steps": (grid.steps.middle + 1).tolist()}


def tables(grid: Grid, shots: Snapshots) -> list[Json]:
    """Return the packed tables of each snapshot, by name. The snapshots must hold their counts."""
    policy, reachable, optimal = shots.policy, shots.reachable, shots.optimal
    arrays = {
        "occupancy": grid.shares(grid.total(shots.occupancy)),
        "optimalOccupancy": grid.shares(grid.total(optimal.occupancy)),
        "actions": grid.choices(policy, reachable)[:, None],
        "optimalActions": grid.choices(optimal.policy, reachable, indifferent(optimal.q))[:, None],
        "counts": grid.shares(np.array([shot.counts for shot in shots.each])),
        "rewardBonus": grid.bonuses(shots.bonus[:, 0], policy, reachable),
        "dynamicsBonus": grid.bonuses(shots.bonus[:, 1], policy, reachable),
    }
    return [
        {name: pack(stack[at]) for name, stack in arrays.items()} for at in range(len(shots.each))
    ]
