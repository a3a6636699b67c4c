"""A world with no learner in it: its picture with the optimal policy, and episodes to steer."""

import numpy as np

from cmdp_core.agents.base import Plan
from cmdp_core.agents.uniform import Uniform
from cmdp_core.charts.grids import indifferent, quickest_policy
from cmdp_core.charts.style import Json
from cmdp_core.common.words import number
from cmdp_core.envs.environment import Environment
from cmdp_core.mdp.model import MDP
from cmdp_core.player.maps import Maps
from cmdp_core.player.pictures import pictures
from cmdp_core.player.scene import Scene
from cmdp_core.player.snapshots import Snapshot, stacked
from cmdp_core.runs.simulation import Simulation

STEERED_EPISODES = 5
LEAST_ARROW, MOST_ARROWS = 0.015, 36  # with more, each place shows only its likeliest transition


def survey(env: Environment, context: int, secret: bool = False) -> Json:
    """Return the data for `survey.js`. If `secret`, it hides the optimal policy and the rewards."""
    scene, vector = Scene(env), env.contexts[context]
    mdp = env.mdp(vector)
    q = mdp.solve().q
    (frame,) = pictures(
        scene, stacked(env, [Snapshot(0, vector, Plan(quickest_policy(q), q, model=mdp))])
    )
    run = {
        "scene": scene.describe(),
        "map": Maps(scene).describe(),
        "credit": repr(env)[1:-1],
    }
    return {"run": run, "frame": frame | {"episode": 0}, "secret": secret}


def transitions(env: Environment, context: int, step: int, action: int | None) -> Json:
    """Return a survey's arrows: the transitions under an action, or else under the optimal one."""
    scene, mdp = Scene(env), env.mdp(env.contexts[context])
    places = np.unique(scene.place[min(step, len(scene.place) - 1)])
    q, states = mdp.solve().q, scene.states[places]
    best = quickest_policy(q)[step, states].argmax(axis=1)
    actions = best if action is None else np.full(len(states), action)
    arrows, every = _arrows(scene, mdp, step, places, actions)
    rewards = env.original_value(mdp.rewards[step, states, actions], 1)
    free = indifferent(q)[step, states] & (action is None)
    notes = [
        f"{'any action' if any_will_do else env.actions[a]}, reward {number(reward)}"
        for a, any_will_do, reward in zip(actions, free, rewards, strict=True)
    ]
    subject = "the optimal action" if action is None else f"“{env.actions[action]}”"
    shown = f"the {'transitions' if every else 'likeliest transition'} under {subject}"
    return {
        "arrows": arrows,
        "notes": dict(zip(places.tolist(), notes, strict=True)),
        "caption": f"Arrows: {shown} at step {step + 1}.",
    }


def _arrows(
    scene: Scene, mdp: MDP, step: int, places: np.ndarray, actions: np.ndarray
) -> tuple[list[list[float]], bool]:
    """Return [from, to, probability] for transitions to other places, and whether that is all."""
    rows = mdp.rows(step, scene.states[places])[np.arange(len(places)), actions]
    arrival = scene.place[min(step + 1, len(scene.place) - 1)]
    probabilities = np.array([np.bincount(arrival, row, len(scene.spots)) for row in rows])
    probabilities[np.arange(len(places)), places] = 0
    drawn = probabilities >= LEAST_ARROW
    if not (every := drawn.sum() <= MOST_ARROWS):
        drawn &= probabilities.argmax(axis=1)[:, None] == np.arange(probabilities.shape[1])
    arrows = [
        [int(places[a]), b, float(probabilities[a, b])] for a, b in np.argwhere(drawn).tolist()
    ]
    return arrows, bool(every)


def voyage(env: Environment, seed: int) -> Json:
    """Return the data for `helm.js`: the true MDPs of the first contexts that this seed draws."""
    sim = Simulation(env, Uniform, STEERED_EPISODES, seed)
    rng, episodes = np.random.default_rng(seed), []
    for context in map(sim.context_of, range(1, STEERED_EPISODES + 1)):
        truth = env.truth(context)
        mdp = truth.mdp
        episodes.append(
            {
                "name": env.space.name(context),
                "vector": env.space.vector(context).tolist(),
                "optimalValue": truth.value,
                "probabilities": mdp.dynamics.weights[0, 0].tolist(),
                "targets": mdp.dynamics.columns.tolist(),
                "rewards": mdp.means[0].tolist(),
                "draws": rng.random(env.horizon).tolist(),
            }
        )
    return {"scene": Scene(env).describe(), "episodes": episodes, "horizon": env.horizon}
