"""Grouping neighbouring states or steps, so that a long axis fits a chart."""

import math
from collections.abc import Sequence

import numpy as np

from cmdp_core.common.arrays import Floats, Ints


class Bins:
    """A division of `count` items into at most `most` bins of neighbours."""

    def __init__(self, count: int, most: int) -> None:
        self.grouped = count > most
        self.index: Ints = np.arange(count) * min(count, most) // count  # each item's bin
        self.first: Ints = np.flatnonzero(np.diff(self.index, prepend=-1))
        self.last: Ints = np.append(self.first[1:], count) - 1
        self.middle: Ints = (self.first + self.last) // 2

    def __len__(self) -> int:
        return len(self.first)

    def reduce(self, array: Floats, axis: int, how: np.ufunc = np.add) -> Floats:
        """Return `array` with the entries of each bin along `axis` combined by `how`."""
        return how.reduceat(array, self.first, axis=axis) if self.grouped else array

    def labels(self, names: Sequence[str]) -> list[str]:
        """Return a name for each bin, from the names of its first and last items."""
        ends = zip(self.first, self.last, strict=True)
        return [names[a] if a == b else f"{names[a]}–{names[b]}" for a, b in ends]


def state_bins(n_states: int) -> Bins:
    """Return the bins of states that make the rows of a heatmap and the nodes of a drawing."""
    return Bins(n_states, 64 if n_states <= 64 else 40)


def step_bins(horizon: int) -> Bins:
    """Return the bins of steps that make the columns of a heatmap."""
    return Bins(horizon, 32)


def evenly(count: int, most: int) -> Ints:
    """Return at most `most` evenly spaced indices below `count`, with the first and the last."""
    return np.unique(np.linspace(0, count - 1, min(count, most)).round().astype(np.int64))


def thinned(count: int, most: int) -> slice:
    """Return the slice that takes every n-th of `count` items, so that at most `most` are left."""
    return slice(None, None, math.ceil(count / most) or 1)


def spread(episodes: int, count: int) -> Ints:
    """Return up to `count` of the episodes 1 to `episodes`: all at first, then ever fewer."""
    if episodes <= count:
        return np.arange(1, episodes + 1)
    low, high = 0.0, 50.0
    for _ in range(40):  # the rate at which gaps must grow to end on the last episode
        rate = (low + high) / 2
        gaps = np.maximum(1, np.exp(rate * (np.arange(count) / count - 0.25)))
        low, high = (rate, high) if gaps.sum() < episodes else (low, rate)
    marks = np.minimum(np.cumsum(gaps).round().astype(np.int64), episodes)
    return np.unique(np.append(marks[:-1], episodes))
