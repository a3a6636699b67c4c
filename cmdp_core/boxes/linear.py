"""The boxes of Models I and II, traced with their own `regression`, `bonus` and roll-ins."""

import copy
from typing import NamedTuple

import numpy as np

from cmdp_core.agents.linear import LinearAgent, Regression
from cmdp_core.agents.linear_i import LinearI
from cmdp_core.boxes import shared_lines
from cmdp_core.boxes.trace import BONUS, VALUE, Equation, Trace, digits, sum_of
from cmdp_core.common.arrays import Floats
from cmdp_core.common.words import counted
from cmdp_core.envs.contexts import Contexts
from cmdp_core.runs.simulation import episode_cost


class _Names(NamedTuple):
    """The names of the lines that both boxes have, under different numbers."""

    transitions: str
    bonuses: str
    mdp: str
    plan: str


def write_steps(trace: Trace, agent: LinearAgent) -> None:
    """Add the steps of one episode of either model."""
    first = isinstance(agent, LinearI)
    shared_lines.begin_episode(trace, "1")
    shared_lines.observe(trace, "2")
    if trace.episode.number == 1:
        words = "It has no data yet, so it gives every action the same probability."
        trace.add("3", "The uniform policy", words)
    else:
        _plan(
            trace, agent, _Names("9", "11", "14", "15") if first else _Names("8", "9", "12", "13")
        )
    growing = _GrowingSigma(trace, agent)
    if first:
        shared_lines.play(trace, "18")
        for step in trace.shown_steps:
            growing.store("20", step)
    elif agent.rolls_in:
        _roll_ins(trace, growing)
    else:
        trace.notes.append("Roll-ins are off, so one whole trajectory stands in for lines 15–18.")
        shared_lines.play(trace, "15")
        for step in trace.shown_steps:
            growing.store("19", step)


def _plan(trace: Trace, agent: LinearAgent, names: _Names) -> None:
    """Add the steps from the estimates to the policy."""
    words = "The paper keeps an estimate, and the matrices Σ and Λ of its features, for each step."
    if agent.sigma.steps < trace.env.horizon:
        words += " This fitted class pools the steps instead, so every turn gives the same numbers."
    trace.add("6", "One estimate for each step", words)
    episode = trace.episode.number
    regression, (_, state, action) = agent.regression(trace.context, episode), trace.cell
    bonuses = (agent.bonus(agent.regression(one, episode), episode) for one in trace.map.batches)
    by_context = np.concatenate([np.add(*bonus)[..., state, action] for bonus in bonuses])
    for step in trace.shown_steps:
        words = shared_lines.fit_words(trace, "reward", step)
        if isinstance(agent, LinearI) and agent.regresses_rewards:
            words = "Ridge regression on the features ψ gives f̂ = ⟨ψ, η̂⟩, where η̂ = Λ⁻¹ Σ ψr."
        shared_lines.estimated_rewards(trace, "7", words, step, step=step + 1)
        shared_lines.estimated_transitions(trace, names.transitions, step, step=step + 1)
        _bonuses(trace, agent, names.bonuses, regression, by_context[:, step], step)
    shared_lines.optimistic_mdp(trace, names.mdp, trace.episode.plan)
    shared_lines.planned(trace, names.plan, trace.episode.plan, backups=True)


def _at(table: Floats, step: int, state: int, action: int) -> Floats:
    """Read a table […, H or 1, S, A], whose steps may be pooled."""
    return np.asarray(table[..., step % table.shape[-3], state, action])


def _bonuses(
    trace: Trace, agent: LinearAgent, line: str, found: Regression, by_context: Floats, step: int
) -> None:
    """Add the line that turns norms into bonuses. `by_context` has the cell's over the map."""
    plan, horizon, cell = trace.episode.plan, trace.env.horizon, (step, *trace.cell[1:])
    assert plan.model is not None
    squared = agent.linear_model == "linear-ii" and agent.as_printed
    power, exponent = ("²", 1) if squared else ("", 0.5)
    phi, psi = (digits(float(_at(norms, *cell)) ** exponent) for norms in found[:2])
    beta, alpha = map(digits, agent.coefficients_in(trace.episode.number))
    reward, dynamics = (float(bonus[cell]) for bonus in plan.bonus)
    equations = [
        Equation("bᵣ", f"min{{β‖ψ‖{power}, 1}}", f"min{{{beta} × {psi}, 1}}", digits(reward)),
        Equation(
            "bₚ", f"min{{α‖φ‖{power}, H}}", f"min{{{alpha} × {phi}, {horizon}}}", digits(dynamics)
        ),
        sum_of("r̂", "f̂ + bᵣ + bₚ", [plan.model.rewards[cell], reward, dynamics]),
    ]
    both = np.add(*plan.bonus)
    values = trace.at_step(both.min(axis=2), step)
    top = float(max(np.nanmax(values), by_context.max()))
    depends = "depend on" if agent.linear_model == "linear-i" else "ignore"
    trace.add(
        line,
        f"The bonuses at step {step + 1}",
        "‖φ‖ = √(φᵀΣ⁻¹φ) is small if the samples in Σ had features like φ, and ‖ψ‖ is the same "
        f"for the rewards' features. These features {depends} the context.{agent.rule.in_words()}",
        [
            trace.world("Least bonus in each state", values, scale=BONUS, top=top),
            trace.contexts("This action's bonus", by_context, scale=BONUS, top=top),
        ],
        equations,
        about=trace.name_of(*cell),
        step=step + 1,
    )


