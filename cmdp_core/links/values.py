"""A sweep's values as people type them."""

import re

from cmdp_core.common.errors import InputError

_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")


def typed_values(text: str) -> list[str]:
    """Commas or spaces part the values. A comma that may be inside one is asked about."""
    words = [word.strip(",") for word in text.replace(";", " ").split() if word.strip(",")]
    if len(words) == 1 and not _THOUSANDS.fullmatch(words[0]):
        return list(filter(None, words[0].split(",")))
    for word in words:
        certain = _THOUSANDS.fullmatch(word) and (words[1:] or ",0" in word)
        if "," in word and not certain:
            raise InputError(
                f"Is {word!r} one value or several? Write a number without commas, and put a "
                "space between values.",
                "sweep",
            )
    return [word.replace(",", "") for word in words]
