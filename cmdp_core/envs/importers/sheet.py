"""From a file as people save it (CSV, TSV, xlsx) to its columns of text."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from cmdp_core.common import limits
from cmdp_core.common.errors import InputError, shown
from cmdp_core.common.text import check_size, decode
from cmdp_core.envs.importers.table import check_counts

REQUIRED = ("context", "state", "action", "next_state", "probability", "reward")
OPTIONAL = ("step", "context_probability", "candidate")
_NAMES = {name.replace("_", ""): name for name in REQUIRED + OPTIONAL}
HEADER_WITHIN = 50  # rows
_CHECK_EVERY = 5_000  # rows
UNPACKED_BYTES = 200 * 2**20

Row = tuple[int, Sequence[str]]  # its number in the file, and its cells


@dataclass
class Sheet:
    """The known columns by name, and the number that each row has in the file."""

    columns: dict[str, list[str]]
    rows: list[int]
    ignored: list[str]
    continental: bool  # semicolon-separated, where a dot may group thousands


def read_sheet(data: bytes) -> Sheet:
    """Find the header, and collect the cells below it."""
    check_size(len(data))
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("This is an old or protected Excel file. Save it as xlsx or CSV.", "file")
    nearest: list[str | None] = []
    readings = _workbook(data) if data.startswith(b"PK\x03\x04") else _delimited(decode(data))
    for separator, rows in readings:
        for number, cells in islice(rows, HEADER_WITHIN):
            names = [_NAMES.get(re.sub(r"[\W_]", "", cell).lower()) for cell in cells]
            if set(REQUIRED) <= set(names):
                return Sheet(*_collect(number, cells, names, rows), continental=separator == ";")
            nearest = max(nearest, names, key=lambda found: len(set(found) & set(REQUIRED)))
    missing = [name for name in REQUIRED if name not in nearest]
    if len(missing) == len(REQUIRED):
        raise InputError(f"No header found. The table needs: {', '.join(REQUIRED)}.", "file")
    raise InputError(f"The header lacks the column {', '.join(map(repr, missing))}.", "file")


def tidy(cell: str) -> str:
    """Without surrounding space or invisible marks, and with accents in one form."""
    if cell.isascii():
        return cell.strip()
    return unicodedata.normalize("NFC", cell.strip("\u200b\ufeff").strip()).replace("\xa0", " ")


def _collect(
    number: int, header: Sequence[str], names: list[str | None], rows: Iterable[Row]
) -> tuple[dict[str, list[str]], list[int], list[str]]:
    for name in names:
        if name and names.count(name) > 1:
            raise InputError(f"Row {number}: the column {name!r} appears twice.", "file")
    width = len(header)
    kept, numbers = [], []
    counted = ("context", "state", "action", "candidate")
    labels: dict[int, set[str]] = {at: set() for at, name in enumerate(names) if name in counted}
    for number, cells in rows:
        if not "".join(cells).strip() or cells == header:
            continue
        if len(cells) > width and "".join(cells[width:]).strip():
            raise InputError(
                f"Row {number} has more cells than the header, such as {shown(cells[width])}. "
                "Put quotes around a cell that contains the separator, such as a decimal comma.",
                "file",
            )
        kept.append(cells if len(cells) >= width else [*cells, *[""] * (width - len(cells))])
        numbers.append(number)
        if len(kept) % _CHECK_EVERY == 0:  # so that a table far too large is refused at once
            _check_rows(len(kept))
            for at, seen in labels.items():
                seen.update(map(tidy, {cells[at] for cells in kept[-_CHECK_EVERY:]}))
            check_counts(**{f"{names[at]}s": len(seen) for at, seen in labels.items()})
    _check_rows(len(kept))
    if not kept:
        raise InputError("The table has a header but no rows.", "file")
    columns = {name: [cells[at] for cells in kept] for at, name in enumerate(names) if name}
    ignored = [tidy(cell) for cell, name in zip(header, names, strict=True) if not name]
    return columns, numbers, [cell for cell in ignored if cell]


def _check_rows(count: int) -> None:
    if count > limits.TABLE_ROWS:
        raise InputError(
            f"The table has more than {limits.TABLE_ROWS:,} rows. Leave out rows of probability "
            "0, or reduce its contexts, candidates or steps.",
            "file",
        )


def _delimited(text: str) -> Iterator[tuple[str, Iterator[Row]]]:
    """The rows under each separator in turn. Only the right one yields the header."""
    if max(text.count("\n"), text.count("\r")) > limits.TABLE_ROWS:
        _check_rows(sum(1 for line in text.splitlines() if line.strip(",; \t")) - HEADER_WITHIN)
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


def _workbook(data: bytes) -> Iterator[tuple[str, Iterator[Row]]]:
    """The rows of each worksheet in turn."""
    import openpyxl

    unreadable = InputError("The file is not a readable xlsx workbook.", "file")

    def cell_text(value: object) -> str:
        if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
            return str(int(value))
        return "" if value is None else str(value)

    def rows(values: Iterable[Sequence[object]]) -> Iterator[Row]:
        try:
            for number, row in enumerate(islice(values, 2**20), 1):
                yield number, [cell_text(value) for value in row]
        except Exception:  # openpyxl raises many kinds on a damaged file
            raise unreadable from None

    try:
        unpacked = sum(item.file_size for item in zipfile.ZipFile(io.BytesIO(data)).infolist())
    except Exception:
        raise unreadable from None
    if unpacked > UNPACKED_BYTES:
        raise InputError(
            f"The workbook unpacks to more than {UNPACKED_BYTES // 2**20} MB. Save it as CSV.",
            "file",
        )
    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except Exception:
        raise unreadable from None
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs record them wrongly
        yield "", rows(sheet.iter_rows(values_only=True))
