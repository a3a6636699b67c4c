"""`python -m cmdp_ui.serve ARGS` is `streamlit ARGS`, arranged for an early first page.

The port opens first. The core then loads while the browser is busy loading Streamlit.
"""

import gc
import inspect
import runpy
import threading
import time

from cmdp_ui.server import port, startup


def _prepare_once_serving() -> None:
    try:
        while not (port.is_open() or startup.ready.is_set()):
            time.sleep(0.02)
        startup.prepare()
        _prepare_home_page()
    finally:
        gc.enable()


def _prepare_home_page() -> None:
    """Do ahead what the first page would have to do once, which is a tenth of the start."""
    import streamlit.emojis  # noqa: F401  # its large pattern is tried on the label "UC³RL"

    from cmdp_ui.views import knobs, share  # noqa: F401  # and all that they import

    inspect.stack()  # Streamlit's first element calls this, and a first call looks up every module


if __name__ == "__main__":
    gc.set_threshold(20_000)  # frames are many small objects, with hardly any cycles
    gc.disable()  # imports leave little garbage, and looking for it would take a fifth of the start
    threading.Thread(target=_prepare_once_serving, daemon=True).start()
    runpy.run_module("streamlit", run_name="__main__")
