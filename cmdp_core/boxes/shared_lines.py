"""The steps that all boxes have: observing, estimating, planning backwards, and playing."""

import numpy as np

from cmdp_core.agents.base import Plan
from cmdp_core.agents.registry import ALGORITHMS
from cmdp_core.boxes.trace import OCCUPANCY, Equation, Table, Trace, digits
from cmdp_core.charts.style import Json
from cmdp_core.common.arrays import Floats
from cmdp_core.common.words import counted
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.sampling import Samples
from cmdp_core.oracles.base import Ranking
from cmdp_core.runs.simulation import Simulation

MOST_ROWS = 6  # of a table
MOST_TERMS = 4  # of an expectation that is written out


def times_met(trace: Trace, episodes: int) -> int:
    """Return how many of the run's first `episodes` had the trace's context."""
    if not episodes:
        return 0
    same = trace.sim.contexts_between(0, episodes) == trace.context
    return int(same.reshape(episodes, -1).all(axis=1).sum())


def begin_episode(trace: Trace, line: str) -> None:
    """Add the head of the loop over episodes."""
    number, env = trace.episode.number, trace.env
    words = (
        f"It has played {counted(number - 1, 'episode')} of {trace.sim.episodes:,}. An episode has "
        f"H = {counted(env.horizon, 'step')}, with {counted(env.n_states, 'state')} and "
        f"{counted(env.n_actions, 'action')}."
    )
    trace.add(line, f"Episode {number:,}", words)


def observe(trace: Trace, line: str) -> None:
    """Add the step in which the context arrives."""
    earlier, name = trace.episode.number - 1, trace.env.space.name(trace.context)
    words = (
        f"{'Suppose that the' if trace.supposed else 'The'} context is “{name}”. It came in "
        f"{times_met(trace, earlier):,} of the {counted(earlier, 'earlier episode')}."
    )
    pictures = [trace.world("The world in this context"), trace.contexts("Among all contexts")]
    trace.add(line, "The context", words, pictures)


def _ranking(trace: Trace, kind: str) -> Ranking | None:
    belief = trace.episode.explanation.belief
    return next((one for one in belief.rankings if one.kind == kind), None) if belief else None


def fit_words(trace: Trace, kind: str, step: int) -> str:
    """Say where the estimate of the "reward" or the "dynamics" comes from."""
    if ranking := _ranking(trace, kind):
        count = ranking.losses.shape[1]
        return f"Of {counted(count, 'candidate')}, number {ranking.used[step]} {ranking.reason}."
    belief = trace.episode.explanation.belief
    of_a_paper = trace.sim.spec.agent.name in ALGORITHMS
    return f"{belief.words if belief else ''} {departure(trace.sim) if of_a_paper else ''}".strip()


def departure(sim: Simulation) -> str:
    """Say how an algorithm's function class departs from its paper's oracle, if it does."""
    oracle = sim.spec.agent.oracle
    if not (oracle and oracle.fitted):
        return ""
    refits = ", and is refitted ever more rarely" if oracle.growth > 1 else ""
    return (
        f"This departs from the paper: a fitted {oracle.kind.title or oracle.name} stands in for "
        f"its list of candidates{refits}."
    )


def _candidates(trace: Trace, kind: str, step: int) -> Table | None:
    """Return the losses of a list's best candidates, the one in use first."""
    if not (ranking := _ranking(trace, kind)):
        return None
    losses, misses = (table[step % len(table)] for table in (ranking.losses, ranking.misses))
    others = np.arange(len(losses)) != ranking.used[step]
    best = np.lexsort((losses, misses, others))[:3]
    rows = [[f"number {j}", "ruled out" if misses[j] else digits(losses[j])] for j in best]
    return Table(("Candidate", ranking.loss), rows, 0)


def reward_picture(trace: Trace, title: str, rewards: Floats, step: int) -> Json:
    """Return a picture of the best action's reward at one step."""
    return trace.world(f"{title}, best action", trace.at_step(rewards.max(axis=2), step))


