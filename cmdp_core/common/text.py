"""Users' text in files: decoding it, and keeping it from turning into a spreadsheet formula."""

import math
import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from cmdp_core.common import limits
from cmdp_core.common.errors import InputError, shown

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")


def guard(cell: str) -> str:
    """A CSV cell that spreadsheets show as text."""
    return "'" + cell if _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    """The inverse of `guard`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def decode(data: bytes) -> str:
    """Text from UTF-8, UTF-16, UTF-32 or Windows-1252, with or without a byte order mark."""
    return decoded(data)[0]


def decoded(data: bytes) -> tuple[str, bool]:
    """The same, and whether it was Windows-1252, for which any other code page can pass."""
    # No threshold, since symbols and commas look like noise to it. Its ranking can also put
    # Windows-1252 above valid UTF-8.
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    best = max(readings, key=lambda r: r.encoding == "utf_8" and "\0" not in str(r), default=None)
    if best is None or "\0" in (text := str(best)):
        raise InputError("The file is not text. Save it as UTF-8.", "file")
    return text.lstrip("\ufeff"), best.encoding == "cp1252" and not text.isascii()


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
    except TypeError:
        raise InputError(f"{shown(path)} is not the path of a file.", "file") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read the file {str(path)!r}: {reason}.", "file") from None
    check_size(len(data), limit)
    return data


def load_toml(data: bytes, what: str) -> dict[str, Any]:
    """The content of a TOML file. A fault at a character that is hard to see names it."""
    text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place, hint = re.search(r"line (\d+), column (\d+)", str(error)), ""
        found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
        if not found.isascii():
            name = unicodedata.name(found, "strange character").lower()
            hint = f" There is a {name} (U+{ord(found):04X}) there; type a plain one."
        raise InputError(f"The {what} is not valid TOML: {error}.{hint}", "file") from None
