"""A file's columns as labels, numbers and flags. Each distinct cell is interpreted once."""

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from cmdp_core.common import limits
from cmdp_core.common.arrays import Flags, Floats, Ints
from cmdp_core.common.errors import InputError, shown
from cmdp_core.common.text import some_of, unguard
from cmdp_core.common.words import counted
from cmdp_core.envs.importers import header
from cmdp_core.envs.importers.numbers import PLAIN, currency, decimal_marks, parse_number
from cmdp_core.envs.importers.sheet import Sheet, named_columns

ONLY_CONTEXT = "all"
_PROBABILITIES = ("probability", "context_probability", "start_probability")
_YES = {"true", "1", "yes", "y", "t", "x", "wahr", "vrai", "verdadero", "waar", "vero"}
_NO = {"false", "0", "no", "n", "f", "", "falsch", "faux", "falso", "onwaar"}
_VECTOR = re.compile(r"[(\[][-+\d\s.,e]*[)\]]")
_NUMPY = re.compile(r"np\.\w+\(([^()]*)\)")  # as NumPy prints a number inside a tuple


class Cells:
    """The columns of a file's sheets, with the rows in the order of any `row_order`.

    `changes` lists whatever was left out or guessed, and `notes` how the file was understood.
    """

    def __init__(self, sheets: Sequence[Sheet], log: bool) -> None:
        first, self.log = sheets[0], log
        self.costs, self._sheets = header.has_costs(first.header, log), sheets
        self.changes, renamed = list(first.notices), header.renamed_columns(first.header, log)
        self.notes = [f"Took {', '.join(renamed)}."] if renamed else []
        frame = self._joined(sheets)
        limits.check_rows(len(frame), log)
        # An optional column left empty is as good as none.
        required = ("action", "reward") if log else header.REQUIRED
        kept = [name for name in frame if name in required or (frame[name] != "").any()]
        self._frame = frame[kept].astype("category")
        # So that a file far too large is refused at once. A label may have a few spellings.
        counted_here = ("state", "action", "candidate", *["context"] * (not self.features))
        limits.check_counts(**{f"{name}s": len(self._texts(name)) // 3 for name in counted_here})
        limits.check_counts(states=len(self._texts("next_state")) // 3)
        self._marks = self._decimal_marks(("reward", *_PROBABILITIES))
        if "row_order" in self:
            order = np.argsort(self.numbers("row_order", blanks=True), kind="stable")
            self._frame = self._frame.iloc[order]

    def _joined(self, sheets: Sequence[Sheet]) -> pd.DataFrame:
        """Put the sheets below each other. A sheet's name stands in for a missing context."""
        # "Sheet1" and "Sheet2" are the parts of one log, and "summer" and "winter" its contexts.
        stems = {re.sub(r"[\W\d]", "", sheet.name) for sheet in sheets}
        named, earlier = len(stems if self.log else sheets) > 1, set[str]()
        frames: list[pd.DataFrame] = []
        for sheet in sheets:
            name = sheet.name
            if header.has_costs(sheet.header, self.log) != self.costs:
                raise InputError(
                    f"Sheet {shown(name)} must have costs or rewards as the first has."
                )
            where = f"In sheet {shown(name)}: " if frames else ""
            frame = named_columns(sheet, self.log, where, self.changes)
            if "context" not in frame or (frame.context == "").all():
                label = name if named else ONLY_CONTEXT
                frame["context"] = pd.Categorical([label]).repeat(len(frame))
            again = frame.context.isin(() if self.log else earlier)
            if again.any():
                self.changes.append(
                    f"Left out of sheet {shown(name)} the context(s) "
                    f"{some_of(list(map(shown, frame.context[again].unique())))}, which an earlier "
                    f"sheet has: {counted(int(again.sum()), 'row')}."
                )
            earlier.update(frame.context.unique())
            frames.append(frame[~again])
        joined = pd.concat(frames, keys=range(len(frames)))
        return joined.astype(object).fillna("") if frames[1:] else joined

    def __contains__(self, name: str) -> bool:
        return name in self._frame

    def __len__(self) -> int:
        return len(self._frame)

    @property
    def features(self) -> list[str]:
        """The columns that describe the contexts."""
        return [name for name in self._frame.columns if name.startswith(header.FEATURE)]

    def place(self, row: int) -> str:
        """Return where a row stands in the file, as a message says it."""
        sheet, number = self._frame.index[row]
        name = self._sheets[sheet].name
        return f"Sheet {shown(name)}, row {number}" if self._sheets[1:] else f"Row {number}"

    def error(self, name: str, row: int, problem: str) -> InputError:
        """Return the error for one cell. `problem` is the end of the sentence."""
        text = self._frame[name].iloc[row]
        cell = f"{name} {shown(text)}" if text else name
        return InputError(f"{self.place(row)}: {cell} {problem}.", name)

    def refuse(self, name: str, wrong: Flags, problem: str) -> None:
        """Raise the error for the first cell of a column that is `wrong`, if there is one."""
        if wrong.any():
            raise self.error(name, int(wrong.argmax()), problem)

    def blank(self, name: str) -> Flags:
        """Return which cells of a column are empty. All are, if there is no such column."""
        return np.array(self._frame[name] == "") if name in self else np.ones(len(self), bool)

    def codes(self, name: str) -> Ints:
        """Return a number for each row that a label's spellings share, by first appearance."""
        if name not in self:
            return np.zeros(len(self), np.int64)
        codes, texts = pd.factorize(self._frame[name])
        labels = [text if text.isalnum() else self._same(text) for text in texts.tolist()]
        return np.asarray(pd.factorize(np.array(labels, object))[0][codes])

    def labels(self, name: str, known: Iterable[str] = ()) -> tuple[list[str], Ints]:
        """Return the labels, in order of first appearance after those `known`, and each row's.

        An empty cell is refused, unless the empty label is among those `known`.
        """
        labels, respelt = list(known), []
        order = {self._same(label): at for at, label in enumerate(labels)}

        def index(text: str) -> int:
            label = unguard(text)
            if not label and "" not in order:
                raise ValueError("is empty")
            if label.startswith("[") and re.search(r"\d\.?,?\s+\.\.\.", label):
                raise ValueError("is an array that was cut short. Save it as Parquet or JSON")
            at = order.setdefault(self._same(label), len(labels))
            if at == len(labels):
                labels.append(label)
            elif labels[at] != label:
                respelt.append(f"Took the {name} {shown(label)} for {shown(labels[at])}")
            return at

        indices = self._each(name, index).astype(np.int64)
        if respelt:
            self.notes.append(respelt[0] + (", and likewise others." if respelt[1:] else "."))
        return labels, indices

    def numbers(self, name: str, low: float = -np.inf, blanks: bool = False) -> Floats:
        """Return a column's numbers, with NaN for a blank. A cost becomes a negative reward."""
        marks = self._marks if name == "reward" else self._marks | self._decimal_marks([name])
        if name in _PROBABILITIES:  # never in the thousands, so either mark is the decimal point
            marks = {".", ","}
        dotted, currencies = marks != {","}, []

        def number(text: str) -> float:
            if dotted and PLAIN.fullmatch(text):
                return float(text)
            if name == "reward" and text.lower() in ("true", "false"):  # such as a click
                return float(text.lower() == "true")
            if sign := currency(text):
                currencies.append(sign)
                if sign != currencies[0]:
                    raise ValueError(f"is in another currency than {currencies[0]} above")
            return np.nan if blanks and not text else parse_number(text, marks)

        values = self._each(name, number) * (-1 if name == "reward" and self.costs else 1) + 0.0
        # A table's reward may be minus infinity, which makes its action unavailable.
        sizes = values if name == "reward" and not self.log else abs(values)
        self.refuse(name, sizes >= 1e100, "is not a finite number of a usable size")
        self.refuse(name, values < low, "is negative")
        return np.asarray(values, float)

    def flags(self, name: str) -> Flags:
        """Return a column as true or false. A blank is false, as is a column that is not there."""
        words = {text: self._same(text).lower() for text in self._texts(name)}
        if words and not self.log and not set(words.values()) & (_YES | _NO) - {""}:
            self.changes.append(f"Ignored the column for {name}, which has no true or false.")
            words = {}

        def flag(text: str) -> bool:
            if words[text] not in _YES | _NO:
                raise ValueError("is neither true nor false")
            return words[text] in _YES

        return self._each(name, flag) != 0 if words else np.zeros(len(self), bool)

    def per_group(
        self, name: str, group: Ints, called: Callable[[int], str], low: float = -np.inf
    ) -> Floats:
        """Return a number for each group of rows: given in one at least, and the same in all.

        A row of group −1 does not count. `called` names a group for a message.
        """
        values = np.where(group < 0, np.nan, self.numbers(name, low, blanks=True))
        found = np.asarray(pd.Series(values).groupby(group).first().drop(-1, errors="ignore"))
        wrong = (abs(values - found[group]) > 1e-9) | (np.isnan(found[group]) & (group >= 0))
        if wrong.any():
            at = group[wrong.argmax()]
            differs = f"differs from the {found[at]:g} given for"
            problem = "is missing for" if np.isnan(found[at]) else differs
            self.refuse(name, wrong, f"{problem} {called(at)}")
        return found

    def setting(self, name: str) -> float | None:
        """Return the one number of a column that is about the whole file, if it is there."""
        if name not in self:
            return None
        whole = f"the whole file. To change {name}, change it in every row, or leave it in only one"
        return float(self.per_group(name, np.zeros(len(self), np.int64), lambda _: whole)[0])

    def _texts(self, name: str) -> list[str]:
        return self._frame[name].unique().tolist() if name in self else []

    def _each(self, name: str, interpret: Callable[[str], float]) -> Floats:
        """Interpret each distinct cell, in order of first appearance, and return each row's."""
        codes, texts = pd.factorize(self._frame[name])
        values: list[float] = []
        try:
            values.extend(map(interpret, texts.tolist()))
        except ValueError as problem:
            row, text = int(np.argmax(codes == len(values))), texts[len(values)]
            units = not row and text.isalpha() and "not a number" in str(problem)
            hint = ". If that row holds units, delete it" if units else ""
            raise self.error(name, row, f"{problem}{hint}") from None
        return np.asarray(np.take(values, codes), float)

    def _decimal_marks(self, names: Iterable[str]) -> set[str]:
        marks = decimal_marks(text for name in names for text in self._texts(name))
        # In a workbook or a comma-separated file, 1.125 is a fraction.
        return marks | {"."} if marks == {","} and self._thousands == "," else marks

    @property
    def _thousands(self) -> str:
        """The mark that may group thousands: a dot only in a semicolon-separated file."""
        return "." if self._sheets[0].separator == ";" else ","

    def _same(self, label: str) -> str:
        """Return what all spellings of a label share: 1.0 is 1, and (0,1.) is (0, 1)."""
        if label.endswith((")", "]")) and _VECTOR.fullmatch(plain := _NUMPY.sub(r"\1", label)):
            parts = (part.removesuffix(".") for part in re.findall(r"[^\s,]+", plain[1:-1]))
            return plain[0] + " ".join(map(self._same, parts)) + plain[-1]
        whole = re.fullmatch(r"(-?\d+)([.,]0+)", label)
        return whole[1] if whole and whole[2] != self._thousands + "000" else label
