"""Charts and the table of a comparison: several agents at one point, over seeds."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.charts import style
from cmdp_core.charts.style import Chart, Json
from cmdp_core.common.words import comma_list, counted, exactly, number
from cmdp_core.experiments import statistics
from cmdp_core.experiments.results import Record, Results
from cmdp_core.runs.order import HOSTILE, OWN_CONTEXTS

Runs = Mapping[str, Sequence[Record]]

X_AXES = {"episodes": "Episodes", "trajectories": "Trajectories", "steps": "Environment steps"}
Y_AXES = {"regret": "Cumulative regret", "gap": "Average gap over contexts"}
MEANINGS = {
    "regret": "Regret is the expected reward lost beside the optimal policy.",
    "gap": "The gap is the value lost beside the optimal policy, averaged over all contexts.",
}
SINGLE = "Best single policy"
_LEGEND_WIDTH = 26  # characters
_MOST_LINES = 16  # of a label: enough for every setting in which two variants can differ
_SYMBOLS = ("circle", "square", "diamond")


def looks(agents: Mapping[str, str]) -> dict[str, tuple[str, str, str]]:
    """Return for each label its agent's colour, and a dash and symbol that set variants apart."""
    seen: Counter[str] = Counter()
    found = {}
    for label, name in agents.items():
        lap, dash = divmod(seen[name], len(style.DASHES))
        colour = style.agent_colour(name) if not lap else style.PALETTE[(lap + 4) % 8]
        found[label] = colour, style.DASHES[dash], _SYMBOLS[dash % len(_SYMBOLS)]
        seen[name] += 1
    return found


def wrapped(label: str, width: int = _LEGEND_WIDTH) -> str:
    """Return a label in lines that fit a legend."""
    lines = textwrap.wrap(style.agent_title(label), width, max_lines=_MOST_LINES, placeholder="…")
    return "<br>".join(map(style.literal, lines))


def run_title(label: str, records: Sequence[Record]) -> str:
    """Return an agent's label for a chart, with the setting that tuning chose for these runs."""
    tuned = setting_words(records[0])
    return style.agent_title(label) + (f", tuned to {tuned}" if tuned else "")


def side_legend(labels: Sequence[str]) -> tuple[Json, int]:
    """Return the layout of a legend at the right, and the height that shows all of it."""
    lines = sum(wrapped(label).count("<br>") + 1 for label in labels)
    legend = {"orientation": "v", "x": 1.01, "y": 1, "yanchor": "top", "tracegroupgap": 0}
    return {"legend": legend, "showlegend": True}, max(330, 17 * lines + 6 * len(labels) + 70)


def banded(
    label: str, x: ArrayLike, band: statistics.Estimate, colour: str, dash: str, log: bool
) -> list[Json]:
    """Return the two edges of an interval, if there is one, and then the line of its mean."""
    group = {"legendgroup": label}
    mean = style.line(label, x, band.mean, colour, dash=dash) | group
    mean |= {"name": wrapped(label), "meta": {"label": label}}
    if band.low is None or band.high is None:
        return [mean]
    edge = group | {"showlegend": False, "hoverinfo": "skip", "mode": "lines"}
    fill = {"fill": "tonexty", "fillcolor": style.faint(colour, 0.16)}
    low = np.maximum(band.low, band.mean / 20) if log else band.low  # a log axis cannot reach 0
    real = {"meta": {"values": style.plain(band.low)}}
    return [
        style.line(f"{label}, 95% low", x, low, colour, width=0) | edge | real,
        style.line(f"{label}, 95% high", x, band.high, colour, width=0) | edge | fill,
        mean,
    ]


def measured_in(title: str, runs: Runs) -> str:
    """Return an axis title with the units of these runs."""
    return style.in_units(title, next(iter(runs.values()))[0].scale != 1)


def seeds_range(seeds: Sequence[int]) -> str:
    """Return how many seeds some figures rest on, as "5" or "4 to 5"."""
    fewest, most = min(seeds), max(seeds)
    return f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"


def band_caption(seeds: Sequence[int]) -> str:
    """Say what the bands of curves over so many seeds mean, or why there are none."""
    if max(seeds) == 1:
        return statistics.ONE_SEED
    return f"Means of {seeds_range(seeds)} seeds, with 95% t-intervals."


