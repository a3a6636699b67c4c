"""What a server does once, before its first page.

The core is imported inside these functions, so that the opening frames can play while it loads.
"""

import gc
import os
import threading
import time
from concurrent.futures import wait
from functools import cache
from typing import TYPE_CHECKING

import psutil

if TYPE_CHECKING:
    from cmdp_core.lessons.lesson import Lesson

_LOADING_SECONDS = 3  # for which loading the kernels from their cache lasts at most
_FIRST_PAGE_SECONDS = 6
_WARMED = ("linear-i", "linear-ii", "uc3rl")  # last the one that the server itself compiles
_lock = threading.Lock()
ready = threading.Event()  # set when pages and their controls can be drawn
compiled = threading.Event()  # set when the home run's kernels are compiled
_compiling = threading.Event()  # set if they were not in the cache


def is_compiling() -> bool:
    """Return whether the kernels have taken longer than loading them would."""
    return _compiling.is_set()


def is_serving() -> bool:
    """Return whether this process has a port open for browsers."""
    sockets = psutil.Process().net_connections("tcp")
    return any(socket.status == psutil.CONN_LISTEN for socket in sockets)


@cache
def own_lessons() -> "list[Lesson]":
    """Return the lessons that `cmdp-lab app` was given."""
    from cmdp_core.lessons import reader

    files = os.environ.get("CMDP_LAB_LESSONS", "").split(os.pathsep)
    return list(reader.own_lessons(filter(None, files)))


def prepare() -> None:
    """Load the core and the plug-ins, and start on the kernels. Later calls wait for the first."""
    with _lock:
        if ready.is_set():
            return
        import pandas  # noqa: F401  # or the first widget would wait for it

        from cmdp_ui.server import pool, shared, work  # noqa: F401

        pool.load_plugins()
        # What the imports made lives for ever, so later collections need not look at it.
        gc.collect()
        gc.freeze()
        ready.set()
        for task in (_compile_home_run, _warm_up_workers):
            threading.Thread(target=task, name="cmdp-warm-up", daemon=True).start()


def _compile_home_run() -> None:
    from cmdp_core.links.reader import HOME, Reader
    from cmdp_core.player.frame_buffer import FrameKind
    from cmdp_ui.server import shared

    try:
        buffer = shared.buffer_of(Reader(HOME).run())
        with buffer.history.lock:
            buffer.frames(FrameKind(), [1, 2])
    finally:
        compiled.set()


def _warm_up_workers() -> None:
    """Start the workers ahead of the first job.

    On a first start one of them compiles beside the server, beginning with other kernels, and
    the rest then load what it has compiled.
    """
    from cmdp_core.experiments.pool import Call
    from cmdp_core.experiments.tasks import warm_up
    from cmdp_ui.server.pool import CORES, pool

    def warm_up_one(*worlds: str) -> Call:
        return pool.submit(Call(warm_up, worlds, _WARMED, wanted=is_serving))

    if compiled.wait(_LOADING_SECONDS):
        time.sleep(_FIRST_PAGE_SECONDS)
    else:
        _compiling.set()
    wait([warm_up_one("sailing")])
    for _ in range(CORES - 1):
        warm_up_one("sailing")
    warm_up_one("sailing", "riverswim")
