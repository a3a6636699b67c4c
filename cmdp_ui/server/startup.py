"""What a server does once, before its first page."""

import gc
import os
import threading
from importlib import import_module

from cmdp_core.experiments.plugins import load_plugin
from cmdp_core.experiments.workers import warm_up
from cmdp_core.links.reader import HOME, Reader
from cmdp_core.player.reel import Reel, Track

_FIRST_PAGE_SECONDS = 4

_lock = threading.Lock()
ready = threading.Event()


def prepare() -> None:
    """Load the plug-ins, and compile or load the kernels. Later calls wait for the first."""
    with _lock:
        if ready.is_set():
            return
        plugins = os.environ.get("CMDP_LAB_PLUGINS", "")  # set by `cmdp-lab app`
        for path in filter(None, plugins.split(os.pathsep)):
            load_plugin(path)
        Reel(Reader(HOME).run()).frames(Track(), [1, 2])
        import_module("pandas")  # Streamlit's first widget would wait for it
        # What the imports made lives for ever, so later collections need not look at it.
        gc.collect()
        gc.freeze()
        ready.set()
        later = threading.Timer(_FIRST_PAGE_SECONDS, warm_up)  # the other algorithms can wait
        later.daemon = True
        later.start()
