"""Users' text in files: decoding it, and keeping it from turning into a spreadsheet formula."""

import codecs
import re
from pathlib import Path

from cmdp_core.common import limits
from cmdp_core.common.errors import InputError

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def guard(cell: str) -> str:
    """A CSV cell that spreadsheets show as text."""
    return "'" + cell if _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    """The inverse of `guard`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def decode(data: bytes) -> str:
    """Text from UTF-8, UTF-16, UTF-32 or Windows-1252, with or without a byte order mark."""
    head = data[:400]
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encodings = ["utf-32"]
    elif head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    elif head.count(0) > len(head) // 4:
        encodings = ["utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"]
    else:
        encodings = ["utf-8", "cp1252"]
    for encoding in encodings:
        try:
            text = data.decode(encoding)
        except UnicodeError:
            continue
        if "\0" not in text:
            return text.lstrip("\ufeff")
    raise InputError("The file is not text. Save it as UTF-8.", "file")


def check_size(size: int, limit: int = limits.FILE_BYTES) -> None:
    """Refuse a file past the limit."""
    if size > limit:
        raise InputError(f"The file is larger than the limit of {limit // 2**20} MB.", "file")


def read_bytes(path: str | Path, limit: int = limits.FILE_BYTES) -> bytes:
    """The content of a user's file."""
    try:
        check_size(Path(path).stat().st_size, limit)
        with Path(path).open("rb") as file:
            data = file.read(limit + 1)
    except InputError:
        raise
    except (OSError, ValueError, TypeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read the file {str(path)!r}: {reason}.", "file") from None
    check_size(len(data), limit)
    return data
