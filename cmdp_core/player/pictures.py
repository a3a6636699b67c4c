"""What a frame shows in the world's own layout: occupancy, bonus, rewards and the terms of Q."""

import numpy as np

from cmdp_core.charts.style import Json
from cmdp_core.common.arrays import Flags, Floats, Ints
from cmdp_core.common.bins import thinned
from cmdp_core.mdp.sampling import Samples
from cmdp_core.player.packing import pack
from cmdp_core.player.scene import Scene
from cmdp_core.player.sentences import sentences
from cmdp_core.player.snapshots import Snapshots

MOST_TRAJECTORIES = 12  # of an episode's roll-ins


def picture_bytes(scene: Scene) -> int:
    """Return roughly the size of one picture."""
    env, cells = scene.env, len(scene.step_bins) * len(scene.state_bins)
    return 1200 + 11 * cells + len(scene.spots) * (26 + 16 * env.n_actions) + 60 * env.horizon


def pictures(scene: Scene, shots: Snapshots) -> list[Json]:
    """Return a picture for each snapshot.

    Its packed arrays are:

    - `occupancy`, [learner or optimal, step bin, state bin], summed within the bins;
    - `bonus`, [reward or dynamics, place], of the policy's action, and NaN out of reach;
    - `rewards`, [estimated or true, place], of the best action;
    - `why`, [estimated value, bonus or probability, place, action].

    The last three are for one step of each place, which `steps` gives.
    """
    env, count = scene.env, len(shots.each)
    all_actions = np.ones(env.n_actions)  # a product sums a short axis ten times as fast as `sum`
    learner, optimal = shots.occupancy @ all_actions, shots.optimal.occupancy @ all_actions
    occupancy = scene.binned(np.stack([learner, optimal], axis=1))
    overlap = np.minimum(learner, optimal).sum(axis=(1, 2)) / env.horizon

    steps = _steps_shown(scene, shots, learner > 0)
    shown = np.arange(count)[:, None], steps, scene.states
    true = shots.truth.rewards[shown].max(axis=2)
    estimated = shots.model.rewards[shown].max(axis=2) if shots.model else np.nan * true
    values = _values_without_bonus(shots)[shown]
    optimism = 0 * values if shots.q is None else np.maximum(shots.q[shown] - values, 0)
    why = np.stack([values, optimism, shots.policy[shown]], axis=1)

    chosen = [(shots.bonus[:, kind][shown] * shots.policy[shown]).sum(axis=2) for kind in (0, 1)]
    bonus = np.where(shots.reachable[shown][:, None], np.stack(chosen, axis=1), np.nan)
    value = _values(scene, shots)
    return [
        {
            "name": env.space.name(shot.context),
            "vector": env.space.vector(shot.context).tolist(),
            "context": shot.context if isinstance(shot.context, int) else None,
            "occupancy": pack(occupancy[at]),
            "overlap": float(overlap[at]),
            "value": {name: float(each[at]) for name, each in value.items()},
            "bonus": pack(bonus[at]),
            "rewards": pack([estimated[at], true[at]]),
            "why": pack(why[at]),
            "steps": steps[at].tolist(),
            "valued": shots.model is not None or shots.q is not None,
            "trajectories": _trajectories(scene, shot.trajectories),
            "sentence": sentence,
        }
        for at, (shot, sentence) in enumerate(zip(shots.each, sentences(scene, shots), strict=True))
    ]


def _values(scene: Scene, shots: Snapshots) -> dict[str, Floats]:
    """Return V^π, V* and any optimistic V̂ of each snapshot, in the world's own units."""
    start = scene.env.start_state
    values = {
        "learner": (shots.occupancy * shots.truth.means).sum(axis=(1, 2, 3)),
        "optimal": shots.optimal.q[:, 0, start].max(axis=1),
    }
    if shots.q is not None:
        values["optimistic"] = shots.q[:, 0, start].max(axis=1)
    return {name: scene.env.original_value(each) for name, each in values.items()}


def _values_without_bonus(shots: Snapshots) -> Floats:
    """Return Q of the learner's policy in its own model, [snapshot, H, S, A].

    Without a model, only the bonus of the step itself can be taken out of Q.
    """
    model, policy = shots.model, shots.policy
    if model is None:
        return np.zeros(policy.shape) if shots.q is None else shots.q - shots.bonus.sum(axis=1)
    barred = 1e9 * (policy * policy.shape[-1] < 1 - 1e-9)  # less likely than under a uniform policy
    followed, _ = model.plan(model.means - barred)
    return np.asarray(model.means + model.future(followed.max(axis=-1)))


def _steps_shown(scene: Scene, shots: Snapshots, possible: Flags) -> Ints:
    """Return a step for each snapshot and place.

    It is the first at which the trajectory was there, or else it is `possible` [snapshot, H, S]
    that the policy is, or else any.
    """
    horizon, count = scene.env.horizon, len(scene.spots)
    if scene.per_step:
        return np.tile(np.arange(count) // (count // horizon), (len(shots.each), 1))
    steps = (possible.astype(int) + shots.reachable)[:, :, scene.states].argmax(axis=1)
    for row, shot in zip(steps, shots.each, strict=True):
        if shot.trajectories:
            backwards = scene.place[0, shot.trajectories[-1].states[::-1]]
            row[backwards] = range(len(backwards) - 1, -1, -1)  # so that the first visit stays
    return np.asarray(steps)


def _trajectories(scene: Scene, trajectories: tuple[Samples, ...]) -> list[Json]:
    last, found = len(scene.place) - 1, []
    for one in trajectories[thinned(len(trajectories), MOST_TRAJECTORIES)]:
        states = one.states.tolist() + ([] if scene.per_step else [one.next_states.item(-1)])
        places = [scene.place.item(min(step, last), state) for step, state in enumerate(states)]
        found.append({"places": places, "actions": one.actions.tolist()})
    return found
