"""Around every page: navigation and styles."""

import runpy
import threading
from pathlib import Path

import streamlit as st

from cmdp_core.player import assets
from cmdp_ui import text
from cmdp_ui.server import startup, watchers
from cmdp_ui.views import component

_HERE = Path(__file__).parent
_local = threading.local()  # each run of the script has its own thread
_paths: dict[str, Path] = {}


def navigate(folder: Path, titles: list[str]) -> None:
    """Show the page that the URL names. The first is the home page."""
    st.set_page_config("CMDP Lab", (_HERE / "icon.svg").read_text("utf-8"), layout="wide")
    _paths.update({title: folder.resolve() / f"{title.lower()}.py" for title in titles})
    listed = [
        st.Page(path, title=title, default=title == titles[0]) for title, path in _paths.items()
    ]
    page = st.navigation(listed, position="top")
    st.html(f"<style>{assets.stylesheet()}{(_HERE / 'app.css').read_text('utf-8')}</style>")
    component.install()
    _local.inside = True
    watchers.turn_page()
    try:
        with text.no_traceback():
            startup.prepare()
            page.run()
    finally:
        _local.inside = False
        startup.page_drawn.set()


def guard(page: str) -> None:
    """Just after a server starts, a deep link runs a page without app.py. Run that instead."""
    if not getattr(_local, "inside", False):
        runpy.run_path(str(Path(page).resolve().parents[1] / "app.py"))
        st.stop()


def page_path(title: str) -> Path:
    """Return the file of a page, for links to it."""
    return _paths[title]


def bare(larger: bool, above: int = 76) -> None:
    """Hide the navigation and the sidebar. The page needs `above` pixels beside its player."""
    hidden = '[data-testid="stHeader"], [data-testid="stSidebar"] { display: none; }'
    padding = '[data-testid="stMainBlockContainer"] { padding: 0.7rem 1rem !important; }'
    type_size = "html { font-size: 18px !important; } .cl-root.cl-grid { font-size: 17px; }"
    room = f":root {{ --cl-above: {above}px; }}"
    st.html(f"<style>{hidden}{padding}{room}{type_size if larger else ''}</style>")
