"""Heatmaps of a sweep of two settings: one agent's regret, and the causes of that regret."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cmdp_core.agents.options import BONUSES
from cmdp_core.charts import causes, style
from cmdp_core.charts.comparison import seeds_range
from cmdp_core.charts.style import Chart, Json
from cmdp_core.charts.sweep_axes import MARKS, Landmarks, Scale, mark
from cmdp_core.common.arrays import Floats
from cmdp_core.common.words import number
from cmdp_core.experiments import statistics
from cmdp_core.experiments.config import BOTH_BONUSES
from cmdp_core.experiments.results import Record, Results

_MOST_LABELLED = 150  # cells of a map that shows their numbers
_HEIGHT = 380


def heatmaps(results: Results, marks: Landmarks, label: str) -> list[Chart]:
    """Map one agent's regret over both swept keys and, if it was split by cause, its causes."""
    grid = _Grid(results, marks, label)
    runs = [record for record in results.records if record.label == label]
    charts = [_regret_map(grid, runs[0])]
    return [*charts, _causes_map(grid)] if causes.has_causes([runs]) else charts


class _Grid:
    """One agent's runs, by the row and the column of their point."""

    def __init__(self, results: Results, marks: Landmarks, label: str) -> None:
        self.results, self.marks, self.label = results, marks, label
        self.keys = list(results.sweep)
        self.across, self.up = (Scale(results.sweep[key], even=True) for key in self.keys)
        self.points = statistics.groups(results)
        self.cells = {
            (self.up.values.index(y), self.across.values.index(x)): runs[label]
            for (x, y), runs in self.points.items()
            if label in runs
        }

    def table(self, measure: Callable[[Sequence[Record]], float]) -> Floats:
        """Return a measure of each cell's runs, [rows, columns], with NaN where there are none."""
        values = np.full((len(self.up.values), len(self.across.values)), np.nan)
        for cell, runs in self.cells.items():
            values[cell] = measure(runs)
        return values

    def trace(self, values: Floats, name: str, words: Callable[[float], str]) -> Json:
        """Return a heatmap without colours. Its CSV has the `values` in a column of this `name`."""
        rows, columns = values.shape
        data: list[list[Any]] = [[[None] * 4 for _ in range(columns)] for _ in range(rows)]
        for (row, column), runs in self.cells.items():
            point = self.across.values[column], self.up.values[row]
            where = [style.literal(str(value)) for value in point]
            data[row][column] = [runs[0].index, *where, style.plain(values[row, column])]
        return style.heatmap(self.label, range(columns), range(rows), 1) | {
            "text": [["" if math.isnan(v) else words(v) for v in row] for row in values.tolist()],
            "texttemplate": "%{text}" if values.size <= _MOST_LABELLED else "",
            "customdata": data,
            "meta": {"columns": [None, *self.keys, name]},
            "hovertemplate": "%{customdata[1]}, %{customdata[2]}: %{text}<extra></extra>",
        }

    def figure(self, traces: Sequence[Json]) -> Json:
        """Return a figure of these traces, with the swept values on its axes."""
        axes = (
            scale.axis(self.marks.titles.get(key, key))
            | {"showgrid": False, "range": [-0.5, len(scale.values) - 0.5]}
            for scale, key in zip((self.across, self.up), self.keys, strict=True)
        )
        return style.figure(traces, *axes, showlegend=True)


def _mean_regret(runs: Sequence[Record]) -> float:
    return float(statistics.totals(runs).mean())


def _regret_map(grid: _Grid, first: Record) -> Chart:
    means = grid.table(_mean_regret)
    everyones = [_mean_regret(runs) for point in grid.points.values() for runs in point.values()]
    heat = grid.trace(means, "mean", number) | _log_colours(means, everyones)
    seeds = [len(runs) for runs in grid.cells.values()]
    caption = f"Means of {seeds_range(seeds)} seeds." if max(seeds) > 1 else statistics.ONE_SEED
    caption += " They are in your units." if grid.results.rescaled else ""
    for key in grid.keys:
        name = BONUSES[0] if key == BOTH_BONUSES else key.removeprefix("agent.")
        if key.startswith("agent.") and name not in first.agent_settings:
            caption += f" It has no {key.removeprefix('agent.')}, so that changes nothing."
    caption += " The colours are on a logarithmic scale."
    title = f"{style.agent_title(grid.label)}: total regret"
    return Chart(title, grid.figure([heat, *_marks(grid)]), caption, _HEIGHT)


def _log_colours(means: Floats, everyones: Sequence[float]) -> Json:
    """Colour `means` on one logarithmic scale for all agents, with a band of its own for 0."""
    from plotly.colors import sequential

    positive = [mean for mean in everyones if mean > 0] or [1.0]
    low = math.log10(min(positive))
    high = max(math.log10(max(positive)), low + 0.1)
    ticks = {power: number(10**power) for power in np.linspace(low, high, 5).tolist()}
    colours, band = sequential.Viridis_r, 0.15 if 0 in everyones else 0.0
    places = np.linspace(band, 1, len(colours)).tolist()
    scale = [[place, colour] for place, colour in zip(places, colours, strict=True)]
    bottom = low - (high - low) * band / (1 - band)
    if band:
        scale = [[0, style.PALE_GREY], [0.8 * band, style.PALE_GREY], *scale]
        ticks = {bottom: "0"} | ticks
    with np.errstate(divide="ignore"):
        z = np.maximum(np.log10(means), bottom)
    bar = style.colour_bar(tickvals=list(ticks), ticktext=list(ticks.values()))
    return {"z": style.plain(z), "zmin": bottom, "zmax": high, "colorscale": scale, "colorbar": bar}


def _marks(grid: _Grid) -> list[Json]:
    """Return the marks for the default and the paper's values, where they lie in the map."""
    defaults, traces = grid.marks.defaults, []
    owned = [(key, grid.label) for key in grid.keys]
    for name, table in zip(MARKS, (defaults, grid.marks.paper), strict=True):
        # A key on which the paper is silent keeps its default.
        values = [table.get(key, defaults.get(key)) for key in owned]
        x, y = grid.across.place(values[0]), grid.up.place(values[1])
        if x is not None and y is not None and any(key in table for key in owned):
            traces.append(mark(name, style.RED, [x], [y], size=34))
    return traces


def _exploring_share(runs: Sequence[Record]) -> float:
    unlearned, exploring = causes.means([runs])[:, 0].tolist()
    return exploring / (unlearned + exploring) if unlearned + exploring else math.nan


def _causes_map(grid: _Grid) -> Chart:
    shares = grid.table(_exploring_share)
    unlearned, exploring = style.CAUSES.values()
    heat = grid.trace(shares, "share from exploring", "{:.0%}".format) | {
        "z": style.plain(shares),
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, unlearned], [0.5, style.PALE_GREY], [1, exploring]],
        "colorbar": style.colour_bar(tickvals=[0, 0.5, 1], ticktext=["0%", "50%", "100%"]),
    }
    title = f"{style.agent_title(grid.label)}: share of regret from exploring"
    caption = f"Violet is mostly exploring, and blue mostly not yet learned. {causes.CAPTION}"
    return Chart(title, grid.figure([heat]), caption, _HEIGHT)
