"""Feature maps that several environments share."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from cmdp_core.common.arrays import Floats
from cmdp_core.envs.prior import FeatureMap, Features


def block_features(
    values: Floats, block: NDArray[np.integer] | int = 0, blocks: int = 1
) -> Features:
    """Features whose `values[H or 1, S, A, size]` fill their block. One block means dense."""
    pairs = values.shape[1:3]
    return Features(
        np.array(values, dtype=float, order="C"),
        np.broadcast_to(block, pairs).astype(np.uint32, order="C"),
        np.zeros(pairs, np.uint32),
        blocks,
        values.shape[-1],
    )


def _mixture(n_states: int, n_actions: int, weights: Floats) -> tuple[Features, Features]:
    pairs = np.arange(n_states * n_actions).reshape(n_states, n_actions)
    values = np.broadcast_to(weights, (1, n_states, n_actions, len(weights)))
    phi = block_features(values, pairs, pairs.size)
    return phi, phi


def _one_hot(n_states: int, n_actions: int, _: Floats) -> tuple[Features, Features]:
    return _mixture(n_states, n_actions, np.ones(1))


def _one_hot_with_context(
    n_states: int, n_actions: int, n_contexts: int, index: Floats
) -> tuple[Features, Features]:
    phi, _ = _one_hot(n_states, n_actions, index)
    shift = np.uint32(int(index[0]) * phi.blocks)
    phi = phi._replace(block=phi.block + shift, blocks=phi.blocks * n_contexts)
    return phi, phi


def mixture_maps(n_states: int, n_actions: int) -> dict[str, FeatureMap]:
    """A mixture of tables is Model I with φ = ψ = e_{s,a} ⊗ w, and Model II with e_{s,a}."""
    return {
        "linear-i": partial(_mixture, n_states, n_actions),
        "linear-ii": partial(_one_hot, n_states, n_actions),
    }


def table_maps(n_states: int, n_actions: int, n_contexts: int) -> dict[str, FeatureMap]:
    """A table per context is Model I with φ = ψ = e_{c,s,a}, and Model II with e_{s,a}."""
    return {
        "linear-i": partial(_one_hot_with_context, n_states, n_actions, n_contexts),
        "linear-ii": partial(_one_hot, n_states, n_actions),
    }
