"""Pieces that several built-in environments use."""

from typing import Any

import numpy as np

from cmdp_core.common.arrays import Columns
from cmdp_core.envs.options import MixtureParams
from cmdp_core.envs.size import Size
from cmdp_core.envs.structure import Successors


def chain_columns(n_states: int, n_actions: int) -> Columns:
    """Columns (back, stay, forward) on a line of states. A move off either end stays put."""
    targets = np.clip(np.arange(n_states)[:, None] + np.array([-1, 0, 1]), 0, n_states - 1)
    return np.repeat(targets[:, None], n_actions, axis=1).astype(np.uint32)


def river_successors(n_states: int) -> Successors:
    """Left drifts back or fails. Right gets on, fails or slips back."""
    return Successors.among(chain_columns(n_states, 2), np.array([[1, 1, 0], [1, 1, 1]], bool))


def river_moves(n_states: int) -> tuple[int, int]:
    """The counts of `river_successors`."""
    return 5 * n_states - 3, 3


def mixture_size(params: MixtureParams, bases: int, states: int, actions: int, width: int) -> Size:
    """The size of a mixture of tables that are the same at every step."""
    pairs = states * actions
    stored = bases * params.models * pairs * (width + 1)
    return Size(
        params.horizon,
        states,
        actions,
        params.finite_contexts,
        params.candidates,
        width,
        stored,
        blocks={"linear-i": (pairs, bases), "linear-ii": (pairs, 1)},
        kind="weights",
        coordinates=bases,
    )


def square_size(
    params: Any, side: int, states: int, actions: int, passable: int, resolution: int
) -> Size:
    """The size of a world on `contexts.square`, in which `passable` moves get on or fail."""
    pairs = states * actions
    return Size(
        params.horizon,
        states,
        actions,
        side**2 if params.contexts == "grid" else None,
        candidates=0,
        width=2,
        stored=3 * pairs * side**2,
        blocks={"linear-i": (pairs, resolution**2), "linear-ii": (pairs, 1)},
        kind="numbers",
        coordinates=2,
        sample=side**2,
        resolution=resolution,
        basis_features=True,
        moves=(pairs + passable, 2),
    )
