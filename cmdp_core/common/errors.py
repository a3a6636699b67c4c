"""The one error that bad input raises."""

import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the field, the value and what is allowed.

    Attributes:
        field: The name of the setting or argument that is at fault, if there is one.
    """

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


def shown(value: object) -> str:
    """Return a value as a message quotes it: text in quotes, and never very long."""
    if isinstance(value, int) and abs(value) > 10**30:
        return "a huge number"
    text = repr(value) if isinstance(value, str) else str(value)
    return text if len(text) <= 60 else text[:57] + "…"


def not_allowed(name: str, value: object, why: str) -> InputError:
    """Return the error for a setting's value. `why` says what is allowed."""
    return InputError(f"{name} = {shown(value)} is not allowed: {why}.", name)


def not_known(what: str, name: object, known: Iterable[str]) -> str:
    """Say that a name is not among `known`, and suggest the nearest one."""
    nearest = get_close_matches(shown(name).strip("'").lower(), list(known), n=1, cutoff=0.5)
    return f"Unknown {what} {shown(name)}." + (f" Did you mean {nearest[0]!r}?" if nearest else "")


def unknown(what: str, name: object, known: Iterable[str], field: str | None = None) -> InputError:
    """Return the error for a name that is not among `known`, which it lists."""
    names = list(known)
    allowed = f"Allowed: {', '.join(names)}." if names else "There are none to set."
    return InputError(f"{not_known(what, name, names)} {allowed}", field or what)


def damaged(what: str, error: Any) -> InputError:
    """Return the error for a file of ours that does not pass its Pydantic model."""
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))
    return InputError(f"{what} is damaged at {place}: {first['msg']}.", "file")


def describe(error: Exception, file: str | None = None) -> str:
    """Describe an error in a user's code, with the last line of theirs that ran."""
    package = str(Path(__file__).parents[1])
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [
        f for f in frames if not (f.filename.startswith(package) or "site-packages" in f.filename)
    ]
    place = f"{theirs[-1].filename}, line {theirs[-1].lineno}," if theirs else file or "code"
    return f"{place} raised {type(error).__name__}: {error}"
