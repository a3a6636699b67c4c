"""The browser's side as text: scripts, styles, and where Plotly is."""

from importlib.util import find_spec
from pathlib import Path

WEB = Path(__file__).parent / "web"
_SCRIPTS = ("save.js", "paint.js", "chart.js", "buffer.js", "views.js", "controls.js", "player.js")


def plotly_folder() -> Path:
    """Where the installed Plotly keeps plotly.min.js."""
    spec = find_spec("plotly")
    assert spec and spec.origin
    return Path(spec.origin).parent / "package_data"


def script() -> str:
    """The charts and the player. The files share one scope, so there is no build step."""
    return "\n".join((WEB / name).read_text("utf-8") for name in _SCRIPTS)


def stylesheet() -> str:
    """Their styles."""
    return (WEB / "charts.css").read_text("utf-8")
