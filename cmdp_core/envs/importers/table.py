"""A valid CMDP held as its rows, and the arrays that the kernels take."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.common import limits
from cmdp_core.common.arrays import Columns, Flags, Floats, Ints
from cmdp_core.common.errors import InputError
from cmdp_core.envs.drawing import Drawing
from cmdp_core.envs.features import FeatureMap
from cmdp_core.envs.structure import Successors


class Moves(NamedTuple):
    """Transitions as parallel arrays. `pair` is a flat index into a table's `shape`."""

    pair: Ints
    next_state: Ints
    probability: Floats
    reward: Floats

    def some(self, rows: Any) -> "Moves":
        """By a mask or by indices."""
        return Moves(
            self.pair[rows], self.next_state[rows], self.probability[rows], self.reward[rows]
        )


class Layout(NamedTuple):
    """The arrays of `mdp.kernels`, all but the columns with a first axis of contexts."""

    weights: Floats
    columns: Columns
    emission: Floats
    rewards: Floats


class _Links(NamedTuple):
    """The distinct (source, target) of some moves, sorted, and which of them each move is."""

    source: Ints
    target: Ints
    slot: Ints  # its place among those of its source
    of_move: Ints

    @classmethod
    def among(cls, source: Ints, target: Ints, targets: int) -> "_Links":
        codes, of_move = np.unique(source * targets + target, return_inverse=True)
        source, target = np.divmod(codes, targets)
        return cls(source, target, np.arange(len(codes)) - np.searchsorted(source, source), of_move)


