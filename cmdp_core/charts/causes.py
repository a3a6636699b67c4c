"""Regret by its cause, as stacked areas and bars."""

from collections.abc import Mapping, Sequence

import numpy as np

from cmdp_core.charts import style
from cmdp_core.charts.comparison import Runs, measured_in, run_title, wrapped
from cmdp_core.charts.style import Chart, Json
from cmdp_core.common.arrays import Floats
from cmdp_core.common.words import counted, number
from cmdp_core.experiments import statistics
from cmdp_core.experiments.results import Record

Groups = Sequence[Sequence[Record]]
CAPTION = (
    "Not yet learned: the regret of the estimate's greedy policy. Exploring: the rest, spent on "
    "actions that the estimate rates lower."
)
_NOTABLE = 0.2  # the share of a point's regret from which the regret with unlimited data is drawn


def has_causes(groups: Groups) -> bool:
    """Return whether the regret of all these runs was split by cause."""
    return all(record.unlearned for records in groups for record in records)


def means(groups: Groups) -> Floats:
    """Return each group's mean total regret by cause, [2, groups]: not yet learned, exploring."""
    ends = [[((r.unlearned or [0])[-1], (r.exploring or [0])[-1]) for r in g] for g in groups]
    return np.array([np.mean(group, axis=0) for group in ends]).T


def stacked(x: Sequence[float], groups: Groups, values: Sequence[object], bars: bool) -> list[Json]:
    """Return traces of each group's two causes, and of its class's limit where that matters.

    The groups stand at `x` and are saved under `values`. `bars` need the `barmode` "stack".
    """
    sizes_of, traces = means(groups), []

    def saved(sizes: Floats) -> Json:
        return style.saved_as(["value", "mean"], list(zip(values, style.plain(sizes), strict=True)))

    for at, (name, colour) in enumerate(style.CAUSES.items()):
        area = style.area(
            name, x, sizes_of[: at + 1].sum(axis=0), colour, ("tozeroy", "tonexty")[at]
        )
        traces.append((_bar(name, colour, x, sizes_of[at]) if bars else area) | saved(sizes_of[at]))
    firsts = [records[0] for records in groups]
    floor = np.array([np.nan if r.unlimited is None else r.unlimited * r.at[-1] for r in firsts])
    if (floor > _NOTABLE * sizes_of.sum(axis=0)).any():
        line = style.line(style.UNLIMITED, x, floor, style.RED, width=1.5, dash="dot")
        marks = {"mode": "markers" if bars else "lines", "marker": {"color": style.RED}}
        traces.append(line | marks | {"hoverinfo": "skip"} | saved(floor))
    return traces


def _bar(name: str, colour: str, x: Sequence[float] | Floats, y: Sequence[float] | Floats) -> Json:
    return style.bars(name, x, y, style.faint(colour, 0.55), hoverinfo="skip")


def causes_chart(runs: Runs) -> list[Chart]:
    """Return one chart with a bar for each agent that has an estimate, or no chart if none has."""
    shown = {label: records for label, records in runs.items() if has_causes([records])}
    if not shown:
        return []
    rows, by_cause = range(len(shown)), means(list(shown.values()))
    traces = [
        _bar(name, colour, sizes, rows)
        | {"orientation": "h", "hoverinfo": "x+name"}
        | style.saved_as(["agent", "mean"], list(zip(shown, sizes.tolist(), strict=True)))
        for (name, colour), sizes in zip(style.CAUSES.items(), by_cause, strict=True)
    ]
    totals = by_cause.sum(axis=0)
    sums = [f" {number(unlearned)} + {number(exploring)}" for unlearned, exploring in by_cause.T]
    look = {
        "mode": "text",
        "textposition": "middle right",
        "showlegend": False,
        "hoverinfo": "skip",
    }
    traces.append(
        style.trace("scatter", "sums", totals, rows, text=sums, **look, **style.NOT_SAVED)
    )
    x = style.axis(measured_in("Total regret", runs), range=[0, 1.45 * totals.max() or 1])
    names = [wrapped(run_title(label, records), 24) for label, records in shown.items()]
    y = {"tickvals": list(rows), "ticktext": names, "autorange": "reversed", "automargin": True}
    y |= {"zeroline": False, "showgrid": False}
    figure = style.figure(traces, x, y, barmode="stack")
    height = len(names) * (17 * max(name.count("<br>") + 1 for name in names) + 14) + 90
    rest = " A learner with no estimate has no such split." if len(shown) < len(runs) else ""
    return [Chart("Regret by its cause", figure, CAPTION + rest, height)]


def knob_chart(
    title: str, labels: Sequence[str], now: int | None, runs: Mapping[str, Sequence[Record]]
) -> Chart:
    """Chart the total regret at those of a setting's values, `labels`, that have `runs`.

    `now` is the index of the present value. A point's `customdata` is the index of its value.
    """
    x = [at for at, label in enumerate(labels) if label in runs]
    shown, groups = [labels[at] for at in x], [runs[labels[at]] for at in x]
    totals = [float(statistics.totals(group).mean()) for group in groups]
    split = has_causes(groups)
    curve = style.line("total", x, totals, style.GREY) | {
        "mode": "lines+markers",
        "marker": {"size": 8},
        "showlegend": False,
        "customdata": [[at] for at in x],
        "hovertemplate": "%{y:,.4~r}<extra></extra>",
        **style.saved_as(["value", "mean"], list(zip(shown, totals, strict=True))),
    }
    ticks = [style.literal(label).replace(", ", "<br>") for label in labels]
    across = style.axis(title, tickvals=list(range(len(labels))), ticktext=ticks, tickangle=0)
    across |= {"range": [-0.3, len(labels) - 0.7], "zeroline": False, "fixedrange": True}
    up = style.axis(measured_in("Total regret", runs), rangemode="tozero", fixedrange=True)
    figure = style.figure([*(stacked(x, groups, shown, False) if split else []), curve], across, up)
    figure["layout"] |= {"hovermode": "x", "hoverdistance": -1}
    figure["layout"]["legend"]["y"] = 1.12
    if now is not None:
        figure["layout"]["shapes"] = [style.upright(now, style.GREY)]
        figure["layout"]["annotations"] = [style.remark("now", now, 1, xref="x", yanchor="bottom")]
    fewest, most = min(map(len, groups)), max(map(len, groups))
    seeds = counted(most, "seed") if fewest == most else f"{fewest} to {most} seeds"
    caption = f"{seeds} at each value. Click one to set it. {CAPTION if split else ''}"
    return Chart("What does this do?", figure, caption.strip(), 230)
