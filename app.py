"""CMDP Lab. Start it with `streamlit run app.py`."""

from pathlib import Path

from cmdp_ui.views import shell

shell.navigate(
    Path(__file__).parent / "pages",
    ["Live", "Algorithms", "Environments", "Compare", "Sweep", "Theory", "Lessons"],
)
