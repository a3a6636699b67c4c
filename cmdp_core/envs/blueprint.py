"""What an environment's `build` returns: its models, contexts, features, names and drawing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.common.arrays import Flags, Floats
from cmdp_core.common.errors import InputError
from cmdp_core.envs.candidates.family import Family, Indexed
from cmdp_core.envs.contexts import ContextSpace, indexed, zipf
from cmdp_core.envs.features import table_maps
from cmdp_core.envs.prior import FeatureMap
from cmdp_core.mdp.model import all_columns


@dataclass(frozen=True)
class Drawing:
    """Where the states lie. On a map, `streets` join states and `water` is a band (x0, x1)."""

    x: Floats
    y: Floats
    streets: Sequence[tuple[int, int]] = ()
    water: tuple[float, float] | None = None

    @classmethod
    def line(cls, count: int) -> "Drawing":
        """States from left to right."""
        return cls(np.arange(float(count)), np.zeros(count))

    @classmethod
    def ring(cls, count: int) -> "Drawing":
        """States on a circle, clockwise from the left."""
        angle = np.pi - 2 * np.pi * np.arange(count) / count
        return cls(np.cos(angle), np.sin(angle))

    @classmethod
    def grid(cls, rows: int, columns: int) -> "Drawing":
        """States in reading order, the first at the top left."""
        row, column = np.divmod(np.arange(rows * columns), columns)
        return cls(column.astype(float), -row.astype(float))


@dataclass(frozen=True)
class Blueprint:
    """An instance before its class is shuffled. Candidate 0 of `family` is the truth."""

    family: Family
    contexts: ContextSpace
    features: Mapping[str, FeatureMap]
    states: Sequence[str]
    actions: Sequence[str]
    drawing: Drawing
    start_state: int = 0
    notices: Sequence[str] = field(default_factory=tuple)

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
        """From dense tables, with one-hot features for both linear models.

        `transitions` is [candidate, context, step, state, action, next state] and `rewards` is
        the same without the last axis. The first candidate is the truth. Leave the step axis
        out, or give it length 1, if nothing changes with the step.
        """
        try:
            p, r = np.array(transitions, dtype=float), np.array(rewards, dtype=float)
        except (TypeError, ValueError):
            raise InputError("transitions and rewards must be regular arrays of numbers.") from None
        if p.ndim == 5 and r.ndim == 4:
            p, r = p[:, :, None], r[:, :, None]
        if p.ndim != 6 or p.shape[:-1] != r.shape or p.shape[-1] != p.shape[3] or not p.size:
            raise InputError(
                f"transitions have shape {p.shape} and rewards {r.shape}; they must be [candidate, "
                "context, step, state, action, next state] and the same without the last axis."
            )
        _check_tables(p, r)
        _, n_contexts, _, n_states, n_actions = r.shape
        if start_state not in range(n_states):
            raise InputError(f"start_state = {start_state} must be from 0 to {n_states - 1}.")
        weights = zipf(n_contexts, 0)
        if context_probabilities is not None:
            weights = np.array(context_probabilities, dtype=float)
            if weights.shape != (n_contexts,) or not _are_distributions(weights):
                raise InputError(
                    f"context_probabilities must be {n_contexts} numbers that sum to 1."
                )
        columns = all_columns(n_states, n_actions, n_states)
        return cls(
            Family(Indexed(p.swapaxes(0, 1)), columns, Indexed(r.swapaxes(0, 1))),
            indexed(_labels("context", contexts, n_contexts), weights),
            table_maps(n_states, n_actions, n_contexts),
            _labels("state", states, n_states),
            _labels("action", actions, n_actions),
            Drawing.ring(n_states),
            int(start_state),
        )


def _are_distributions(rows: Floats) -> Flags:
    return np.asarray((rows >= 0).all(axis=-1) & (abs(rows.sum(axis=-1) - 1) < 1e-9))


def _check_tables(transitions: Floats, rewards: Floats) -> None:
    place = "candidate {}, context {}, step {}, state {}, action {}"
    for index in np.argwhere(~_are_distributions(transitions))[:1]:
        row = transitions[tuple(index)]
        raise InputError(
            f"The transitions of {place.format(*index)} sum to {row.sum():.6g} and their least is "
            f"{row.min():.6g}; they must sum to 1 and not be negative."
        )
    for index in np.argwhere(~((rewards >= 0) & (rewards <= 1)))[:1]:
        raise InputError(
            f"The reward of {place.format(*index)} is {rewards[tuple(index)]:.6g}; "
            "it must be from 0 to 1."
        )


def _labels(what: str, given: Sequence[str] | None, count: int) -> list[str]:
    labels = [f"{what} {i}" for i in range(count)] if given is None else [str(x) for x in given]
    if len(labels) != count or len(set(labels)) != count:
        raise InputError(f"{what}s must be {count} different names, one for each {what}.")
    return labels
