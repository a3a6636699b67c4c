"""Charts of a sweep: a curve for one parameter, a heatmap for two."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cmdp_core.charts import causes, style
from cmdp_core.charts.comparison import band_caption, banded, looks, side_legend
from cmdp_core.charts.style import Chart, Json
from cmdp_core.charts.sweep_axes import MARKS, Landmarks, Scale, mark
from cmdp_core.charts.sweep_maps import heatmaps
from cmdp_core.common.words import comma_list, number
from cmdp_core.experiments import statistics
from cmdp_core.experiments.results import Results
from cmdp_core.links.queries import text
from cmdp_core.theory.bounds import EXPONENTS


def sweep_charts(results: Results, marks: Landmarks) -> list[Chart]:
    """Chart a sweep of one or two keys.

    Each point's `customdata` starts with the index of one of its runs, so that a click can open it.
    """
    if len(results.sweep) == 1:
        own = {label: [r for r in results.records if r.label == label] for label in results.labels}
        parts = [replace(results, records=runs) for runs in own.values() if runs]
        if len(parts) == 1:
            return [_curve(results, marks)]
        return [_curve(results, marks)] + [
            replace(_curve(part, marks), title=style.agent_title(part.records[0].label))
            for part in parts
            if causes.has_causes([part.records])
        ]
    present = {record.label for record in results.records}
    labels = [label for label in results.labels if label in present]
    return [chart for label in labels for chart in heatmaps(results, marks, label)]


def _curve(results: Results, marks: Landmarks) -> Chart:
    ((key, values),) = results.sweep.items()
    scale, points = Scale(values), statistics.groups(results)
    traces: list[Json] = []
    seeds, means = [], []
    marked: dict[str, list[tuple[float, float]]] = {name: [] for name in MARKS}
    agents = {agent["label"]: agent["name"] for agent in results.config["agents"]}
    alone = len({record.label for record in results.records}) == 1
    split = alone and causes.has_causes([results.records])
    for label, (colour, dash, symbol) in looks(agents).items():
        runs = {v: points[v,][label] for v in scale.values if label in points.get((v,), {})}
        if not runs:
            continue
        bands = [statistics.estimate(statistics.totals(records)) for records in runs.values()]
        x, mean = [scale.place(v) or 0.0 for v in runs], np.array([band.mean for band in bands])
        band = statistics.Estimate(mean, None, None)
        if any(b.low is not None for b in bands):
            low, high = (
                np.array([b.mean if b[i] is None else b[i] for b in bands]) for i in (1, 2)
            )
            band = statistics.Estimate(mean, low, high)
        *edges, curve = banded(label, x, band, style.GREY if split else colour, dash, log=True)
        if split:  # the areas would hide a band, so the intervals are bars
            edges = causes.stacked(x, list(runs.values()), list(runs), bars=not scale.numeric)
            if band.high is not None and band.low is not None:
                above, below = style.plain(band.high - mean), style.plain(mean - band.low)
                curve["error_y"] = {"array": above, "arrayminus": below, "thickness": 1.2}
        else:
            edges = [edge | style.NOT_SAVED for edge in edges]
        details = zip(runs.items(), bands, strict=True)
        curve |= {
            "mode": "lines+markers" if scale.numeric else "markers",
            "marker": {"size": 8, "symbol": symbol},
            "customdata": [
                [r[0].index, style.literal(str(v)), *style.plain(_floats(b))]
                for (v, r), b in details
            ],
            "meta": {"label": label, "columns": [None, key, "mean", "95% low", "95% high"]},
            "hovertemplate": "%{customdata[1]}: %{y:.4g}",
        }
        traces += [*edges, curve]
        seeds += [len(records) for records in runs.values()]
        means += mean.tolist()
        for name, table in zip(marked, (marks.defaults, marks.paper), strict=True):
            place = scale.place(table.get((key, label)))
            if place is not None and x[0] <= place <= x[-1]:
                logs = np.log(np.maximum(mean, 1e-300))
                height = np.interp(place, x, mean) if split else np.exp(np.interp(place, x, logs))
                marked[name].append((place, float(height)))
    traces += [mark(name, style.GREY, *zip(*at, strict=True)) for name, at in marked.items() if at]
    log = not split and min(means) > 0 and max(means) > 20 * min(means)
    title, up = marks.titles.get(key, key), style.in_units("Total regret", results.rescaled)
    y = style.log_axis(up, means) if log else style.axis(up, rangemode="tozero")
    legend, height = side_legend([*agents, *marked])
    figure = style.figure(traces, scale.axis(title), y, barmode="stack", **legend)
    return Chart(
        f"Regret against {title[0].lower()}{title[1:].partition(',')[0]}",
        figure,
        f"{band_caption(seeds)} {causes.CAPTION}" if split else band_caption(seeds),
        height + 50,
    )


def shape_words(results: Results) -> str:
    """Say where a single agent's regret is least, and which cause raises it at the extremes.

    Points with no regret at all are named apart, since they say nothing about the agent.
    """
    if len(results.labels) > 1 or not causes.has_causes([results.records]):
        return ""
    (label,) = results.labels
    runs = {point: by_label[label] for point, by_label in statistics.groups(results).items()}
    if not all(Scale(values).numeric for values in results.sweep.values()):
        return ""
    split = {point: causes.means([runs[point]])[:, 0] for point in sorted(runs)}
    totals = {point: float(parts.sum()) for point, parts in split.items() if parts.any()}
    said = []
    if len(totals) >= 3:
        points = list(totals)
        best, worst = min(points, key=totals.__getitem__), max(points, key=totals.__getitem__)
        otherwise = "Otherwise regret" if len(totals) < len(split) else "Regret"
        said.append(f"{otherwise} is least at {_point_words(results, best)}.")
        for point in sorted({points[0], worst, points[-1]}):
            if totals[point] > 1.2 * totals[best]:
                unlearned, exploring = split[point] - split[best]
                cause = "what is not yet learned" if unlearned > exploring else "exploring"
                said.append(f"At {_point_words(results, point)} it is higher, mostly from {cause}.")
    if zeros := [_point_words(results, point) for point in split if point not in totals]:
        where = comma_list(zeros) if len(zeros) <= 3 else f"{len(zeros)} of the {len(split)} points"
        said.insert(0, f"At {where} there is no regret at all, as when no reward is in reach.")
    return " ".join(said)


def _point_words(results: Results, point: Sequence[float]) -> str:
    if len(point) == 1:
        return number(point[0])
    names = (key.rpartition(".")[2] for key in results.sweep)
    pairs = (f"{name} {number(value)}" for name, value in zip(names, point, strict=True))
    return " with ".join(pairs)


def _floats(band: statistics.Estimate) -> list[float]:
    return [math.nan if value is None else float(value) for value in band]


def exponents_table(results: Results) -> list[dict[str, Any]]:
    """Return rows of the fitted exponent beside the theorem's, if H or T is swept."""
    keys, rows = list(results.sweep), []
    names = {agent["label"]: agent["name"] for agent in results.config["agents"]}
    for at, key in enumerate(keys):
        if key not in ("env.horizon", "episodes"):
            continue
        lines: dict[tuple[str, str], list[tuple[float, float]]] = {}
        for point, runs in statistics.groups(results).items():
            rest = ", ".join(
                f"{k.rpartition('.')[2]} = {text(v)}"
                for k, v in zip(keys, point, strict=True)
                if k != key
            )
            for label, records in runs.items():
                if type(point[at]) is int:
                    mean = float(statistics.totals(records).mean())
                    lines.setdefault((label, rest), []).append((point[at], mean))
        for (label, rest), pairs in lines.items():
            fitted, theorem = statistics.exponent(*np.array(pairs).T), EXPONENTS.get(names[label])
            rows.append(
                {
                    "Agent": style.agent_title(label) + (f", {rest}" if rest else ""),
                    "Regret as a power of": "T" if key == "episodes" else "H",
                    "Fitted exponent": "–" if fitted is None else f"{fitted:.2f}",
                    "Theorem's exponent": f"{theorem[key]:g}" if theorem else "no theorem here",
                }
            )
    return rows


EXPONENTS_CAPTION = (
    "The slope of log mean regret on the log of the parameter. A theorem's is that of an upper "
    "bound, without logarithms; Levy's H³·√|S| is H to the 3.5, as |S| counts every step."
)
