"""From a file as people save it (CSV, TSV, xlsx) to its columns of text."""

import csv
import io
import re
import unicodedata
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from cmdp_core.common import limits
from cmdp_core.common.errors import InputError, shown
from cmdp_core.common.text import check_size, decoded
from cmdp_core.envs.importers.header import LOG_REQUIRED, REQUIRED, Header
from cmdp_core.envs.importers.table import check_counts
from cmdp_core.envs.importers.workbook import UNCALCULATED, Row, worksheets

HEADER_WITHIN = 50  # rows
ONLY_CONTEXT = "all"
LEGACY = (
    "The file is not Unicode, and was read as Western European (Windows-1252). If its labels look "
    "wrong, save it as UTF-8."
)
_TOTAL = re.compile(r"\b(sub)?(totals?|sum|summe|gesamt|average|mean|count)\b", re.IGNORECASE)
_UNIT = re.compile(r"[(\[].*[)\]]|[-–—]?")  # or nothing
_CHUNK = 500  # rows; small enough that they are gone before the garbage collector looks


@dataclass
class Column:
    """Each distinct cell with its code, and the code of each row's cell."""

    cells: dict[str, int] = field(default_factory=dict)
    codes: "array[int]" = field(default_factory=lambda: array("i"))

    def extend(self, cells: Sequence[str]) -> None:
        """Add rows."""
        for cell in dict.fromkeys(cells):
            self.cells.setdefault(cell, len(self.cells))
        self.codes.fromlist(list(map(self.cells.__getitem__, cells)))


