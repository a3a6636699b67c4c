"""What a server does once, before its first page. The core loads here, not on import."""

import gc
import os
import threading
import time
from functools import cache
from importlib import import_module
from typing import Any

_LOADING_SECONDS = 3  # for which loading the kernels from their cache lasts at most
_FIRST_PAGE_SECONDS = 6
_lock = threading.Lock()
ready = threading.Event()  # for pages and their controls
compiled = threading.Event()  # for runs


def load_plugins() -> None:
    """Those that `cmdp-lab app` was given."""
    for path in filter(None, os.environ.get("CMDP_LAB_PLUGINS", "").split(os.pathsep)):
        import_module("cmdp_core.experiments.plugins").load_plugin(path)


@cache
def own_lessons() -> Any:
    """Those that `cmdp-lab app` was given."""
    files = filter(None, os.environ.get("CMDP_LAB_LESSONS", "").split(os.pathsep))
    return import_module("cmdp_core.lessons.reader").own_lessons(files)


def prepare() -> None:
    """Load the core and the plug-ins, and start on the kernels. Later calls wait for the first."""
    with _lock:
        if ready.is_set():
            return
        load_plugins()
        for module in ("cmdp_ui.server.replies", "pandas"):  # a first widget would wait for pandas
            import_module(module)
        # What the imports made lives for ever, so later collections need not look at it.
        gc.collect()
        gc.freeze()
        ready.set()
        for task in (_compile, _start_workers):
            threading.Thread(target=task, name="cmdp-warm-up", daemon=True).start()


def _compile() -> None:
    from cmdp_core.links.reader import HOME, Reader
    from cmdp_core.player.frame_buffer import FrameKind
    from cmdp_ui.server import shared

    try:
        buffer = shared.buffer_of(Reader(HOME).run())
        with buffer.history.lock:
            buffer.frames(FrameKind(), [1, 2])
    finally:
        compiled.set()


def _start_workers() -> None:
    """On a first start, one of them compiles beside the server, beginning with other kernels."""
    from cmdp_ui.server import jobs

    if compiled.wait(_LOADING_SECONDS):
        time.sleep(_FIRST_PAGE_SECONDS)
    jobs.warm_workers()
