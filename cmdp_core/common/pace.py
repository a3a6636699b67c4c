"""How long work will take, measured on the part that is done."""

import time
from collections.abc import Callable

from cmdp_core.common.errors import InputError
from cmdp_core.common.words import duration

Progress = Callable[[float], None]  # is told the share that is done

_TRIAL = 0.1  # of the time allowed. Work starts slowly, so less would say little about the rest.


class TooLong(InputError):
    """Work that was refused for its pace."""


def part_of(progress: Progress, done: int, parts: int) -> Progress:
    """The `Progress` of one of several equal parts."""
    return lambda share: progress((done + share) / parts)


def within(seconds: float, what: str, advice: str, progress: Progress | None = None) -> Progress:
    """A `Progress` that refuses work whose pace would take it well past so much processor time."""
    marks: list[tuple[float, float]] = []

    def check(share: float) -> None:
        now = time.thread_time()
        if progress:
            progress(share)
        if not marks:  # the first step may have compiled
            marks.append((now, share))
        elif now - marks[-1][0] > _TRIAL * seconds and share < 1:
            (start, _), (then, before) = marks[0], marks[-1]
            total = now - start + (now - then) * (1 - share) / max(share - before, 1e-9)
            marks.append((now, share))
            if total > seconds * (1 if len(marks) > 3 else 10):
                raise TooLong(
                    f"{what} would take {duration(total)}, past the limit of {seconds:g} seconds. "
                    f"{advice}",
                    "episodes",
                )

    return check
