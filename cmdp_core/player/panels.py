"""The player's Plotly panels: their figures, and which arrays fill them in each frame.

A panel has views, chosen by the control that it names. A view is either

- curves: `series[i]` names the curve of trace i, and `follow` the curve that sets the y range, or
- a field: `source` names arrays of a frame, which are added up and drawn as a heatmap.
"""

import math
from collections.abc import Mapping
from typing import Any

from cmdp_core.charts import style
from cmdp_core.charts.grids import Grid
from cmdp_core.charts.style import Json
from cmdp_core.common.words import number
from cmdp_core.player.curves import POINTS
from cmdp_core.runs.order import HOSTILE
from cmdp_core.runs.run_history import SINGLE, RunHistory

BONUS_DECADES = 3
_DECAY = "A made-up reward for trying the little known. Solid: on its path. Dotted: the largest."


def panels(history: RunHistory, has: Mapping[str, bool], largest: float) -> list[Json]:
    """`has` says what its plans hold. The `largest` bonus of episode 1 fixes that scale."""
    grid, colour = Grid(history.env), style.LEARNER
    current = _occupancy_views(history, grid, colour, "current")
    current.insert(1, _accumulated(history, grid, colour, has["counts"]))
    optimal = _occupancy_views(history, grid, style.GREY, "optimal")
    optimal.insert(1, optimal[0] | {"name": current[1]["name"]})
    return [
        {"id": "regret", "control": "regret", "views": _regret_views(history, has["model"])},
        {
            "id": "decay",
            "control": "decay",
            "views": [_decay_view(has["bonus"], largest, history.env.units)],
        },
        {"id": "current", "control": "show", "views": current},
        {"id": "optimal", "control": "show", "views": optimal, "truth": True},
        {"id": "bonus", "control": "bonus", "views": _bonus_views(grid, largest)},
    ]


def _regret_views(history: RunHistory, has_model: bool) -> list[Json]:
    agent, colour = history.spec.agent, style.LEARNER
    looks = {
        name: ("Best single policy", style.GREY, "dash")
        if name == SINGLE
        else (
            style.agent_title(name),
            style.agent_colour(name),
            "dot" if name == "uniform" else "solid",
        )
        for name in history.rival_regret
    }

    def view(name: str, measure: str, label: str, caption: str, log: bool = False) -> Json:
        spiky = measure == "regret"
        traces = [style.line("previous run", [], [], style.faint(colour, 0.3), width=2)]
        traces += [
            style.line(title, [], [], style.faint(shade, 0.25), width=1)
            if spiky
            else style.line(title, [], [], shade, width=1.5, dash=dash)
            for title, shade, dash in looks.values()
        ]
        traces.append(style.line(agent.title, [], [], colour, width=1.5 if spiky else 3))
        axes = style.axis("Episode", log), style.axis(style.in_units(label, history.env.units), log)
        return {
            "name": name,
            "title": "Regret",
            "caption": caption,
            "figure": style.figure(traces, *axes),
            "series": [f"{who}.{measure}" for who in ("previous", *looks, "learner")],
            "follow": f"learner.{measure}",
        }

    pooled = " Late points show the worst of several." if history.spec.episodes > POINTS else ""
    slopes = "Slope 1 is never learning, ½ is √T, and 0 is having finished."
    total = view("Total", "cumulative", "Total regret", "Reward lost so far. Flat means learned.")
    if agent.oracle:
        total["causes"] = [style.area(name, [], [], shade) for name, shade in style.CAUSES.items()]
        total["unlimited"] = style.line(style.UNLIMITED, [], [], colour, width=1.5, dash="dot")
        total["caption"] = "Reward lost so far: to a wrong model, and to trying what seems worse."
    if history.spec.order == HOSTILE:
        total["caption"] = "Reward lost so far. Each line meets its own worst contexts."
    views = [
        total,
        view("Per episode", "regret", "Regret", f"Reward lost in each episode.{pooled}"),
        view("Average", "average", "Regret per episode", "A learner's average falls towards 0."),
        view("Log-log", "cumulative", "Total regret", slopes, log=True),
    ]
    return views + ([_error_view(colour, history.env.units)] if has_model else [])


