"""Columns of text as labels and numbers. Each distinct cell is interpreted once."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from cmdp_core.common.arrays import Flags, Floats, Ints
from cmdp_core.common.errors import InputError, shown
from cmdp_core.common.text import unguard
from cmdp_core.envs.importers.header import FEATURE, REQUIRED
from cmdp_core.envs.importers.numbers import currency, decimal_marks, parse_number
from cmdp_core.envs.importers.sheet import ONLY_CONTEXT, Sheet, tidy

_CHANCES = ("probability", "context_probability", "start_probability")
_YES = {"true", "1", "yes", "y", "t", "x", "wahr", "vrai", "verdadero", "waar", "vero"}
_NO = {"false", "0", "no", "n", "f", "", "falsch", "faux", "falso", "onwaar"}
_INTEGER = re.compile(r"(-?\d+)[.,]0+")  # 1.0, as a column that once held a NaN is written


class Cells:
    """A sheet's columns, with the rows in the order of any `row_order`."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.notices = sheet, list(sheet.notices)
        texts = {name: list(map(tidy, column.cells)) for name, column in sheet.columns.items()}
        # An optional column left empty is as good as none.
        self._texts = {
            name: ts for name, ts in texts.items() if name in (*REQUIRED, "episode") or any(ts)
        }
        self._texts.setdefault("context", [ONLY_CONTEXT] * len(texts["context"]))
        self._codes = {name: np.array(sheet.columns[name].codes) for name in self._texts}
        self._rows: Ints = np.arange(len(sheet.rows))
        self._marks = self._decimal_marks(("reward", *_CHANCES))
        if "row_order" in self:
            self._rows = np.argsort(self.numbers("row_order", blanks=True), kind="stable")
            self._codes = {name: codes[self._rows] for name, codes in self._codes.items()}

    def __contains__(self, name: str) -> bool:
        return name in self._texts

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def features(self) -> list[str]:
        """The columns that describe the contexts."""
        return [name for name in self._texts if name.startswith(FEATURE)]

    def place(self, row: int) -> str:
        """Where a row stands in the file."""
        return self.sheet.place(int(self._rows[row]))

    def error(self, name: str, row: int, problem: str) -> InputError:
        """About one cell."""
        text = self._texts[name][self._codes[name][row]]
        cell = f"{name} {shown(text)}" if text else name
        return InputError(f"{self.place(row)}: {cell} {problem}.", name)

    def labels(
        self, name: str, known: Iterable[str] = (), blanks: bool = False
    ) -> tuple[list[str], Ints]:
        """The labels in order of first appearance after those `known`, and each row's index."""
        labels = list(known)
        order = {_same(label): at for at, label in enumerate(labels)}
        index, respelt = np.empty(len(self._texts[name]), np.int64), []
        for code, row in self._firsts(name):
            label = unguard(self._texts[name][code])
            if not label and not blanks:
                raise self.error(name, row, "is empty")
            at = index[code] = order.setdefault(_same(label), len(labels))
            if at == len(labels):
                labels.append(label)
            elif labels[at] != label:
                respelt.append(f"Took the {name} {shown(label)} for {shown(labels[at])}")
        if respelt:
            self.notices.append(respelt[0] + (", and likewise others." if respelt[1:] else "."))
        return labels, index[self._codes[name]]

    def numbers(self, name: str, low: float = -np.inf, blanks: bool = False) -> Floats:
        """With NaN for a blank. A reward may be minus infinity, and a cost becomes a reward."""
        marks = self._marks | self._decimal_marks([name]) if name != "reward" else self._marks
        if name in _CHANCES:  # never in the thousands, so either mark is the decimal point
            marks = {".", ","}
        sign, values = -1 if name == "reward" and self.sheet.costs else 1, {}
        self._check_currency(name)
        for code, row in self._firsts(name):
            text = self._texts[name][code]
            try:
                value = np.nan if blanks and not text else sign * parse_number(text, marks) + 0.0
            except ValueError as problem:
                units = not row and text.isalpha() and text.lower() != "nan"
                hint = ". If that row holds units, delete it" if units else ""
                raise self.error(name, row, f"{problem}{hint}") from None
            if value >= 1e100 or (value <= -1e100 and name != "reward"):
                raise self.error(name, row, "is not a finite number of a usable size")
            if value < low:
                raise self.error(name, row, "is negative")
            values[code] = value
        return np.take([values[code] for code in range(len(values))], self._codes[name])

    def flags(self, name: str) -> Flags:
        """True or false. A blank is false, and so is all of a column that is not there."""
        if name not in self:
            return np.zeros(len(self), bool)
        words = [_same(text).lower() for text in self._texts[name]]
        if not set(words) & (_YES | _NO) - {""} and not self.sheet.log:
            self.notices.append(f"Ignored the column for {name}, which has no true or false.")
            return np.zeros(len(self), bool)
        for code, row in self._firsts(name):
            if words[code] not in _YES | _NO:
                raise self.error(name, row, "is neither true nor false")
        return np.take([word in _YES for word in words], self._codes[name])

    def per_group(
        self, name: str, group: Ints, names: Sequence[str], low: float = -np.inf
    ) -> Floats:
        """A number for each group of rows, given in at least one of them and the same in all."""
        values, found = self.numbers(name, low, blanks=True), np.full(len(names), np.nan)
        given = np.flatnonzero(~np.isnan(values))
        found[group[given[::-1]]] = values[given[::-1]]
        for row in given[abs(values[given] - found[group[given]]) > 1e-9][:1]:
            earlier = f"{found[group[row]]:g} given for {names[group[row]]}"
            raise self.error(name, row, f"differs from the {earlier}")
        for row in np.flatnonzero(np.isnan(found[group]))[:1]:
            raise self.error(name, row, f"is missing for {names[group[row]]}")
        return found

    def setting(self, name: str) -> float | None:
        """The one number of a column that is about the whole table, if it is there."""
        if name not in self:
            return None
        return float(self.per_group(name, np.zeros(len(self), np.int64), ["the table"])[0])

    def _check_currency(self, name: str) -> None:
        texts = self._texts[name]
        if re.search(r"[^\d\n.,e+-]", "\n".join(texts)):
            signs = [
                (sign, row) for code, row in self._firsts(name) if (sign := currency(texts[code]))
            ]
            for _, row in [one for one in signs if one[0] != signs[0][0]][:1]:
                raise self.error(name, row, f"is in another currency than {signs[0][0]} above")

    def _firsts(self, name: str) -> list[tuple[int, int]]:
        """Each code with the first row that has it, in the order of those."""
        first = np.full(len(self._texts[name]), len(self))
        np.minimum.at(first, self._codes[name], np.arange(len(self)))
        order = np.argsort(first)
        return list(zip(order.tolist(), first[order].tolist(), strict=True))

    def _decimal_marks(self, names: Iterable[str]) -> set[str]:
        marks = decimal_marks(text for name in names for text in self._texts.get(name, ()))
        # In a workbook or a comma-separated file, 1.125 is a fraction.
        return marks | {"."} if marks == {","} and not self.sheet.continental else marks


def _same(label: str) -> str:
    return found[1] if (found := _INTEGER.fullmatch(label)) else label
