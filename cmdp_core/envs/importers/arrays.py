"""A CMDP from NumPy arrays."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.envs.blueprint import check_support, context_space, known_successors, names_of
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.importers.assembly import assemble
from cmdp_core.envs.importers.environment import TableEnv
from cmdp_core.envs.importers.own_features import Given, own_features
from cmdp_core.envs.importers.rows import Rows
from cmdp_core.envs.importers.table import check_counts
from cmdp_core.envs.start import check_start, with_draw
from cmdp_core.mdp import tables


def from_arrays(
    transitions: ArrayLike,
    rewards: ArrayLike,
    horizon: int = 10,
    start_state: ArrayLike = 0,
    *,
    contexts: ArrayLike | None = None,
    support: ArrayLike | None = None,
    phi: Given = None,
    psi: Given = None,
    states: Sequence[str] | None = None,
    actions: Sequence[str] | None = None,
    context_labels: Sequence[str] | None = None,
    context_probabilities: ArrayLike | None = None,
    name: str | None = None,
    **parameters: Any,
) -> Environment:
    """A CMDP from [C, S, A, S] and [C, S, A]; one MDP needs no C axis.

    `contexts` [C, d] are numbers between which a learner can generalise. `support` [S, A, S] tells
    it where moves can lead. A reward of −inf makes an action unavailable. `start_state` may be
    chances, [S] or [C, S]. The other parameters are those of `load_env`.
    """
    p, r = tables.as_numbers("transitions", transitions), tables.as_numbers("rewards", rewards)
    tables.check_shapes(p, r, "C")
    p, r = (p, r) if p.ndim == 4 else (p[None], r[None])
    check_counts(contexts=len(r), states=r.shape[1], actions=r.shape[2])
    barred = np.isneginf(r)
    p[barred] = np.arange(r.shape[1]) == 0  # whatever it was, it is not used
    tables.check_values(p, np.where(barred, 0, r), ("context", "state", "action"))
    space = context_space(context_labels, context_probabilities, len(r), contexts)
    context, state, action, arrival = np.nonzero(p)
    zeros = np.zeros(len(context), np.int64)
    rows = Rows(
        np.stack([context, zeros, zeros, state, action]),
        arrival,
        p[context, state, action, arrival],
        r[context, state, action],
        space.labels,
        (),
        (),
        names_of("state", states, r.shape[1]),
        names_of("action", actions, r.shape[2]),
    )
    start = check_start(start_state, r.shape[1], len(r))
    drawn = not isinstance(start, int)
    features, notices = own_features(phi, psi, space.vectors, r.shape[1:], drawn)
    table = assemble(rows, space.probabilities, start, notices)
    if support is not None:
        shape = (len(r), *table.shape[3:], len(table.states))
        taken = np.zeros(shape, bool)  # with the stand-ins of unavailable actions
        taken.flat[table.moves.pair * shape[1] + table.moves.next_state] = True
        if drawn:
            support = with_draw(check_support(support, p.shape[1:]), np.sum(start, axis=0))
            barred = np.pad(barred, ((0, 0), (0, 1), (0, 0)))
        table = replace(table, support=known_successors(support, taken, barred))
    vectors = None if contexts is None else space.vectors
    table = replace(table, vectors=vectors, features=features)
    return TableEnv(table, horizon=horizon, **parameters).named(name)
