"""Gymnasium's FrozenLake with slipperiness as the context. It needs the `gymnasium` extra."""

from functools import cache

import numpy as np

from cmdp_core.envs import contexts
from cmdp_core.envs.blueprint import Blueprint
from cmdp_core.envs.builtin import pictures
from cmdp_core.envs.builtin.shared import mixture_size
from cmdp_core.envs.candidates import decoys
from cmdp_core.envs.candidates.family import Family, Mixed
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.features import mixture_maps
from cmdp_core.envs.importers.gym import gym_table
from cmdp_core.envs.importers.table import Layout
from cmdp_core.envs.options import PlantedParams, horizon_param
from cmdp_core.envs.size import Size

SIDE = 4
ACTIONS = ("left", "down", "right", "up")


@cache
def _lake() -> tuple[Layout, list[str]]:
    import gymnasium

    lakes = [gymnasium.make("FrozenLake-v1", is_slippery=slips) for slips in (False, True)]
    kinds = {b"S": "start", b"G": "goal", b"H": "hole {}", b"F": "ice {}"}
    tiles = lakes[0].unwrapped.desc.flat
    return gym_table(lakes).padded(), [kinds[tile].format(at) for at, tile in enumerate(tiles)]


class LakeParams(PlantedParams):
    horizon: int = horizon_param(20)


class FrozenLake(Environment):
    name = "frozenlake"
    title = "Frozen lake"
    gist = "The ice's slipperiness is the context. The learner must find a safe way across."
    story = (
        "Gymnasium's FrozenLake: cross the ice to the goal, which gives a reward of 1 once, and "
        "avoid the holes. The context is how slippery the ice is, from firm to Gymnasium's "
        "slippery lake, where two transitions in three go sideways."
    )
    decoys = decoys.DESCRIPTION
    multilinear = True
    tuned = {  # slipping explores by itself, so a bonus only costs here
        name: {"reward_bonus": multiplier, "dynamics_bonus": multiplier}
        for name, multiplier in {"uc3rl": 1e-5, "linear-i": 3e-6, "linear-ii": 1e-6}.items()
    }
    Params = LakeParams

    @classmethod
    def measure(cls, params: LakeParams, source: None) -> Size:
        return mixture_size(params, 2, SIDE * SIDE, len(ACTIONS), width=5)

    def build(self, params: LakeParams, rng: np.random.Generator) -> Blueprint:
        table, states = _lake()
        weights, rewards = decoys.with_decoys(
            table.weights, table.columns, table.rewards, 0, params.models, rng
        )
        if params.decoys == "boastful":
            decoys.boast(rewards, rng)
        return Blueprint(
            Family(Mixed(weights), table.columns, Mixed(rewards)),
            contexts.line(params.contexts, params.skew, "firm", "slippery"),
            mixture_maps(len(states), len(ACTIONS)),
            states,
            ACTIONS,
            pictures.lake(SIDE, states),
        )
