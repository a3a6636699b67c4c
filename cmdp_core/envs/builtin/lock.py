"""A combination lock whose code depends on the context."""

from typing import Literal

import numpy as np

from cmdp_core.envs import contexts
from cmdp_core.envs.blueprint import Blueprint
from cmdp_core.envs.builtin import pictures
from cmdp_core.envs.builtin.shared import fixed_bonuses
from cmdp_core.envs.candidates.decoys import boast, prizes
from cmdp_core.envs.candidates.family import Family, Indexed, Part
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.features import table_maps
from cmdp_core.envs.options import (
    EnvParams,
    actions_param,
    contexts_param,
    decoys_param,
    horizon_param,
    skew_param,
)
from cmdp_core.envs.size import Size
from cmdp_core.mdp.model import all_columns

HOLD = 0.98  # the probability that the right key keeps the lock on track
CONSOLATION = 0.02


class LockParams(EnvParams):
    horizon: int = horizon_param(8)
    contexts: int = contexts_param("How many doors there are, each with its own code.")
    skew: float = skew_param()
    actions: int = actions_param(2, "Keys on the lock.")
    decoys: Literal["modest", "boastful"] = decoys_param()


class Lock(Environment):
    name = "lock"
    title = "Combination lock"
    gist = "The door is the context, and each has its own code. The learner must find them all."
    story = (
        "The context is a door, and each door has its own code of one key per step. The right key "
        "keeps the lock on track with probability 0.98, and one wrong key loses it for good. Being "
        "on track at the last step gives a reward of 1, while being off track gives 0.02 a step. "
        "Random keys almost never open it."
    )
    decoys = (
        "Each wrong candidate has other codes, and most give little or no reward for opening the "
        "lock. Any key pressed on track tests the codes, but only opening the lock tests that "
        "reward."
    )
    multilinear = True
    tuned_fitted = {
        **fixed_bonuses({"uc3rl": 8, "linear-i": 0.5}),
        "optimistic-start": {"untried": 1},
        "log-barrier": {"greed": 3},
    }
    tuned = {"glm-rlsvi": {"noise": 0.002}}
    Params = LockParams

    @classmethod
    def measure(cls, params: LockParams, source: None) -> Size:
        pairs = 2 * params.actions
        return Size(
            params.horizon,
            2,
            params.actions,
            params.contexts,
            params.candidates,
            width=2,
            stored=(2 * params.contexts + 1) * params.models * params.horizon * pairs,
            blocks={"linear-i": (params.contexts * pairs, 1), "linear-ii": (pairs, 1)},
            stationary=params.horizon == 1,
        )

    def build(self, params: LockParams, rng: np.random.Generator) -> Blueprint:
        doors, models, horizon, keys = (
            params.contexts,
            params.models,
            params.horizon,
            params.actions,
        )
        # One model after another, so that the true codes do not depend on the class size.
        codes = np.stack([rng.integers(keys, size=(doors, horizon)) for _ in range(models)], axis=1)
        transitions = np.zeros((doors, models, horizon, 2, keys, 2))
        transitions[..., 0, :, 0] = HOLD * (codes[..., None] == np.arange(keys))
        transitions[..., 1] = 1 - transitions[..., 0]
        rewards = np.zeros((1, models, horizon, 2, keys))
        rewards[..., 1, :] = CONSOLATION
        rewards[:, :, -1, 0] = prizes(rng, 1, models)[..., None]
        if params.decoys == "boastful":
            boast(rewards, rng)
        labels = [f"door {door + 1}" for door in range(doors)]
        return Blueprint(
            Family(Indexed(transitions), all_columns(2, keys, 2), Part(rewards)),
            contexts.indexed(labels, contexts.zipf(doors, params.skew)),
            table_maps(2, keys, doors),
            ["on track", "off track"],
            [f"key {key + 1}" for key in range(keys)],
            pictures.lock(horizon),
        )
