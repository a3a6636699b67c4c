"""The one error that bad input raises."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the field, the value and what is allowed."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


def shown(value: object) -> str:
    """A value as a message quotes it: text in quotes, and never very long."""
    if isinstance(value, int) and abs(value) > 10**30:
        return "a huge number"
    text = repr(value) if isinstance(value, str) else str(value)
    return text if len(text) <= 60 else text[:57] + "…"


def unknown(what: str, name: object, known: Iterable[str], field: str | None = None) -> InputError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    names = list(known)
    nearest = get_close_matches(shown(name).strip("'").lower(), names, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    allowed = f"Allowed: {', '.join(names)}." if names else "There are none to set."
    return InputError(f"Unknown {what} {shown(name)}.{hint} {allowed}", field or what)
