"""`python -m cmdp_ui.server.serve ARGS` is `streamlit ARGS`, arranged for an early first chart.

The port opens first. The kernels then load while the browser is busy loading Streamlit.
"""

import gc
import runpy
import threading
import time

from cmdp_ui.server import startup


def _prepare_once_serving() -> None:
    try:
        while not (startup.is_serving() or startup.ready.is_set()):
            time.sleep(0.05)
        startup.prepare()
    finally:
        gc.enable()


if __name__ == "__main__":
    gc.set_threshold(20_000)  # frames are many small objects, with hardly any cycles
    gc.disable()  # imports leave little garbage, and looking for it would take a fifth of the start
    threading.Thread(target=_prepare_once_serving, daemon=True).start()
    runpy.run_module("streamlit", run_name="__main__")
