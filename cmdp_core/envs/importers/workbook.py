"""The sheets of an xlsx file, as rows of text."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice, repeat
from typing import Any, NamedTuple

from cmdp_core.common.errors import InputError

UNPACKED_BYTES = 200 * 2**20
UNCALCULATED = "\0"  # stands for a formula whose value was never stored
_MOST_MERGED = 1_000_000  # cells

Row = tuple[int, Sequence[str]]  # its number in the file, and its cells


class Worksheet(NamedTuple):
    """One sheet, whose rows are read on demand."""

    name: str
    hidden: bool
    rows: Iterator[Row]


def _unreadable() -> InputError:
    return InputError("The file is not a readable xlsx workbook.", "file")


def worksheets(data: bytes) -> list[Worksheet]:
    """Every worksheet. A merged cell's value fills the merge."""
    import openpyxl
    from openpyxl.worksheet.cell_range import CellRange

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(item.file_size for item in archive.infolist()) > UNPACKED_BYTES:
            raise InputError(
                f"The workbook unpacks to more than {UNPACKED_BYTES // 2**20} MB. Save it as CSV.",
                "file",
            )
        # Merges and formulas each need a slower way of reading, so look for them first.
        xml = b"".join(archive.read(name) for name in archive.namelist() if "worksheets/" in name)
        merges = re.findall(rb'mergeCell ref="(\w+:\w+)"', xml)
        sizes = (CellRange(ref.decode()).size for ref in merges)
        if sum(size["rows"] * size["columns"] for size in sizes) > _MOST_MERGED:
            raise InputError("The workbook merges too many cells. Save it as CSV.", "file")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=not merges, data_only=True)
            formulas: Any = repeat(None)
            if re.search(rb"<(\w+:)?f[ >]", xml):
                formulas = openpyxl.load_workbook(io.BytesIO(data), read_only=True).worksheets
    except InputError:
        raise
    except Exception:  # openpyxl raises many kinds on a damaged file
        raise _unreadable() from None
    return [
        Worksheet(sheet.title, sheet.sheet_state != "visible", _rows(sheet, typed, bool(merges)))
        for sheet, typed in zip(book.worksheets, formulas, strict=False)
    ]


def _rows(sheet: Any, typed: Any, merges: bool) -> Iterator[Row]:
    """`typed` is the same sheet with its formulas, if the workbook has any."""
    try:
        if merges:
            _fill_merges(sheet)
        for streamed in filter(None, (None if merges else sheet, typed)):
            streamed.reset_dimensions()  # some programs record them wrongly
        entered = typed.iter_rows() if typed else iter(())
        for number, cells in enumerate(islice(sheet.iter_rows(), 2**20), 1):
            texts = [_text(cell.value) for cell in cells]
            for at, (cell, source) in enumerate(zip(cells, next(entered, ()), strict=False)):
                if source.data_type == "f" and cell.value is None and cell.data_type == "n":
                    texts[at] = UNCALCULATED
            yield number, texts
    except Exception:
        raise _unreadable() from None


def _fill_merges(sheet: Any) -> None:
    for merge in list(sheet.merged_cells.ranges):
        sheet.unmerge_cells(merge.coord)
        for row, column in merge.cells:
            sheet.cell(row, column, sheet.cell(merge.min_row, merge.min_col).value)


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return "" if value is None else str(value)