@dataclass
class Sheet:
    """The known columns by name, from one table or from several worksheets."""

    columns: dict[str, Column] = field(default_factory=dict)
    rows: "array[int]" = field(default_factory=lambda: array("i"))  # their numbers in the file
    parts: list[tuple[int, str]] = field(default_factory=list)  # each worksheet's first, and name
    notices: list[str] = field(default_factory=list)
    costs: bool = False
    log: bool = False
    continental: bool = False  # semicolon-separated, where a dot may group thousands

    def place(self, row: int) -> str:
        """Where a row stands, for a message."""
        if len(self.parts) < 2:
            return f"Row {self.rows[row]}"
        _, name = self.parts[bisect_right(self.parts, row, key=lambda part: part[0]) - 1]
        return f"Sheet {shown(name)}, row {self.rows[row]}"

    def add(self, header: Header, rows: Iterator[Row], name: str, context: str) -> None:
        """Take the rows below a header, but for contexts that an earlier worksheet had."""
        if self.parts and header.costs != self.costs:
            raise InputError(f"Sheet {shown(name)} must have costs or rewards as the first has.")
        if self.parts and header.log != self.log:
            raise InputError(f"Sheet {shown(name)} must be a table or a log, as the first is.")
        self.costs, self.log, left_out = header.costs, header.log, dict[str, None]()
        self.notices += [notice for notice in header.notices() if notice not in self.notices]
        self.parts.append((len(self.rows), name))
        earlier = set(map(tidy, self.columns.setdefault("context", Column()).cells))
        at = header.names.index("context") if "context" in header.names else None
        where = f"In sheet {shown(name)}: " if earlier else ""
        filled = _filled(header, rows, where, self.notices)
        while chunk := list(islice(filled, _CHUNK)):
            if earlier:
                labels = [context if at is None else tidy(cells[at]) for _, cells in chunk]
                left_out |= dict.fromkeys(label for label in labels if label in earlier)
                chunk = [row for row, c in zip(chunk, labels, strict=True) if c not in earlier]
            self._extend(header, chunk, context)
        if left_out:
            self.notices.append(
                f"Left out of sheet {shown(name)} the context(s) "
                f"{', '.join(map(shown, list(left_out)[:5]))}, which an earlier sheet has."
            )

    def _extend(self, header: Header, chunk: list[Row], context: str) -> None:
        given = zip(header.names, zip(*(cells for _, cells in chunk), strict=False), strict=False)
        found = {"context": (context,) * len(chunk)} | {n: cells for n, cells in given if n}
        for name in found:
            if name not in self.columns:
                self.columns.setdefault(name, Column()).extend([""] * len(self.rows))
        self.rows.fromlist([number for number, _ in chunk])
        _check_rows(len(self.rows), self.log)
        for name, column in self.columns.items():
            column.extend(found.get(name, [""] * len(chunk)))
            if UNCALCULATED in column.cells:
                raise InputError(
                    f"{self.place(column.codes.index(column.cells[UNCALCULATED]))}: {name} is a "
                    "formula with no stored value. Open the file in a spreadsheet, recalculate, "
                    "and save it.",
                    "file",
                )
            # So that a table far too large is refused at once. A label may have a few spellings.
            if name in ("context", "state", "action"):
                check_counts(**{f"{name}s": len(column.cells) // 3})


def read_sheet(data: bytes, log: bool = False) -> Sheet:
    """Find the header, which may have to be that of a `log`, and collect the cells below it."""
    check_size(len(data), limits.LOG_BYTES if log else limits.FILE_BYTES)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("This is an old or protected Excel file. Save it as xlsx or CSV.", "file")
    sheet, seen = Sheet(), list[Header]()
    if data.startswith(b"PK\x03\x04"):
        _add_worksheets(sheet, data, seen, log)
    else:
        text, legacy = decoded(data)
        sheet.notices += [LEGACY] if legacy else []
        for separator, rows in _delimited(text):
            if header := _header(rows, seen, log):
                if max(text.count("\n"), text.count("\r")) > limits.TABLE_ROWS:
                    lines = sum(1 for line in text.splitlines() if line.strip(",; \t"))
                    _check_rows(lines - HEADER_WITHIN, header.log)  # before they are read
                sheet.add(header, rows, "", ONLY_CONTEXT)
                sheet.continental = separator == ";"
                break
    if not sheet.parts:
        missing = min(filter(None, (header.missing for header in seen)), key=len, default=REQUIRED)
        if len(missing) >= len(REQUIRED) - 1:
            table = "" if log else f" A table needs: {', '.join(REQUIRED)}."
            raise InputError(
                f"No header found.{table} A log needs: {', '.join(LOG_REQUIRED)}.", "file"
            )
        raise InputError(f"The header lacks the column {', '.join(map(repr, missing))}.", "file")
    if not sheet.rows:
        raise InputError("The table has a header but no rows.", "file")
    return sheet


def tidy(cell: str) -> str:
    """Without surrounding space or invisible marks, and with accents in one form."""
    if cell.isascii():
        return cell.strip()
    return unicodedata.normalize("NFC", cell.strip("\u200b\ufeff").strip()).replace("\xa0", " ")


def _header(rows: Iterator[Row], seen: list[Header], log: bool) -> Header | None:
    """The first row that names every required column. Those before it go into `seen`."""
    for number, cells in islice(rows, HEADER_WITHIN):
        seen.append(header := Header.of(cells, log))
        if not header.missing:
            header.check(f"Row {number}")
            return header
    return None


def _add_worksheets(sheet: Sheet, data: bytes, seen: list[Header], log: bool) -> None:
    """Every visible one that has a table. Without a context column, its name is its context."""
    headed = [(one, _header(one.rows, seen, log)) for one in worksheets(data)]
    tables = [(one, header) for one, header in headed if header]
    read = [(one, header) for one, header in tables if not one.hidden]
    if not read and not any(0 < len(header.missing) <= 2 for header in seen):
        read = tables[:1]  # a hidden one, since no other even looks like a table
    for one, header in read:
        sheet.add(header, one.rows, one.name, one.name if read[1:] else ONLY_CONTEXT)
    names = [one.name for one, _ in read]
    if headed[1:] and read:
        others = [
            f"{shown(one.name)} ({'hidden' if one.hidden else 'no table'})"
            for one, _ in headed
            if one.name not in names
        ]
        words = f"Read the sheet(s) {', '.join(map(shown, names[:10]))}"
        sheet.notices.append(
            words + (f", and not {', '.join(others[:10])}" if others else "") + "."
        )


def _filled(header: Header, rows: Iterator[Row], where: str, notices: list[str]) -> Iterator[Row]:
    """The rows that hold data, each at least as wide as the header."""
    width, first = len(header.cells), True
    action, arrival = header.names.index("action"), header.names.index("next_state")
    for number, cells in rows:
        if not "".join(cells).strip() or cells == header.cells:
            continue
        cells = cells if len(cells) >= width else [*cells, *[""] * (width - len(cells))]
        if (first or not (cells[action] and cells[arrival])) and (
            what := _not_data(header, cells, first)
        ):
            notices.append(f"{where}Skipped row {number}, which holds {what}.")
            continue
        first = False
        if len(cells) > width and "".join(cells[width:]).strip():
            raise InputError(
                f"{where}Row {number} has more cells than the header, such as "
                f"{shown(cells[width])}. Put quotes around a cell that contains the separator, "
                "such as a decimal comma.",
                "file",
            )
        yield number, cells


def _not_data(header: Header, cells: Sequence[str], first: bool) -> str:
    """What a row holds in place of a move: totals, or units under the header."""
    named = {name: tidy(cell) for name, cell in zip(header.names, cells, strict=False) if name}
    labels = [named[name] for name in ("state", "action", "next_state")]
    if sum(map(bool, labels)) < 2 and _TOTAL.search(next(filter(None, map(tidy, cells)), "")):
        return "totals"
    numbers = [named.get(name, "") for name in ("reward", "probability")]
    worded = any(cell and not re.search(r"\d|inf", cell.lower()) for cell in numbers)
    return "units" if first and worded and all(map(_UNIT.fullmatch, labels)) else ""


def _check_rows(count: int, log: bool) -> None:
    if log and count > limits.LOG_ROWS:
        raise InputError(f"The log has more than {limits.LOG_ROWS:,} rows. Leave some out.", "file")
    if not log and count > limits.TABLE_ROWS:
        raise InputError(
            f"The table has more than {limits.TABLE_ROWS:,} rows. Leave out rows of probability "
            "0, or reduce its contexts, candidates or steps.",
            "file",
        )


def _delimited(text: str) -> Iterator[tuple[str, Iterator[Row]]]:
    """The rows under each separator in turn. Only the right one yields the header."""
    for separator in ",;\t|":
        yield separator, _csv_rows(text, separator)


def _csv_rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            # An open quote swallows the following rows into one cell.
            if reader.line_num > start and any(
                line.count(separator) >= len(REQUIRED) - 1
                for cell in cells
                for line in cell.splitlines()[1:]
            ):
                raise csv.Error
            yield start, cells
            start = reader.line_num + 1
    except csv.Error:
        raise InputError(f"Row {start}: a cell runs on. Is a quote left open?", "file") from None
