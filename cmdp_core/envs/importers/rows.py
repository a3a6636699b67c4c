"""A CMDP as rows of transitions, before it is checked; and finding a misspelt label among them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher, get_close_matches

import numpy as np

from cmdp_core.common.arrays import Flags, Floats, Ints
from cmdp_core.common.errors import InputError, shown

SUM_TOLERANCE = 0.02 + 1e-12
AXES = ("context", "candidate", "step", "state", "action")
CONTEXT, CANDIDATE, STEP, STATE, ACTION = range(len(AXES))
_SUSPECTS = 30  # labels of one kind that are looked at
_SLIP = "{} {} is in no other row. Did you mean {}? If not, give it a name less like that one."


@dataclass
class Rows:
    """Transitions as parallel arrays. The labels say what each index means."""

    where: Ints  # [AXES, rows]
    next_state: Ints
    probability: Floats
    reward: Floats
    contexts: Sequence[str]
    candidates: Sequence[str]  # the truth first; empty if the class is not given
    steps: Sequence[str]  # empty if every step is the same
    states: Sequence[str]
    actions: Sequence[str]
    origin: Callable[[int], str] | None = None  # where a row stands in its file
    done: Flags | bool = False  # whether a row ends the episode

    @property
    def labels(self) -> tuple[Sequence[str], ...]:
        """The labels along each of the `AXES`."""
        return self.contexts, self.candidates, self.steps, self.states, self.actions

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each of the `AXES`."""
        return tuple(len(labels) or 1 for labels in self.labels)

    def some(self, kept: Ints) -> "Rows":
        """Return the rows with these indices."""
        origin = self.origin
        return replace(
            self,
            where=self.where[:, kept],
            next_state=self.next_state[kept],
            probability=self.probability[kept],
            reward=self.reward[kept],
            origin=origin and (lambda row: origin(int(kept[row]))),
        )

    def place(self, index: Iterable[int]) -> str:
        """Return an index along the first of the `AXES` in words."""
        parts = zip(AXES, self.labels, index, strict=False)
        return ", ".join(f"{name} {shown(labels[at])}" for name, labels, at in parts if labels)

    def matching(self, index: Sequence[int] | Ints) -> Ints:
        """Return the rows whose place along the first of the `AXES` is `index`."""
        return np.flatnonzero(np.equal(self.where[: len(index)].T, index).all(axis=1))

    def first_row(self, index: Sequence[int] | Ints) -> str:
        """Return "Row n: " for the first row that matches `index`, if it is in a file."""
        matches = self.matching(index)
        return f"{self.origin(matches[0])}: " if self.origin and len(matches) else ""

    def probabilities_of(self, row: int) -> str:
        """Return the subject of a sentence about the probabilities of a row's state and action."""
        index = self.where[:, row]
        return f"{self.first_row(index)}The probabilities of {self.place(index)}"


def lookalikes(labels: Iterable[str]) -> list[str]:
    """Return a notice if two labels differ only in case, spaces or a full stop."""
    seen: dict[str, str] = {}
    for label in labels:
        plain = "".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")
        if seen.setdefault(plain, label) != label:
            return [f"{shown(seen[plain])} and {shown(label)} count as different labels."]
    return []


def check_spelling(rows: Rows) -> None:
    """Refuse a label that is in one row only, where a similar one would complete the table."""
    for axis in (ACTION, STATE, CONTEXT) if rows.origin else ():
        labels = rows.labels[axis]
        counts = np.bincount(rows.where[axis], minlength=len(labels))
        uses = counts + (axis == STATE and np.bincount(rows.next_state, minlength=len(labels)))
        for rare, near in _similar(labels, (counts == 1) & (uses == 1), uses > 1):
            row = int(np.argmax(rows.where[axis] == rare))
            index, probability = rows.where[:, row].copy(), rows.probability[row]
            index[axis] = near
            total = rows.probability[rows.matching(index)].sum() + probability
            broken = probability < 1 - SUM_TOLERANCE  # as it stands, so it is wrong in any case
            if abs(total - 1) <= SUM_TOLERANCE and (broken or _slip(labels[rare], labels[near])):
                words = _SLIP.format(AXES[axis], shown(labels[rare]), shown(labels[near]))
                raise InputError(rows.first_row(rows.where[:, row]) + words, AXES[axis])


def check_terminals(rows: Rows, strict: bool) -> list[str]:
    """Refuse, or note, a state at which no row starts and which may be another one, misspelt."""
    states, notices = rows.states, []
    left = np.bincount(rows.where[STATE], minlength=len(states)) > 0
    confirmed = np.bincount(rows.next_state, rows.done & (rows.probability > 0), len(states)) > 0
    for state, near in _similar(states, ~left & ~confirmed, left):
        first, *others = np.flatnonzero(rows.next_state == state).tolist()
        if rows.origin and _slip(states[state], states[near]):
            notices.append(
                f"{rows.origin(first)}: no row starts at the next_state {shown(states[state])}. "
                f"Did you mean {shown(states[near])}? If it is a terminal state, confirm that with "
                "true in a column done, or with a row that stays there with a reward of 0."
            )
            if strict and not others:
                raise InputError(notices[-1], "next_state")
    return notices


def check_log_labels(
    name: str, labels: Sequence[str], index: Ints, origin: Callable[[int], str], strict: bool
) -> list[str]:
    """Refuse, or note, a label that a log has once, beside a frequent one that is nearly equal.

    `index` [column, row] has the labels' uses. Where many labels are rare, none is suspected.
    """
    uses = np.max([np.bincount(column, minlength=len(labels)) for column in index], axis=0)
    uses[0] = 0  # the empty cell
    for rare, near in _similar(labels, (uses == 1) & ((uses == 1).sum() <= 3), uses >= 3):
        if strict and _slip(labels[rare], labels[near]):
            row = int((index == rare).any(axis=0).argmax())
            words = _SLIP.format(name, shown(labels[rare]), shown(labels[near]))
            raise InputError(f"{origin(row)}: {words}", name)
    return lookalikes(labels)


def _similar(labels: Sequence[str], suspect: Flags, sound: Flags) -> Iterator[tuple[int, int]]:
    """Yield the indices of a suspect label, and of a sound one that resembles it."""
    folded = {labels[at].casefold()[:100]: at for at in np.flatnonzero(sound).tolist()}
    for at in np.flatnonzero(suspect)[:_SUSPECTS].tolist():
        for near in get_close_matches(labels[at].casefold()[:100], folded, cutoff=0.5):
            yield at, folded[near]


def _slip(label: str, other: str) -> bool:
    """Return whether a slip of the hand turns one into the other. Numbers differ on purpose."""
    label, other = label.casefold(), other.casefold()
    if len(label) > 100 or re.findall(r"\d+", label) != re.findall(r"\d+", other):
        return False
    words = [pair for pair in zip(label.split(), other.split(), strict=False) if len(set(pair)) > 1]
    if any(max(map(len, pair)) < 3 for pair in words):  # "to A" and "to B"
        return False
    edits = SequenceMatcher(None, label, other).get_opcodes()
    changed = sum(max(b - a, d - c) for kind, a, b, c, d in edits if kind != "equal")
    return changed <= 1 or (changed == 2 and sorted(label) == sorted(other))
