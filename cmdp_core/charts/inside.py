"""Charts that look inside one episode: trajectories, one decision, the oracles and the counts."""

from typing import Any

import numpy as np

from cmdp_core.charts import style
from cmdp_core.charts.grids import Grid, filled, tied
from cmdp_core.charts.style import Chart, Json
from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.common.bins import state_bins, thinned
from cmdp_core.common.words import apart, counted
from cmdp_core.envs.environment import Environment
from cmdp_core.mdp.sampling import Samples
from cmdp_core.oracles.base import Ranking
from cmdp_core.runs.simulation import Episode

MOST_WALKS = 40
MOST_EIGENVALUES = 400
_SAMPLE = ("step", "state", "action", "reward", "next_state")


def q_parts(episode: Episode, step: int, state: int) -> dict[str, Floats]:
    """Return for each action the four terms whose sum is Q before any cap."""
    plan = episode.plan
    assert plan.model is not None
    ahead = np.zeros(plan.q.shape[1]) if step + 1 == len(plan.q) else plan.q[step + 1].max(axis=1)
    return {
        "estimated reward": plan.model.rewards[step, state],
        "reward bonus": plan.bonus.reward[step, state],
        "dynamics bonus": plan.bonus.dynamics[step, state],
        "future value": plan.model.ahead(step, ahead)[state],
    }


def why_chart(env: Environment, episode: Episode, step: int, state: int) -> Chart:
    """Chart Q of each action at one step and state, split into its terms."""
    plan, parts = episode.plan, q_parts(episode, step, state)
    policy, q = plan.policy[step, state], plan.q[step, state]
    names = [
        f"▶ {name}" if p > policy.min() else name
        for name, p in zip(env.actions, policy, strict=True)
    ]
    colours = (style.GREEN, style.REWARD_BONUS, style.DYNAMICS_BONUS, style.faint(style.GREY, 0.6))
    rows = list(map(style.literal, names))
    bars = [
        style.bars(name, values, rows, colour, orientation="h")
        | {"hovertemplate": f"{name}: %{{x:.4g}}<extra></extra>"}
        for (name, values), colour in zip(parts.items(), colours, strict=True)
    ]
    totals = np.sum(list(parts.values()), axis=0)
    notes: list[Json] = [
        {"x": total, "y": at, "text": f" Q = {value}", "xanchor": "left", "showarrow": False}
        for at, (total, value) in enumerate(zip(totals.tolist(), apart(*q), strict=True))
    ][:12]
    caption = "▶ marks its choice, the longest bar. Future value includes later bonuses."
    caps, shapes = episode.explanation.q_caps, []
    if caps is not None and totals.max() > caps[step]:
        shapes = [style.upright(float(caps[step]), style.RED)]
        caption = f"Q is cut off at the dashed cap, {caps[step]:g}."
    if env.n_actions > 1 and np.ptp(policy) == 0:
        caption = "This episode plays every action with equal probability, whatever Q says."
    elif tied(plan.q[step : step + 1, state : state + 1]).item() > 1:
        caption += " The best actions tie, so a fair draw decides."
    x = style.axis(
        "Value" + (", with rewards scaled to 0–1" if env.units else ""),
        range=[0, 1.25 * float(totals.max()) or 1],
    )
    y = style.named_axis("Action", names, 16) | {"autorange": "reversed"}
    figure = style.figure(bars, x, y, barmode="stack", shapes=shapes, annotations=notes)
    return Chart(
        f"The terms of Q in “{env.states[state]}” at step {step + 1}", figure, caption, 190
    )


