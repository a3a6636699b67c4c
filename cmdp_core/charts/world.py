"""Charts that describe an environment: its optimal policy and values, and its candidates.

They stand beside the world's picture, so they use none of its colours: blue is occupancy there,
and each outcome, such as an island, has a colour of its own.
"""

import numpy as np

from cmdp_core.charts import style
from cmdp_core.charts.grids import indifferent, quickest_policy, reachable
from cmdp_core.charts.style import Chart
from cmdp_core.common.arrays import Floats
from cmdp_core.common.bins import Bins, evenly, step_bins
from cmdp_core.envs.environment import Environment
from cmdp_core.mdp.model import MDP

# Beyond these numbers a chart shows only some.
MOST_BARS, MOST_CELLS, MOST_STATES, MOST_CANDIDATES = 12, 256, 32, 256
VALUE_COLOUR = style.VIOLET
_GREYS = [[0, "#9EA4AE"], [1, style.PALE_GREY]]
_ARROWS = {"north": "↑", "east": "→", "south": "↓", "west": "←"}  # which fit a phone's cells
_ARROWS |= {"up": "↑", "right": "→", "down": "↓", "left": "←"}
_LINE = 19  # pixels for a row that has a label


def policy_chart(env: Environment, context: int) -> Chart:
    """Return a table of the optimal action by state and step, in one context."""
    mdp = env.mdp(env.contexts[context])
    solution = mdp.solve()
    steps, states = step_bins(env.horizon).middle, evenly(env.n_states, MOST_STATES)
    shown = np.ix_(steps, states)
    names = [*env.actions, "any"]
    best = quickest_policy(solution.q).argmax(axis=2)
    chosen = np.where(indifferent(solution.q), len(names) - 1, best)[shown].T
    possible = reachable(mdp)[shown].T
    labels = np.array([style.literal(name) for name in names])
    symbols = np.array([_ARROWS.get(name, style.literal(name)) for name in env.actions] + ["·"])
    saved = [
        [env.states[states[row]], int(steps[column]) + 1, names[chosen[row, column]]]
        for row, column in np.argwhere(possible)
    ]
    rows = [style.literal(env.states[state]) for state in states]
    cells = style.heatmap("action", steps + 1, rows, gap=1) | {
        "z": style.plain(np.where(possible, chosen, np.nan)),
        "text": np.where(possible, symbols[chosen], "").tolist(),
        "hovertext": labels[chosen].tolist(),
        "texttemplate": "%{text}",
        "hovertemplate": "%{y}, step %{x}: %{hovertext}<extra></extra>",
        "colorscale": _GREYS,
        "zmin": 0,
        "zmax": len(names) - 1,
        "showscale": False,
        **style.saved_as(["state", "step", "action"], saved),
    }
    x = style.axis("Step", showgrid=False, zeroline=False, dtick=1 + env.horizon // 16)
    y = style.axis("State", type="category", showgrid=False, dtick=1, autorange="reversed")
    caption = "The best action in each state at each step."
    caption += " A dot means any action." if any(row[2] == "any" for row in saved) else ""
    caption += "" if possible.all() else " Blank cells cannot be reached."
    caption += _some(len(states), env.n_states, "states") + _some(len(steps), env.horizon, "steps")
    title = f"Optimal policy, V* = {env.original_value(solution.value):.3g}"
    return Chart(title, style.figure([cells], x, y), caption, max(200, _LINE * len(rows) + 60))


def _some(shown: int, count: int, noun: str) -> str:
    return f" {shown} of {count:,} {noun} are shown." if shown < count else ""


def values_chart(env: Environment, context: int) -> Chart:
    """Chart V* by context: as a map if the contexts fill a grid, and otherwise as named bars."""
    vectors, count = env.space.vectors, len(env.contexts)
    title = "Optimal value by context"
    caption = "V* is the optimal policy's expected total reward in an episode."
    if env.space.kind == "numbers" and vectors.shape[1] == 2 and MOST_BARS < count <= MOST_CELLS:
        across, up = map(np.unique, vectors.T)
        if len(across) * len(up) == count:
            figure = _value_map(env, across, up)
            return Chart(title, figure, caption, 340)
    shown = sorted({*evenly(count, MOST_BARS), context})
    names = [style.literal(env.context_labels[at]) for at in shown]
    values = [_optimal_value(env, at) for at in shown]
    colours = [style.faint(VALUE_COLOUR, 1 if at == context else 0.4) for at in shown]
    bars = style.bars("optimal value", values, names, colours, orientation="h") | {
        "customdata": env.context_probabilities[shown].tolist(),
        "hovertemplate": "%{y}: V* = %{x:.4g}, probability %{customdata:.3g}<extra></extra>",
    }
    ticks = [style.short(env.context_labels[at], 36) for at in shown]
    y = style.axis("Context", type="category", autorange="reversed", tickvals=names, ticktext=ticks)
    figure = style.figure([bars], style.axis(style.in_units("V*", env.units)), y)
    caption += " The chosen context is solid." + _some(len(shown), count, "contexts")
    return Chart(title, figure, caption, max(200, 22 * len(shown) + 60))


def _optimal_value(env: Environment, context: int) -> float:
    return float(env.original_value(env.truth(env.contexts[context]).value))


def _value_map(env: Environment, across: Floats, up: Floats) -> style.Json:
    values = np.full((len(up), len(across)), np.nan)
    for context, (x, y) in enumerate(env.space.vectors):
        values[up.searchsorted(y), across.searchsorted(x)] = _optimal_value(env, context)
    cells = style.heatmap("optimal value", across, up) | {
        "z": style.plain(values),
        "colorscale": [[0, style.faint(VALUE_COLOUR, 0.1)], [1, VALUE_COLOUR]],
        "colorbar": style.colour_bar(title={"text": style.in_units("V*", env.units)}),
        "hovertemplate": "(%{x:.3g}, %{y:.3g}): V* = %{z:.4g}<extra></extra>",
    }
    names = env.space.axes or ("first coordinate", "second coordinate")
    return style.figure([cells], *(style.axis(n, showgrid=False, zeroline=False) for n in names))


def visits_chart(env: Environment, context: int) -> Chart:
    """Chart the samples behind each state and action of a world that was fitted to a log."""
    visits = env.source.visits_in(context).T
    states = env.states[: visits.shape[1]]
    x, y = (list(map(style.literal, names)) for names in (states, env.actions))
    cells = style.heatmap("visits", x, y) | {
        "z": style.plain(np.where(visits > 0, visits, np.nan)),
        "zmin": 0,
        "colorscale": _GREYS,
        "reversescale": True,
        "texttemplate": "%{z}" if visits.size <= 100 else "",
        "hovertemplate": "%{y} in %{x}: %{z} visits<extra></extra>",
    }
    axes = style.named_axis("State", states), style.named_axis("Action", env.actions)
    return Chart(
        "Visits in the log",
        style.figure([cells], *axes),
        "How often the log has each action in this context. A blank one is not in its rows.",
    )


def class_charts(env: Environment, context: int) -> list[Chart]:
    """Chart where the candidates differ from the true model, and what their policies are worth."""
    vector, prior = env.contexts[context], env.prior
    # Candidates in the order they were built in, so that dynamics and rewards pair up.
    pairs = zip(np.argsort(env.dynamics_origin), np.argsort(env.reward_origin), strict=True)
    models = [prior.mdp(vector, j, k) for j, k in list(pairs)[:MOST_CANDIDATES]]
    truth = env.mdp(vector)
    return [_errors_chart(env, truth, models), _predictions_chart(env, truth, models)]


def _errors_chart(env: Environment, truth: MDP, models: list[MDP]) -> Chart:
    states = Bins(env.n_states, 40).middle
    steps = [0] if env.prior.stationary else step_bins(env.horizon).middle.tolist()
    distances = np.zeros(len(states))
    for step in steps:
        true_rows = truth.rows(step, states)
        gaps = [abs(m.rows(step, states) - true_rows).sum(axis=2).max(axis=1) for m in models[:32]]
        distances = np.maximum(distances, np.mean(gaps, axis=0) / 2)
    errors = [abs(m.means[:, states] - truth.means[:, states]).max(axis=(0, 2)) for m in models]
    names = [env.states[state] for state in states]
    x = list(map(style.literal, names))
    bars = [
        style.bars("transitions (total variation)", x, distances, style.RED),
        style.bars("rewards", x, np.mean(errors, axis=0), style.GREY),
    ]
    axes = style.named_axis("State", names, 16), style.axis("Mean error", range=[0, 1])
    return Chart(
        "Where the candidates are wrong",
        style.figure(bars, *axes),
        "Their error at each state's worst action. Errors far from the start take exploration.",
    )


def _predictions_chart(env: Environment, truth: MDP, models: list[MDP]) -> Chart:
    values = np.array([(one.value, truth.evaluate(one.policy)) for one in map(MDP.solve, models)])
    predicted, true = env.original_value(values.T)
    best = env.original_value(truth.solve().value)
    dots = [
        style.dots("candidates", predicted, true, color=style.faint(style.GREY, 0.6), size=10),
        style.dots("true model", [best], [best], symbol="star", size=16, color=VALUE_COLOUR),
    ]
    x = style.axis("Value that the candidate predicts", rangemode="tozero")
    y = style.axis("True value of its greedy policy", rangemode="tozero")
    return Chart(
        "What each candidate's greedy policy is worth",
        style.figure(dots, x, y),
        "The further a dot lies below the star, the more regret that candidate causes.",
    )