def estimated_rewards(trace: Trace, line: str, words: str, h: int, **turns: int) -> None:
    """Add the step that estimates the rewards, shown at step h."""
    (_, state, action), model = trace.cell, trace.episode.plan.model
    assert model is not None
    trace.add(
        line,
        "The estimated rewards",
        words,
        [reward_picture(trace, "f̂", model.rewards, h)],
        [Equation("f̂", "", "", digits(model.rewards[h, state, action]))],
        _candidates(trace, "reward", h),
        trace.name_of(h, state, action),
        **turns,
    )


def transition_picture(trace: Trace, model: MDP, step: int) -> Json:
    """Return a picture of where the trace's state and action lead in a model."""
    _, state, action = trace.cell
    table = np.zeros((trace.env.horizon, trace.env.n_states, 1))
    table[min(step + 1, len(table) - 1), :, 0] = model.rows(step, np.array([state]))[0, action]
    return trace.world("P̂ of the next state", trace.totals(table), scale=OCCUPANCY, top=1)


def _expectation(name: str, formula: str, row: Floats, values: Floats | None) -> Equation:
    """Write out the sum of some probabilities, each times its value if there are `values`."""
    likeliest = np.argsort(-row, kind="stable")[: np.count_nonzero(row)]
    products = row if values is None else row * values
    terms = [
        digits(row[to]) + ("" if values is None else f" × {digits(values[to])}")
        for to in likeliest[:MOST_TERMS]
    ]
    if len(rest := likeliest[MOST_TERMS:]):
        terms.append(digits(products[rest].sum()))
        formula += f" (the last term is {counted(len(rest), 'state')} together)"
    return Equation(name, formula, " + ".join(terms), digits(products.sum()))


def estimated_transitions(trace: Trace, line: str, h: int, **turns: int) -> None:
    """Add the step that estimates the transitions, shown at step h."""
    (_, state, action), model = trace.cell, trace.episode.plan.model
    assert model is not None
    row = model.rows(h, np.array([state]))[0, action]
    trace.add(
        line,
        "The estimated transitions",
        fit_words(trace, "dynamics", h),
        [transition_picture(trace, model, h)],
        [_expectation("Σ P̂(s′)", "", row, None)],
        _candidates(trace, "dynamics", h),
        trace.name_of(h, state, action),
        **turns,
    )


def optimistic_mdp(trace: Trace, line: str, plan: Plan, **turns: int) -> None:
    """Add the step that joins the estimated transitions and the rewards with their bonuses."""
    assert plan.model is not None
    rewards, step = plan.model.rewards + plan.bonus.reward + plan.bonus.dynamics, trace.cell[0]
    trace.add(
        line,
        "The optimistic MDP",
        "It has the estimated transitions, and rewards that include the bonuses. So an action "
        "looks good if it is estimated to be good, or if little is known about it.",
        [reward_picture(trace, "r̂", rewards, step), transition_picture(trace, plan.model, step)],
        [Equation("r̂", "", "", digits(rewards[trace.cell]))],
        None,
        trace.name_of(*trace.cell),
        **turns,
    )


def _terms_of_q(trace: Trace, plan: Plan, step: int) -> Table:
    """Return each action's terms of Q in the trace's state, with the policy's action stressed."""
    assert plan.model is not None
    state = trace.cell[1]
    later = plan.q[step + 1].max(axis=1) if step + 1 < len(plan.q) else 0 * plan.q[0, :, 0]
    columns = np.array(
        [
            plan.model.rewards[step, state],
            plan.bonus.reward[step, state] + plan.bonus.dynamics[step, state],
            plan.model.ahead(step, later)[state],
            plan.q[step, state],
        ]
    )
    capped = not np.allclose(columns[:3].sum(axis=0), columns[3])
    head = ("Action", "f̂", "+ bonus", "+ P̂V", "Q, capped" if capped else "= Q")
    return action_table(trace, plan, step, head, columns)


def action_table(
    trace: Trace, plan: Plan, step: int, head: tuple[str, ...], columns: Floats
) -> Table:
    """Return a row of `columns` [column, A] for each action, or for the best if they are many."""
    state = trace.cell[1]
    ranked = np.lexsort((-plan.q[step, state], -plan.policy[step, state]))
    actions = np.sort(ranked[:MOST_ROWS]).tolist()
    rows = [[trace.env.actions[a], *(f"{x:.4f}" for x in columns[:, a])] for a in actions]
    return Table(head, rows, actions.index(ranked[0]))