def curves_chart(
    runs: Runs,
    x: str = "episodes",
    y: str = "regret",
    log: bool = False,
    single: float | None = None,
) -> Chart:
    """Chart each agent's mean curve with its 95% band.

    `x` and `y` are keys of `X_AXES` and `Y_AXES`. `single` is the regret per episode of the best
    policy that ignores the context, which is then drawn too.
    """
    traces: list[Json] = []
    xs, ys = [], []
    ends = [max(getattr(record, y)[-1] for record in records) for records in runs.values()]
    log = log and any(ends)
    for label, (colour, dash, _) in looks({k: v[0].agent for k, v in runs.items()}).items():
        records = runs[label]
        cost = 1 if x == "episodes" else getattr(records[0], x)
        band = statistics.estimate([getattr(record, y) for record in records])
        xs += [cost * episode for episode in records[0].at]
        ys += band.mean.tolist()
        traces += banded(label, cost * np.array(records[0].at), band, colour, dash, log)
        traces[-1]["name"] = wrapped(run_title(label, records))
    names = [run_title(label, records) for label, records in runs.items()]
    if single:
        first = next(iter(runs.values()))[0]
        at = np.array(first.at)
        line = single * (at if y == "regret" else np.ones(len(at)))
        cost = first.horizon if x == "steps" else 1
        traces.append(style.line(SINGLE, cost * at, line, style.GREY, width=1.5, dash="longdash"))
        names.append(SINGLE)
    up = measured_in(Y_AXES[y], runs)
    if log:
        axes = style.log_axis(X_AXES[x], xs), style.log_axis(up, ys)
    else:
        axes = style.axis(X_AXES[x]), style.axis(up, rangemode="tozero")
    legend, height = side_legend(names)
    caption = band_caption([len(records) for records in runs.values()]) + f" {MEANINGS[y]}"
    if single:
        caption += " The best single policy knows the world, but ignores the context."
    if log and not all(ends):
        caption += " A curve that stays at 0 cannot show on log axes."
    return Chart(Y_AXES[y], style.figure(traces, *axes, **legend), caption, height)


def seeds_chart(runs: Runs, log: bool = False) -> Chart:
    """Chart the total regret of every seed."""
    totals = [record.regret[-1] for records in runs.values() for record in records]
    log = log and any(totals)
    floor = min(total for total in totals if total > 0) / 2 if log else 0.0
    traces = []
    styles = looks({k: v[0].agent for k, v in runs.items()})
    for row, (label, (colour, _, symbol)) in enumerate(styles.items()):
        pairs = [[record.seed, record.regret[-1]] for record in runs[label]]
        across = [max(total, floor) for _, total in pairs]
        down = [row + 0.5 * (seed * 0.618 % 1 - 0.5) for seed, _ in pairs]
        traces.append(
            style.dots(label, across, down, color=style.faint(colour, 0.65), size=8, symbol=symbol)
            | {"customdata": pairs, "meta": {"columns": ["seed", "total_regret"]}}
            | {"hovertemplate": "seed %{customdata[0]}: %{customdata[1]:.4g}<extra></extra>"}
        )
    x = style.axis(measured_in("Total regret", runs), rangemode="tozero")
    if log:
        x = style.log_axis(measured_in("Total regret", runs), [floor, *totals])
    names = [wrapped(run_title(label, records), 20) for label, records in runs.items()]
    y = {"tickvals": list(range(len(runs))), "ticktext": names, "range": [len(runs) - 0.5, -0.5]}
    caption = "A dot for each seed, which is one repeat of a run. A mean hides any clusters."
    if log and 0 in totals:
        caption += " Zeros sit at the left edge."
    figure = style.figure(traces, x, y | {"automargin": True, "zeroline": False}, showlegend=False)
    height = len(runs) * (17 * max(name.count("<br>") + 1 for name in names) + 6) + 60
    return Chart("Every seed", figure, caption, max(height, side_legend(list(runs))[1]))


