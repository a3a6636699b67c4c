"""From a file's columns of text to a table: labels, numbers, steps and context probabilities."""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.common.errors import InputError, shown
from cmdp_core.common.text import unguard
from cmdp_core.envs.contexts import zipf
from cmdp_core.envs.importers.numbers import decimal_marks, parse_number
from cmdp_core.envs.importers.sheet import OPTIONAL, Sheet, read_sheet, tidy
from cmdp_core.envs.importers.table import SUM_TOLERANCE, Rows, Table, assemble, check_counts

TRUTH_NAMES = ("", "truth", "true")


def read_table(data: bytes) -> Table:
    """The CMDP in the bytes of a CSV, TSV or xlsx file."""
    sheet = read_sheet(data)
    cells = _Cells(sheet)
    notices = []
    if sheet.ignored:
        notices.append(f"Ignored the column(s) {', '.join(map(shown, sheet.ignored[:10]))}.")

    contexts, context = cells.labels("context")
    actions, action = cells.labels("action")
    states, state = cells.labels("state")
    states, next_state = cells.labels("next_state", known=states)
    candidates, candidate = _candidates(cells)
    if candidates:
        notices.append(
            f"The class has the table's {len(candidates):,} candidate(s); "
            f"the truth is {shown(candidates[0])}."
        )
    steps, step = _steps(cells)
    check_counts(
        contexts=len(contexts),
        states=len(states),
        actions=len(actions),
        candidates=len(candidates),
        steps=len(steps),
    )
    rows = Rows(
        np.stack([context, candidate, step, state, action]),
        next_state,
        cells.numbers("probability", low=0),
        cells.numbers("reward"),
        sheet.rows,
        contexts,
        candidates,
        steps,
        states,
        actions,
    )
    weights = _context_probabilities(cells, contexts, context, notices)
    twins = _lookalikes(contexts) + _lookalikes(states) + _lookalikes(actions)
    try:
        return replace(assemble(rows, weights, 0, notices + twins), file=data)
    except InputError as error:
        raise InputError(" ".join([str(error), *twins]), error.field) from None


def _lookalikes(labels: list[str]) -> list[str]:
    """A warning about the first two labels that differ only in case, spaces or a full stop."""
    seen: dict[str, str] = {}
    for label in labels:
        plain = "".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")
        if seen.setdefault(plain, label) != label:
            return [f"{shown(seen[plain])} and {shown(label)} count as different labels."]
    return []


class _Cells:
    """Reads columns. Each distinct cell is interpreted once, as most cells repeat."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.distinct = {
            name: {cell: tidy(cell) for cell in dict.fromkeys(column)}
            for name, column in sheet.columns.items()
        }
        for name in OPTIONAL:  # an optional column left empty is as good as none
            if not any(self.distinct.get(name, {}).values()):
                self.distinct.pop(name, None)
        numeric = ("probability", "reward", "context_probability")
        self.marks = decimal_marks(
            text for name in numeric for text in self.distinct.get(name, {}).values()
        )
        if self.marks == {","} and not sheet.continental:
            self.marks.add(".")  # in a workbook or a comma-separated file, 1.125 is a fraction

    def error(self, name: str, row: int, problem: str) -> InputError:
        text = tidy(self.sheet.columns[name][row])
        value = f" {shown(text)}" if text else ""
        return InputError(f"Row {self.sheet.rows[row]}: {name}{value} {problem}.", name)

    def labels(
        self, name: str, known: Iterable[str] = (), may_be_empty: bool = False
    ) -> tuple[list[str], Ints]:
        """The labels in order of first appearance, and each row's index among them."""
        order = {label: at for at, label in enumerate(known)}
        index, column = {}, self.sheet.columns[name]
        for cell, text in self.distinct[name].items():
            if not text and not may_be_empty:
                raise self.error(name, column.index(cell), "is empty")
            index[cell] = order.setdefault(unguard(text), len(order))
        return list(order), np.array([index[cell] for cell in column], np.int64)

    def numbers(self, name: str, low: float = -np.inf, may_be_empty: bool = False) -> Floats:
        # A probability is never in the thousands, so either mark is its decimal point.
        marks = self.marks if name == "reward" else {".", ","}
        values, column = {}, self.sheet.columns[name]
        for cell, text in self.distinct[name].items():
            try:
                values[cell] = np.nan if may_be_empty and not text else parse_number(text, marks)
            except ValueError as problem:
                raise self.error(name, column.index(cell), str(problem)) from None
            if values[cell] < low:
                raise self.error(name, column.index(cell), "is negative")
        return np.array([values[cell] for cell in column])


def _candidates(cells: _Cells) -> tuple[list[str], Ints]:
    if "candidate" not in cells.distinct:
        return [], np.zeros(len(cells.sheet.rows), np.int64)
    labels, _ = cells.labels("candidate", may_be_empty=True)
    truth = [label for name in TRUTH_NAMES for label in labels if label.lower() == name][:1]
    return cells.labels("candidate", known=truth, may_be_empty=True)


def _steps(cells: _Cells) -> tuple[list[str], Ints]:
    if "step" not in cells.distinct:
        return [], np.zeros(len(cells.sheet.rows), np.int64)
    values = cells.numbers("step", low=0)
    steps = np.unique(values)
    expected = np.arange(len(steps)) + (steps[0] > 0)
    for wrong, right in np.stack([steps, expected], axis=1)[steps != expected][:1]:
        raise cells.error(
            "step",
            int(np.argmax(values == wrong)),
            f"comes where step {right:g} should: steps count from 0 or 1, without gaps",
        )
    return [f"{step:g}" for step in steps], np.searchsorted(steps, values)


def _context_probabilities(
    cells: _Cells, contexts: list[str], context: Ints, notices: list[str]
) -> Floats:
    name = "context_probability"
    if name not in cells.distinct:
        return zipf(len(contexts), 0)
    values = cells.numbers(name, low=0, may_be_empty=True)
    given = np.flatnonzero(~np.isnan(values))
    weights = np.full(len(contexts), np.nan)
    which, first = np.unique(context[given], return_index=True)
    weights[which] = values[given[first]]
    for row in given[abs(values[given] - weights[context[given]]) > 1e-9][:1]:
        earlier = f"{weights[context[row]]:g} given for context {shown(contexts[context[row]])}"
        raise cells.error(name, row, f"differs from the {earlier}")
    for row in np.flatnonzero(np.isnan(weights[context]))[:1]:
        raise cells.error(name, row, f"is missing for context {shown(contexts[context[row]])}")
    total = weights.sum()
    if abs(total - 1) > SUM_TOLERANCE:
        raise InputError(
            f"The contexts' {name} sum to {total:.6g}; they must sum to 1, within 2%.", name
        )
    if abs(total - 1) > 1e-9:
        notices.append(f"Normalised the context probabilities, which sum to {total:.6g}.")
    return np.asarray(weights / total)
