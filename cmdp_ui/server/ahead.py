"""Making the first frames of the runs that a viewer is likely to ask for next."""

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress

from cmdp_core.player.reel import Track
from cmdp_core.runs.specs import RunSpec
from cmdp_ui.server import shared

FIRST_FRAMES = 2
_AFTER_SECONDS = 0.7  # by when the present run has its own lead
_QUICK_SECONDS = 1  # of a run that is worth guessing at
_latest: list[threading.Timer] = []


def prepare(run: RunSpec, neighbours: Callable[[], Iterable[RunSpec]]) -> None:
    """In the background, until another call comes. A server with a class has better to do."""

    def work() -> None:
        with suppress(Exception):  # a fault shows if the viewer does go there
            for one in neighbours():
                if _latest != [timer]:
                    return
                reel = shared.reel_of(one)
                with reel.tape.lock:
                    reel.frames(Track(), reel.description["schedule"][:FIRST_FRAMES])

    timer = threading.Timer(_AFTER_SECONDS, work)
    timer.daemon, _latest[:] = True, [timer]
    if run.seconds < _QUICK_SECONDS and shared.viewers() <= 2:
        timer.start()