def standings_table(runs: Runs, baseline: str | None) -> list[dict[str, Any]]:
    """Return the rows of the comparison's table. With no other agent it has no baseline."""
    rows, tuned = [], any(records[0].tuned for records in runs.values())
    for label, records in runs.items():
        rival = runs.get(baseline, ()) if baseline and baseline != label else ()
        totals, beats = statistics.totals(records), statistics.share_beating(records, rival)
        less, exponent = statistics.difference(records, rival), statistics.late_exponent(records)
        against = {
            "Less the baseline": _with_interval(less) if less else "–",
            "Beats it": "–" if beats is None else f"{beats:.0%}",
        }
        rows.append(
            {
                "Agent": style.agent_title(label),
                **({"Tuned to": setting_words(records[0]) or "–"} if tuned else {}),
                "Seeds": str(len(records)),
                measured_in("Mean regret", runs): _with_interval(statistics.estimate(totals)),
                "Median": number(float(np.median(totals))),
                **(against if len(runs) > 1 else {}),
                "Exponent": "–" if exponent is None else f"{abs(exponent):.2f}",
                "Time per run": f"{number(1000 * float(np.mean([r.seconds for r in records])))} ms",
            }
        )
    return rows


def _with_interval(figure: statistics.Estimate) -> str:
    mean, low, high = (
        v if v is None else number(float(v)).replace("-", "−", int(v < 0)) for v in figure
    )
    return f"{mean} ({low} to {high})" if low else str(mean)


def setting_words(record: Record) -> str:
    """Return the setting that tuning chose for a run, or "" if it was not tuned."""
    return ", ".join(f"{name} {exactly(value)}" for name, value in record.tuned.items())


def notes(results: Results) -> list[str]:
    """Return what a reader must know to compare these agents fairly."""
    hostile = HOSTILE in (results.config.get("order"), *results.sweep.get("order", ()))
    return [*_unequal_episodes(results), *([OWN_CONTEXTS] if hostile else []), *results.warnings]


def _unequal_episodes(results: Results) -> list[str]:
    """Return a note if some agents, such as Model II, get more trajectories from an episode."""
    several = [record for record in results.records if record.trajectories > 1]
    if not several or len(several) == len(results.records):
        return []
    names = comma_list([style.agent_title(one) for one in dict.fromkeys(r.label for r in several)])
    counts = {record.trajectories for record in several}
    size = f"H = {counts.pop()}" if len(counts) == 1 else "H"
    return [
        f"An episode of {names} is {size} trajectories through the world, and one of any other "
        "agent is a single trajectory. Regret counts each episode once."
    ]


def worlds_table(results: Results) -> list[dict[str, Any]]:
    """Return a row for each agent, with its mean total regret and 95% margin in each world."""
    rows = {label: {"Agent": style.agent_title(label)} for label in results.labels}
    wanted = results.planned_seeds
    for world, part in results.by_env().items():
        runs = statistics.groups(part)[()]
        totals = {k: statistics.estimate(statistics.totals(v)) for k, v in runs.items()}
        least = min(float(total.mean) for total in totals.values())
        for label, row in rows.items():
            cell = "…"
            if total := totals.get(label):
                cell = number(float(total.mean))
                cell += "" if total.high is None else f" ± {number(float(total.high - total.mean))}"
                cell += " ★" if float(total.mean) == least else ""
                notes = [setting_words(runs[label][0])]
                notes += [counted(len(runs[label]), "seed")] if len(runs[label]) < wanted else []
                cell += f" ({', '.join(filter(None, notes))})" if any(notes) else ""
            row[f"{measured_in(world, runs)} "] = cell  # apart from the first column's name
    return list(rows.values())


WORLDS_CAPTION = "Mean total regret ± its 95% margin. ★ is the least in a world."


def table_caption(agents: int) -> str:
    """Say how to read the `standings_table` of so many agents."""
    baseline = (
        "The difference from the baseline is taken seed by seed, and “beats it” is the share of "
        "seeds with less regret; ties count half. "
    )
    return (
        f"In brackets are 95% intervals. {baseline if agents > 1 else ''}The exponent is the slope "
        "of log regret on log episodes over the last 90%: 1 is never learning, and ½ is √T."
    )
