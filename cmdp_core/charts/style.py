"""Colours, axes and the chart record. A figure is a plain Plotly dictionary, which builds fast."""

import html
import math
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.agents.registry import AGENTS
from cmdp_core.common.words import number

Json: TypeAlias = dict[str, Any]

# After Okabe and Ito, which colour-blind viewers can tell apart; legible on light and dark.
BLUE, GREEN, PINK, RED = "#1380D3", "#009E73", "#CC79A7", "#D55E00"
ORANGE, SKY, VIOLET, OLIVE, GREY = "#E69F00", "#56B4E9", "#8F6BD8", "#A08A2C", "#8A8F98"
PALETTE = (SKY, ORANGE, GREEN, PINK, BLUE, RED, VIOLET, OLIVE)
# On Live, blue is the learner and its estimate, and violet is its bonus and what that costs.
# The colours of a world's outcomes are none of these.
CAUSES = {"not yet learned": BLUE, "exploring": VIOLET}
PALE_GREY = "#DFE2E7"  # opaque, so that Plotly finds a legible colour for text on it
BROWN = "#9C6B43"
OUTCOMES = (ORANGE, GREEN, PINK, BROWN, OLIVE, "#17A5A5", "#B5487F", "#5F7A8A")
NOT_SAVED: Json = {"meta": {"columns": []}}  # for a trace that its chart's CSV leaves out
UNLIMITED = "with unlimited data"
DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
_OTHER_COLOURS = ("#17A5A5", "#B5487F", "#7C9A1E", "#B9774A")


@dataclass(frozen=True)
class Chart:
    """A figure with its title and the line that says how to read it. Both are plain text."""

    title: str
    figure: Json
    caption: str
    height: int = 280
    stamp: str = ""  # the settings that it shows, where they differ from those of its neighbours


def agent_colour(name: str) -> str:
    """Return an agent's colour, which is the same everywhere."""
    own = vars(AGENTS[name]).get("colour") if name in AGENTS else ""
    valid = isinstance(own, str) and re.fullmatch("#[0-9a-fA-F]{6}", own)
    return str(own) if valid else _OTHER_COLOURS[zlib.crc32(name.encode()) % 4]


def agent_title(label: str) -> str:
    """Return a label for the screen, in which a leading agent name becomes its title."""
    name, space, rest = label.partition(" ")
    plain = name in AGENTS and (not rest or rest[0] in "(#")
    return AGENTS[name].title + space + rest if plain else label


def faint(colour: str, opacity: float) -> str:
    """Return a colour that lets the page show through, so that it suits both themes."""
    red, green, blue = (int(colour[at : at + 2], 16) for at in (1, 3, 5))
    return f"rgba({red},{green},{blue},{opacity})"


