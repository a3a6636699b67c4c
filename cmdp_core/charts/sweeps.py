"""Charts of a sweep: a curve for one parameter, a heatmap for two."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cmdp_core.agents.options import BONUSES
from cmdp_core.agents.registry import AGENTS
from cmdp_core.charts import causes, style
from cmdp_core.charts.comparison import band_caption, banded, looks, side_legend
from cmdp_core.charts.style import Chart, Json
from cmdp_core.common.bins import thinned
from cmdp_core.common.errors import InputError
from cmdp_core.common.words import number
from cmdp_core.experiments import statistics
from cmdp_core.experiments.config import BOTH_BONUSES, Experiment, sweepable
from cmdp_core.experiments.results import Results
from cmdp_core.links.queries import text
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.order import ORDER
from cmdp_core.runs.specs import EPISODES
from cmdp_core.theory.bounds import EXPONENTS

_SYMBOLS = {"default": "circle-open", "paper's value": "diamond-open"}


@dataclass(frozen=True)
class Landmarks:
    """Per swept key: its title, and per label its default and the paper's value."""

    titles: Mapping[str, str] = field(default_factory=dict)
    defaults: Mapping[tuple[str, str], Any] = field(default_factory=dict)
    paper: Mapping[tuple[str, str], Any] = field(default_factory=dict)


def landmarks(experiment: Experiment) -> Landmarks:
    """For an experiment whose environment and agents are at hand."""
    return _landmarks(experiment.env, experiment.agents, list(experiment.sweep))


def stored_landmarks(results: Results) -> Landmarks:
    """For results, as far as this release knows their environment and agents."""
    values, agents = dict(results.config["env"]), {}
    try:
        env = EnvSpec.of(values.pop("name", None), values)
        env.size.check()
    except InputError:  # a table, or a plug-in's world: its defaults are not known
        specs = {"episodes": EPISODES, "order": ORDER}
        for name in (
            agent["name"] for agent in results.config["agents"] if agent["name"] in AGENTS
        ):
            specs |= {f"agent.{key}": spec for key, spec in AGENTS[name].Params.specs().items()}
        return Landmarks({key: spec.title for key, spec in specs.items()})
    for agent in results.config["agents"]:
        chosen = {key: agent[key] for key in ("oracle", "resolution") if key in agent}
        with suppress(InputError):  # a plug-in that is not loaded
            agents[agent["label"]] = AgentSpec.of(agent["name"], env, chosen)
    return _landmarks(env, agents, [key for key in results.sweep if key != "agent.coverage"])


def _landmarks(env: EnvSpec, agents: Mapping[str, AgentSpec], keys: Sequence[str]) -> Landmarks:
    specs = sweepable(env, list(agents.values()))
    keys = [key for key in keys if key in specs]
    defaults: dict[tuple[str, str], Any] = {}
    paper: dict[tuple[str, str], Any] = {}
    for label, agent in agents.items():
        base = AgentSpec.of(agent.kind, env, {"oracle": agent.oracle.kind} if agent.oracle else {})
        tuned = base.values() | agent.tuned(env).params.as_dict()
        usual = {f"agent.{name}": value for name, value in tuned.items()}
        usual |= {
            f"env.{k}": v for k, v in EnvSpec.of(env.table or env.kind).params.as_dict().items()
        }
        usual["episodes"] = EPISODES.default
        printed = {}
        if agent.has_bonuses:
            usual[BOTH_BONUSES] = tuned[BONUSES[1]]
            values = agent.preset("Paper", env) if "agent.coverage" in keys else {"ridge": 1.0}
            printed = {f"agent.{name}": v for name, v in values.items() if name in tuned}
            printed |= dict.fromkeys([BOTH_BONUSES, *(f"agent.{name}" for name in BONUSES)], 1.0)
        defaults |= {(key, label): usual[key] for key in keys if key in usual}
        paper |= {(key, label): printed[key] for key in keys if key in printed}
    return Landmarks({key: specs[key].title for key in keys}, defaults, paper)


class _Scale:
    """Places a swept key's values on an axis. On a logarithmic one, 0 gets a place at the left."""

    def __init__(self, values: Sequence[Any], even: bool = False) -> None:
        self.numeric = all(type(value) in (int, float) for value in values)
        self.values = sorted(values) if self.numeric else list(values)
        positive = [value for value in self.values if value > 0] if self.numeric else []
        self.log = len(positive) > 1 and self.values[0] >= 0 and positive[-1] >= 16 * positive[0]
        self.zero = 2 * math.log10(positive[0]) - math.log10(positive[1]) if self.log else 0.0
        self.even = even or not self.numeric

    def place(self, value: Any) -> float | None:
        """Where a value lies, or None if outside the sweep."""
        if not self.numeric or type(value) not in (int, float):
            return float(self.values.index(value)) if value in self.values else None
        if not self.values[0] <= value <= self.values[-1]:
            return None
        raw = [
            (math.log10(v) if v > 0 else self.zero) if self.log else v
            for v in (value, *self.values)
        ]
        return float(np.interp(raw[0], raw[1:], range(len(raw) - 1)) if self.even else raw[0])

    def axis(self, title: str) -> Json:
        """An axis labelled with the values."""
        shown = self.values[thinned(len(self.values), 12)]
        labels = [number(v) if self.numeric else style.short(str(v)) for v in shown]
        ticks: Json = {
            "tickvals": [self.place(v) for v in shown],
            "ticktext": labels,
            "zeroline": False,
        }
        return style.axis(f"{title} (log scale)" if self.log and not self.even else title, **ticks)


