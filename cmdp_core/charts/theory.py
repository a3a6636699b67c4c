"""Charts of the theory: the sides of a statement, and the bounds beside measured regret."""

import numpy as np

from cmdp_core.charts import style
from cmdp_core.charts.style import Chart
from cmdp_core.common.bins import evenly
from cmdp_core.common.words import number
from cmdp_core.theory.bounds import BOUNDS, episodes_needed
from cmdp_core.theory.checks import Audit, Check
from cmdp_core.theory.statements import Statement

MOST_CONTEXTS = 16


def sides_chart(statement: Statement, check: Check) -> Chart:
    """Chart both sides of a statement over the run."""
    left, right = check.sides.T
    traces = [
        style.line(statement.right, check.episodes, right, style.RED, dash="dash", width=5),
        style.line(statement.left, check.episodes, left, style.BLUE),
    ]
    caption = "The statement says that blue never rises above orange."
    if check.obstacles:
        caption = "The statement does not apply to this run, so blue may rise above orange."
    y = style.axis("Size", rangemode="tozero")
    if left.min() > 0 and right.max() > 30 * left.min():
        y = style.log_axis("Size", check.sides)
    elif left.max() > 0 and right.max() > 30 * left.max():  # zeros, beside a far larger bound
        floor = float(left[left > 0].min()) / 10
        traces[1] |= {
            "y": style.plain(np.maximum(left, floor)),
            "customdata": left[:, None].tolist(),
            "hovertemplate": "%{x}: %{customdata[0]:.3g}",
            "meta": {"values": left.tolist()},
        }
        y = style.log_axis("Size", [floor, right.max()])
        caption += " Its lowest level stands for 0."
    figure = style.figure(traces, style.log_axis("Episode", check.episodes), y)
    return Chart("The two sides", figure, caption, 190)


def optimism_chart(audit: Audit) -> Chart:
    """Chart UC³RL's V̂ − V*, per context and on average."""
    assert audit.optimism is not None and audit.weights is not None
    count = len(audit.contexts)
    shown = evenly(count, MOST_CONTEXTS)
    faint = style.faint(style.GREY, 0.5)
    traces = [
        style.line(audit.contexts[at], audit.episodes, audit.optimism[:, at], faint, width=1)
        | {"showlegend": False}
        for at in shown
    ]
    average = audit.optimism @ audit.weights
    traces.append(style.line("average over contexts", audit.episodes, average, style.BLUE))
    axes = style.log_axis("Episode", audit.episodes), style.axis("V̂ − V*")
    caption = "V̂ − V* is the optimistic value less the optimal one. Grey: single contexts"
    caption += f", {len(shown)} of {count:,}." if len(shown) < count else "."
    return Chart("Optimism", style.figure(traces, *axes, showlegend=True), caption, 190)


def bounds_chart(horizon: int, audit: Audit) -> Chart:
    """Chart each bound as a function of the planned T, the trivial bound, and measured regret."""
    crossings = {a: episodes_needed(a, problem, horizon) for a, problem in audit.problems.items()}
    planned = np.geomspace(
        1, 1e3 * max(crossings.values()) if crossings else audit.episodes[-1], 80
    )
    traces = [style.line("trivial bound H·T", planned, horizon * planned, style.GREY, width=2)]
    notes: list[style.Json] = []
    # Ever thinner, since they may lie on top of each other.
    for width, (agent, regret) in zip((7, 4.5, 2), audit.regret.items(), strict=False):
        title, colour = style.agent_title(agent), style.agent_colour(agent)
        traces.append(style.line(f"{title}, measured", audit.episodes, regret, colour, width=width))
        if agent in crossings:
            bound = [BOUNDS[agent](audit.problems[agent], t) for t in planned]
            traces.append(
                style.line(f"{title}, bound", planned, bound, colour, dash="dash", width=2)
            )
            at = crossings[agent]
            notes.append(
                {
                    "text": f"T = {number(at)}",
                    "x": np.log10(at),
                    "y": np.log10(at * horizon),
                    "xanchor": "left",  # clear of the next arrow
                    "ax": 40,
                    "ay": 24 + 20 * len(notes),
                    "arrowcolor": colour,
                    "font": {"color": colour},
                }
            )
    y = style.log_axis("Regret", [1, horizon * planned[-1]])
    legend = {"orientation": "v", "x": 1.01, "y": 1}
    figure = style.figure(
        traces, style.log_axis("Episodes, T", planned), y, annotations=notes, legend=legend
    )
    caption = "Grey is the trivial bound: no episode has more regret than H."
    if not crossings:
        caption += " No theorem gives a bound for this function class."
        return Chart("Measured regret", figure, caption, 380)
    caption += " A theorem's bound is vacuous until it drops below that line, at the marked T."
    return Chart("The bounds beside measured regret", figure, caption, 380)
