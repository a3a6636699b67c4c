"""One frame of the World and Why panels: a plan in one context, and any walk that it led to."""

import numpy as np

from cmdp_core.agents.base import Plan
from cmdp_core.charts.style import Json
from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.envs.contexts import Context
from cmdp_core.mdp.model import uncapped
from cmdp_core.mdp.sampling import Samples
from cmdp_core.player.packing import pack
from cmdp_core.player.scene import Scene

MOST_WALKS = 12
CLEAR = 0.3  # the chance from which a policy counts as heading for an outcome


def frame_bytes(scene: Scene) -> int:
    """Roughly the size of one."""
    return 1200 + len(scene.spots) * (20 + 16 * scene.env.n_actions) + 60 * scene.env.horizon


def estimated_values(plan: Plan) -> Floats:
    """[H, S, A]: what the model promises without bonuses, if the plan is followed afterwards."""
    model = plan.model
    if model is None:
        return plan.q
    barred = np.where(plan.policy < plan.policy.max(axis=2, keepdims=True), 1e9, 0)
    followed, _ = model.plan(model.means - barred, uncapped(len(barred)))
    return np.asarray(model.means + model.future(followed.max(axis=2)))


def picture(
    scene: Scene, context: Context, plan: Plan, occupancy: Floats, walks: tuple[Samples, ...]
) -> Json:
    """`shades` is [steps spent, bonus, believed reward; place].

    `why` is [estimated value, bonus, chance of the action; place; action], at the place's step.
    """
    env, steps = scene.env, _steps(scene, occupancy, walks)
    at = steps, scene.states
    values, bonus = estimated_values(plan)[at], plan.bonus.reward[at] + plan.bonus.dynamics[at]
    believed = (
        np.full(len(steps), np.nan) if plan.model is None else plan.model.rewards[at].max(axis=1)
    )
    chances = scene.chances(occupancy)
    return {
        "name": env.space.name(context),
        "vector": env.space.vector(context).tolist(),
        "context": context if isinstance(context, int) else None,
        "shades": pack([scene.total(occupancy.sum(axis=2)), bonus.mean(axis=1), believed]),
        "why": pack([values, np.maximum(plan.q[at] - values, 0), plan.policy[at]]),
        "steps": steps.tolist(),
        "valued": bool(plan.model is not None or plan.q.any()),
        "walks": [_walk(scene, walk) for walk in walks[:: -(-len(walks) // MOST_WALKS) or 1]],
        "outcome": int(chances.argmax()) if chances.max() >= CLEAR else None,
        "sentence": _sentence(scene, context, plan, chances),
    }


def _steps(scene: Scene, occupancy: Floats, walks: tuple[Samples, ...]) -> Ints:
    """For each place: the first step at which it was visited, or else could have been."""
    horizon, count = len(occupancy), len(scene.spots)
    if scene.per_step:
        return np.arange(count) // (count // horizon)
    there = occupancy[:, scene.states].any(axis=2)
    steps = np.where(there.any(axis=0), there.argmax(axis=0), horizon // 2)
    for walk in walks[-1:]:
        places, first = np.unique(scene.place[0, walk.states], return_index=True)
        steps[places] = first
    return steps


def _walk(scene: Scene, walk: Samples) -> Json:
    states = walk.states if scene.per_step else np.append(walk.states, walk.next_states[-1])
    steps = np.minimum(np.arange(len(states)), len(scene.place) - 1)
    return {"places": scene.place[steps, states].tolist(), "actions": walk.actions.tolist()}


def _sentence(scene: Scene, context: Context, plan: Plan, chances: Floats) -> str:
    """What it is up to, and why."""
    env, aim = scene.env, scene.outcomes[chances.argmax()].label
    verb = "heads for" if env.drawing.outcomes else "takes"
    if env.n_actions > 1 and plan.policy.min() == plan.policy.max():
        return "It acts at random."
    if plan.model is None:
        return f"It {verb} {aim}." if chances.max() >= CLEAR else "It has no clear aim."
    curious = plan.bonus.reward.any() or plan.bonus.dynamics.any()
    best = plan.model.solve()
    if best.value < 1e-3:
        then = "its bonus sends it where it has been least" if curious else "it wanders"
        return f"It knows of no reward yet, so {then}."
    safe = scene.chances(env.truth(context).mdp.occupancy(best.policy)) if curious else chances
    usual = scene.outcomes[safe.argmax()].label
    if safe.max() < CLEAR:
        return f"It {verb} {aim}." if chances.max() >= CLEAR else "It has no clear aim."
    if chances.max() < CLEAR:
        return f"It expects most from {usual}, but its bonus sends it where it has been least."
    if usual != aim:
        return (
            f"It expects more from {usual}, but its bonus draws it to {aim}, which it knows less."
        )
    return f"It {verb} {aim}, from which it expects most."
