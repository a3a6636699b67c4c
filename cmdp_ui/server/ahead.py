"""Making the first frames of the runs that a viewer is likely to ask for next."""

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress

from cmdp_core.player.frame_buffer import FrameKind
from cmdp_core.runs.specs import RunSpec
from cmdp_ui.server import shared, warm_up
from cmdp_ui.server.work import small_run

FIRST_FRAMES = 2
_AFTER_SECONDS = 0.7  # by when the present run has its own lead
_latest: list[threading.Timer] = []


def prepare(neighbours: Callable[[], Iterable[RunSpec]]) -> None:
    """Make the neighbours' first frames in the background, unless the server has a class."""

    def work() -> None:
        with suppress(Exception):  # a fault shows if the viewer does go there
            warm_up.done.wait()
            for one in filter(small_run, neighbours()):
                if _latest != [timer]:
                    return
                buffer = shared.buffer_of(one)
                with buffer.history.lock:
                    buffer.frames(FrameKind(), buffer.description["schedule"][:FIRST_FRAMES])

    timer = threading.Timer(_AFTER_SECONDS, work)
    timer.daemon, _latest[:] = True, [timer]
    if shared.viewers() <= 2:
        timer.start()
