"""What an environment's `build` returns: its models, contexts, features, names and drawing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.common.arrays import Columns, Flags, Floats
from cmdp_core.common.errors import InputError
from cmdp_core.envs.candidates.family import Deferred, Family, Indexed
from cmdp_core.envs.contexts import Context, ContextSpace, indexed, zipf
from cmdp_core.envs.drawing import Drawing
from cmdp_core.envs.features import FeatureMap, pair_maps, table_maps
from cmdp_core.envs.prior import Models
from cmdp_core.envs.structure import Anchors, Successors
from cmdp_core.mdp import tables
from cmdp_core.mdp.model import Dynamics, all_columns


@dataclass(frozen=True)
class Blueprint:
    """What an environment's `build` returns. `from_truth` and `from_tables` make one from arrays.

    Args:
        models: A function that gives a context's true model. Or a `Family`: a list of candidates,
            not yet shuffled, of which the first is the truth.
        contexts: The space of contexts, with their probabilities.
        features: For "linear-i" and "linear-ii", a function from a context's vector to (φ, ψ).
        states, actions: The names of the S states and the A actions.
        drawing: Where the states stand in a picture. By default they are laid out as a graph.
        start_state: The index of the state in which every episode begins.
        notices: Sentences for the user about how the world was made.
        successors: Where each action can lead, if learners may know that.
        anchors: For a world with very many states, a few places between which the others are
            interpolated. Classes are then fitted on those places.
        basis_features: Whether Model I gets e_{s,a} ⊗ w(x), beside `features`.
        deferred: A function that makes the list of candidates, called only if an oracle needs it.
    """

    models: Callable[[Context], Models] | Family
    contexts: ContextSpace
    features: Mapping[str, FeatureMap]
    states: Sequence[str]
    actions: Sequence[str]
    drawing: Drawing | None = None
    start_state: int = 0
    notices: Sequence[str] = ()
    successors: Successors | None = None
    anchors: Anchors | None = None
    basis_features: bool = False
    deferred: Deferred | None = None

    @classmethod
    def from_truth(
        cls,
        transitions: ArrayLike,
        rewards: ArrayLike,
        *,
        states: Sequence[str] | None = None,
        actions: Sequence[str] | None = None,
        contexts: Sequence[str] | None = None,
        vectors: ArrayLike | None = None,
        context_probabilities: ArrayLike | None = None,
        support: ArrayLike | None = None,
        start_state: int = 0,
    ) -> "Blueprint":
        """Make the blueprint of a world with no list of candidates.

        Args:
            transitions: Probabilities [C, S, A, S]. One MDP needs no C axis.
            rewards: Means [C, S, A], from 0 to 1.
            states, actions, contexts: Names, one for each.
            vectors: [C, d], between which a learner can generalise.
            context_probabilities: [C]. By default contexts are equally likely.
            support: A mask [S, A, S] of where actions can lead, which the learner is told.
            start_state: The index of the first state.

        Returns:
            The blueprint.

        Raises:
            InputError: If a shape is wrong, or a value is no probability or no reward in [0, 1].
        """
        p, r = tables.as_numbers("transitions", transitions), tables.as_numbers("rewards", rewards)
        tables.check_shapes(p, r, "C")
        axes = ("context", "state", "action")
        tables.check_values(p, r, axes)
        tables.check_unit_rewards(r, axes)
        p, r = (p, r) if p.ndim == 4 else (p[None], r[None])
        n_contexts, n_states, n_actions = r.shape
        space = context_space(contexts, context_probabilities, n_contexts, vectors)
        columns, _ = tables.packed(np.asarray(p.any(axis=0)))
        weights = np.take_along_axis(p, columns[None].astype(np.int64), axis=-1)
        weights /= weights.sum(axis=-1, keepdims=True)
        mask = None if support is None else allowed_support(support, p > 0)
        return cls(
            partial(_tabulated_truth, weights[:, None, None], columns, r[:, None, None]),
            space,
            pair_maps(n_states, n_actions),
            names_of("state", states, n_states),
            names_of("action", actions, n_actions),
            None,
            tables.check_start(start_state, n_states),
            successors=None if mask is None else Successors(*tables.packed(mask)),
            basis_features=True,
        )

    @classmethod
    def from_tables(
        cls,
        transitions: ArrayLike,
        rewards: ArrayLike,
        *,
        states: Sequence[str] | None = None,
        actions: Sequence[str] | None = None,
        contexts: Sequence[str] | None = None,
        context_probabilities: ArrayLike | None = None,
        start_state: int = 0,
    ) -> "Blueprint":
        """Make the blueprint of a world with a list of candidates, and with one-hot features.

        Args:
            transitions: Probabilities [candidate, C, H, S, A, S]. The first candidate is the truth.
                Leave the H axis out, or give it length 1, if nothing changes with the step.
            rewards: Means from 0 to 1, with the same axes but the last.
            states, actions, contexts, context_probabilities, start_state: As in `from_truth`.

        Returns:
            The blueprint.

        Raises:
            InputError: If a shape is wrong, or a value is no probability or no reward in [0, 1].
        """
        p, r = tables.as_numbers("transitions", transitions), tables.as_numbers("rewards", rewards)
        if p.ndim == 5 and r.ndim == 4:
            p, r = p[:, :, None], r[:, :, None]
        if p.ndim != 6 or p.shape[:-1] != r.shape or p.shape[-1] != p.shape[3] or not p.size:
            raise InputError(
                f"transitions have shape {p.shape} and rewards {r.shape}; they must be [candidate, "
                "context, step, state, action, next state] and the same without the last axis."
            )
        axes = ("candidate", "context", "step", "state", "action")
        tables.check_values(p, r, axes)
        tables.check_unit_rewards(r, axes)
        _, n_contexts, _, n_states, n_actions = r.shape
        columns = all_columns(n_states, n_actions, n_states)
        return cls(
            Family(Indexed(p.swapaxes(0, 1)), columns, Indexed(r.swapaxes(0, 1))),
            context_space(contexts, context_probabilities, n_contexts),
            table_maps(n_states, n_actions, n_contexts),
            names_of("state", states, n_states),
            names_of("action", actions, n_actions),
            None,
            tables.check_start(start_state, n_states),
        )


def _tabulated_truth(
    weights: Floats, columns: Columns, rewards: Floats, context: Context
) -> Models:
    """Return the truth of a context, from tables [context, 1, step, S, A, …]."""
    assert isinstance(context, int)
    return Models(Dynamics(weights[context], columns), rewards[context])


def check_support(support: ArrayLike, shape: tuple[int, ...]) -> Flags:
    """Return a user's mask [S, A, S] of where actions can lead, if it has that `shape`."""
    mask: Flags = tables.as_numbers("support", support) != 0
    if mask.shape != shape:
        raise InputError(
            f"support has shape {mask.shape}; it must be [S, A, S] = {shape}.", "support"
        )
    return mask


