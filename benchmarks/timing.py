"""Timing one feature on a small and a large input, as a row of the table."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

Work = Callable[[], Any]
ENOUGH_SECONDS = 1.0  # after which a timing is not repeated
MOST_REPEATS = 5


class Row(NamedTuple):
    """A line of the table, all in words. A figure with only one size leaves the last two empty."""

    what: str
    small: str
    large: str = ""
    ratio: str = ""


def seconds(work: Work) -> float:
    """Return the least time of a few calls, since other work on a machine can only slow one."""
    times: list[float] = []
    while len(times) < MOST_REPEATS and sum(times) < ENOUGH_SECONDS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def in_words(duration: float) -> str:
    """Write seconds with two digits, as milliseconds if they are few."""
    value, unit = (duration, "s") if duration >= 0.995 else (1000 * duration, "ms")
    return f"{float(f'{value:.2g}'):g} {unit}"


def scaled(what: str, prepare: Callable[[int], Work], small: int, large: int = 0) -> Row:
    """Time `prepare(size)()` at two sizes. The larger is ten times the smaller, unless given."""
    sizes = small, large or 10 * small
    works = list(map(prepare, sizes))
    works[0]()  # which compiles, or loads what has been compiled
    first, second = map(seconds, works)
    figures = (f"{size:,}: {in_words(t)}" for size, t in zip(sizes, (first, second), strict=True))
    return Row(what, *figures, f"{second / first:.1f}×")
