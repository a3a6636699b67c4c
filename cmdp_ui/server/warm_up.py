"""Loading the kernels behind the first page or, on the very first start, compiling them."""

import threading
import time
from collections.abc import Callable

from numba.core import event

from cmdp_core.experiments import tasks
from cmdp_core.experiments.pool import Call
from cmdp_core.links.reader import HOME, Reader
from cmdp_core.player.frame_buffer import FrameKind
from cmdp_ui.server import port, shared
from cmdp_ui.server.pool import CORES, pool

_FIRST_PAGE_SECONDS = 0.5  # for which the kernels give way to a page that may be on its way
_WORKERS_AFTER_SECONDS = 6  # so that the first run has the processor to itself
begun = threading.Event()
compiling = threading.Event()  # set if the kernels were not in the cache
done = threading.Event()  # set when the server has the home run's kernels


class _ShareCompiling(event.Listener):  # type: ignore[misc]
    """Has a worker compile the last kernels as soon as the server must compile its first."""

    def on_start(self, _: event.Event) -> None:
        if not (compiling.is_set() or done.is_set()):
            compiling.set()
            _warm_up_workers(tasks.warm_up_regressions)

    def on_end(self, _: event.Event) -> None:
        """Do nothing."""


def begin(page_drawn: threading.Event) -> None:
    """Warm up the server and then its workers, in the background."""
    begun.set()
    event.register("numba:compile", _ShareCompiling())
    threading.Thread(target=_warm_up, args=(page_drawn,), name="cmdp-warm-up", daemon=True).start()


def _warm_up(page_drawn: threading.Event) -> None:
    page_drawn.wait(_FIRST_PAGE_SECONDS)
    try:
        buffer = shared.buffer_of(Reader(HOME).run())
        with buffer.history.lock:
            buffer.frames(FrameKind(), [1, 2])
    finally:
        done.set()
    time.sleep(_WORKERS_AFTER_SECONDS)
    _warm_up_workers(tasks.warm_up)


def _warm_up_workers(function: Callable[[], None]) -> None:
    """Call a function in one worker, and then in all, which only load what that has compiled."""

    def in_all(_: object) -> None:
        for _ in range(CORES):
            pool.submit(Call(function, wanted=port.is_open))

    pool.submit(Call(function, wanted=port.is_open)).add_done_callback(in_all)
