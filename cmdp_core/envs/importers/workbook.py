"""The sheets of an xlsx file, with what pandas would miss: merges, formulas and hidden sheets."""

import io
import re
import warnings
import zipfile
from itertools import repeat
from typing import Any

import pandas as pd

from cmdp_core.common import limits
from cmdp_core.common.errors import InputError
from cmdp_core.envs.importers.sheet import UNCALCULATED, Sheet

UNPACKED_BYTES = 200 * 2**20
_MOST_MERGED = 1_000_000  # cells of a workbook with merges, which must be loaded whole


def worksheets(data: bytes, most: limits.FileLimit) -> list[Sheet]:
    """Return a workbook's sheets, in which a merge's value fills all its cells."""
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
        merges = [CellRange(ref.decode()).size for ref in re.findall(rb'Cell ref="(\w+:\w+)"', xml)]
        merged = sum(size["rows"] * size["columns"] for size in merges)
        if merges and max(merged, xml.count(b"</c>") // 4) > _MOST_MERGED:
            raise InputError("The workbook merges too many cells. Save it as CSV.", "file")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=not merges, data_only=True)
            formulas: Any = repeat(None)
            if re.search(rb"<(\w+:)?f[ >]", xml):
                formulas = openpyxl.load_workbook(io.BytesIO(data), read_only=True).worksheets
            return [
                _sheet(sheet, typed, bool(merges), most)
                for sheet, typed in zip(book.worksheets, formulas, strict=False)
            ]
    except InputError:
        raise
    except Exception:  # openpyxl raises many kinds on a damaged file
        raise InputError("The file is not a readable xlsx workbook.", "file") from None


def _sheet(sheet: Any, typed: Any, merges: bool, most: limits.FileLimit) -> Sheet:
    """Return one sheet's values. `typed` is the same sheet with its formulas, if there are any."""
    for merge in list(sheet.merged_cells.ranges) if merges else ():
        sheet.unmerge_cells(merge.coord)
        for row, column in merge.cells:
            sheet.cell(row, column, sheet.cell(merge.min_row, merge.min_col).value)
    for streamed in filter(None, (None if merges else sheet, typed)):
        streamed.reset_dimensions()  # some programs record them wrongly
    entered, rows, width = typed.iter_rows() if typed else iter(()), {}, 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        values = [cell.value for cell in cells]
        for at, (cell, source) in enumerate(zip(cells, next(entered, ()), strict=False)):
            if source.data_type == "f" and cell.value is None and cell.data_type == "n":
                values[at] = UNCALCULATED
        if values.count(None) < len(values):
            rows[number], width = values, max(width, len(values))
            most.check_cells(len(rows) * width)
    frame = pd.DataFrame(list(rows.values()), list(rows), dtype=object)
    return Sheet.of(frame, sheet.title, sheet.sheet_state != "visible")