def sweep_charts(results: Results, marks: Landmarks) -> list[Chart]:
    """Each point's `customdata` starts with the index of one of its runs, for opening it."""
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
    return [_heatmap(results, marks, label) for label in results.labels if label in present]


def _mark(name: str, colour: str, x: Sequence[Any], y: Sequence[Any]) -> Json:
    dots = style.dots(name, x, y, symbol=_SYMBOLS[name], size=19, color=colour, line={"width": 2.5})
    return dots | {"hoverinfo": "skip"} | style.NOT_SAVED


def _curve(results: Results, marks: Landmarks) -> Chart:
    ((key, values),) = results.sweep.items()
    scale, points = _Scale(values), statistics.groups(results)
    traces: list[Json] = []
    seeds, means = [], []
    marked: dict[str, list[tuple[float, float]]] = {name: [] for name in _SYMBOLS}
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
    traces += [_mark(name, style.GREY, *zip(*at, strict=True)) for name, at in marked.items() if at]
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
    """Why one learner's curve over a number has its shape: the causes at its ends and peak."""
    points = statistics.groups(results)
    values = (
        [value for value, *_ in points] if len(results.sweep) == len(results.labels) == 1 else []
    )
    if len(values) < 3 or not _Scale(values).numeric or not causes.has_causes([results.records]):
        return ""
    values, (label,) = sorted(values), results.labels
    split = causes.means([points[value,][label] for value in values])
    totals, said = split.sum(axis=0), []
    best = int(totals.argmin())
    for end in sorted({0, int(totals.argmax()), len(values) - 1}):
        if totals[end] > 1.2 * totals[best]:
            unlearned, exploring = split[:, end] - split[:, best]
            cause = "its model stays wrong" if unlearned > exploring else "it goes on exploring"
            said.append(f"At {number(values[end])} it loses more, mostly since {cause}.")
    return " ".join([f"Regret is least at {number(values[best])}.", *said])


def _floats(band: statistics.Estimate) -> list[float]:
    return [math.nan if value is None else float(value) for value in band]


def _heatmap(results: Results, marks: Landmarks, label: str) -> Chart:
    keys, points = list(results.sweep), statistics.groups(results)
    across, up = (_Scale(results.sweep[key], even=True) for key in keys)
    totals = [statistics.totals(runs).mean() for at in points.values() for runs in at.values()]
    floor = min((total for total in totals if total > 0), default=1.0)
    low, high = math.log10(floor), math.log10(max(*totals, 1.01 * floor))
    z, cells, seeds = np.full((len(up.values), len(across.values)), np.nan), [], []
    for row, y in enumerate(up.values):
        cells.append([[None] * 4 for _ in across.values])
        for column, x in enumerate(across.values):
            if records := points.get((x, y), {}).get(label):
                mean = float(statistics.totals(records).mean())
                z[row, column] = math.log10(max(mean, floor))
                cell: Any = [records[0].index, style.literal(str(x)), style.literal(str(y)), mean]
                cells[row][column] = cell
                seeds.append(len(records))
    powers = np.linspace(low, high, 5).tolist()
    heat = style.heatmap(label, range(len(across.values)), range(len(up.values)), 1) | {
        "z": style.plain(z),
        "customdata": cells,
        "meta": {"columns": [None, *keys, "mean"]},
        "zmin": low,
        "zmax": high,
        "colorscale": "Viridis",
        "reversescale": True,
        "colorbar": style.colour_bar(tickvals=powers, ticktext=[number(10.0**p) for p in powers]),
        "hovertemplate": "%{customdata[1]}, %{customdata[2]}: %{customdata[3]:.4g}<extra></extra>",
    }
    traces = [heat]
    for name, table in zip(_SYMBOLS, (marks.defaults, marks.paper), strict=True):
        # A key on which the paper is silent keeps its default.
        values = [table.get((key, label), marks.defaults.get((key, label))) for key in keys]
        x, y = across.place(values[0]), up.place(values[1])
        if x is not None and y is not None and any((key, label) in table for key in keys):
            traces.append(_mark(name, style.RED, [x], [y]))
    axes = (
        scale.axis(marks.titles.get(key, key))
        | {"showgrid": False, "range": [-0.5, len(scale.values) - 0.5]}
        for scale, key in zip((across, up), keys, strict=True)
    )
    spread = f"Mean total regret of {max(seeds)} seeds." if max(seeds) > 1 else statistics.ONE_SEED
    spread += " It is in your units." if results.rescaled else ""
    agent = next((r.agent_settings for r in results.records if r.label == label), {})
    for key in keys:
        name = key.removeprefix("agent.")
        if name != key and name not in agent and not (key == BOTH_BONUSES and BONUSES[0] in agent):
            spread += f" It has no {name}, so that changes nothing."
    figure = style.figure(traces, *axes, showlegend=True)
    return Chart(
        style.agent_title(label), figure, f"{spread} Yellow is best; the scale is logarithmic.", 380
    )


def exponents_table(results: Results) -> list[dict[str, Any]]:
    """For sweeps of the horizon or the episodes: the fitted exponent beside the theorem's."""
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
