"""What a server does once, before its first page. The core loads here, not on import."""

import gc
import os
import threading
import time
from importlib import import_module

_FIRST_PAGE_SECONDS = 10
_lock = threading.Lock()
ready = threading.Event()


def prepare() -> None:
    """Load the plug-ins, and compile or load the kernels. Later calls wait for the first."""
    with _lock:
        if ready.is_set():
            return
        from cmdp_core.experiments.plugins import load_plugin
        from cmdp_core.links.reader import HOME, Reader
        from cmdp_core.player.reel import Track
        from cmdp_ui.server import shared

        plugins = os.environ.get("CMDP_LAB_PLUGINS", "")  # set by `cmdp-lab app`
        for path in filter(None, plugins.split(os.pathsep)):
            load_plugin(path)
        reel = shared.reel_of(Reader(HOME).run())
        with reel.tape.lock:
            reel.frames(Track(), [1, 2])
        import_module("pandas")  # Streamlit's first widget would wait for it
        # What the imports made lives for ever, so later collections need not look at it.
        gc.collect()
        gc.freeze()
        ready.set()
        threading.Thread(target=_prepare_the_rest, name="cmdp-warm-up", daemon=True).start()


def _prepare_the_rest() -> None:
    """The workers compile the other kernels, in processes that the pages do not wait for."""
    from cmdp_ui.server import jobs

    time.sleep(_FIRST_PAGE_SECONDS)
    jobs.warm_workers()
