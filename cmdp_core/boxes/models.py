"""The three model types side by side: the bonus of each in every context, after the same ones."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cmdp_core.agents.registry import AGENTS, ALGORITHMS
from cmdp_core.boxes.episode import played_until
from cmdp_core.boxes.shared_lines import departure
from cmdp_core.boxes.trace import ContextMap
from cmdp_core.charts.style import Json
from cmdp_core.common.errors import InputError, not_allowed
from cmdp_core.common.words import counted
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.simulation import episode_cost, simulate
from cmdp_core.runs.specs import RunSpec

PLAYED = 300  # episodes, unless the viewer chooses
PRESETS = ("left", "right", "one", "all")


class ModelType(NamedTuple):
    """What a paper says of its model type."""

    assumes: str
    fits: str
    counts: str


MODEL_TYPES = {
    "uc3rl": ModelType(
        "Rewards and transitions are any functions of the context from two known classes.",
        "Rewards by least squares, and transitions by log loss.",
        "What its past policies would have done in a context, whether or not it ever came.",
    ),
    "linear-i": ModelType(
        "P = ⟨φ(s, a, w), μ(s′)⟩. The context w changes the known features.",
        "μ by maximum likelihood, and rewards by ridge regression.",
        "The features of real samples. A context unlike those that were served stays new.",
    ),
    "linear-ii": ModelType(
        "P = ⟨φ(s, a), μ(s′, w)⟩. The context w changes the unknown weights.",
        "μ by maximum likelihood, and rewards by least squares.",
        "The features of real samples. They ignore the context, and so does its bonus.",
    ),
}


def served_contexts(layout: Json, served: str) -> NDArray[np.bool_]:
    """Return which cells of a map are served, given one of `PRESETS` or a 0 or 1 for each cell."""
    cells = np.array(layout["cells"])
    across, up = (cells[:, :2] + cells[:, 2:] / 2).T
    if served in PRESETS:
        one = np.arange(len(cells)) == np.argmin(across + abs(up - 0.5))
        chosen = {"left": across < 0.499, "right": across > 0.501, "one": one, "all": across >= 0}
        return np.asarray(chosen[served] if chosen[served].any() else one)
    if len(served) != len(cells) or set(served) - {"0", "1"} or "1" not in served:
        allowed = f"give {', '.join(PRESETS)}, or a 0 or 1 for each of {len(cells)} contexts"
        raise not_allowed("served", served, f"{allowed}, with at least one 1")
    return np.array([bit == "1" for bit in served])


def side_by_side(run: RunSpec, served: str, played: int) -> Json:
    """Serve each model type the same contexts in a run's world, and return what `models.js` takes.

    Each has its default bonus, and the run's function class if one was chosen.

    Raises:
        InputError: If `served` is not what `served_contexts` takes.
    """
    env = run.env.build()
    contexts = ContextMap(env)
    layout = contexts.describe()
    chosen = served_contexts(layout, served)
    order = np.random.default_rng(run.seed).permutation(contexts.ids[chosen]).tolist()
    chosen &= np.isin(contexts.ids, order[:played])
    run = replace(run, order=tuple(order), episodes=max(run.episodes, played + 1))
    step = env.added_steps
    start = env.mdp(env.contexts[order[0]]).rows(0, np.array([env.start_state]))[0, 0]
    state = int(start.argmax()) if step else env.start_state

    def column(name: str) -> Json:
        described = {"title": AGENTS[name].title, **MODEL_TYPES[name]._asdict()}
        oracle = {key: value for key, value in run.agent.given.items() if key == "oracle"}
        try:
            sim = simulate(replace(run, agent=AgentSpec.of(name, run.env, oracle)))
        except InputError as error:
            return described | {"refusal": str(error)}
        played_until(sim, played + 1)
        plans = map(sim.plan, contexts.batches)
        bonus = np.concatenate([np.add(*plan.bonus)[:, step, state] for plan in plans])
        trajectories, steps = episode_cost(sim.agent.rolls_in, env.horizon)
        return described | {
            "bonus": np.column_stack([bonus.min(axis=1), bonus]).T.tolist(),
            "costs": f"{trajectories:,} {'trajectory' if trajectories == 1 else 'trajectories'}, "
            f"{counted(steps, 'step')}.",
            "departure": departure(sim),
        }

    west = env.drawing.noun == "wind"
    names = ("West winds", "East winds") if west else ("Left half", "Right half")
    return {
        "map": layout,
        "served": chosen.tolist(),
        "preset": served if served in PRESETS else "",
        "presets": dict(zip(PRESETS, (*names, "Only one", "All"), strict=True)),
        "played": played,
        "where": f"in “{env.states[state]}” at step {step + 1}",
        "actions": list(env.actions),
        "columns": list(map(column, ALGORITHMS)),
        "notes": f"The maps show a slice: {len(contexts.ids)} of the world's contexts."
        if len(contexts.ids) < len(env.contexts) or env.space.continuous
        else "",
        "credit": f"{env.title}, horizon = {env.horizon}, seed = {run.seed}, default bonuses",
    }
