"""A CMDP from NumPy arrays."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.common import limits
from cmdp_core.common.errors import InputError
from cmdp_core.envs.blueprint import allowed_support, context_space, names_of
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.importers.assembly import assemble
from cmdp_core.envs.importers.environment import TableEnv
from cmdp_core.envs.importers.own_features import Given, own_features
from cmdp_core.envs.importers.rows import Rows
from cmdp_core.envs.start import check_start, with_draw
from cmdp_core.envs.structure import Successors
from cmdp_core.mdp import tables


def from_arrays(
    transitions: ArrayLike,
    rewards: ArrayLike,
    horizon: int | None = None,
    start_state: ArrayLike = 0,
    *,
    by_step: bool = False,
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
    """Make a world from arrays, for C contexts, S states and A actions.

    Args:
        transitions: Probabilities [C, S, A, S]. One MDP needs no C axis.
        rewards: Means [C, S, A], in any units. A reward of −inf makes an action unavailable.
        horizon: The steps of an episode: by default 10, or with `by_step` those of the arrays.
        start_state: An index, or the probabilities [S] or [C, S] of the first state.
        by_step: Whether both arrays have an axis of steps after any C, as in [C, H, S, A, S].
        contexts: Vectors [C, d], between which a learner can generalise.
        support: A mask [S, A, S] of where actions can lead, which the learner is told.
        phi, psi: Your own features: [S, A, d], [C, S, A, d], or a function of a context's vector.
        states, actions, context_labels: Names, one for each.
        context_probabilities: [C]. By default contexts are equally likely.
        name, **parameters: As in `load_env`.

    Returns:
        The environment.

    Raises:
        InputError: If a shape is wrong, probabilities do not sum to 1, or a limit is passed.
    """
    limits.check_counts(states=max(getattr(transitions, "shape", ())[-1:], default=0))  # uncopied
    p, r = tables.as_numbers("transitions", transitions), tables.as_numbers("rewards", rewards)
    if by_step and (p.ndim not in (4, 5) or r.shape != p.shape[:-1] or p.shape[-1] != p.shape[-3]):
        raise InputError(
            f"With by_step, transitions {p.shape} and rewards {r.shape} must be [H, S, A, S] and "
            "[H, S, A], with or without C before H."
        )
    if not by_step:
        if p.ndim == 5:
            raise InputError(
                f"transitions has shape {p.shape}. For [C, H, S, A, S], add by_step=True."
            )
        tables.check_shapes(p, r, "C")
        p, r = np.expand_dims(p, -4), np.expand_dims(r, -3)
    p, r = (p, r) if p.ndim == 5 else (p[None], r[None])
    n_contexts, n_steps, n_states, n_actions = r.shape
    limits.check_counts(contexts=n_contexts, steps=n_steps, states=n_states, actions=n_actions)
    barred = np.isneginf(r)
    place = np.nonzero(barred)[:3]
    p[barred] = p[(*place, barred.argmin(axis=-1)[place])]  # its stand-in's
    p[barred.all(axis=-1)] = 1 / n_states
    shown = np.s_[:] if by_step else np.s_[:, 0]
    axes = ("context", *["step"] * by_step, "state", "action")
    tables.check_values(p[shown], np.where(barred, 0, r)[shown], axes)
    space = context_space(context_labels, context_probabilities, n_contexts, contexts)
    *where, next_state = found = np.nonzero(p)
    rows = Rows(
        np.insert(where, 1, 0, axis=0),
        next_state,
        p[found],
        r[found[:4]],
        space.labels,
        (),
        [str(step) for step in range(n_steps)] if by_step else (),
        names_of("state", states, n_states),
        names_of("action", actions, n_actions),
    )
    start = check_start(start_state, n_states, n_contexts)
    drawn = not isinstance(start, int)
    features, notices = own_features(phi, psi, space.vectors, r.shape[2:], drawn)
    table = assemble(rows, space.probabilities, start, notices)
    if support is not None:
        mask = allowed_support(support, (p > 0).reshape(-1, *p.shape[2:]), np.concatenate(barred))
        mask = with_draw(mask, np.sum(start, axis=0)) != 0 if drawn else mask
        table = replace(table, support=Successors(*tables.packed(mask)))
    table = replace(table, vectors=None if contexts is None else space.vectors, features=features)
    horizon = (n_steps if by_step else 10) if horizon is None else horizon
    return TableEnv(table, horizon=horizon, **parameters).named(name)
