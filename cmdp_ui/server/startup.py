"""What a server does once, before its first page.

The core is imported inside these functions, so that the port can open first.
"""

import gc
import os
import threading
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cmdp_core.lessons.lesson import Lesson

_lock = threading.Lock()
ready = threading.Event()  # set when pages and their controls can be drawn
page_drawn = threading.Event()  # set when the first one has been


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
        from cmdp_ui.server import pool, warm_up

        pool.load_plugins()
        gc.freeze()  # what the imports made lives for ever, so no collection need look at it
        warm_up.begin(page_drawn)
        ready.set()
