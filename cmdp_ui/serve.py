"""`python -m cmdp_ui.serve ARGS` is `streamlit ARGS`, with the kernels loading meanwhile."""

import threading

from streamlit.web.cli import main

from cmdp_ui import startup

if __name__ == "__main__":
    threading.Thread(target=startup.prepare, daemon=True).start()
    main(prog_name="streamlit")
