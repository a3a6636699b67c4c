"""Pieces that several built-in environments use."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cmdp_core.common.arrays import Columns
from cmdp_core.envs.options import MixtureParams
from cmdp_core.envs.size import Size
from cmdp_core.envs.structure import Successors


def chain_columns(n_states: int, n_actions: int) -> Columns:
    """Return the next states on a line, [S, A, (back, stay, forward)], which stop at its ends."""
    targets = np.clip(np.arange(n_states)[:, None] + np.array([-1, 0, 1]), 0, n_states - 1)
    return np.repeat(targets[:, None], n_actions, axis=1).astype(np.uint32)


def river_successors(n_states: int) -> Successors:
    """Return the river's possible transitions. Left goes back or stays; right may also advance."""
    return Successors.among(chain_columns(n_states, 2), np.array([[1, 1, 0], [1, 1, 1]], bool))


def river_successor_counts(n_states: int) -> tuple[int, int]:
    """Return how many transitions the river has in all, and the most that one action has."""
    return 5 * n_states - 3, 3


def mixture_size(params: MixtureParams, bases: int, states: int, actions: int, width: int) -> Size:
    """Return the size of a mixture of tables that are the same at every step."""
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
    """Return the size of a world on `contexts.square`.

    `passable` counts the state-action pairs that either lead to another state or fail.
    """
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
        known_successors=(pairs + passable, 2),
    )


def fixed_bonuses(factors: Mapping[str, float]) -> dict[str, dict[str, float]]:
    """Return the `tuned_fitted` of agents for which a fixed bonus clearly beats the data's.

    Each factor multiplies the bonus that follows from the world's sizes.
    """
    return {agent: {"bonus": factor} for agent, factor in factors.items()}
