"""A random start, as the papers' fixed one: a state before the first, from which it is drawn.

Every action there leads to the first state, with a reward of 0 on the learners' scale. So an
episode has one more step, and every policy keeps its value and its regret.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cmdp_core.common.arrays import Flags, Floats
from cmdp_core.common.errors import not_allowed
from cmdp_core.mdp import tables

NOTICE = (
    "The start is random. An added first step, from the state {!r}, draws it with no reward, so "
    "an episode has one step more than the horizon."
)


def check_start(start: Any, n_states: int, n_contexts: int = 1) -> int | Floats:
    """Return the start as an index or, if it is random, as probabilities [context, state]."""
    if not hasattr(start, "__len__") or isinstance(start, str):
        return tables.check_start(start, n_states)
    probabilities = tables.as_numbers("start_state", start)
    fits = probabilities.shape in ((n_states,), (n_contexts, n_states)) and probabilities.min() >= 0
    if not (fits and (abs(probabilities.sum(axis=-1) - 1) < tables.TOLERANCE).all()):
        allowed = f"a state from 0 to {n_states - 1}, or {n_states} probabilities that sum to 1"
        raise not_allowed("start_state", start, f"give {allowed}")
    return simplest(np.broadcast_to(probabilities, (n_contexts, n_states)))


def simplest(weights: Floats) -> int | Floats:
    """Return the one state with weight in [context, state], or else the probabilities."""
    first, *others = np.flatnonzero(weights.any(axis=0)).tolist()
    return np.asarray(weights / weights.sum(axis=1, keepdims=True)) if others else int(first)


def fresh_name(name: str, taken: Sequence[str]) -> str:
    """Return a name for an added state that is not `taken` yet."""
    return fresh_name(f"({name})", taken) if name in taken else name


def with_draw(transitions: Floats | Flags, probabilities: Floats) -> Floats:
    """Return transitions or a support [S, A, S] with the added state last, and its draw."""
    wider = np.pad(np.asarray(transitions, float), ((0, 1), (0, 0), (0, 1)))
    wider[-1, :, :-1] = probabilities
    return wider
