"""An environment drawn as a graph or map. Many states are drawn as bins of neighbours."""

from collections.abc import Mapping, Sequence

import numpy as np

from cmdp_core.charts import style
from cmdp_core.charts.style import Json
from cmdp_core.common.arrays import Floats
from cmdp_core.common.bins import Bins, state_bins
from cmdp_core.envs.environment import Environment

MOST_LABELS = 20  # nodes, or arrows, that can be labelled
ROOMY = 12  # nodes, up to which there is room for notes and chances too
MOST_ARROWS = 150


class Canvas:
    """Node positions, and figures drawn on them. Trace 0 of a figure holds the nodes."""

    def __init__(self, env: Environment, small: bool = False, coarse: bool = False) -> None:
        self.env, self.bins = env, state_bins(env.n_states)
        self.names = self.bins.labels(env.states)
        if coarse and self.bins.grouped:  # few enough for labels and arrows
            self.bins = Bins(env.n_states, 8)
            self.names = [f"near {env.states[middle]}" for middle in self.bins.middle]
        # On a grid arrows run straight down, so labels go to the side.
        self.on_grid = bool(np.ptp(env.drawing.y) and np.all(env.drawing.y % 1 == 0))
        self.x, self.y = env.drawing.x[self.bins.middle], env.drawing.y[self.bins.middle]
        # On a ring they cross the middle, so the upper half has its labels above.
        self.on_ring = bool(np.ptp(env.drawing.y)) and not self.on_grid
        self.above = self.on_ring & (self.y > self.y.mean() + 1e-9)
        self.roomy = len(self.names) <= ROOMY
        self.labelled = len(self.names) <= (ROOMY if small else MOST_LABELS)
        self.size = (30 if self.roomy and not small else 20) if self.labelled else 12

    def figure(
        self,
        name: str,
        colour: str,
        values: Floats | None = None,
        top: float = 1.0,
        notes: Sequence[str] = (),
    ) -> Json:
        """The nodes, shaded by `values` from 0 to `top`, each with its note."""
        start = int(self.bins.index[self.env.start_state])
        names = [style.short(state, 12) for state in self.names]
        hovers = [style.literal(state) for state in self.names]
        if notes and self.roomy:
            names = [f"{a}<br>{style.short(b, 22)}" for a, b in zip(names, notes, strict=True)]
        elif notes:
            hovers = [f"{a} ({style.literal(b)})" for a, b in zip(hovers, notes, strict=True)]
        below = "bottom right" if self.on_grid else "bottom center"
        places = ["top center" if above else below for above in self.above]
        nodes = {
            "type": "scatter",
            "name": name,
            "mode": "markers+text" if self.labelled else "markers",
            "x": style.plain(self.x),
            "y": style.plain(self.y),
            "text": names,
            "hovertext": hovers,
            "textposition": places,
            "cliponaxis": False,
            "hovertemplate": "%{hovertext}: %{marker.color:.3g}<extra></extra>",
            "marker": {
                "size": self.size,
                "symbol": ["square" if at == start else "circle" for at in range(len(names))],
                "color": style.plain(np.zeros(len(names)) if values is None else values),
                "colorscale": style.ramp(colour),
                "cmin": (low := 0 if values is None else min(0, float(values.min()))),
                "cmax": max(top, low + 1e-9),
                "colorbar": style.colour_bar(),
                "line": {"color": style.GREY, "width": 1.5},
            },
        }
        room = 0.3 if notes and self.roomy else 0.22
        hidden = {"visible": False, "fixedrange": True}
        return style.figure(
            [nodes],
            hidden | {"range": _padded(self.x, *((0.07, 0.27) if self.on_grid else (0.12, 0.12)))},
            hidden | {"range": _padded(self.y, room, room if self.on_ring else 0.12)},
            shapes=self._scenery(),
            showlegend=False,
        )

    def with_arrows(
        self, figure: Json, flows: Mapping[tuple[int, int], float], colour: str, label: bool
    ) -> Json:
        """The figure with an arrow between nodes for each flow, whose weight runs from 0 to 1."""
        moves = sorted(((w, a, b) for (a, b), w in flows.items() if a != b), reverse=True)
        label = label and self.roomy and len(moves) <= MOST_LABELS
        span = np.array([np.ptp(self.x) or 1, 2 * (np.ptp(self.y) or 1)])
        notes: list[Json] = []
        for weight, source, target in moves[:MOST_ARROWS]:
            tail, head = (np.array([self.x[at], self.y[at]]) for at in (source, target))
            along = (head - tail) / span
            left = np.array([-along[1], along[0]]) / (
                np.hypot(*along) or 1
            )  # keeps opposites apart
            notes.append(
                {
                    "text": "",
                    "x": head[0],
                    "y": head[1],
                    "ax": tail[0],
                    "ay": tail[1],
                    "axref": "x",
                    "ayref": "y",
                    "xshift": 6 * left[0],
                    "yshift": 6 * left[1],
                    "standoff": self.size / 2 + 2,
                    "startstandoff": self.size / 2 + 2,
                    "arrowhead": 2,
                    "arrowsize": 0.9,
                    "arrowwidth": 1 + weight * (2 if self.roomy else 0.6),
                    "arrowcolor": style.faint(
                        colour, (0.55 if self.roomy else 0.15) + 0.45 * weight
                    ),
                }
            )
            if label and weight < 0.995:
                x, y = (head + tail) / 2
                shift = {"xshift": 24 * left[0], "yshift": 17 * left[1]}
                notes.append({"text": f"{weight:.0%}", "x": x, "y": y, "showarrow": False} | shift)
        for (source, target), weight in flows.items():
            if source == target and label and self.labelled and not self.on_grid:
                lift = (self.size / 2 + 10) * (-1 if self.above[source] else 1)
                at = {"x": self.x[source], "y": self.y[source], "yshift": lift}
                notes.append({"text": f"↻ {weight:.0%}", "showarrow": False} | at)
        return figure | {"layout": figure["layout"] | {"annotations": notes}}

    def _scenery(self) -> list[Json]:
        drawing, behind = self.env.drawing, {"layer": "below"}
        shapes: list[Json] = []
        if drawing.water:
            band = {"x0": drawing.water[0], "x1": drawing.water[1], "y0": 0, "y1": 1}
            paint = {"fillcolor": style.faint(style.SKY, 0.3), "line": {"width": 0}}
            shapes.append({"type": "rect", "yref": "paper"} | band | paint | behind)
        for a, b in drawing.streets if drawing.water else ():
            ends = {"x0": drawing.x[a], "y0": drawing.y[a], "x1": drawing.x[b], "y1": drawing.y[b]}
            paint = {"line": {"color": style.faint(style.GREY, 0.25), "width": 5}}
            shapes.append({"type": "line"} | ends | paint | behind)
        return shapes


def _padded(values: Floats, before: float, after: float) -> list[float]:
    span = float(np.ptp(values))
    if not span:
        return [float(values[0]) - 1, float(values[0]) + 1]
    return [float(values.min()) - before * span, float(values.max()) + after * span]
