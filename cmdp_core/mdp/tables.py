"""Dense tables from a user: checking them, and keeping only their possible successors."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.common import limits
from cmdp_core.common.arrays import Columns, Flags, Floats
from cmdp_core.common.errors import InputError, shown

TOLERANCE = 1e-6  # of a row's sum, so that tables of 32-bit numbers pass


def as_numbers(name: str, values: ArrayLike) -> Floats:
    """Return a user's values as an array of floats, or raise an error that names them."""
    if isinstance(values, np.ndarray):  # a broadcast view may be far larger than its memory
        limits.require(
            f"A copy of {name}", values.size, limits.DENSE, "states, actions or contexts"
        )
    try:
        return np.array(values, dtype=float, order="C")
    except (TypeError, ValueError):
        parts = values if isinstance(values, list | tuple) else [values]
        sparse = any(hasattr(part, "toarray") for part in parts)
        hint = (
            " For a sparse matrix per action, give np.stack([m.toarray() for m in them], axis=1)."
        )
        raise InputError(
            f"{name} must be a regular array of numbers.{hint if sparse else ''}", name
        ) from None


def check_shapes(transitions: Floats, rewards: Floats, leading: str | None) -> None:
    """Refuse tables other than [S, A, S] and [S, A], with or without any `leading` axis."""
    shape = transitions.shape
    if len(shape) not in (3, 3 + bool(leading)) or not transitions.size or shape[-1] != shape[-3]:
        swapped = len(shape) >= 3 and shape[-1] == shape[-2]
        hint = " It looks like [A, S, S]: pass transitions.swapaxes(-3, -2)." if swapped else ""
        stacked = f" or [{leading}, S, A, S]" if leading else ""
        raise InputError(
            f"transitions has shape {shape}; it must be [S, A, S]{stacked}.{hint}",
            "transitions",
        )
    if rewards.shape != shape[:-1]:
        raise InputError(
            f"rewards has shape {rewards.shape}; with transitions of shape {shape} it must be "
            f"{shape[:-1]}, a mean for each state and action.",
            "rewards",
        )


def place(axes: Sequence[str], index: Sequence[int]) -> str:
    """Return an index in words, by the last of `axes`."""
    return ", ".join(f"{axis} {at}" for axis, at in zip(axes[-len(index) :], index, strict=True))


def check_values(transitions: Floats, rewards: Floats, axes: Sequence[str]) -> None:
    """Refuse rows that are not distributions, and rewards that are not finite."""
    sums = transitions.sum(axis=-1)
    valid = (transitions.min(axis=-1) >= 0) & (abs(sums - 1) < TOLERANCE)
    if not valid.all():
        index = tuple(np.argwhere(~valid)[0])
        raise InputError(
            f"The transitions of {place(axes, index)} sum to {sums[index]:.6g} and their least is "
            f"{transitions[index].min():.6g}; they must sum to 1 and not be negative.",
            "transitions",
        )
    if not np.isfinite(rewards).all():
        index = tuple(np.argwhere(~np.isfinite(rewards))[0])
        raise InputError(
            f"The reward of {place(axes, index)} is {rewards[index]}; it must be finite.", "rewards"
        )


def check_unit_rewards(rewards: Floats, axes: Sequence[str], slack: float = 0) -> None:
    """Refuse rewards outside [0, 1]."""
    if not -slack <= rewards.min() <= rewards.max() <= 1 + slack:
        index = tuple(np.argwhere(~((rewards >= -slack) & (rewards <= 1 + slack)))[0])
        raise InputError(
            f"The reward of {place(axes, index)} is {rewards[index]:.6g}; it must be from 0 to 1.",
            "rewards",
        )


def check_start(start_state: object, n_states: int) -> int:
    """Validate a start state, and return it as an index."""
    if isinstance(start_state, int | float | np.number) and start_state in range(n_states):
        return int(start_state)
    raise InputError(
        f"start_state = {shown(start_state)} must be from 0 to {n_states - 1}.", "start_state"
    )


def packed(mask: Flags) -> tuple[Columns, Flags]:
    """Return the places of the set entries in each row of `mask`, and which are not padding."""
    width = int(mask.sum(axis=-1).max())
    columns = np.argsort(~mask, axis=-1, kind="stable")[..., :width]
    return columns.astype(np.uint32), np.take_along_axis(mask, columns, axis=-1)
