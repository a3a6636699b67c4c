"""How a world is drawn, as data.

Paths are SVG's, in the world's units with y upwards. A colour is CSS, or "ink" or "paper" for the
page's own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from cmdp_core.common.arrays import Floats


class Shape(NamedTuple):
    """A path, scaled and then moved to `at`."""

    path: str
    fill: str = ""
    stroke: str = ""
    width: float = 0.03
    at: tuple[float, float] = (0, 0)
    scale: float = 1


class Label(NamedTuple):
    """Text centred on a point."""

    text: str
    at: tuple[float, float]


class Sign(NamedTuple):
    """A shape that shows the context x. Its other fields are each linear in (1, x).

    The shape's own unit vector (1, 0) is turned and stretched to (`east`, `north`).
    """

    shape: Shape
    east: Sequence[float] = (1,)
    north: Sequence[float] = (0,)
    opacity: Sequence[float] = (1,)


class Outcome(NamedTuple):
    """What a policy may come to: ending in one of `states`, or ever taking `action` there."""

    label: str  # as in "It aims for …"
    colour: str
    states: Sequence[int]
    action: int | None = None
    mishap: bool = False  # whether it only happens to a policy, and is never its aim
    first_action: int | None = None  # that of any policy which aims for it, however likely it is


class Probe(NamedTuple):
    """The reward that matters most, whose estimate the map of contexts shows."""

    label: str
    state: int
    action: int


@dataclass(frozen=True)
class Drawing:
    """Where the states lie, and the picture around them.

    In a graph, `streets` join states.
    """

    x: Floats
    y: Floats
    streets: Sequence[tuple[int, int]] = ()
    spots: Floats | None = None  # [S, 2] or [H, S, 2], if the picture has its states elsewhere
    cell: Literal["round", "square"] = "round"
    radius: float = 0.3
    frame: tuple[float, float, float, float] | None = None  # left, bottom, right, top
    scenery: Sequence[Shape] = ()  # under the shading; with none, the states are drawn as a graph
    landmarks: Sequence[Shape] = ()  # over it
    labels: Sequence[Label] = ()
    signs: Sequence[Sign] = ()
    token: Sequence[Shape] = ()  # facing east
    prizes: Sequence[int] = ()  # states that are labelled with their reward
    outcomes: Sequence[Outcome] = ()  # by default, the first action
    probe: Probe | None = None  # by default, the optimal value
    noun: str = "context"
    automatic: bool = False  # whether the states were laid out for a world that brings no drawing

    @classmethod
    def line(cls, count: int) -> "Drawing":
        """Return a drawing of `count` states from left to right."""
        return cls(np.arange(float(count)), np.zeros(count))

    @classmethod
    def ring(cls, count: int) -> "Drawing":
        """Return a drawing of `count` states on a circle, clockwise from the left."""
        angle = np.pi - 2 * np.pi * np.arange(count) / count
        return cls(np.cos(angle), np.sin(angle), radius=min(0.2, 2 / count))

    @classmethod
    def grid(cls, rows: int, columns: int) -> "Drawing":
        """Return a drawing of a grid of states in reading order, the first at the top left."""
        row, column = np.divmod(np.arange(rows * columns), columns)
        return cls(column.astype(float), -row.astype(float), cell="square", radius=0.5)
