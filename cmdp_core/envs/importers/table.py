"""A valid CMDP held as its rows, from which each context's arrays are made when they are needed."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.common import limits
from cmdp_core.common.arrays import Columns, Flags, Floats, Ints
from cmdp_core.envs.drawing import Drawing
from cmdp_core.envs.features import FeatureMap
from cmdp_core.envs.size import Size
from cmdp_core.envs.structure import Successors
from cmdp_core.mdp import tables

LEAST = -math.inf  # as a reward: whatever becomes 0 on the learners' scale
PENALTY = 0.1  # of the rewards' range: how far below the least an unavailable action's reward is
UNAVAILABLE = (
    "Unavailable, {}: {}. A learner that tries one anyway gets the state's first available action, "
    "and less than any reward."
)


class Entries(NamedTuple):
    """Transitions as parallel arrays. `pair` is a flat index into a table's `shape`."""

    pair: Ints
    next_state: Ints
    probability: Floats
    reward: Floats

    def some(self, rows: Any) -> "Entries":
        """Return those that a mask, a slice or indices pick."""
        return Entries._make(column[rows] for column in self)

    def block(self, at: int, size: int) -> "Entries":
        """Of sorted entries, return block `at` of `size` pairs, with its pairs counted from 0."""
        found = self.some(slice(*np.searchsorted(self.pair, [at * size, (at + 1) * size])))
        return found._replace(pair=found.pair - at * size)

    def mean_rewards(self) -> Floats:
        """Return the mean reward of each entry's pair."""
        pair = np.unique(self.pair, return_inverse=True)[1]
        total = np.bincount(pair, self.probability * self.reward)
        return np.asarray(total / np.bincount(pair, self.probability))[pair]


class Layout(NamedTuple):
    """The arrays of `mdp.kernels`. All but `columns` have a first axis of contexts."""

    weights: Floats
    columns: Columns
    emission: Floats
    rewards: Floats


def compact_size(widths: Ints) -> tuple[int, int]:
    """Return the width that makes a layout smallest, and the number of states that are wider.

    `widths` has, for each state, the number of states that it may lead to.
    """
    widths = np.sort(np.maximum(widths, min(widths.max(), 2)))
    wider = len(widths) - np.searchsorted(widths, widths, side="right")
    best = int(np.argmin(widths + wider))
    return int(widths[best]), int(wider[best])


def compact_numbers(steps: int, widths: Ints, n_actions: int, entries: int) -> int:
    """Return the numbers in one context's smallest layout, and in the entries of all contexts."""
    return steps * len(widths) * n_actions * (sum(compact_size(widths)) + 1) + 4 * entries


def check_room(horizon: int, steps: int, widths: Ints, n_actions: int, entries: int = 0) -> None:
    """Refuse a world, before its table is made, if even its smallest layout is past a limit."""
    stored = compact_numbers(steps, widths, n_actions, entries)
    Size(horizon, len(widths), n_actions, None, 0, 0, stored, {}).check()


