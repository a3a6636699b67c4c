"""How long work will take, measured on the part that is done."""

import time
from collections.abc import Callable

from cmdp_core.common.errors import InputError
from cmdp_core.common.words import duration

Progress = Callable[[float], None]  # is called with the share of the work that is done, 0 to 1

_TRIAL = 0.1  # of the time allowed. Work starts slowly, so less would say little about the rest.


class TooLong(InputError):
    """The error for work that would take longer than it may."""


def part_of(progress: Progress, done: int, parts: int) -> Progress:
    """Return the `Progress` of the next of several equal `parts`, of which `done` are finished."""
    return lambda share: progress((done + share) / parts)


def within(seconds: float, what: str, advice: str, progress: Progress | None = None) -> Progress:
    """Return a `Progress` that raises `TooLong` once the work's pace shows that it is too slow.

    Args:
        seconds: The processor time that the work may take.
        what: The subject of the error's message, such as "This run".
        advice: A sentence that ends the message.
        progress: Another `Progress`, to which every share is passed on.
    """
    marks: list[tuple[float, float]] = []  # the time and the share at each measurement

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
            leeway = 1 if len(marks) > 3 else 10  # the first two estimates are rough
            if total > leeway * seconds:
                raise TooLong(
                    f"{what} would take {duration(total)}, past the limit of {seconds:g} seconds. "
                    f"{advice}",
                    "episodes",
                )

    return check