def walk_chart(env: Environment, episode: Episode, colour: str) -> Chart:
    """Chart an episode's trajectories, step by step."""
    bins, walks = state_bins(env.n_states), episode.trajectories
    node, probing = bins.index, len(walks) > 1 or episode.samples is not walks[0]
    names, stored = bins.labels(env.states), node[episode.samples.states]
    # So that roll-ins do not hide each other.
    lifts = 0.5 * (np.arange(env.horizon) / len(walks) - 0.5) if probing else np.zeros(1)
    traces = []
    for at, walk in list(enumerate(walks))[thinned(len(walks), MOST_WALKS)]:
        path = node[np.append(walk.states, walk.next_states[-1])] + lifts[at]
        name = f"roll-in {at + 1}" if probing else "trajectory"
        shade = style.faint(colour, 0.45 if probing else 1)
        trace = style.line(
            name, np.arange(1, len(path) + 1), path, shade, width=1.5 if probing else 2.5
        )
        trace |= {"showlegend": False, "hoverinfo": "skip"}
        traces.append(trace | style.saved_as(_SAMPLE, _rows(env, walk)))
    notes = [
        style.literal(f"{state}: {action}, reward {reward:.3g}, to {arrival}")
        for _, state, action, reward, arrival in _rows(env, episode.samples)
    ]
    marker = {"color": colour, "size": 10, "symbol": "diamond" if probing else "circle"}
    traces.append(
        style.dots("stored sample", np.arange(1, env.horizon + 1), stored + lifts, **marker)
        | {"hovertext": notes, "hovertemplate": "Step %{x}, %{hovertext}<extra></extra>"}
        | style.saved_as(_SAMPLE, _rows(env, episode.samples))
    )
    places = list(range(len(names)))[thinned(len(names), 12)]
    states = style.axis(
        "State",
        tickvals=places,
        ticktext=[style.short(names[at]) for at in places],
        range=[-0.5, len(names) - 0.5],
        zeroline=False,
    )
    caption = "Point at a dot for its action and reward."
    if probing:
        caption = "One line per roll-in. A diamond is its uniform last action, the only one stored."
    steps = style.axis("Step", dtick=max(1, env.horizon // 12))
    return Chart("Step by step", style.figure(traces, steps, states, showlegend=False), caption)


def _rows(env: Environment, samples: Samples) -> list[list[Any]]:
    rewards = env.original_value(samples.rewards, 1)
    if env.random_start:  # whose added first step has no reward in the source
        rewards[0] = 0
    steps = zip(samples.states, samples.actions, rewards.tolist(), samples.next_states, strict=True)
    return [
        [step, env.states[s], env.actions[a], reward, env.states[to]]
        for step, (s, a, reward, to) in enumerate(steps, 1)
    ]


def oracle_charts(env: Environment, episode: Episode, step: int, show_truth: bool) -> list[Chart]:
    """Chart each oracle's losses, with its pick and the truth marked."""
    belief, origins = episode.explanation.belief, (env.dynamics_origin, env.reward_origin)
    pairs = zip(belief.rankings if belief else (), origins, strict=False)
    return [
        _oracle_chart(ranking, step, origin if show_truth else None) for ranking, origin in pairs
    ]


def _oracle_chart(ranking: Ranking, step: int, origin: Ints | None) -> Chart:
    per_step, loss = len(ranking.losses) > 1, ranking.loss
    title = f"{ranking.kind.capitalize()} candidates"
    losses, misses = (table[step if per_step else 0] for table in (ranking.losses, ranking.misses))
    out, numbers = misses > misses.min(), np.arange(len(losses))
    excess = losses - losses[~out].min()
    heights = np.where(out, 1.1 * (excess[~out].max() or 1), excess)

    def marks(name: str, where: Any, **marker: Any) -> Json:
        rows = [[int(j), float(losses[j]), int(misses[j])] for j in numbers[where]]
        data = style.saved_as(["candidate", loss.lower(), "samples ruled out"], rows)
        return style.dots(name, numbers[where], heights[where], **marker) | data

    traces = [marks("candidate", ~out, color=style.GREY, size=7)]
    if out.any():
        traces.append(marks("ruled out", out, color=style.RED, symbol="x", size=8))
    ring = {"symbol": "circle-open", "size": 20, "line": {"width": 2.5}}
    traces.append(marks("the one used", [ranking.used[step]], color=style.BLUE, **ring))
    caption = f"The one used {ranking.reason}. Candidates that are level have not been told apart."
    if origin is not None and (origin == 0).any():
        traces.append(marks("truth", origin == 0, color=style.GREEN, symbol="star", size=12))
    elif origin is not None:
        caption += " The truth is not among them."
    axes = style.axis("Candidate", zeroline=False), style.axis(f"{loss} above the best")
    return Chart(
        title + (f" at step {step + 1}" if per_step else ""), style.figure(traces, *axes), caption
    )


def count_charts(env: Environment, episode: Episode, visits: Floats, colour: str) -> list[Chart]:
    """Chart UC³RL's counterfactual counts beside the real visits, in the episode's context."""
    grid = Grid(env, 12)
    assert episode.explanation.counts is not None
    counts, real = grid.shares(grid.total(episode.explanation.counts))[0], grid.shares(visits)[0]
    met, top = round(real[:, 0].sum()), max(1.0, float(counts.max()))
    scale: Json = {"colorscale": style.ramp(colour), "zmin": 0, "zmax": top}
    return [
        Chart(
            "Counterfactual counts",
            filled(grid.heatmap("count", **scale), counts),
            "Every earlier episode adds to them, whichever context it had.",
        ),
        Chart(
            "Real visits in this context",
            filled(grid.heatmap("visits", **scale), real),
            f"{counted(met, 'earlier episode')} had this context. Same colour scale.",
        ),
    ]


def spectrum_chart(episode: Episode, step: int, colour: str) -> Chart:
    """Chart the eigenvalues of Σ at one step."""
    assert episode.explanation.spectrum is not None
    outer, ridge = episode.explanation.spectrum
    seen = np.linalg.eigvalsh(outer[step % len(outer)]).ravel().clip(0)
    values = ridge + np.sort(seen)[::-1]
    ranks = np.arange(1, len(values) + 1)[thinned(len(values), MOST_EIGENVALUES)]
    traces = [
        style.line("eigenvalue", ranks, values[ranks - 1], colour, width=1)
        | {"mode": "lines+markers"},
        style.line("λ: never seen", [1, len(values)], [ridge, ridge], style.GREY, dash="dash"),
    ]
    return Chart(
        "Spectrum of Σ" + (f" at step {step + 1}" if len(outer) > 1 else ""),
        style.figure(traces, style.axis("Direction"), style.log_axis("Eigenvalue", values)),
        "High directions are well known, so the confidence ellipse is narrow and the bonus small.",
    )
