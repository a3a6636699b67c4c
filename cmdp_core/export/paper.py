"""A table and a figure that go into a paper as they are."""

import re
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING

from cmdp_core.charts import style
from cmdp_core.charts.sweep_axes import MARKS
from cmdp_core.common.errors import InputError

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

FORMATS = ("pdf", "svg", "png")
COLUMN_INCHES = 3.25
PIXELS = 96  # in an inch
_TYPE, _PANEL, _LEGEND_LINE = 11, 165, 20  # pixels: 11 are 8¼ points
_MARKERS = ("circle", "square", "triangle-up", "diamond", "x", "star", "triangle-down")


def escaped(text: str) -> str:
    """Return LaTeX that pdfLaTeX shows as this text."""
    from pylatexenc.latexencode import unicode_to_latex

    latex = unicode_to_latex(" ".join(text.split()), unknown_char_warning=False)
    latex = latex.replace("|", r"\textbar{}")
    return re.sub(r"^(?=[\[*])", "{}", latex)  # or the \\ before it would take that


def tabular(header: Sequence[str], rows: Sequence[Sequence[str]], names: int) -> str:
    """Return a booktabs table of LaTeX cells. Columns after the first `names` hold numbers."""
    head, *body = (" & ".join(cells) + r" \\" for cells in (header, *rows))
    begin = rf"\begin{{tabular}}{{{'l' * names}{'r' * (len(header) - names)}}}"
    lines = [begin, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""]
    return "\n".join(lines)


def for_print(figure: "Figure", rows: int, inches: float) -> "Figure":
    """Restyle a figure for print: `inches` wide, its legend below, each line with its own dash."""
    named = [t for t in figure.data if t.type == "scatter" and (t.meta or {}).get("label")]
    names = list(dict.fromkeys(trace.name for trace in named))
    looks = dict(zip(names, zip(cycle(style.DASHES[:4]), cycle(_MARKERS)), strict=False))
    for trace in named:
        dash, symbol = looks[trace.name]
        trace.update(line={"width": 1.3, "dash": dash}, marker={"symbol": symbol, "size": 5})
        if trace.mode == "lines":
            trace.update(mode="lines+markers", marker={"maxdisplayed": 5})
    figure.update_traces(
        {"marker": {"size": 11, "line": {"width": 1}}},
        lambda trace: trace.type == "scatter" and trace.marker.symbol in MARKS.values(),
    )
    listed = [trace.name for trace in figure.data if trace.showlegend]
    across = max(1, int(inches * PIXELS / (50 + 6 * max(map(len, listed), default=1))))
    below = 42 + _LEGEND_LINE * -(-len(listed) // across)
    figure.update_annotations(font_size=_TYPE)
    for update in (figure.update_xaxes, figure.update_yaxes):
        update(title_font_size=_TYPE, showline=True, linecolor="black", ticks="outside", ticklen=3)
    return figure.update_layout(
        width=round(inches * PIXELS),
        height=_PANEL * rows + below,
        font={"size": _TYPE, "color": "black"},
        margin={"l": 48, "r": 10, "t": 20, "b": below},
        legend={"orientation": "h", "x": 0, "y": 0, "xref": "container", "yref": "container"}
        | {"yanchor": "bottom", "tracegroupgap": 0, "traceorder": "normal"},
    )


def image(figure: "Figure", path: Path) -> bytes:
    """Return a figure in the format that the file's name asks for. A PNG has 384 dots an inch."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise InputError(f"{path.name!r} must end in .pdf, .svg or .png.", "path")
    if not find_spec("kaleido"):
        raise InputError("Saving a figure needs Plotly's exporter: pip install kaleido.", "path")
    import kaleido

    size = {"width": figure.layout.width, "height": figure.layout.height}
    options = size | {"format": kind, "scale": 4 if kind == "png" else 1}
    try:  # without MathJax, which it would fetch from the internet
        return bytes(kaleido.calc_fig_sync(figure, opts=options, kopts={"mathjax": False}))
    except kaleido.errors.ChromeNotFoundError:
        raise InputError(
            "Saving a figure needs Chrome or Chromium. Install one, or run plotly_get_chrome.",
            "path",
        ) from None
