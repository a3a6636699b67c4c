"""Many linear systems M·x = y with symmetric, positive definite matrices, solved at once.

They are one array [groups, n, n + k, lanes], in which each is a matrix (M | y) with k right-hand
sides. Only the upper triangle of M is read or written.

A loop is quick if it is long. Many small systems therefore lie side by side in the lanes of one
group, and are eliminated together. Otherwise each has a group to itself.
"""

from typing import Any

import numpy as np
from numpy import uint64 as unsigned

from cmdp_core.common.arrays import Floats, in_place_kernel, inlined_kernel, kernel

_SMALL = 16  # rows


@kernel
def zero_systems(count: int, rows: int, sides: int) -> Floats:
    """Return so many systems of zeros, each with these `rows` and right-hand `sides`."""
    groups, lanes = (1, count) if rows <= min(_SMALL, count) else (count, 1)
    return np.zeros((groups, rows, rows + sides, lanes))


@inlined_kernel
def place_of(systems: Floats, number: Any) -> tuple[Any, Any]:
    """Return the group and the lane of a system."""
    first, own = unsigned(0), unsigned(number)
    return (first, own) if len(systems) == 1 else (own, first)


@in_place_kernel
def invert(systems: Floats, ridge: float) -> None:
    """Add `ridge`·I to each M, and turn (M | y) into (M⁻¹ | M⁻¹y), by Gauss–Jordan elimination."""
    one, (groups, rows, width, lanes) = unsigned(1), systems.shape
    for group in range(groups):
        m = systems[group]
        for p in range(unsigned(rows)):
            scale = m[p, p]
            for lane in range(lanes):
                scale[lane] = 1 / (scale[lane] + ridge)
            for i in range(p):  # the rows that are already inverted
                _add_multiple(m[i], 1.0, m[i, p], scale, m[:, p], i, p)
                _add_multiple(m[i], -1.0, m[i, p], scale, m[p], p + one, width)
                for lane in range(lanes):
                    m[i, p, lane] *= -scale[lane]
            for i in range(p + one, unsigned(rows)):
                _add_multiple(m[i], -1.0, m[p, i], scale, m[p], i, width)
            for j in range(p + one, unsigned(width)):
                for lane in range(lanes):
                    m[p, j, lane] *= scale[lane]


@inlined_kernel
def _add_multiple(
    row: Floats, sign: float, entry: Floats, scale: Floats, other: Floats, first: Any, last: Any
) -> None:
    """Add sign·entry·scale·`other` to a `row` [columns, lanes], from column `first` to `last`."""
    if len(entry) > 1:
        for j in range(first, unsigned(last)):
            for lane in range(len(entry)):
                row[j, lane] += sign * entry[lane] * scale[lane] * other[j, lane]
    elif entry[0] != 0:
        factor = sign * entry[0] * scale[0]
        for j in range(first, unsigned(last)):
            row[j, 0] += factor * other[j, 0]