def _error_view(colour: str, units: str) -> Json:
    traces = [
        style.line("contexts met", [], [], colour),
        style.line("not met", [], [], colour, dash="dash"),
    ]
    return {
        "name": "Model error",
        "title": "Error",
        "caption": "Its model's error along the best policy. If both fall, it generalises.",
        "figure": style.figure(
            traces, style.axis("Episode"), style.axis(style.in_units("Model error", units))
        ),
        "series": ["error.met", "error.unmet"],
        "follow": "error.unmet",
    }


def _decay_view(has_bonus: bool, largest: float, units: str) -> Json:
    traces, series = [], []
    for measure, word, dash in (("max", "max", "dot"), ("mean", "mean", "solid")):
        for kind, colour in (("reward", style.REWARD_BONUS), ("dynamics", style.DYNAMICS_BONUS)):
            line = style.line(f"{kind} {word}", [], [], colour, width=1.8, dash=dash)
            traces.append(line | {"meta": {"key": kind if measure == "mean" else None}})
            series.append(f"{kind}_bonus_{measure}")
    notes = [] if largest else [style.remark("There is no bonus to decay.")]
    axes = (
        style.axis("Episode", log=True),
        style.axis("Bonus, 0–1 scale" if units else "Bonus", log=True),
    )
    return {
        "name": "Decay",
        "title": "Bonus",
        "caption": _DECAY
        if largest
        else "Its bonus is 0."
        if has_bonus
        else "Its plans have no bonus.",
        "figure": style.figure(traces, *axes, annotations=notes),
        "series": series,
    }


def _field(name: str, title: str, caption: str, figure: Json, *source: str, **more: Any) -> Json:
    view = {"name": name, "title": title, "caption": caption, "figure": figure}
    return view | {"source": source} | more


def _occupancy_views(history: RunHistory, grid: Grid, colour: str, who: str) -> list[Json]:
    title, note = f"{who.capitalize()} policy", f"{who}.note"
    whose = "the learner" if who == "current" else "the best policy"
    top = 0.25 if grid.states.grouped else 1
    heat = grid.heatmap("probability", colorscale=style.ramp(colour), zmin=0, zmax=top)
    return [
        _field(
            "Occupancy",
            title,
            f"The chance that {whose} is there.",
            heat,
            f"{who}.occupancy",
            note=note,
        ),
        _field(
            "Actions",
            title,
            "Its choices. Any V̂ is what it hopes for."
            if who == "current"
            else "The best choices. Blank cannot be reached.",
            grid.action_map(),
            f"{who}.actions",
            note=f"{who}.values",
        ),
    ]


def _log_heatmap(grid: Grid, name: str, colour: str, low: int, high: int) -> Json:
    powers = list(range(low, high + 1, 1 if high - low < 6 else 2))
    bar = style.colour_bar(tickvals=powers, ticktext=[number(10.0**p) for p in powers])
    scale = [[0, style.faint(colour, 0.05)], [1, colour]]
    return grid.heatmap(
        name, "%{customdata:.3g}", colorscale=scale, zmin=low, zmax=high, colorbar=bar
    )


def _accumulated(history: RunHistory, grid: Grid, colour: str, counterfactual: bool) -> Json:
    high = max(1, math.ceil(math.log10(history.spec.episodes)))
    figure = _log_heatmap(grid, "accumulated", colour, -1, high)
    if counterfactual:
        title, caption = "Counterfactual counts", "Where past policies would have gone here."
    elif history.env.space.continuous:
        title, caption = "Accumulated", "Occupancy summed over all past episodes."
    else:
        title, caption = "Accumulated", "Occupancy summed over this context's episodes."
    return _field("Accumulated", title, caption, figure, "accumulated", log=True)


def _bonus_views(grid: Grid, largest: float) -> list[Json]:
    high = math.ceil(math.log10(max(largest, 1e-30))) if largest else 0
    caption = (
        "Strong colour still tempts. Blank is out of reach." if largest else "It has no bonus."
    )
    views = []
    for name, colour, top, source in (
        ("Both", style.DYNAMICS_BONUS, high, ("reward_bonus", "dynamics_bonus")),
        ("Dynamics", style.DYNAMICS_BONUS, high, ("dynamics_bonus",)),
        ("Reward", style.REWARD_BONUS, min(0, high - 1), ("reward_bonus",)),
    ):
        figure = _log_heatmap(grid, "bonus", colour, top - BONUS_DECADES, top)
        views.append(_field(name, "Bonus by state", caption, figure, *source, log=True))
    return views
