"""A CMDP as rows of transitions, before it is checked; and finding a misspelt label among them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches

import numpy as np

from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.common.errors import InputError, shown

SUM_TOLERANCE = 0.02 + 1e-12
AXES = ("context", "candidate", "step", "state", "action")
_SUSPECTS = 30  # labels of one kind that are looked at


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

    @property
    def labels(self) -> tuple[Sequence[str], ...]:
        """Those of each of the `AXES`."""
        return self.contexts, self.candidates, self.steps, self.states, self.actions

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each of the `AXES`."""
        return tuple(len(labels) or 1 for labels in self.labels)

    def place(self, index: Sequence[int]) -> str:
        """An index along the first of the `AXES`, in words."""
        parts = zip(AXES, self.labels, index, strict=False)
        return ", ".join(f"{name} {shown(labels[at])}" for name, labels, at in parts if labels)

    def first_row(self, index: Sequence[int]) -> str:
        """'Row n: ' for the first row whose place starts with `index`, if there is one."""
        matches = np.flatnonzero(np.equal(self.where[: len(index)].T, index).all(axis=1))
        return f"{self.origin(matches[0])}: " if self.origin and len(matches) else ""


def check_spelling(rows: Rows, sums: Floats) -> None:
    """Refuse a label that is in one row only, where a similar one would complete the table.

    `sums` are the probabilities added up along the `AXES`.
    """
    if rows.origin is None:
        return
    for axis in (4, 3, 0):
        labels = rows.labels[axis]
        counts = np.bincount(rows.where[axis], minlength=len(labels))
        uses = counts + (axis == 3 and np.bincount(rows.next_state, minlength=len(labels)))
        folded = {label.casefold(): at for at, label in enumerate(labels) if uses[at] > 1}
        for rare in np.flatnonzero((counts == 1) & (uses == 1))[:_SUSPECTS].tolist():
            row = int(np.argmax(rows.where[axis] == rare))
            index, chance = rows.where[:, row].copy(), rows.probability[row]
            for near in get_close_matches(labels[rare].casefold(), folded, cutoff=0.5):
                index[axis] = folded[near]
                completes = abs(sums[tuple(index)] + chance - 1) <= SUM_TOLERANCE
                broken = chance < 1 - SUM_TOLERANCE  # as it stands, so it is wrong in any case
                if completes and (broken or _slip(labels[rare].casefold(), near)):
                    raise InputError(
                        f"{rows.origin(row)}: {AXES[axis]} {shown(labels[rare])} is in no other "
                        f"row. Did you mean {shown(labels[folded[near]])}? If not, give it a name "
                        "that is less like that one.",
                        AXES[axis],
                    )


def _slip(label: str, other: str) -> bool:
    """Whether a slip of the hand turns one into the other. Numbered labels differ on purpose."""
    if re.findall(r"\d+", label) != re.findall(r"\d+", other):
        return False
    words = [pair for pair in zip(label.split(), other.split(), strict=False) if len(set(pair)) > 1]
    if any(max(map(len, pair)) < 3 for pair in words):  # "to A" and "to B"
        return False
    edits = SequenceMatcher(None, label, other).get_opcodes()
    changed = sum(max(b - a, d - c) for kind, a, b, c, d in edits if kind != "equal")
    return changed <= 1 or (changed == 2 and sorted(label) == sorted(other))
