"""A CMDP given by rows of transitions, and the checks that make it a valid one."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cmdp_core.common import limits
from cmdp_core.common.arrays import Columns, Flags, Floats, Ints
from cmdp_core.common.errors import InputError, shown
from cmdp_core.envs.drawing import Drawing

SUM_TOLERANCE = 0.02 + 1e-12


@dataclass
class Rows:
    """Transitions as parallel arrays. The labels say what each index means."""

    where: Ints  # [5, rows]: context, candidate, step, state, action
    next_state: Ints
    probability: Floats
    reward: Floats
    number: Sequence[int] | None  # of each row in its file
    contexts: Sequence[str]
    candidates: Sequence[str]  # the truth first; empty if the class is not given
    steps: Sequence[str]  # empty if every step is the same
    states: Sequence[str]
    actions: Sequence[str]

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis of `where`."""
        axes = (self.contexts, self.candidates, self.steps, self.states, self.actions)
        return tuple(len(labels) or 1 for labels in axes)

    def place(self, index: Sequence[int]) -> str:
        """A (context, candidate, step, state, action) in words."""
        axes = (self.contexts, self.candidates, self.steps, self.states, self.actions)
        names = ("context", "candidate", "step", "state", "action")
        parts = zip(names, axes, index, strict=False)
        return ", ".join(f"{name} {shown(labels[at])}" for name, labels, at in parts if labels)

    def first_row(self, index: Sequence[int]) -> str:
        """'Row n: ' for the first row whose place starts with `index`, if there is one."""
        matches = np.flatnonzero(np.equal(self.where[: len(index)].T, index).all(axis=1))
        return f"Row {self.number[matches[0]]}: " if self.number and len(matches) else ""


@dataclass(frozen=True, eq=False)
class Table:
    """A valid CMDP. Weights and rewards are [context, candidate, step, state, action, …]."""

    weights: Floats
    columns: Columns
    rewards: Floats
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
    drawing: Drawing | None = None
    file: bytes | None = field(default=None, repr=False)  # what it was read from

    @cached_property
    def digest(self) -> str:
        """Identifies the content, however its file was saved."""
        labels = (self.contexts, self.states, self.actions, self.start_state, self.has_class)
        digest = hashlib.sha256(repr((labels, self.weights.shape)).encode())
        for array in (self.weights, self.columns, self.rewards, self.context_probabilities):
            digest.update(array.tobytes())
        return digest.hexdigest()[:24]


def check_counts(**counts: int) -> None:
    """Refuse too many labels of one kind."""
    for name, count in counts.items():
        limit = limits.HORIZON if name == "steps" else getattr(limits, name.upper())
        if count > limit:
            raise InputError(f"The table has more than {limit:,} {name}. Reduce them.", "file")


def assemble(
    rows: Rows, context_probabilities: Floats, start_state: int, notices: Sequence[str] = ()
) -> Table:
    """Add up repeated rows, close terminal states, normalise, and rescale the rewards."""
    shape, notes = rows.shape, list(notices)
    reduce = "the table's contexts, candidates, steps or states"
    limits.require("The table", int(np.prod(shape, dtype=object)), limits.STORED, reduce)
    columns, slots = _support(rows)
    limits.require("The table", int(np.prod(shape)) * columns.shape[2], limits.STORED, reduce)

    weights, paid = np.zeros((*shape, columns.shape[2])), np.zeros(shape)
    given = np.zeros(shape, bool)
    where = tuple(rows.where)
    np.add.at(weights, (*where, slots), rows.probability)
    np.add.at(paid, where, rows.probability * rows.reward)
    given[where] = True

    terminal = ~given.any(axis=(0, 1, 2, 4))
    idle = np.broadcast_to(terminal, shape[:4])
    if terminal.any():
        names = [shown(rows.states[s]) for s in np.flatnonzero(terminal).tolist()]
        listed = ", ".join(names[:5]) + (", …" if len(names) > 5 else "")
        notes.append(f"Terminal, because no row starts there: {listed}.")
    if rows.steps:
        idle = idle | ~(_reachable(weights, columns, start_state) | given.any(axis=-1))
    for index in np.argwhere(~given & ~idle[..., None])[:1]:
        raise InputError(
            f"{rows.first_row(index[:4])}There is no row for {rows.place(index)}. Every state "
            "needs every action, in every context.",
            "file",
        )
    weights[idle, :, 0] = 1.0  # the first column is the state itself

    sums = weights.sum(axis=-1)
    for index in np.argwhere(abs(sums - 1) > SUM_TOLERANCE)[:1]:
        raise InputError(
            f"{rows.first_row(index)}The probabilities of {rows.place(index)} sum to "
            f"{sums[tuple(index)]:.6g}; they must sum to 1, within 2%.",
            "file",
        )
    if len(inexact := np.argwhere(abs(sums - 1) > 1e-9)):
        notes.append(
            f"Normalised {len(inexact):,} sum(s) of probabilities within 2% of 1, such as "
            f"{sums[tuple(inexact[0])]:.6g} for {rows.place(inexact[0])}."
        )

    possible = rows.reward[rows.probability > 0]
    least, most = float(possible.min()), float(possible.max())
    offset, scale = 0.0, 1.0
    if least < 0 or most > 1:
        offset = min(least, 0.0)
        scale = max(most, 0.0) - offset
        notes.append(
            f"Rewards run from {least:g} to {most:g}, so they were rescaled to [0, 1]: "
            f"original = {scale:g} × reward{f' − {-offset:g}' if offset else ''}."
        )
    return Table(
        weights / sums[..., None],
        columns,
        np.clip((paid / sums - offset) / scale, 0, 1),
        tuple(rows.contexts),
        context_probabilities,
        tuple(rows.states),
        tuple(rows.actions),
        bool(rows.candidates),
        len(rows.steps) or None,
        start_state,
        scale,
        offset,
        tuple(notes),
    )


def _support(rows: Rows) -> tuple[Columns, Ints]:
    """Per state, itself and then every state that it may lead to; and each row's place there."""
    n_states, n_actions = rows.shape[3:]
    state = rows.where[3]
    # Counted from the state itself, so that it sorts first.
    distance = np.where(rows.probability > 0, (rows.next_state - state) % n_states, 0)
    codes = state * n_states + distance
    links = np.unique(np.concatenate([codes, np.arange(n_states) * n_states]))
    source = links // n_states
    slot = np.arange(len(links)) - np.searchsorted(links, source * n_states)
    width = int(slot.max()) + 1
    limits.require("The table", n_states * n_actions * width, limits.STORED, "its states")
    targets = np.repeat(np.arange(n_states)[:, None], width, axis=1)
    targets[source, slot] = (source + links % n_states) % n_states
    columns = np.repeat(targets[:, None], n_actions, axis=1).astype(np.uint32)
    return columns, slot[np.searchsorted(links, codes)]


def _reachable(weights: Floats, columns: Columns, start: int) -> Flags:
    """[context, candidate, step, state]: whether some policy can be there."""
    reached = np.zeros(weights.shape[:4], bool)
    reached[:, :, 0, start] = True
    for step in range(weights.shape[2] - 1):
        c, j, s, a, i = np.nonzero(weights[:, :, step] * reached[:, :, step, :, None, None])
        reached[c, j, step + 1, columns[s, a, i]] = True
    return np.asarray(reached)