class _GrowingSigma:
    """A stand-in for the agent, whose Σ takes the episode's samples one at a time."""

    def __init__(self, trace: Trace, agent: LinearAgent) -> None:
        self.trace, self.agent = trace, agent

    def _norms(self, stored: int, step: int) -> tuple[float, Floats]:
        """Return ‖φ‖² of a step's sample, here and over the map, once so many are `stored`."""
        trace, agent, samples = self.trace, copy.copy(self.agent), self.trace.episode.samples
        agent.sigma, agent.lambda_ = copy.deepcopy((agent.sigma, agent.lambda_))
        agent.add_features(trace.context, samples.mapped(lambda each: each[:stored].copy()))

        def norms(contexts: Contexts) -> Floats:
            found = agent.regression(contexts, trace.episode.number).phi_norms
            return _at(found, step, samples.states[step], samples.actions[step])

        return float(norms(trace.context)), np.concatenate(list(map(norms, trace.map.batches)))

    def store(self, line: str, step: int) -> None:
        """Add the step in which one sample enters Σ."""
        trace, samples = self.trace, self.trace.episode.samples
        (here, before), (then, after) = self._norms(step, step), self._norms(step + 1, step)
        fall = 100 * (1 - np.sqrt(after / np.maximum(before, 1e-300))) * (before > 0)
        words = "The sample's features enter Σ, so they are less new and ‖φ‖ falls. "
        if np.ptp(fall) < 1e-9:
            words += "It falls alike in every context, since they all have these features."
        else:
            words += (
                f"It falls by up to {fall.max():.2g}% in contexts with features like the ringed "
                f"one's, and by as little as {fall.min():.2f}% in others."
            )
        numbers = f"{digits(here)} / (1 + {digits(here)})"
        trace.add(
            line,
            f"The sample of step {step + 1} enters Σ",
            words,
            [
                trace.contexts("‖φ‖ before", np.sqrt(before), scale=BONUS),
                trace.contexts("Its fall, in %", fall.clip(0), scale=VALUE),
            ],
            [Equation("new ‖φ‖²", "‖φ‖² / (1 + ‖φ‖²)", numbers, digits(then))],
            about=trace.name_of(step, samples.states[step], samples.actions[step]),
            step=step + 1,
        )


def _roll_ins(trace: Trace, growing: _GrowingSigma) -> None:
    """Add Model II's lines 15–19: a trajectory for each step, of which one sample is stored."""
    env, roll_ins = trace.env, trace.episode.trajectories
    reason = (
        "Each step needs a sample of a random action in a state that π itself reaches. After a "
        "random action a trajectory no longer follows π, so it can serve only one step"
    )
    trace.opening_step = min(3, env.horizon - 1)  # where a roll-in has something to show
    _, length = episode_cost(True, env.horizon)
    trace.add(
        "15",
        "One trajectory for each step",
        f"{reason}. That is H = {env.horizon} trajectories, of {counted(length, 'step')} in all.",
    )
    occupancy = env.mdp(trace.context).occupancy(trace.episode.plan.policy)
    for step in trace.shown_steps:
        roll_in, title = roll_ins[step], f"Roll-in {step + 1} of {env.horizon}"
        state, action = env.states[roll_in.states[step]], env.actions[roll_in.actions[step]]
        at_step = occupancy * (np.arange(env.horizon) == step)[:, None, None]
        reached = shared_lines.occupancy_picture(trace, f"π's states at step {step + 1}", at_step)
        probe = {"place": int(trace.scene.place[step, roll_in.states[step]]), "action": action}
        trace.add(
            "16",
            f"{title}: follow the policy",
            f"It starts anew, follows π for {counted(step, 'step')}, and is in “{state}”. "
            "None of those steps is stored, since their actions were not random.",
            [trace.world("This roll-in", trajectory=trace.path(roll_in, step)), reached],
            table=shared_lines.sample_table(trace, roll_in, range(step)) if step else None,
            step=step + 1,
        )
        trace.add(
            "17",
            f"{title}: one random action",
            f"It draws “{action}” with probability 1/{env.n_actions}, and stops. {reason}: "
            f"hence H = {env.horizon} trajectories an episode.",
            [trace.world("This roll-in", trajectory=trace.path(roll_in), probe=probe), reached],
            table=shared_lines.sample_table(trace, roll_in, range(step + 1), stressed=step),
            about="only the last row is stored",
            step=step + 1,
        )
        growing.store("19", step)