def _winner(trace: Trace, plan: Plan, step: int) -> str:
    q, action = plan.q[step, trace.cell[1]], plan.policy[step, trace.cell[1]].argmax()
    name = trace.env.actions[action]
    tied = np.isclose(q, q.max(), rtol=1e-12, atol=1e-12).sum() > 1
    return f"The best actions tie, and a draw picks “{name}”." if tied else f"“{name}” wins."


def occupancy_picture(trace: Trace, title: str, occupancy: Floats) -> Json:
    """Return a picture of the expected visits to each place."""
    return trace.world(title, trace.totals(occupancy), scale=OCCUPANCY, power=0.5)


def planned(trace: Trace, line: str, plan: Plan, backups: bool, **turns: int) -> None:
    """Add the step that gives a policy and, with `backups`, a step for each backup behind it."""
    assert plan.model is not None
    env, (step, state, _), values = trace.env, trace.cell, plan.q.max(axis=2)
    top = float(values.max())

    def value_picture(h: int, arrows: bool) -> Json:
        assert plan.model is not None
        if h == env.horizon:
            return trace.world("V after the last step", np.zeros(len(trace.scene.spots)), top=top)
        return trace.world(
            f"V at step {h + 1}" + (", and the action" if arrows else ""),
            trace.at_step(values, h),
            top=top,
            arrows=trace.arrows(plan.model, plan.policy, h) if arrows else [],
        )

    occupancy = occupancy_picture(trace, "Where it would go", plan.model.occupancy(plan.policy))
    trace.add(
        line,
        "The policy",
        f"In each state it takes the action of the largest Q. {_winner(trace, plan, step)}",
        [value_picture(step, arrows=True), occupancy],
        (),
        _terms_of_q(trace, plan, step),
        f"“{env.states[state]}” at step {step + 1}",
        **turns,
    )
    for h in reversed(trace.shown_steps if backups else []):
        action, equations = int(plan.policy[h, state].argmax()), []
        if h + 1 < env.horizon:
            row = plan.model.rows(h, np.array([state]))[0, action]
            equations = [_expectation(f"P̂V of “{env.actions[action]}”", "", row, values[h + 1])]
        trace.add(
            f"{line}a",
            f"Backward induction, step {h + 1}",
            "An action is worth its estimated reward, its bonus, and the expected value V of the "
            f"next state. {_winner(trace, plan, h)}",
            [value_picture(h + 1, arrows=False), value_picture(h, arrows=True)],
            equations,
            _terms_of_q(trace, plan, h),
            f"“{env.states[state]}” at step {h + 1}",
            **turns,
            step=h + 1,
        )


def sample_table(trace: Trace, samples: Samples, steps: range, stressed: int = -1) -> Table:
    """Return the last few of some `steps` of a trajectory. `stressed` is one of those steps."""
    states, actions, shown = trace.env.states, trace.env.actions, steps[-MOST_ROWS + 2 :]
    rows = [
        [
            str(h + 1),
            states[samples.states[h]],
            actions[samples.actions[h]],
            digits(samples.rewards[h]),
            states[samples.next_states[h]],
        ]
        for h in shown
    ]
    head = ("Step", "State", "Action", "Reward", "Next state")
    return Table(head, rows, shown.index(stressed) if stressed in shown else -1)


def play(trace: Trace, line: str) -> None:
    """Add the step that samples one trajectory with the episode's policy."""
    episode, env = trace.episode, trace.env
    trajectory, truth = episode.trajectories[-1], env.mdp(trace.context)
    trace.add(
        line,
        "The trajectory",
        f"It follows its policy in the real world for {counted(env.horizon, 'step')}, and collects "
        f"a reward of {digits(trajectory.rewards.sum())}.",
        [
            occupancy_picture(
                trace, "The policy's occupancy", truth.occupancy(episode.plan.policy)
            ),
            trace.world("What happened", trajectory=trace.path(trajectory)),
        ],
        table=sample_table(trace, trajectory, range(min(env.horizon, MOST_ROWS - 2))),
        about="the first steps",
    )
