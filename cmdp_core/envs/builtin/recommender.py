"""A recommender: Deng's example of Model I, where features vary with the user."""

from dataclasses import replace

import numpy as np

from cmdp_core.common.arrays import Floats
from cmdp_core.envs import contexts
from cmdp_core.envs.blueprint import Blueprint
from cmdp_core.envs.builtin import pictures
from cmdp_core.envs.builtin.shared import chain_columns, fixed_bonuses, mixture_size
from cmdp_core.envs.candidates.decoys import boast, prizes
from cmdp_core.envs.candidates.family import Family, Mixed
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.features import Features, block_features, mixture_maps
from cmdp_core.envs.options import PlantedParams
from cmdp_core.envs.size import Size

LEVELS = ("passing by", "curious", "regular", "keen", "devoted")
ACTIONS = ("clickbait", "science", "history", "arts")
CLICK_REWARD, SATISFIED_REWARD = 0.15, 0.05
CLIMB, DECOY_CLIMB = 0.9, (0.3, 0.6, 0.9)


def _reactions(taste: Floats) -> Floats:
    """Return the probability of each reaction to each item: [A, (clicked, satisfied, bored)]."""
    liked = 0.5 + 0.5 * taste
    clickbait = np.arange(len(ACTIONS)) == 0
    return np.stack([liked * clickbait, liked * ~clickbait, 1 - liked], axis=1)


def _features(taste: Floats) -> tuple[Features, Features]:
    values = np.broadcast_to(_reactions(taste), (1, len(LEVELS), len(ACTIONS), 3))
    phi = block_features(values, np.arange(len(LEVELS))[:, None], len(LEVELS))
    return phi, phi


def _user(number: int, taste: Floats) -> str:
    return f"user {number}, likes {ACTIONS[taste.argmax()]}"


class Recommender(Environment):
    name = "recommender"
    title = "Recommender"
    gist = "A user's taste is the context. The feed must learn what keeps each user engaged."
    story = (
        "A feed picks item after item for a user whose taste is the context. Clickbait gives a "
        "reward of 0.15 at once and wears engagement down. An in-depth item that satisfies gives "
        "only 0.05, but builds engagement, and gives 1 once the user is devoted. Users differ in "
        "how they react (the features); what a reaction does is the same for all (the weights)."
    )
    decoys = (
        "All candidates agree about clicks and boredom. They disagree about how fast engagement "
        "builds, and most say that a devoted user is worth little."
    )
    multilinear = True
    tuned_fitted = fixed_bonuses({"uc3rl": 2}) | {"log-barrier": {"greed": 3}}
    Params = PlantedParams

    @classmethod
    def measure(cls, params: PlantedParams, source: None) -> Size:
        size = mixture_size(params, len(ACTIONS), len(LEVELS), len(ACTIONS), width=3)
        return replace(size, blocks={**size.blocks, "linear-i": (len(LEVELS), 3)})

    def build(self, params: PlantedParams, rng: np.random.Generator) -> Blueprint:
        users = contexts.simplex(params.contexts, params.skew, [0.5] * len(ACTIONS), rng, _user)
        models, levels = params.models, len(LEVELS)
        climb = rng.choice(DECOY_CLIMB, (models, levels))
        climb[0] = CLIMB
        mu = np.zeros((models, levels, 3, 3))  # reaction → (down, stay, up)
        mu[:, :, 0, 0] = 1.0
        mu[:, :, 1, 1], mu[:, :, 1, 2] = 1 - climb, climb
        mu[:, :, 2, :2] = 0.5
        eta = np.tile([CLICK_REWARD, SATISFIED_REWARD, 0.0], (models, levels, 1))
        eta[:, -1, 1] = prizes(rng, 1, models)[0]
        if params.decoys == "boastful":
            boast(eta[None], rng)
        # Reactions are linear in the taste, so the pure tastes serve as base MDPs.
        pure = np.stack([_reactions(taste) for taste in np.eye(len(ACTIONS))])
        transitions = np.einsum("bar,jsrk->bjsak", pure, mu)[:, :, None]
        rewards = np.einsum("bar,jsr->bjsa", pure, eta)[:, :, None]
        return Blueprint(
            Family(Mixed(transitions), chain_columns(levels, len(ACTIONS)), Mixed(rewards)),
            users,
            mixture_maps(levels, len(ACTIONS)) | {"linear-i": _features},
            LEVELS,
            ACTIONS,
            pictures.staircase(LEVELS, ACTIONS),
        )