def literal(text: str) -> str:
    """Return text that Plotly shows as it is, not as HTML, TeX or a template."""
    return html.escape(text, quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def short(text: str, most: int = 18) -> str:
    """Return a label cut to fit, and made literal."""
    return literal(text if len(text) <= most else text[: most - 1] + "…")


def plain(values: ArrayLike) -> Any:
    """Return nested lists for JSON, with None for NaN and infinity."""
    array = np.asarray(values)
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        array = np.where(np.isfinite(array), array, np.array(None))
    return array.tolist()


def axis(title: str, log: bool = False, **more: Any) -> Json:
    """Return a labelled axis. `more` holds any of Plotly's other options for one."""
    scale: Json = {"type": "log", "exponentformat": "power"} if log else {}
    named: Json = {"title": {"text": literal(title), "standoff": 10}, "automargin": True}
    return named | {"separatethousands": True} | scale | more


def in_units(title: str, units: str | bool) -> str:
    """Return an axis title that says so if its values are in a user's units."""
    return title + (" (your units)" if units else "")


def log_axis(title: str, values: ArrayLike) -> Json:
    """Return a logarithmic axis with a few readable ticks for these values."""
    array = np.asarray(values, dtype=float)
    positive = array[np.isfinite(array) & (array > 0)]
    decades = math.log10(positive.max()) - math.log10(positive.min()) if positive.size else 0
    if decades >= 2:
        everyday = positive.min() >= 1e-3 and positive.max() <= 1e5
        notation = "none" if everyday else "power"
        return axis(title, log=True, dtick=math.ceil(decades / 6), exponentformat=notation)
    if decades < 0.7:
        return axis(title, log=True, minorloglabels="complete", exponentformat="none")
    power = math.floor(math.log10(positive.min()))
    ticks = [digit * 10.0**p for p in range(power - 1, power + 4) for digit in (1, 2, 5)]
    return axis(title, log=True, tickvals=ticks, ticktext=[number(tick) for tick in ticks])


def named_axis(title: str, names: Sequence[str], most: int = 8, texts: Sequence[str] = ()) -> Json:
    """Return an axis of categories, at most `most` of which are labelled, by name or `texts`."""
    stride = max(1, math.ceil((len(names) - 1) / (most - 1)))
    last = len(names) - 1  # often the goal, so it keeps its label
    shown = [*range(0, last - stride + 1, stride), last]
    ticks: Json = {
        "tickvals": [literal(names[at]) for at in shown],
        "ticktext": [short((texts or names)[at]) for at in shown],
    }
    return axis(title, type="category", showgrid=False, **ticks)


def line(name: str, x: ArrayLike, y: ArrayLike, colour: str, **style: Any) -> Json:
    """Return a line, or a dot if it has one point. `style` holds its width, dash or shape."""
    mode, look = "lines" if np.size(x) != 1 else "markers", {"color": colour, "width": 2.5} | style
    return trace("scatter", name, x, y, mode=mode, line=look)


def trace(kind: str, name: str, x: ArrayLike, y: ArrayLike, **more: Any) -> Json:
    """Return a trace of any of Plotly's types. Text on an axis must be `literal` already."""
    return {"type": kind, "name": literal(name), "x": plain(x), "y": plain(y)} | more


def dots(name: str, x: ArrayLike, y: ArrayLike, **marker: Any) -> Json:
    """Return points with no line."""
    return trace("scatter", name, x, y, mode="markers", marker=marker)


def bars(name: str, x: ArrayLike, y: ArrayLike, colour: str | list[str], **more: Any) -> Json:
    """Return bars in one colour, or in a colour for each."""
    return trace("bar", name, x, y, marker={"color": colour}, **more)


def heatmap(name: str, x: ArrayLike, y: ArrayLike, gap: int = 0, **more: Any) -> Json:
    """Return a heatmap without its `z`, with `gap` pixels between its cells."""
    look = {"xgap": gap, "ygap": gap, "hoverongaps": False, "colorbar": colour_bar()}
    return trace("heatmap", name, x, y, **look | more)


def upright(x: float, colour: str) -> Json:
    """Return a vertical dashed line through the plot, as a shape."""
    ends = {"x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1}
    return {"type": "line", **ends, "line": {"color": colour, "dash": "dash"}}


def area(name: str, x: ArrayLike, y: ArrayLike, colour: str, fill: str = "toself") -> Json:
    """Return a shaded area with no outline."""
    shade = {"fill": fill, "fillcolor": faint(colour, 0.33), "hoverinfo": "skip", "mode": "lines"}
    return line(name, x, y, colour, width=0) | shade


def saved_as(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> Json:
    """Return the keys that give a trace's CSV its real data, if drawn with floors or offsets."""
    return {"meta": {"table": {"columns": list(columns), "rows": list(rows)}}}


def figure(traces: Sequence[Json], x: Json, y: Json, **layout: Any) -> Json:
    """Return a figure with its legend above."""
    legend = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"}
    margin = {"l": 8, "r": 12, "t": 8, "b": 8}
    base = {"xaxis": x, "yaxis": y, "legend": legend, "margin": margin, "hovermode": "closest"}
    return {"data": list(traces), "layout": base | layout}


def remark(text: str, x: float = 0.5, y: float = 0.5, **more: Any) -> Json:
    """Return a note placed on the plot, by shares of its width and height."""
    place = {"xref": "paper", "yref": "paper", "x": x, "y": y, "showarrow": False}
    return {"text": literal(text)} | place | more


def colour_bar(**more: Any) -> Json:
    """Return a slim colour bar."""
    return {"thickness": 9, "outlinewidth": 0, "xpad": 4, "ypad": 6} | more
