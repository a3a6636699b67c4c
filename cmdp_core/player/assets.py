"""The browser's side as text: scripts, styles, and where Plotly is."""

import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

WEB = Path(__file__).parent / "web"
_IMPORT = re.compile(r'^import (?:\{[^}]*\} from )?"(.+)";$', re.MULTILINE)


def plotly_folder() -> Path:
    """Return the folder in which the installed Plotly keeps plotly.min.js."""
    spec = find_spec("plotly")
    assert spec and spec.origin
    return Path(spec.origin).parent / "package_data"


def script(entry: Path) -> str:
    """Join a module and all that it imports into one text, so that there is no build step.

    The files then share one scope, in which no two may declare the same name.
    """
    seen: set[Path] = set()

    def texts(file: Path) -> Iterator[str]:
        if file not in seen:
            seen.add(file)
            source = file.read_text("utf-8")
            for name in _IMPORT.findall(source):
                yield from texts((file.parent / name).resolve())
            yield re.sub(r"^export (?!default)", "", _IMPORT.sub("", source), flags=re.MULTILINE)

    return "\n".join(texts(entry.resolve()))


def stylesheet() -> str:
    """Return the styles of the charts, the player and the Algorithms page."""
    names = "charts.css", "player.css", "algorithms.css"
    return "".join((WEB / name).read_text("utf-8") for name in names)
