"""RiverSwim with the current as the context."""

from dataclasses import replace

import numpy as np

from cmdp_core.common.arrays import Floats
from cmdp_core.common.params import param
from cmdp_core.envs import contexts
from cmdp_core.envs.blueprint import Blueprint
from cmdp_core.envs.builtin import pictures
from cmdp_core.envs.builtin.shared import (
    chain_columns,
    mixture_size,
    river_successor_counts,
    river_successors,
)
from cmdp_core.envs.candidates.decoys import boast, prizes
from cmdp_core.envs.candidates.family import Family, Mixed
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.features import mixture_maps
from cmdp_core.envs.options import PlantedParams, states_param
from cmdp_core.envs.size import Size

ACTIONS = ("left", "right")
SUCCESS = (0.8, 0.25)  # of a stroke upstream: calm, flood
DECOY_SUCCESS = ((0.2, 0.5, 0.8), (0.1, 0.25, 0.5))
BANK_REWARD = 0.05


class CurrentParams(PlantedParams):
    current: float = param(
        1.0, "Current", "Scales the probability that a stroke upstream fails.", low=0, high=1.1
    )
    prize: float = param(1.0, "Prize", "The reward for each step at the far end.", low=0, high=1)


def river(rng: np.random.Generator, params: CurrentParams, n_states: int) -> tuple[Floats, Floats]:
    """Return the transitions and rewards of the true river, which is model 0, and of its decoys.

    Transitions are [(calm, flood), model, 1, S, A, (back, stay, forward)]. Rewards have the same
    axes but the last.
    """
    models = params.models
    success = np.stack([rng.choice(options, (models, n_states)) for options in DECOY_SUCCESS])
    success[:, 0] = np.array(SUCCESS)[:, None]
    success += (1 - params.current) * (1 - success)
    transitions = np.zeros((2, models, 1, n_states, 2, 3))
    transitions[..., 0, 0] = 1.0
    transitions[:, :, 0, :, 1] = np.stack(
        [(1 - success) / 4, (1 - success) * 3 / 4, success], axis=-1
    )
    rewards = np.zeros(transitions.shape[:-1])
    rewards[..., 0, 0] = BANK_REWARD
    rewards[:, :, 0, -1, 1] = params.prize * prizes(rng, 2, models)
    if params.decoys == "boastful":
        boast(rewards, rng)
    return transitions, rewards


class RiverParams(CurrentParams):
    states: int = states_param(6, "States from the bank to the prize.")


class RiverSwim(Environment):
    name = "riverswim"
    title = "River swim"
    gist = "The current is the context. In which currents is the reward upstream worth the swim?"
    story = (
        "A swimmer starts at the bank, where resting gives a reward of 0.05 a step. A prize far "
        "upstream gives 1 a step, but every stroke against the current may fail. The context is "
        "the current, from calm to flood: in a flood it is optimal to give up and drift home."
    )
    decoys = (
        "All candidates agree about drifting back and about the bank's reward. They disagree about "
        "swimming against the current, at the bank too. Most say that the reward upstream is small "
        "or missing, which only a swim up there can refute."
    )
    sliders = ("current", "prize")
    lesson_parts = ("factors",)
    multilinear = True
    Params = RiverParams

    @classmethod
    def measure(cls, params: RiverParams, source: None) -> Size:
        size = mixture_size(params, bases=2, states=params.states, actions=2, width=3)
        return replace(size, known_successors=river_successor_counts(params.states))

    def build(self, params: RiverParams, rng: np.random.Generator) -> Blueprint:
        count = params.states
        transitions, rewards = river(rng, params, count)
        return Blueprint(
            Family(Mixed(transitions), chain_columns(count, 2), Mixed(rewards)),
            contexts.line(params.contexts, params.skew, "calm", "flood"),
            mixture_maps(count, 2),
            ["bank", *(f"river {s}" for s in range(1, count - 1)), "prize"],
            ACTIONS,
            pictures.river(np.arange(float(count))),
            successors=river_successors(count),
        )
