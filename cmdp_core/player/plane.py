"""Where contexts lie in their map: on a plane for two numbers, a strip for one, else as tiles."""

import math

import numpy as np

from cmdp_core.charts.style import Json
from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.common.bins import evenly
from cmdp_core.common.words import number
from cmdp_core.envs.environment import Environment
from cmdp_core.runs.order import HOSTILE
from cmdp_core.runs.simulation import Simulation

MOST_DOTS, SEARCHED = 250, 5_000  # continuous contexts that get a dot; episodes searched for others


def _axes(env: Environment) -> list[int]:
    """Return the coordinates along which contexts are laid out, or none if they become tiles."""
    kind, varying = env.space.kind, np.flatnonzero(np.ptp(env.space.vectors, axis=0)).tolist()
    axes: list[int] = varying[1:] if kind == "weights" else varying
    return axes if len(axes) <= {"labels": 0, "weights": 1, "numbers": 2}[kind] else []


def spread_over(env: Environment, most: int) -> Ints:
    """Return the indices of at most `most` contexts that cover all: on a plane, a coarser grid."""
    count, axes = len(env.contexts), _axes(env)
    if count <= most or len(axes) < 2 or most < 4:
        return evenly(count, most)
    points, ticks = (
        env.space.scaled(env.space.vectors)[:, axes],
        np.linspace(-1, 1, math.isqrt(most)),
    )
    nearest = [((points - (x, y)) ** 2).sum(axis=1).argmin() for x in ticks for y in ticks]
    return np.unique(nearest)


class Plane:
    """The layout of the contexts `ids` in a unit square."""

    def __init__(self, env: Environment, ids: Ints) -> None:
        self.env, self.ids, self._axes = env, ids, _axes(env)

    def describe(self, sim: Simulation | None) -> Json:
        """Return the cells as [x, y, width, height], the axes, and a simulation's `dots`."""
        space, (cells, aspect) = self.env.space, self._cells()
        axes = [space.axes[at] if space.axes else f"number {at + 1}" for at in self._axes]
        if axes and space.kind == "weights" and space.axes:
            axes = [f"from {space.axes[0]} to {space.axes[1]}"]
        return {
            "form": ("tiles", "strip", "plane")[len(axes)],
            "aspect": aspect,
            "axes": axes,
            "ends": [[number(float(end[at])) for end in space.bounds] for at in self._axes],
            "cells": cells.round(5).tolist(),
            "placing": self._placing(),
            "dots": self.dots(sim, sim.episodes) if sim and sim.spec.order != HOSTILE else [],
        }

    def _placing(self) -> list[list[float]]:
        """Return each axis's coordinate, and the offset and factor that put it into the square."""
        found = []
        for axis in self._axes:
            values = np.unique(self.env.space.vectors[self.ids, axis])
            low, high = self.env.space.bounds[0][axis], self.env.space.bounds[1][axis]
            margin = (high - low) / max(self._side(len(values)) - 1, 1) / 2
            found.append([int(axis), low - margin, 1 / (high - low + 2 * margin)])
        return found

    def _side(self, distinct: int) -> int:
        """Return the number of cells along an axis that has so many distinct values."""
        if len(self._axes) == 1:
            return distinct
        return min(distinct, math.ceil(1.3 * len(self.ids) ** 0.5))

    def _cells(self) -> tuple[Floats, float]:
        count, vectors = len(self.ids), self.env.space.vectors[self.ids]
        if not len(self._axes):
            columns = count if count <= 3 else math.ceil(math.sqrt(count))
            rows = -(-count // columns)
            row, column = np.divmod(np.arange(count), columns)
            sizes = np.tile([1 / columns, 1 / rows], (count, 1))
            corners = np.stack([column, rows - 1 - row], axis=1) * sizes
            return np.hstack([corners, sizes]), 1.1 * columns / rows
        middles, sizes = np.full((count, 2), 0.5), np.ones((count, 2))
        for at, (axis, offset, factor) in enumerate(self._placing()):
            values = vectors[:, int(axis)]
            middles[:, at] = (values - offset) * factor
            lines, line = np.unique(middles[:, at], return_inverse=True)
            sizes[:, at] = 1 / self._side(len(lines))
            if len(lines) == self._side(len(lines)):  # each reaches half way to its neighbours
                edges = np.concatenate([[0], (lines[1:] + lines[:-1]) / 2, [1]])
                middles[:, at], sizes[:, at] = (
                    (edges[1:] + edges[:-1])[line] / 2,
                    np.diff(edges)[line],
                )
        return np.hstack([middles - sizes / 2, sizes]), 1.0 if len(self._axes) == 2 else 1.7

    def dots(self, sim: Simulation, episodes: int) -> list[list[float]]:
        """Return [episode, x, y] for the first meeting of each context, within some episodes."""
        if self.env.space.continuous:
            dots, placing = [], self._placing()
            for n in range(1, min(episodes, MOST_DOTS) + 1 if placing else 0):
                vector = self.env.space.vector(sim.context_of(n))
                at = [
                    round((vector[int(axis)] - offset) * factor, 4)
                    for axis, offset, factor in placing
                ]
                dots.append([n, *at, n * 0.618 % 0.8 + 0.1][:3])  # a strip's dots are scattered
            return dots
        met = sim.contexts_between(0, min(episodes, SEARCHED))
        first = dict(zip(*np.unique(met, return_index=True), strict=True))
        pairs = zip(self.ids, self._cells()[0].tolist(), strict=True)
        return sorted(
            [int(first[at]) + 1, round(x + w / 2, 4), round(y + h / 2, 4)]
            for at, (x, y, w, h) in pairs
            if at in first
        )
