"""A random start, as the papers' fixed one: a state before the first, from which it is drawn.

Every action there pays nothing and leads to the first state. So an episode has one more step, and
every policy keeps its value and its regret.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cmdp_core.common.arrays import Flags, Floats
from cmdp_core.common.errors import not_allowed
from cmdp_core.mdp import tables

NOTICE = (
    "The start is random. An added first step, from the state {!r}, draws it and pays nothing, so "
    "an episode has one step more than the horizon."
)


def check_start(start: Any, n_states: int, n_contexts: int = 1) -> int | Floats:
    """An index or, if several states have a chance, those chances: [context, state]."""
    if not hasattr(start, "__len__") or isinstance(start, str):
        return tables.check_start(start, n_states)
    chances = tables.as_numbers("start_state", start)
    fits = chances.shape in ((n_states,), (n_contexts, n_states)) and chances.min() >= 0
    if not (fits and (abs(chances.sum(axis=-1) - 1) < tables.TOLERANCE).all()):
        allowed = f"a state from 0 to {n_states - 1}, or {n_states} chances that sum to 1"
        raise not_allowed("start_state", start, f"give {allowed}")
    return simplest(np.broadcast_to(chances, (n_contexts, n_states)))


def simplest(weights: Floats) -> int | Floats:
    """The one state that has weight in any context; or else the chances."""
    first, *others = np.flatnonzero(weights.any(axis=0)).tolist()
    return np.asarray(weights / weights.sum(axis=1, keepdims=True)) if others else int(first)


def fresh_name(name: str, taken: Sequence[str]) -> str:
    """For a state that we add."""
    return fresh_name(f"({name})", taken) if name in taken else name


def with_draw(moves: Floats | Flags, chances: Floats) -> Floats:
    """Transitions or a support, [S, A, S], with the added state last. It has these `chances`."""
    wider = np.pad(np.asarray(moves, float), ((0, 1), (0, 0), (0, 1)))
    wider[-1, :, :-1] = chances
    return wider
