"""How a world is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cmdp_core.common.arrays import Floats


@dataclass(frozen=True)
class Drawing:
    """Where the states lie. On a map, `streets` join states and `water` is a band (x0, x1)."""

    x: Floats
    y: Floats
    streets: Sequence[tuple[int, int]] = ()
    water: tuple[float, float] | None = None

    @classmethod
    def line(cls, count: int) -> "Drawing":
        """States from left to right."""
        return cls(np.arange(float(count)), np.zeros(count))

    @classmethod
    def ring(cls, count: int) -> "Drawing":
        """States on a circle, clockwise from the left."""
        angle = np.pi - 2 * np.pi * np.arange(count) / count
        return cls(np.cos(angle), np.sin(angle))

    @classmethod
    def grid(cls, rows: int, columns: int) -> "Drawing":
        """States in reading order, the first at the top left."""
        row, column = np.divmod(np.arange(rows * columns), columns)
        return cls(column.astype(float), -row.astype(float))