@dataclass(frozen=True, eq=False, kw_only=True)
class Table:
    """A CMDP in its own units. `shape` is (contexts, candidates, steps, states, actions).

    An action with no entry is unavailable, and stands for its state's first available one. A state
    with no entry keeps the learner, and its reward is 0 if it is terminal and else `dead_end`.
    """

    shape: tuple[int, ...]
    entries: Entries = field(repr=False)  # sorted by pair, each with a positive probability
    contexts: Sequence[str]
    context_probabilities: Floats
    states: Sequence[str]
    actions: Sequence[str]
    start_state: int
    added_steps: int  # in which a random start draws the first state
    terminal: Flags  # [contexts or 1, S]
    unavailable: Flags  # [S, A]: whether an action is so in some context or step
    mean_range: tuple[float, float]  # of the rewards of the pairs that have entries
    notices: Sequence[str]
    dead_end: float = LEAST
    bounds: tuple[float | None, float | None] = None, None  # of rewards, if the user gave them
    has_class: bool = False
    steps: int | None = None  # the longest horizon that it can serve
    visits: Any = None  # of a log: a sparse array [context, state · action]
    vectors: Floats | None = None  # [context, d]
    axes: Sequence[str] = ()
    horizon: int | None = None
    costs: bool = False
    support: Successors | None = None  # if the user has given one
    features: Mapping[str, FeatureMap] = field(default_factory=dict)  # the user's own
    drawing: Drawing | None = None
    file: bytes | None = field(default=None, repr=False)  # what it was read from

    @property
    def random_start(self) -> bool:
        """Whether the first state is drawn."""
        return self.added_steps > 0

    def reward_units(self, rescale: bool) -> tuple[float, float]:
        """Return the scale and the offset of the rewards, by the world's parameter `rescale`."""
        values = self.mean_range if rescale else self.entries.reward[self.entries.reward > LEAST]
        values = np.append(values, [0.0] * bool(self.terminal.any()))
        least, most = low, high = float(values.min()), float(values.max())
        if not rescale:
            low, high = (min(least, 0.0), max(most, 0.0)) if least < 0 or most > 1 else (0.0, 1.0)
        slack, (wanted_low, wanted_high) = 1e-12 * max(-low, high), self.bounds
        if wanted_low is not None and wanted_low <= least + slack:
            low = wanted_low
        if wanted_high is not None and wanted_high >= most - slack:
            high = wanted_high
        if high - low <= slack:  # all are equal, so any scale will do, and they become 1
            low = high - (abs(high) or 1.0)
        if self.unavailable.any() and least <= low + slack:
            low -= PENALTY * (high - low)
        return high - low, low

    def entries_in(self, context: int, steps: int) -> Entries:
        """Return a context's entries at its first steps, indexed in [candidate, steps, S, A]."""
        pairs = math.prod(self.shape[3:])
        found = self.entries.block(context, math.prod(self.shape[1:]))
        candidate, rest = np.divmod(found.pair, self.shape[2] * pairs)
        return found._replace(pair=candidate * steps * pairs + rest).some(rest < steps * pairs)

    def layout(
        self, contexts: Sequence[int], steps: int, width: int, units: tuple[float, float] = (1, 0)
    ) -> Layout:
        """Return some contexts' arrays [context, candidate, step, …], with rewards in `units`.

        A state's actions share their columns, as decoys need: the state itself, and all that it
        may lead to. A state with more than `width` of them goes through the emission.
        """
        shape, wide = (len(contexts), self.shape[1], steps, *self.shape[3:]), self.widths > width
        each = [self.entries_in(context, steps) for context in contexts]
        found = Entries._make(map(np.concatenate, zip(*each, strict=True)))
        firsts = np.arange(len(each)) * math.prod(shape[1:])
        pair = found.pair + firsts.repeat([len(one.pair) for one in each])
        *layer, state, action = np.unravel_index(pair, shape)
        weights, far = np.zeros((*shape, width)), wide[state]
        slot = np.where(far, 1, self._slots(state, found.next_state))
        np.add.at(weights.reshape(-1, width), (pair, slot), found.probability)
        sums = weights.sum(axis=-1)
        emission = np.zeros((*shape[:3], wide.sum(), shape[4], shape[3]))
        where = np.stack([*layer, np.cumsum(wide)[state] - 1, action, found.next_state])
        np.add.at(emission, tuple(where[:, far]), (found.probability / sums.flat[pair])[far])

        given = sums > 0
        idle, sums[~given] = ~given.any(axis=-1), 1
        terminal = self.terminal[np.array(contexts) % len(self.terminal), None, None]
        otherwise = np.where(idle, np.where(terminal, 0, self.dead_end), LEAST)[..., None]
        totals = np.bincount(pair, found.probability * found.reward, sums.size).reshape(shape)
        rewards = np.where(given, totals / sums, otherwise)
        weights /= sums[..., None]
        weights[idle, :, 0] = 1
        used = np.where(given, np.arange(shape[4]), given.argmax(axis=-1)[..., None])[..., None]
        emission = np.take_along_axis(emission, used[:, :, :, wide], axis=4)
        return Layout(
            np.take_along_axis(weights, used, axis=4),
            self._columns(width),
            emission.reshape(*shape[:3], wide.sum() * shape[4], shape[3]),
            np.clip((rewards - units[1]) / units[0], 0, 1),
        )

    def padded(self, steps: int = 1, units: tuple[float, float] = (1, 0)) -> Layout:
        """Return the layout of all contexts at the full `width`, which needs no emission."""
        return self.layout(range(self.shape[0]), steps, self.width, units)

    @property
    def width(self) -> int:
        """The most columns that a state needs."""
        return int(self.widths.max())

    @cached_property
    def successors(self) -> Successors:
        """The user's successors, or else wherever some entry or stand-in leads."""
        if self.support:
            return self.support
        n_states, n_actions = self.shape[3:]
        size = n_states * n_actions * self.width
        limits.require("The known successors", size, limits.STORED, "the states")
        possible = np.zeros((n_states, n_actions, self.width), bool)
        place, action = np.divmod(self.entries.pair, n_actions)
        state = place % n_states
        possible[state, action, self._slots(state, self.entries.next_state)] = True
        lacking = self.unavailable | ~possible.any(axis=-1)
        possible |= lacking[..., None] & possible.any(axis=1, keepdims=True)
        present = np.bincount(place[np.diff(place, prepend=-1) > 0] % n_states, minlength=n_states)
        possible[present <= place[-1] // n_states, :, 0] = True  # somewhere it has no entry
        slots, possible = tables.packed(possible)
        return Successors(np.take_along_axis(self._columns(self.width), slots, axis=-1), possible)

    @cached_property
    def digest(self) -> str:
        """A digest of the truth and any candidates, however their file was saved."""
        labels = (self.contexts, self.states, self.actions, self.start_state, self.has_class)
        digest = hashlib.sha256(repr((labels, (*self.shape, self.width))).encode())
        for array in self._identity():
            digest.update(array.tobytes())
        return digest.hexdigest()[:24]

    def _identity(self) -> Sequence[Any]:
        if math.prod(self.shape) * self.width > limits.FITTED:
            return *self.entries, self.context_probabilities
        weights, columns, _, rewards = self.padded(self.shape[2], self.reward_units(False))
        return weights, columns, rewards, self.context_probabilities

    @cached_property
    def extras_digest(self) -> str:
        """A digest of what else a fitted class is told."""
        arrays = [*(self.support or ()), *([] if self.vectors is None else [self.vectors])]
        return hashlib.sha256(b"".join(a.tobytes() for a in arrays)).hexdigest()[:24]

    @cached_property
    def key(self) -> tuple[Any, ...]:
        """A key that tables share if they also look the same on a page."""
        shown = *self.reward_units(True), self.costs, *self.axes, *self.notices
        return self.digest, self.extras_digest, *shown

    @cached_property
    def _links(self) -> Ints:
        """Each state · S + the distance to a state that it may lead to or to itself, sorted."""
        n_states, n_actions = self.shape[3:]
        state = self.entries.pair // n_actions % n_states
        codes = state * n_states + (self.entries.next_state - state) % n_states
        return np.union1d(codes, np.arange(n_states) * n_states)

    @cached_property
    def widths(self) -> Ints:
        """The number of columns that each state needs."""
        return np.bincount(self._links // len(self.states))

    def _slots(self, state: Ints, next_state: Ints) -> Ints:
        """Return the place of each next state among the columns of its state."""
        first, distance = state * len(self.states), (next_state - state) % len(self.states)
        return np.searchsorted(self._links, first + distance) - np.searchsorted(self._links, first)

    def _columns(self, width: int) -> Columns:
        (n_states, n_actions), wide = self.shape[3:], self.widths > width
        state, distance = np.divmod(self._links[~wide[self._links // n_states]], n_states)
        targets, next_state = np.arange(n_states).repeat(width), (state + distance) % n_states
        targets[state * width + self._slots(state, next_state)] = next_state
        rows = np.arange(wide.sum() * n_actions).reshape(-1, n_actions, 1)  # of the emission
        columns = (rows.size + targets.reshape(n_states, 1, width)).repeat(n_actions, axis=1)
        columns[wide, :, 1:2] = rows
        return columns.astype(np.uint32)
