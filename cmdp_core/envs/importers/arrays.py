"""A CMDP from NumPy arrays."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.common import limits
from cmdp_core.common.arrays import Floats
from cmdp_core.common.errors import InputError
from cmdp_core.envs.blueprint import allowed_support, context_space, names_of
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.importers.assembly import assemble
from cmdp_core.envs.importers.environment import TableEnv
from cmdp_core.envs.importers.own_features import Given, own_features
from cmdp_core.envs.importers.rows import Rows
from cmdp_core.envs.importers.table import check_room
from cmdp_core.envs.start import check_start, with_draw
from cmdp_core.envs.structure import Successors
from cmdp_core.mdp import tables
from cmdp_core.mdp.tables import as_numbers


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
    p, r = _with_all_axes(transitions, rewards, by_step)
    n_contexts, n_steps, n_states, n_actions = r.shape
    limits.check_counts(contexts=n_contexts, steps=n_steps, states=n_states, actions=n_actions)
    limits.require("The transitions", p.size, limits.DENSE, "states, actions or contexts")
    given = {"horizon": (n_steps if by_step else 10) if horizon is None else horizon} | parameters
    horizon = int(TableEnv.parse(None, given).horizon)
    widths = np.count_nonzero(p.any(axis=(0, 1, 3)), axis=1)
    check_room(horizon, min(n_steps, horizon), widths, n_actions, int(np.count_nonzero(p)))

    p, r = as_numbers("transitions", p), as_numbers("rewards", r)
    barred = np.isneginf(r)
    place = np.nonzero(barred)[:3]
    p[barred] = p[(*place, barred.argmin(axis=-1)[place])]  # its stand-in's
    p[barred.all(axis=-1)] = 1 / n_states
    shown = np.s_[:] if by_step else np.s_[:, 0]
    axes = ("context", *["step"] * by_step, "state", "action")
    tables.check_values(p[shown], np.where(barred, 0, r)[shown], axes)
    space = context_space(context_labels, context_probabilities, n_contexts, contexts)
    found = np.argwhere(p[:, None]).T  # with an axis for the one candidate
    rows = Rows(
        found[:-1],
        found[-1],
        p[p != 0],
        r[:, None][tuple(found[:-1])],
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
    return TableEnv(table, **given).named(name)


def _with_all_axes(transitions: Any, rewards: Any, by_step: bool) -> tuple[Floats, Floats]:
    """Return views [C, H, S, A, S] and [C, H, S, A]. An array of numbers is not yet copied."""
    p, r = (
        one if isinstance(one, np.ndarray) and one.dtype.kind in "biuf" else as_numbers(name, one)
        for name, one in (("transitions", transitions), ("rewards", rewards))
    )
    if not by_step:
        if p.ndim == 5:
            raise InputError(
                f"transitions has shape {p.shape}. For [C, H, S, A, S], add by_step=True."
            )
        tables.check_shapes(p, r, "C")
        p, r = np.expand_dims(p, -4), np.expand_dims(r, -3)
    if p.ndim not in (4, 5) or not p.size or p.shape != (*r.shape, p.shape[-3]):
        raise InputError(
            f"With by_step, transitions {p.shape} and rewards {r.shape} must be [H, S, A, S] and "
            "[H, S, A], with or without C before H."
        )
    return (p, r) if p.ndim == 5 else (p[None], r[None])
