"""Who is waiting for a piece of work."""

import time

from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

_SILENT_SECONDS = 10  # after which a viewer who is still connected has left, as in a hidden tab
_TURNING_SECONDS = 1.2  # for a page that is drawn anew to ask for the same work again
_turned: dict[str, float] = {}  # when each viewer's page was last drawn anew


def this_viewer() -> str:
    """The browser tab that this thread serves, or nothing outside the app."""
    context = get_script_run_ctx(suppress_warning=True)
    return context.session_id if context else ""


def turn_page() -> None:
    """This viewer's page is being drawn anew. What it does not ask for again will stop."""
    now = time.monotonic()
    for viewer, at in _turned.copy().items():
        if now - at > _SILENT_SECONDS:
            _turned.pop(viewer, None)
    _turned[this_viewer()] = now


class Watchers:
    """Calling it says whether somebody is connected, and has asked lately."""

    def __init__(self) -> None:
        self._asked: dict[str, float] = {}

    def watch(self) -> None:
        """This thread's viewer wants the work."""
        self._asked[this_viewer()] = time.monotonic()

    def leave(self) -> None:
        """They no longer do."""
        self._asked.pop(this_viewer(), None)

    def __call__(self) -> bool:
        now = time.monotonic()
        return any(
            now - asked < _SILENT_SECONDS
            and not asked < _turned.get(viewer, 0) < now - _TURNING_SECONDS
            and (not viewer or Runtime.instance().is_active_session(viewer))
            for viewer, asked in self._asked.copy().items()
        )
