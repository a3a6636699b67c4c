"""Pieces that several built-in environments use."""

import numpy as np

from cmdp_core.common.arrays import Columns
from cmdp_core.envs.environment import Size
from cmdp_core.envs.options import MixtureParams


def chain_columns(n_states: int, n_actions: int) -> Columns:
    """Columns (back, stay, forward) on a line of states. A move off either end stays put."""
    targets = np.clip(np.arange(n_states)[:, None] + np.array([-1, 0, 1]), 0, n_states - 1)
    return np.repeat(targets[:, None], n_actions, axis=1).astype(np.uint32)


def mixture_size(params: MixtureParams, bases: int, states: int, actions: int, width: int) -> Size:
    """The size of a mixture of tables that are the same at every step."""
    pairs = states * actions
    stored = bases * params.models * pairs * (width + 1)
    return Size(
        params.horizon,
        states,
        actions,
        params.contexts,
        params.candidates,
        width,
        stored,
        blocks={"linear-i": (pairs, bases), "linear-ii": (pairs, 1)},
        mixed=stored,
    )
