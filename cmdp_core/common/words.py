"""Numbers and times as people read them."""

from collections.abc import Mapping, Sequence


def number(value: float) -> str:
    """Three significant digits, without an exponent for everyday sizes."""
    if value and not 1e-3 <= abs(value) < 1e7:
        mantissa, power = f"{value:.2e}".split("e")
        return f"{float(mantissa):g}e{int(power)}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def exactly(value: object) -> str:
    """A setting with all its digits, and no 0 to pad its exponent."""
    return str(value).removesuffix(".0").replace("e-0", "e-")


def counted(count: int, noun: str) -> str:
    """A count with its noun: "1 episode", "2,000 episodes"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    """An estimate of time in words."""
    for unit, length in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"about {seconds / length:,.0f} {unit}"
    return f"about {seconds:.0f} seconds" if seconds >= 1.5 else "a second or less"


def apart(*values: float) -> list[str]:
    """Numbers with as many digits, from three, as it takes to tell the different ones apart."""
    for digits in range(3, 10):
        texts = [f"{value:.{digits}g}" for value in values]
        if len(set(texts)) >= len({round(value, 9) for value in values}):
            break
    return texts


def comma_list(items: Sequence[str], last: str = "and") -> str:
    """As in "a, b and c"."""
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if items[1:] else "".join(items)


def assignments(values: Mapping[str, object]) -> str:
    """As in "a = 1, b = 2"."""
    return ", ".join(f"{name} = {value}" for name, value in values.items())


def roughly(value: float) -> str:
    """To two digits."""
    return number(float(f"{value:.2g}"))