def allowed_support(support: ArrayLike, possible: Flags, free: Flags | None = None) -> Flags:
    """Return a user's mask [S, A, S], which must allow the `possible` transitions [C, S, A, S].

    The transitions of the pairs that are `free`, [C, S, A], are added to it.
    """
    mask = check_support(support, possible.shape[1:])
    if free is not None:
        mask |= (possible & free[..., None]).any(axis=0)
    if (ruled_out := possible.any(axis=0) & ~mask).any():
        state, action, next_state = np.argwhere(ruled_out)[0]
        raise InputError(
            f"support rules out that action {action} leads from state {state} to {next_state}, but "
            "transitions gives that a positive probability.",
            "support",
        )
    return mask


def _vectors(given: ArrayLike, count: int) -> Floats:
    vectors = tables.as_numbers("The contexts' vectors", given)
    vectors = vectors[:, None] if vectors.ndim == 1 else vectors
    if vectors.ndim != 2 or len(vectors) != count or not vectors.size:
        raise InputError(
            f"The contexts' vectors have shape {vectors.shape}; it must be [C = {count}, d].",
            "contexts",
        )
    if not np.isfinite(vectors).all():
        context = np.argwhere(~np.isfinite(vectors))[0, 0]
        raise InputError(f"The vector of context {context} is not finite.", "contexts")
    return vectors


def context_space(
    labels: Sequence[str] | None,
    probabilities: ArrayLike | None,
    count: int,
    vectors: ArrayLike | None = None,
) -> ContextSpace:
    """Return `count` contexts, with any labels, probabilities and vectors of a user's."""
    name = "context_probabilities"
    weights = zipf(count, 0) if probabilities is None else tables.as_numbers(name, probabilities)
    if weights.shape != (count,) or not (weights.min() >= 0 and abs(weights.sum() - 1) < 1e-9):
        raise InputError(f"{name} must be {count} numbers that sum to 1.", name)
    space = indexed(names_of("context", labels, count), weights)
    return (
        space
        if vectors is None
        else replace(space, vectors=_vectors(vectors, count), kind="numbers")
    )


def names_of(what: str, given: Sequence[str] | None, count: int) -> list[str]:
    """Return the names that a user has given, or numbered ones."""
    labels = [f"{what} {i}" for i in range(count)] if given is None else [str(x) for x in given]
    if len(labels) != count or len(set(labels)) != count:
        raise InputError(f"{what}s must be {count} different names, one for each {what}.")
    return labels
