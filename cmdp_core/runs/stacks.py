"""Every context's model in one set of arrays, which is how a fused loop takes them."""

from typing import Any, NamedTuple

import numpy as np

from cmdp_core.common.arrays import Columns, Floats
from cmdp_core.envs.environment import Environment
from cmdp_core.mdp.model import Dynamics

MOST_NUMBERS = 2_000_000  # in a stack. Past that, the kernels outweigh Python.
OWN: Any = np.int64(0)  # UC³RL's only weigher; not a literal, for the same reason as `NO_PROBE`


class Stack(NamedTuple):
    """`Models` with a first axis of contexts."""

    weights: Floats
    columns: Columns
    emission: Floats
    rewards: Floats


def stack(models: list[tuple[Dynamics, Floats]]) -> Stack:
    """They must have the same shapes and columns."""
    weights, columns, emission, rewards = zip(*((*moves, r) for moves, r in models), strict=True)
    return Stack(np.array(weights), columns[0], np.array(emission), np.array(rewards))


def truths(env: Environment) -> tuple[Stack, Floats]:
    """The true MDPs, and their optimal values."""
    mdps, values = zip(*map(env.truth, env.contexts), strict=True)
    return stack([(mdp.dynamics, mdp.means[None]) for mdp in mdps]), np.array(values)
