"""Numbers as people type them: 0.25, 0,25, 1/4, 25%, 1,000.5, (3) or $3."""

import math
import re
import unicodedata
from collections.abc import Iterable

PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_INFINITE = re.compile(r"[+-]?(inf|infinity|∞)", re.ASCII | re.IGNORECASE)
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")  # 1.234: a fraction, or a thousand?
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '])\d{3}(\1\d{3})*((?!\1)[.,]\d*)?")
_DECIMAL = re.compile(r"[+-]?\d*([.,])\d+\s*%?")
_SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'", "\u202f": " ", "\u2009": " ", "⁄": "/"})
_WIDE = re.compile(r"[\uff01-\uff5e]|^[¼-¾⅐-⅞]$")
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*|\d\d?[-. ]+[A-Za-z]{3}.*")
_MONEY = re.compile(
    r"\s*((?:[A-Z]{1,2})?\$|[¢-¥\u20a0-\u20c0]|\b(?:USD|EUR|GBP|CHF|JPY|CNY|INR)\b)\s*"
)


def currency(cell: str) -> str:
    """Return the sign of money in a cell, or nothing if it has none."""
    found = _MONEY.search(cell)
    return found[1] if found else ""


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Return the marks that some cell shows to be a decimal point."""
    marks = set()
    for cell in cells:
        if "." in marks and "," not in cell and cell.count(".") < 2:
            continue  # it can show nothing new
        cell = _MONEY.sub("", cell).strip("()") if currency(cell) else cell
        if _EITHER.fullmatch(cell):
            continue
        if decimal := _DECIMAL.fullmatch(cell):
            marks.add(decimal[1])
        elif (grouped := _GROUPED.fullmatch(cell)) and grouped[1] in ".,":
            marks.add("," if grouped[1] == "." else ".")
    return marks


def parse_number(cell: str, marks: set[str]) -> float:
    """Return the value of a cell in a file whose decimal points are `marks`.

    Raises ValueError with the end of a sentence that says what is wrong.
    """
    if currency(cell):  # the accounting format shows nothing as a dash
        cell = re.sub(r"^-$", "0", _MONEY.sub("", cell, 1))
    # Full-width digits and ½ become plain ones. A superscript would turn 10² into 102.
    text = _WIDE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), cell).translate(_SIGNS)
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    if text.endswith("%"):
        value = _plain(text[:-1].strip(), marks) / 100
    elif text.count("/") == 1:
        top, bottom = (_plain(part.strip(), marks) for part in text.split("/"))
        value = top / bottom if bottom else math.nan
    else:
        value = _plain(text, marks)
    if math.isnan(value):
        raise ValueError("is not a finite number of a usable size")
    return value


def _plain(text: str, marks: set[str]) -> float:
    if either := _EITHER.fullmatch(text):
        mark = either[1]
        if mark == "," and not marks:
            raise ValueError(
                f"could be {text.replace(',', '.')} or {text.replace(',', '')}; write one of these"
            )
        if marks and mark not in marks:
            text = text.replace(mark, "")
    elif grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    if PLAIN.fullmatch(text) or _INFINITE.fullmatch(text):
        return float(text.replace("∞", "inf"))
    if _DATE.fullmatch(text):
        raise ValueError("is a date; a spreadsheet may have converted a fraction such as 1/3")
    raise ValueError("is not a number" if text else "is empty")
