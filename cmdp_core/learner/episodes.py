"""A user's episodes, checked and turned into samples. All arrays have a row for each episode."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.common.arrays import Flags, Floats, Ints
from cmdp_core.common.errors import InputError
from cmdp_core.envs.contexts import Context
from cmdp_core.learner.unknown import ANYWHERE, Outline
from cmdp_core.mdp.sampling import Samples
from cmdp_core.mdp.tables import as_numbers

SLACK = 1e-6  # relative, so that a number of 32 bits at a bound passes


class Episodes(NamedTuple):
    """Episodes in the user's own states and units."""

    contexts: Sequence[Context]
    states: Ints  # [N, H + 1]
    actions: Ints  # [N, H]
    rewards: Floats  # [N, H]

    @classmethod
    def checked(
        cls, outline: Outline, horizon: int, contexts: Sequence[Context], *columns: Sequence[Any]
    ) -> "Episodes":
        """Validate the states, actions and rewards of episodes in some valid contexts.

        Raises:
            InputError: If one does not fit the outline. The message names its first wrong entry.
        """
        states = _indices("states", columns[0], horizon + 1, len(outline.states))
        actions = _indices("actions", columns[1], horizon, len(outline.actions))
        rewards = _rows("rewards", columns[2], horizon)
        low, high = outline.reward_offset, outline.reward_offset + outline.reward_scale
        slack = SLACK * max(abs(low), abs(high))
        inside = (rewards >= low - slack) & (rewards <= high + slack)
        _refuse("rewards", rewards, ~inside, f"the reward_range is {low:g} to {high:g}")
        start, firsts = outline.start_state, states[:, :1]
        if isinstance(start, int):
            hint = f"start_state is {start}. If the start varies, give start_state={ANYWHERE!r}"
            _refuse("states", firsts, firsts != start, hint)
        else:
            rows = np.array([[context if isinstance(context, int) else 0] for context in contexts])
            _refuse(
                "states", firsts, start[rows, firsts] == 0, "start_state gives it probability 0"
            )
        if outline.support is not None:
            barred = np.zeros(states.shape, bool)
            barred[:, 1:] = ~outline.support[states[:, :-1], actions, states[:, 1:]]
            _refuse("states", states, barred, "support rules out the transition that led there")
        return cls(contexts, states, actions, rewards)

    def samples(self, outline: Outline) -> Samples:
        """Return them on the learner's scale. A random start adds a first step with action 0."""
        _, states, actions, rewards = self
        rewards = ((rewards - outline.reward_offset) / outline.reward_scale).clip(0, 1)
        if outline.random_start:
            states = np.insert(states, 0, len(outline.states), axis=1)
            actions, rewards = np.insert(actions, 0, 0, axis=1), np.insert(rewards, 0, 0, axis=1)
        return Samples(states[:, :-1].copy(), actions.copy(), rewards, states[:, 1:].copy())


def _rows(name: str, given: Sequence[Any], length: int) -> Floats:
    values = as_numbers(name, given)
    if (shape := values.shape[1:]) != (length,):
        has = f"length {shape[0]}" if len(shape) == 1 else f"shape {shape}"
        rule = "one more than the horizon" if name == "states" else "the horizon"
        raise InputError(f"{name} has {has}; its length must be {length}, {rule}.", name)
    return values


def _indices(name: str, given: Sequence[Any], length: int, count: int) -> Ints:
    values = _rows(name, given, length)
    wrong = values != np.minimum(np.floor(abs(values)), count - 1)
    _refuse(name, values, wrong, f"give a whole number from 0 to {count - 1}")
    return values.astype(np.int64)


def _refuse(name: str, values: Floats | Ints, wrong: Flags, why: str) -> None:
    """Raise an error that names the first of `values` for which `wrong` holds, if any does."""
    if np.count_nonzero(wrong):
        episode, at = np.argwhere(wrong)[0]
        raise InputError(f"{name}[{at}] = {values[episode, at]:g} is not allowed: {why}.", name)
