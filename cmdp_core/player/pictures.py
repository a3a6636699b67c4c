"""Frames of the World and Why panels: a plan in one context, and any walk that it led to."""

from functools import reduce

import numpy as np

from cmdp_core.charts.style import Json
from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.common.bins import thinned
from cmdp_core.mdp.sampling import Samples
from cmdp_core.player.packing import pack
from cmdp_core.player.scene import Scene
from cmdp_core.player.sentences import CLEAR, sentences
from cmdp_core.player.snapshots import Snapshots

MOST_WALKS = 12


def frame_bytes(scene: Scene) -> int:
    """Roughly the size of one."""
    return 1200 + len(scene.spots) * (20 + 16 * scene.env.n_actions) + 60 * scene.env.horizon


def estimated_values(shots: Snapshots) -> Floats:
    """[·, H, S, A]: what the model promises without bonuses, if the plan is followed afterwards."""
    model, policy = shots.model, shots.policy
    if model is None:
        return np.zeros(policy.shape) if shots.q is None else shots.q
    barred = 1e9 * (policy * policy.shape[-1] < 1 - 1e-9)  # less likely than by chance
    followed, _ = model.plan(model.means - barred)
    return np.asarray(model.means + model.future(reduce(np.maximum, np.moveaxis(followed, -1, 0))))


def pictures(scene: Scene, shots: Snapshots) -> list[Json]:
    """`shades` is [steps spent, bonus, believed reward; place].

    `why` is [estimated value, bonus, chance of the action; place; action], at the place's step.
    """
    env, count, model = scene.env, len(shots.each), shots.model
    there = shots.occupancy @ np.ones(env.n_actions)
    steps = _steps(scene, there, [shot.walks for shot in shots.each])
    at = np.arange(count)[:, None], steps, scene.states
    values, bonus = estimated_values(shots)[at], shots.bonus[:, 0][at] + shots.bonus[:, 1][at]
    believed = np.full(steps.shape, np.nan) if model is None else model.rewards[at].max(axis=2)
    hoped = values if shots.q is None else shots.q[at]
    shades = np.stack([list(map(scene.total, there)), bonus.mean(axis=2), believed], axis=1)
    why = np.stack([values, np.maximum(hoped - values, 0), shots.policy[at]], axis=1)
    aims = scene.aims(shots.occupancy)
    return [
        {
            "name": env.space.name(shot.context),
            "vector": env.space.vector(shot.context).tolist(),
            "context": shot.context if isinstance(shot.context, int) else None,
            "shades": pack(shades[i]),
            "why": pack(why[i]),
            "steps": steps[i].tolist(),
            "valued": model is not None or shots.q is not None,
            "walks": [_walk(scene, w) for w in shot.walks[thinned(len(shot.walks), MOST_WALKS)]],
            "outcome": int(aims[0][i]) if aims[1][i] >= CLEAR else None,
            "sentence": sentence,
        }
        for i, (shot, sentence) in enumerate(zip(shots.each, sentences(scene, shots), strict=True))
    ]


def _steps(scene: Scene, there: Floats, walks: list[tuple[Samples, ...]]) -> Ints:
    """For each place: the first step at which it was visited, or else could have been."""
    horizon, count = there.shape[1], len(scene.spots)
    if scene.per_step:
        return np.tile(np.arange(count) // (count // horizon), (len(there), 1))
    possible = there[:, :, scene.states] > 0
    steps = np.where(possible.any(axis=1), possible.argmax(axis=1), horizon // 2)
    for row, own in zip(steps, walks, strict=True):
        for step, place in reversed(list(enumerate(scene.place[0, own[-1].states] if own else ()))):
            row[place] = step
    return np.asarray(steps)


def _walk(scene: Scene, walk: Samples) -> Json:
    states = walk.states.tolist() + ([] if scene.per_step else [walk.next_states.item(-1)])
    last = len(scene.place) - 1
    places = [scene.place.item(min(step, last), state) for step, state in enumerate(states)]
    return {"places": places, "actions": walk.actions.tolist()}
