"""A CMDP as rows of transitions, before it is checked; and finding a misspelt label among them."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher, get_close_matches

import numpy as np

from cmdp_core.common.arrays import Flags, Floats, Ints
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
    why_absent: str = "for want of a row or by a prohibitive reward"

    @property
    def labels(self) -> tuple[Sequence[str], ...]:
        """Those of each of the `AXES`."""
        return self.contexts, self.candidates, self.steps, self.states, self.actions

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each of the `AXES`."""
        return tuple(len(labels) or 1 for labels in self.labels)

    def edited(self, keep: Flags, where: Ints, next_state: Ints, probability: Floats) -> "Rows":
        """Only the rows to `keep`, and after them further ones that pay nothing."""
        origin, kept = self.origin, np.append(np.flatnonzero(keep), np.zeros_like(next_state))
        return replace(
            self,
            where=np.hstack([self.where[:, keep], where]),
            next_state=np.append(self.next_state[keep], next_state),
            probability=np.append(self.probability[keep], probability),
            reward=np.append(self.reward[keep], np.zeros(len(next_state))),
            origin=origin and (lambda row: origin(int(kept[row]))),
        )

    def place(self, index: Sequence[int]) -> str:
        """An index along the first of the `AXES`, in words."""
        parts = zip(AXES, self.labels, index, strict=False)
        return ", ".join(f"{name} {shown(labels[at])}" for name, labels, at in parts if labels)

    def lookalikes(self) -> list[str]:
        """Warnings about labels that differ only in case, spaces or a full stop."""
        found = []
        for labels in self.labels:
            seen: dict[str, str] = {}
            for label in labels:
                plain = "".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")
                if seen.setdefault(plain, label) != label:
                    found.append(
                        f"{shown(seen[plain])} and {shown(label)} count as different labels."
                    )
                    break
        return found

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


def check_terminals(rows: Rows, strict: bool) -> list[str]:
    """A state at which no row starts may be another one, misspelt. In one row that is refused."""
    states, notices = rows.states, []
    left = np.bincount(rows.where[3], minlength=len(states)) > 0
    folded = {states[at].casefold(): states[at] for at in np.flatnonzero(left).tolist()}
    for state in np.flatnonzero(~left)[:_SUSPECTS].tolist():
        label, (first, *others) = states[state], np.flatnonzero(rows.next_state == state).tolist()
        close = get_close_matches(label.casefold(), folded, cutoff=0.5)
        for near in [one for one in close if _slip(label.casefold(), one)][:1]:
            assert rows.origin
            words = (
                f"{rows.origin(first)}: no row starts at the next_state {shown(label)}. Did you "
                f"mean {shown(folded[near])}? If it is a terminal state, confirm that with true in "
                "a column done, or with a row that stays there and pays 0."
            )
            if strict and not others:
                raise InputError(words, "next_state")
            notices.append(words)
    return notices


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
