"""Users' text in files: decoding it, and keeping it from turning into a spreadsheet formula."""

import re
import tomllib
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cmdp_core.common import limits
from cmdp_core.common.errors import InputError, shown

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")


class AdjustedWarning(UserWarning):
    """Something in a table or a log was left out or guessed. The world's `notices` say so too."""


def guard(cell: str) -> str:
    """Return a CSV cell that spreadsheets show as text, and never as a formula."""
    return "'" + cell if _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    """Return a CSV cell without the mark that `guard` put before it."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def some_of(texts: Sequence[str], most: int = 5, count: int | None = None) -> str:
    """Return the first of some texts as a list, as in "a, b and 3 more". `count` is that of all."""
    more = (count or len(texts)) - most
    return ", ".join(texts[:most]) + (f" and {more:,} more" if more > 0 else "")


def decode(data: bytes) -> str:
    """Return the text in UTF-8, UTF-16, UTF-32 or Windows-1252, without any byte order mark."""
    return decoded(data)[0]


def decoded(data: bytes) -> tuple[str, bool]:
    """Return a file's text, and whether it was Windows-1252, for which any code page can pass."""
    import chardet

    found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    try:
        text = data.decode(found) if found else "\0"
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError("The file is not text. Save it as UTF-8.", "file")
    return text.lstrip("\ufeff"), "1252" in str(found) and not text.isascii()


def check_size(size: int, limit: int = limits.FILE_BYTES) -> None:
    """Refuse a file past the limit."""
    if size > limit:
        raise InputError(f"The file is larger than the limit of {limit // 2**20} MB.", "file")


def read_bytes(path: str | Path, limit: int = limits.FILE_BYTES) -> bytes:
    """Return the content of a user's file, unless it has more than `limit` bytes."""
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
    """Return the content of a TOML file. A fault at a character that is hard to see names it."""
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
