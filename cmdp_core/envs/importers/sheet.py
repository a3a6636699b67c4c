"""From a file's sheet to one frame of named text columns, without the rows that hold no data."""

import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cmdp_core.common.arrays import Flags
from cmdp_core.common.errors import InputError, shown
from cmdp_core.common.text import some_of
from cmdp_core.common.words import counted
from cmdp_core.envs.importers import header

UNCALCULATED = "=?"  # stands for a workbook's formula whose value was never stored
_TOTAL = re.compile(r"\b(sub)?(totals?|sum|summe|gesamt|average|mean|count)\b", re.IGNORECASE)
_UNIT = re.compile(r"[(\[].*[)\]]|[-–—]?")  # or nothing
_LABELS = ("state", "action", "next_state")


class Sheet(NamedTuple):
    """A grid of cells, indexed by row number, with the row that is most like a header."""

    cells: pd.DataFrame
    header: list[str]
    number: int  # of the header's row, or 0 for the column names
    name: str = ""
    hidden: bool = False
    separator: str = ""  # of a text file, whose last column is the first past its header
    notices: tuple[str, ...] = ()

    @classmethod
    def of(cls, cells: pd.DataFrame, name: str = "", hidden: bool = False) -> "Sheet":
        """Find the header, among the column names and the first rows."""
        rows = [(0, *cells.columns), *cells.head(header.HEADER_WITHIN).itertuples(name=None)]
        sheets = [cls(cells, list(map(_text, row)), number, name, hidden) for number, *row in rows]
        return max(sheets, key=lambda sheet: sheet.known)

    @property
    def known(self) -> int:
        """How many of the main columns its header names."""
        return header.known_columns(self.header)

    @property
    def body(self) -> pd.DataFrame:
        """The rows below the header."""
        return self.cells.loc[self.number + 1 :]


def named_columns(sheet: Sheet, log: bool, where: str, changes: list[str]) -> pd.DataFrame:
    """Return a sheet's known columns as categorical text. What is left out goes into `changes`."""
    body, names = sheet.body, header.column_names(sheet.header, log)
    columns = {name: _texts(body.iloc[:, at]) for at, name in enumerate(names) if name}
    frame = pd.DataFrame(columns, body.index)
    ignored = [shown(c) for c, name in zip(sheet.header, names, strict=True) if c and not name]
    if ignored:
        changes.append(f"Ignored the column(s) {some_of(ignored, 10)}.")
    if sheet.separator:
        _check_csv(sheet)
    for name, column in columns.items():
        if UNCALCULATED in column.categories and not sheet.separator:
            raise InputError(
                f"{where}Row {frame.index[column == UNCALCULATED][0]}: {name} is a formula "
                "with no stored value. Open the file in a spreadsheet, recalculate, and save it.",
                "file",
            )
    repeated = np.all([columns[n] == sheet.header[names.index(n)] for n in columns], axis=0)
    kept: Flags = ~repeated & ~_not_data(frame, body, where, changes)
    return frame[kept]


def _not_data(frame: pd.DataFrame, body: pd.DataFrame, where: str, changes: list[str]) -> Flags:
    """Find the rows that are blank, or hold totals, or units under the header."""
    blank = frame == ""
    labels = [name for name in _LABELS if name in frame]
    skipped = np.array(blank[[*labels, "reward"]].all(axis=1))
    first = int(skipped.argmin()) if len(frame) else 0
    if len(frame):
        row = frame.iloc[first]
        numbers = row.filter(["reward", "probability"])
        worded = any(cell and not re.search(r"\d|inf", cell.lower()) for cell in numbers)
        if worded and all(map(_UNIT.fullmatch, row[labels])):
            skipped[first] = True
            changes.append(f"{where}Skipped row {row.name}, which holds units.")
    thin = np.flatnonzero(blank[labels].sum(axis=1) >= max(len(labels) - 1, 1))
    totals, notes = [], []
    for at, values in zip(thin.tolist(), body.iloc[thin].to_numpy(), strict=True):
        leading = next(filter(None, map(_text, values)), "")
        if _TOTAL.search(leading):
            totals.append(at)
        elif leading and skipped[at] and at != first:
            notes.append(at)
    for rows, what in ((totals, "totals"), (notes, "no state, action or reward")):
        if rows:
            skipped[rows], numbered = True, some_of([f"row {frame.index[at]}" for at in rows])
            changes.append(f"{where}Skipped {counted(len(rows), 'row')} with {what}: {numbered}.")
    return skipped


def _check_csv(sheet: Sheet) -> None:
    """Refuse a row that is wider than the header, or a cell that has swallowed further rows."""
    body, separator, width = sheet.body, sheet.separator, sheet.cells.shape[1] - 1
    for row, cell in body[width][body[width] != ""].items():
        if cell.strip():
            raise InputError(
                f"Row {row} has more cells than the header, such as {shown(cell)}. Put "
                "quotes around a cell that contains the separator, such as a decimal comma.",
                "file",
            )
    for _, column in body.items():
        joined = "".join(column.to_numpy())
        for row, cell in column.items() if "\n" in joined or "\r" in joined else ():
            if any(line.count(separator) >= min(4, width - 1) for line in cell.splitlines()[1:]):
                raise InputError(f"Row {row}: a cell runs on. Is a quote left open?", "file")


def _texts(column: "pd.Series[Any]") -> "pd.Categorical[str]":
    """Return a column as text. Each distinct value is converted once."""
    try:
        codes, values = pd.factorize(column, use_na_sentinel=False)
    except TypeError:  # arrays and lists, which have no hash
        codes, values = pd.factorize(column.map(_text))
    texts = np.array(list(map(_text, np.asarray(values))), object)
    if values.dtype != object or not np.array_equal(texts, values):  # some may now be equal
        merged, texts = pd.factorize(texts)
        codes = merged[codes]
    return pd.Categorical.from_codes(codes, pd.Index(texts, dtype="object"))


def _text(value: Any) -> str:
    """Return a cell as text, without surrounding space or invisible marks."""
    if isinstance(value, str):
        if value.isascii():
            return value.strip()
        plain = unicodedata.normalize("NFC", value.strip("\u200b\ufeff").strip())
        return plain.replace("\xa0", " ")
    if isinstance(value, float | np.floating):
        return "" if value != value else str(value).removesuffix(".0")
    if isinstance(value, dict):
        return (
            "{" + ", ".join(f"{key}: {_text(value[key])}" for key in sorted(value, key=str)) + "}"
        )
    if isinstance(value, np.ndarray):
        if value.size == 1:
            return _text(value.item())
        if value.size > 8 and np.count_nonzero(value) < value.size / 4:  # such as a one-hot vector
            return _text({int(at): value.flat[at] for at in np.flatnonzero(value)})
    if isinstance(value, np.ndarray | list | tuple):
        return f"({', '.join(map(_text, value))})"
    return "" if pd.isna(value) else str(value)
