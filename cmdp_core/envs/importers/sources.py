"""From a file as people save it, or a DataFrame, to sheets of cells that pandas has read."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
import zlib
from itertools import islice
from typing import IO

import pandas as pd

from cmdp_core.common import limits
from cmdp_core.common.errors import InputError
from cmdp_core.common.text import check_size, decoded
from cmdp_core.envs.importers.header import HEADER_WITHIN, known_columns
from cmdp_core.envs.importers.sheet import Sheet
from cmdp_core.envs.importers.workbook import worksheets

LEGACY = (
    "The file is not Unicode, and was read as Western European (Windows-1252). If its labels look "
    "wrong, save it as UTF-8."
)
_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_MOST_SPARE = 8  # columns that are read past a CSV file's header
_COMPRESSED = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7z": lzma.open}


def frame_sheet(frame: pd.DataFrame) -> Sheet:
    """Return a DataFrame as a sheet, in which a named index counts as columns."""
    frame = frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame
    return Sheet.of(frame.set_axis(range(1, len(frame) + 1)))


def file_sheets(data: bytes, most: limits.FileLimit) -> list[Sheet]:
    """Return the sheets of a CSV, TSV, xlsx, Parquet or JSON file, which may be compressed.

    The content tells the format, since an upload or a stored copy may have any name.
    """
    data = _unpacked(data, most.bytes)
    if data.startswith(_OLD_EXCEL):
        raise InputError("This is an old or protected Excel file. Save it as xlsx or CSV.", "file")
    if data.startswith(_ZIP):
        return worksheets(data, most)
    if data.startswith(_PARQUET):
        return [frame_sheet(_parquet(data, most))]
    text, legacy = decoded(data)
    start = "".join(text[:100].split())
    sheet = frame_sheet(_json(text, most)) if start.startswith(('{"', "[{")) else _csv(text, most)
    return [sheet._replace(notices=(LEGACY,) if legacy else ())]


def _unpacked(data: bytes, limit: int) -> bytes:
    """Unpack no further than the limit, which pandas would not stop at."""
    check_size(len(data), limit)
    try:
        stream: IO[bytes] | io.BufferedIOBase | None = None
        if opener := _COMPRESSED.get(data[:3]):
            stream = opener(io.BytesIO(data))  # type: ignore[operator]
        elif data.startswith(_ZIP):
            archive = zipfile.ZipFile(io.BytesIO(data))
            names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
            stream = archive.open(names[0]) if len(names) == 1 else None
        content = stream.read(limit + 1) if stream else data
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError):
        raise InputError("The file is not a readable xlsx workbook or archive.", "file") from None
    check_size(len(content), limit)
    return content


def _parquet(data: bytes, most: limits.FileLimit) -> pd.DataFrame:
    from pyarrow import ArrowException, parquet

    try:
        about = parquet.read_metadata(io.BytesIO(data))
        groups = map(about.row_group, range(about.num_row_groups))
        chunks = [group.column(at) for group in groups for at in range(about.num_columns)]
        most.check_cells(sum(chunk.num_values for chunk in chunks))
        check_size(sum(chunk.total_uncompressed_size for chunk in chunks), most.bytes)
        return pd.read_parquet(io.BytesIO(data), read_dictionary=about.schema.names)
    except (OSError, ArrowException):
        raise InputError("The file is not readable as Parquet.", "file") from None


def _json(text: str, most: limits.FileLimit) -> pd.DataFrame:
    keys = {found[1] for found in re.finditer(r'"([^"]{0,100})"\s*:', text)}
    most.check_cells(max(text.count(","), len(keys) * text.count("{")))
    lines = text.lstrip().startswith("{") and bool(text.strip().count("\n{"))
    try:
        return pd.read_json(io.StringIO(text), lines=lines, dtype=False, precise_float=True)
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"The file is not JSON with an object for each row: {error}.") from None


def _csv(text: str, most: limits.FileLimit) -> Sheet:
    """Read with the separator under which some row near the top is most like a header."""
    text = text.rstrip(",;\t| \r\n")
    lines = io.StringIO(text[:100_000], newline="").readlines()
    tops = {one: list(islice(csv.reader(lines, delimiter=one), HEADER_WITHIN)) for one in ",;\t|"}
    headers = {one: max(rows, key=known_columns, default=[""]) for one, rows in tops.items()}
    separator = max(headers, key=lambda one: known_columns(headers[one]))
    width = max(len(headers[separator]), 1)
    # Further columns show a cell too many, even if some empty ones come before it.
    spare = next((n for n in range(1, _MOST_SPARE) if separator * (n + 1) not in text), _MOST_SPARE)
    columns = range(width + spare)
    most.check_cells((len(columns) - 1) * max(text.count("\n"), text.count("\r"), 1000))
    try:
        cells = pd.read_csv(
            io.BytesIO((separator.join(map(str, columns)) + "\n" + text).encode()),
            sep=separator,
            usecols=columns,
            index_col=False,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:  # its message ends with the row
        row = str(error).split()[-1]
        place = f"Row {row}: a" if row.isdigit() else "A"
        raise InputError(f"{place} cell runs on. Is a quote left open?", "file") from None
    cells = cells.set_axis(columns, axis=1)
    for column in columns[width + 1 :]:
        cells[width] += cells[column]
    return frame_sheet(cells.iloc[:, : width + 1])._replace(separator=separator)
