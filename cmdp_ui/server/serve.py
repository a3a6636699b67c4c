"""`python -m cmdp_ui.server.serve ARGS` is `streamlit ARGS`, arranged for an early first chart.

The port opens first. The kernels then load while the browser is busy loading Streamlit.
"""

import gc
import threading
import time


def _prepare() -> None:
    from streamlit.runtime import Runtime, RuntimeState

    try:
        while not Runtime.exists() or Runtime.instance().state == RuntimeState.INITIAL:
            time.sleep(0.05)
        from cmdp_ui.server import startup

        startup.prepare()
    finally:
        gc.enable()


if __name__ == "__main__":
    gc.disable()  # imports leave little garbage, and looking for it would take a fifth of the start
    from streamlit.web.cli import main

    threading.Thread(target=_prepare, daemon=True).start()
    main(prog_name="streamlit")
