"""Who is waiting for a piece of work."""

import time
from dataclasses import dataclass

import streamlit as st
from streamlit.errors import StreamlitAPIException

_SILENT_SECONDS = 10  # after which a viewer who is still connected has left, as in a hidden tab
_REDRAW_SECONDS = 1.2  # for a page that is drawn anew to ask for the same work again


@dataclass(eq=False)
class Viewer:
    """One browser tab, for as long as its connection lasts."""

    connected: bool = True
    redrawn_at: float = 0.0  # when its page was last drawn anew

    def disconnect(self) -> None:
        """Note that the tab has closed, or lost its connection."""
        self.connected = False

    def still_wants(self, asked_at: float) -> bool:
        """Return whether the viewer is still waiting for work that they last asked for then."""
        now = time.monotonic()
        moved_on = asked_at < self.redrawn_at < now - _REDRAW_SECONDS
        return self.connected and now - asked_at < _SILENT_SECONDS and not moved_on


_OUTSIDE_A_PAGE = Viewer()  # stands for whoever asks from another thread, as a download does


@st.cache_resource(scope="session", on_release=Viewer.disconnect, show_spinner=False)
def _viewer_of_session() -> Viewer:
    return Viewer()


def this_viewer() -> Viewer:
    """Return the viewer whom this thread serves."""
    try:
        return _viewer_of_session()
    except StreamlitAPIException:
        return _OUTSIDE_A_PAGE


def turn_page() -> None:
    """Note that this viewer's page is being drawn anew. Work that it does not ask for will stop."""
    this_viewer().redrawn_at = time.monotonic()


class Watchers:
    """The viewers of one piece of work. Calling this returns whether any of them still wants it."""

    def __init__(self) -> None:
        self._asked_at: dict[Viewer, float] = {}

    def watch(self, viewer: Viewer | None = None) -> None:
        """Note that a viewer, by default this thread's, wants the work."""
        self._asked_at[viewer or this_viewer()] = time.monotonic()

    def leave(self) -> None:
        """Note that this thread's viewer no longer wants the work."""
        self._asked_at.pop(this_viewer(), None)

    def __call__(self) -> bool:
        return any(viewer.still_wants(at) for viewer, at in self._asked_at.copy().items())
