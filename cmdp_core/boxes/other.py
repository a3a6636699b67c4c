"""A box for any other learner, made of the steps that its `explain_plan` returns."""

import numpy as np

from cmdp_core.boxes import shared_lines
from cmdp_core.boxes.pseudocode import Box, Line
from cmdp_core.boxes.trace import BONUS, OCCUPANCY, Trace


def write_steps(trace: Trace) -> Box:
    """Add the steps of one episode, and return the box that they belong to."""
    plan, said, (step, state, _) = trace.episode.plan, trace.episode.explanation, trace.cell
    lines: list[Line] = []

    def new_line(text: str) -> str:
        number = str(len(lines) + 1)
        lines.append(Line(number, number, min(len(lines), 1), text))
        return number

    shared_lines.begin_episode(trace, new_line("For each episode:"))
    shared_lines.observe(trace, new_line("Observe the context."))
    if plan.model is not None:
        words = shared_lines.fit_words(trace, "reward", step)
        shared_lines.estimated_rewards(trace, new_line("Estimate the rewards."), words, step)
        shared_lines.estimated_transitions(trace, new_line("Estimate the transitions."), step)
    pictures = []
    if said.counts is not None:
        pictures.append(trace.world("Counts", trace.totals(said.counts), scale=OCCUPANCY))
    if (bonus := np.add(*plan.bonus)).any():
        pictures.append(trace.world("Least bonus in each state", trace.least(bonus), scale=BONUS))
    for heading, words in said.steps:
        trace.add(new_line(heading), heading, words, pictures)

    opening = new_line("Choose a policy.")
    occupancy = trace.env.mdp(trace.context).occupancy(plan.policy)
    columns = np.array([plan.q[step, state], plan.policy[step, state]])
    trace.add(
        opening,
        "The policy",
        said.planning or "These are its values Q, and the probability that it gives each action.",
        [shared_lines.occupancy_picture(trace, "The policy's occupancy", occupancy)],
        table=shared_lines.action_table(trace, plan, step, ("Action", "Q", "π"), columns),
        about=f"“{trace.env.states[state]}” at step {step + 1}",
    )
    if not trace.sim.agent.rolls_in:
        shared_lines.play(trace, new_line("Play it for one trajectory."))
    return Box("In the learner's own words", tuple(lines), opening)
