"""Mixing: P′ = (1 − ρ)·P + ρ/S, in the truth and in every candidate.

Deng et al. suggest it after Assumption 3, with no formula. It makes p_min at least ρ/S.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from cmdp_core.envs.blueprint import Blueprint
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.prior import Models
from cmdp_core.envs.size import Size
from cmdp_core.mdp.model import Dynamics


def mixed_size(size: Size) -> Size:
    """Return the size of a world with mixing, in which an action may lead anywhere."""
    return replace(
        size, width=size.width + 1, known_successors=size.known_successors if size.anchors else None
    )


def mixed_structure(blueprint: Blueprint, share: float) -> Blueprint:
    """Return the blueprint with what learners may still be told about the transitions."""
    if anchors := blueprint.anchors:
        landing = (1 - share) * anchors.landing + share / len(blueprint.states)
        return replace(blueprint, anchors=anchors._replace(landing=landing))
    return replace(blueprint, successors=None)


def mixed_models(models: Callable[[Context], Models], share: float, context: Context) -> Models:
    """Return a context's models with one more column, to a uniform row of the emission."""
    (weights, columns, emission), rewards = models(context)
    states, rows = len(columns), emission.shape[2]
    uniform = np.full((*emission.shape[:2], 1, states), 1 / states)

    def widened(table: Any, last: float) -> Any:
        return np.concatenate([table, np.full((*table.shape[:-1], 1), last, table.dtype)], axis=-1)

    dynamics = Dynamics(
        widened((1 - share) * weights, share),
        widened(columns + (columns >= rows), rows),
        np.concatenate([emission, uniform], axis=2) if rows else uniform,
    )
    return Models(dynamics, rewards)