@dataclass(frozen=True, eq=False)
class Table:
    """`shape` is (contexts, candidates, steps, states, actions)."""

    shape: tuple[int, ...]
    moves: Moves = field(repr=False)
    contexts: Sequence[str]
    context_probabilities: Floats
    states: Sequence[str]
    actions: Sequence[str]
    has_class: bool
    steps: int | None
    start_state: int
    reward_scale: float
    reward_offset: float
    notices: Sequence[str]
    unavailable: Flags  # [context, step, state, action]
    random_start: bool = False  # whether its first step draws the first state
    visits: Ints | None = None  # of a log: [context, state, action], without any added state
    vectors: Floats | None = None  # [context, d]
    axes: Sequence[str] = ()
    horizon: int | None = None
    costs: bool = False
    support: Successors | None = None  # if the user has given one
    features: Mapping[str, FeatureMap] = field(default_factory=dict)  # the user's own
    drawing: Drawing | None = None
    file: bytes | None = field(default=None, repr=False)  # what it was read from

    @property
    def units(self) -> str:
        """What its values are in, or nothing if they are the learners' own."""
        if (self.reward_scale, self.reward_offset) == (1, 0):
            return ""
        return "your units, with costs as negative rewards" if self.costs else "your units"

    @cached_property
    def digest(self) -> str:
        """Identifies the truth and any candidates, however their file was saved."""
        fits = np.prod(self.shape) * self.width <= limits.STORED
        weights, columns, emission, rewards = self.padded() if fits else self.compact
        labels = (self.contexts, self.states, self.actions, self.start_state, self.has_class)
        digest = hashlib.sha256(repr((labels, weights.shape)).encode())
        for array in (weights, columns, rewards, self.context_probabilities, emission):
            digest.update(array.tobytes())
        return digest.hexdigest()[:24]

    @cached_property
    def extras_digest(self) -> str:
        """Identifies what else a fitted class is told."""
        arrays = [*(self.support or ()), *([] if self.vectors is None else [self.vectors])]
        return hashlib.sha256(b"".join(a.tobytes() for a in arrays)).hexdigest()[:24]

    @property
    def key(self) -> tuple[Any, ...]:
        """Equal for tables that look the same on a page, too."""
        shown = self.reward_scale, self.reward_offset, self.costs, *self.axes, *self.notices
        return self.digest, self.extras_digest, *shown

    @cached_property
    def width(self) -> int:
        """That of `padded`."""
        return int(self._from_states().slot.max()) + 1

    def padded(self) -> Layout:
        """A state's actions share their columns, as decoys need: itself, and all it may lead to."""
        links, (*_, n_states, n_actions) = self._from_states(), self.shape
        targets = np.repeat(np.arange(n_states)[:, None], self.width, axis=1)
        targets[links.source, links.slot] = (links.source + links.target) % n_states
        weights = np.zeros((*self.shape, self.width))
        where = self.moves.pair, links.slot[links.of_move[:-n_states]]
        np.add.at(weights.reshape(-1, self.width), where, self.moves.probability)
        sums = weights.sum(axis=-1)
        weights /= sums[..., None]
        columns = np.repeat(targets[:, None], n_actions, axis=1).astype(np.uint32)
        return Layout(weights, columns, np.empty((len(weights), 1, 1, 0, 0)), self._rewards(sums))

    @cached_property
    def compact_size(self) -> tuple[int, int]:
        """The width of `compact`, and the pairs that are wider, which make its size least."""
        counts = np.sort(np.bincount(self._from_pairs.source))
        wider = len(counts) - np.searchsorted(counts, counts, side="right")
        best = int(np.argmin(len(counts) * counts + wider * len(self.states)))
        return int(counts[best]), int(wider[best])

    @cached_property
    def compact(self) -> Layout:
        """Each pair has its own columns, and the widest have a row of the emission instead."""
        links, (width, wider), n_states = self._from_pairs, self.compact_size, len(self.states)
        moves, pairs = self._possible, n_states * len(self.actions)
        wide = np.bincount(links.source) > width
        row, own = np.cumsum(wide) - 1, ~wide[links.source]
        columns = np.zeros((pairs, width), np.uint32)
        columns[links.source[own], links.slot[own]] = wider + links.target[own]
        columns[wide, 0] = row[wide]
        layer, pair = np.divmod(moves.pair, pairs)
        sums = np.bincount(moves.pair, moves.probability).astype(float)
        chances, far = moves.probability / sums[moves.pair], wide[pair]
        weights = np.zeros((len(sums) // pairs, pairs, width))
        np.add.at(
            weights, (layer[~far], pair[~far], links.slot[links.of_move[~far]]), chances[~far]
        )
        weights[:, wide, 0] = 1
        emission = np.zeros((len(weights), wider, n_states))
        np.add.at(emission, (layer[far], row[pair[far]], moves.next_state[far]), chances[far])
        return Layout(
            weights.reshape(*self.shape, width),
            columns.reshape(*self.shape[3:], width),
            emission.reshape(*self.shape[:3], wider, n_states),
            self._rewards(sums.reshape(self.shape)),
        )

    @cached_property
    def successors(self) -> Successors:
        """The user's, or else wherever some row leads."""
        if self.support:
            return self.support
        links, width = self._from_pairs, int(self._from_pairs.slot.max()) + 1
        shape = (len(self.states) * len(self.actions), width)
        limits.require("The known successors", shape[0] * width, limits.STORED, "the states")
        columns, possible = np.zeros(shape, np.uint32), np.zeros(shape, bool)
        columns[links.source, links.slot], possible[links.source, links.slot] = links.target, True
        return Successors(
            columns.reshape(*self.shape[3:], -1), possible.reshape(*self.shape[3:], -1)
        )

    @property
    def _possible(self) -> Moves:
        return self.moves.some(self.moves.probability > 0)

    @cached_property
    def _from_pairs(self) -> _Links:
        moves, pairs = self._possible, len(self.states) * len(self.actions)
        return _Links.among(moves.pair % pairs, moves.next_state, len(self.states))

    def _from_states(self) -> _Links:
        """Targets count from the state itself, which is added as a last move of each."""
        moves, count = self.moves, len(self.states)
        state, each = moves.pair // len(self.actions) % count, np.arange(count)
        distance = np.where(moves.probability > 0, (moves.next_state - state) % count, 0)
        return _Links.among(np.append(state, each), np.append(distance, 0 * each), count)

    def _rewards(self, sums: Floats) -> Floats:
        paid = np.bincount(self.moves.pair, self.moves.probability * self.moves.reward)
        means = paid.reshape(self.shape) / sums
        return np.asarray(np.clip((means - self.reward_offset) / self.reward_scale, 0, 1))


def check_counts(**counts: int) -> None:
    """Refuse too many labels of one kind."""
    for name, count in counts.items():
        limit = limits.HORIZON if name == "steps" else getattr(limits, name.upper())
        if count > limit:
            raise InputError(f"The table has more than {limit:,} {name}. Reduce them.", "file")
