"""Numbers and times as people read them."""

from collections.abc import Mapping, Sequence


def number(value: float) -> str:
    """Write a number to at least three digits, with an exponent only if it is tiny or huge."""
    if value and not 1e-3 <= abs(value) < 1e7:
        mantissa, power = f"{value:.2e}".split("e")
        return f"{float(mantissa):g}e{int(power)}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def exactly(value: object) -> str:
    """Write a setting with all its digits, and no 0 to pad its exponent."""
    return str(value).removesuffix(".0").replace("e-0", "e-")


def counted(count: int, noun: str) -> str:
    """Write a count with its noun: "1 episode", "2,000 episodes"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    """Write an estimate of time in words, such as "about 3 minutes"."""
    for unit, length in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"about {seconds / length:,.0f} {unit}"
    return f"about {seconds:.0f} seconds" if seconds >= 1.5 else "a second or less"


def comma_list(items: Sequence[str], last: str = "and") -> str:
    """Join items as in "a, b and c", with the word `last` before the last one."""
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if items[1:] else "".join(items)


def assignments(values: Mapping[str, object]) -> str:
    """Write names and their values as in "a = 1, b = 2"."""
    return ", ".join(f"{name} = {value}" for name, value in values.items())


def roughly(value: float) -> str:
    """Write a number rounded to two significant digits."""
    return number(float(f"{value:.2g}"))
