"""A world with no learner in it: its picture with the best policy, and days to steer by hand."""

import numpy as np

from cmdp_core.agents.base import Plan
from cmdp_core.agents.uniform import Uniform
from cmdp_core.charts.grids import prompt_policy
from cmdp_core.charts.style import GREEN, Json
from cmdp_core.envs.environment import Environment
from cmdp_core.player.maps import Maps
from cmdp_core.player.packing import pack
from cmdp_core.player.pictures import picture
from cmdp_core.player.scene import Scene
from cmdp_core.runs.plans import finished
from cmdp_core.runs.simulation import Simulation

DAYS = 5


def survey(env: Environment, context: int, secret: bool = False) -> Json:
    """For `still.js`. A `secret` one shows neither the best policy nor any prize."""
    scene, vector = Scene(env), env.contexts[context]
    mdp = env.mdp(vector)
    q = mdp.solve().q
    plan = finished(Plan(prompt_policy(q), q, model=mdp), {})
    frame = picture(scene, vector, plan, mdp.occupancy(plan.policy), ()) | {"episode": 0}
    if secret:
        frame["shades"] = pack(np.zeros((3, len(scene.spots))))
    run = {
        "scene": scene.describe(),
        "map": Maps(scene).describe(),
        "colour": GREEN,
        "credit": repr(env)[1:-1],
    }
    return {"run": run, "frame": frame, "secret": secret}


def voyage(env: Environment, seed: int) -> Json:
    """For `helm.js`: the true tables in the first contexts that a learner with this seed meets."""
    sim, rng, days = Simulation(env, Uniform, DAYS, seed), np.random.default_rng(seed), []
    for context in map(sim.context_of, range(1, DAYS + 1)):
        mdp, best = env.truth(context)
        days.append(
            {
                "name": env.space.name(context),
                "vector": env.space.vector(context).tolist(),
                "best": best,
                "chances": mdp.dynamics.weights[0, 0].tolist(),
                "targets": mdp.dynamics.columns.tolist(),
                "rewards": mdp.means[0].tolist(),
                "draws": rng.random(env.horizon).tolist(),
            }
        )
    return {"scene": Scene(env).describe(), "days": days, "horizon": env.horizon}
