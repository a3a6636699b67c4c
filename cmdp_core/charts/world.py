"""Charts that describe an environment: its optimal policy, and its class."""

import numpy as np

from cmdp_core.charts import style
from cmdp_core.charts.grids import Grid, filled, indifferent, prompt_policy, reachable
from cmdp_core.charts.style import Chart
from cmdp_core.common.bins import evenly
from cmdp_core.envs.environment import Environment
from cmdp_core.mdp.model import MDP

MOST_CONTEXTS, MOST_CANDIDATES = 32, 256  # beyond these a chart shows some of them


def policy_chart(env: Environment, context: int) -> Chart:
    """The optimal action at each step and state."""
    mdp, grid = env.mdp(env.contexts[context]), Grid(env, 16)
    solution = mdp.solve()
    policy, free = prompt_policy(solution.q), indifferent(solution.q)
    return Chart(
        f"Optimal policy, V* = {env.original_value(solution.value):.3g}",
        filled(grid.action_map(), grid.choices(policy, reachable(mdp), free)),
        "The best action by step and state. Blank cells cannot be reached.",
    )


def values_chart(env: Environment, context: int) -> Chart:
    """V* in each context."""
    count = len(env.contexts)
    shown = sorted({*evenly(count, MOST_CONTEXTS), context})
    names = [env.context_labels[at] for at in shown]
    values = [env.original_value(env.truth(env.contexts[at]).value) for at in shown]
    colours = [style.faint(style.GREEN, 1 if at == context else 0.4) for at in shown]
    bars = style.bars("optimal value", list(map(style.literal, names)), values, colours) | {
        "customdata": env.context_probabilities[shown].tolist(),
        "hovertemplate": "%{x}: V* = %{y:.4g}, probability %{customdata:.3g}<extra></extra>",
    }
    some = f" {len(shown)} of {count:,} are shown." if len(shown) < count else ""
    return Chart(
        "Optimal value per context",
        style.figure(
            [bars],
            style.named_axis("Context", names),
            style.axis(style.in_units("Optimal value, V*", env.units)),
        ),
        f"What the best policy earns in an episode. The chosen context is solid.{some}",
    )


def visits_chart(env: Environment, context: int) -> Chart:
    """The data behind each state and action of a world that was fitted to a log."""
    visits = env.source.visits[context].T
    states = env.states[: visits.shape[1]]
    x, y = (list(map(style.literal, names)) for names in (states, env.actions))
    cells = style.heatmap("visits", x, y) | {
        "z": style.plain(np.where(visits > 0, visits, np.nan)),
        "zmin": 0,
        "colorscale": style.ramp(style.SKY),
        "texttemplate": "%{z}" if visits.size <= 100 else "",
        "hovertemplate": "%{y} in %{x}: %{z} visits<extra></extra>",
    }
    axes = style.named_axis("State", states), style.named_axis("Action", env.actions)
    return Chart(
        "Visits in the log",
        style.figure([cells], *axes),
        "How often each action was tried in this context. A blank one never was.",
    )


def class_charts(env: Environment, context: int) -> list[Chart]:
    """Where the candidates disagree with the truth, and what each of them promises."""
    vector, prior, grid = env.contexts[context], env.prior, Grid(env, 16)
    truth, states = env.mdp(vector), grid.states.middle
    numbers = np.arange(min(prior.n_candidates, MOST_CANDIDATES))
    # Candidates in the order they were built in, so that dynamics and rewards pair up.
    pairs = zip(np.argsort(env.dynamics_origin), np.argsort(env.reward_origin), strict=True)
    models = [prior.mdp(vector, j, k) for j, k in list(pairs)[: len(numbers)]]
    steps = [0] if prior.stationary else grid.steps.middle.tolist()
    moves = np.zeros(len(states))
    for step in steps:
        true_rows = truth.rows(step, states)
        gaps = [abs(m.rows(step, states) - true_rows).sum(axis=2).max(axis=1) for m in models[:32]]
        moves = np.maximum(moves, np.mean(gaps, axis=0) / 2)
    errors = [abs(m.means[:, states] - truth.means[:, states]).max(axis=(0, 2)) for m in models]
    names = [style.literal(name) for name in grid.state_names]
    bars = [
        style.bars("transitions (total variation)", names, moves, style.DYNAMICS_BONUS),
        style.bars("rewards", names, np.mean(errors, axis=0), style.REWARD_BONUS),
    ]
    disagreement = style.figure(bars, grid.state_axis(), style.axis("Mean error", range=[0, 1]))
    values = np.array([(one.value, truth.evaluate(one.policy)) for one in map(MDP.solve, models)])
    (promised, earned), best = env.original_value(values.T), env.original_value(truth.solve().value)
    promises = style.figure(
        [
            style.dots(
                "candidates", promised, earned, color=style.faint(style.BLUE, 0.55), size=10
            ),
            style.dots("truth", [best], [best], symbol="star", size=16, color=style.GREEN),
        ],
        style.axis("Value that the candidate promises", rangemode="tozero"),
        style.axis("True value of its policy", rangemode="tozero"),
    )
    return [
        Chart(
            "Where the candidates are wrong",
            disagreement,
            "Their error at each state's worst action. Errors far from the start take exploring.",
        ),
        Chart(
            "What believing a candidate earns",
            promises,
            "Low dots are traps: a learner that believes one may never learn better.",
        ),
    ]
