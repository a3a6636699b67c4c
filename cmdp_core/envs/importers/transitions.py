"""A log as clean transitions: what `cleaning` makes of any log, and what the fit takes."""

from typing import NamedTuple

import numpy as np

from cmdp_core.common.arrays import Flags, Floats, Ints

MISSING = -1  # an empty cell of states or actions


def numbered(codes: Ints) -> tuple[Ints, Ints]:
    """Return the distinct codes in order, and each code's place among them, without sorting all."""
    import pandas as pd

    index, distinct = pd.factorize(codes, sort=True)
    return distinct, index


class Transitions(NamedTuple):
    """The rows of a log as parallel arrays, by episode and then by step."""

    row: Ints  # the place in the file
    first: Flags  # of its episode
    context: Ints
    state: Ints
    action: Ints
    reward: Floats
    next_state: Ints
    terminated: Flags  # nothing more can be earned
    truncated: Flags  # the recording stops, though the world goes on
    censored: Flags  # the reward counts, and where the row led does not

    def some(self, which: Ints | Flags) -> "Transitions":
        """Return those that indices or a mask pick."""
        return Transitions._make(column[which] for column in self)

    def preceded_by(self, states: Ints) -> "Transitions":
        """Begin each episode one step earlier, in its one of `states`, with action and reward 0."""
        at = np.flatnonzero(self.first)
        added = Transitions._make(np.zeros_like(column[at]) for column in self)._replace(
            first=self.first[at], context=self.context[at], state=states, next_state=self.state[at]
        )
        later = self._replace(first=np.zeros_like(self.first))
        return Transitions._make(
            np.insert(column, at, new) for column, new in zip(later, added, strict=True)
        )

    @property
    def episode(self) -> Ints:
        """Each row's episode, from 0."""
        return np.cumsum(self.first) - 1

    @property
    def step(self) -> Ints:
        """Each row's step in its episode, from 0."""
        return np.arange(len(self.first)) - np.flatnonzero(self.first)[self.episode]

    @property
    def last(self) -> Flags:
        """Whether each row is the last of its episode."""
        return np.roll(self.first, -1)

    @property
    def ended(self) -> Flags:
        """Whether each row says that its episode ends."""
        return self.terminated | self.truncated

    @property
    def joined(self) -> Flags:
        """Whether each row begins where the one before led."""
        return np.append(False, self.state[1:] == self.next_state[:-1])

    @property
    def pair(self) -> Ints:
        """A number that rows share if they have the same state and action."""
        return np.asarray(self.state * (self.action.max() + 1) + self.action)

    @property
    def triple(self) -> Ints:
        """A number that rows share if they also have the same next state."""
        return np.asarray(self.pair * (self.next_state.max() + 2) + self.next_state + 1)


class Log(NamedTuple):
    """Clean transitions, with the labels that their numbers stand for. Each action has a row."""

    transitions: Transitions
    states: list[str]
    actions: list[str]
    contexts: list[str]  # empty if only their features tell them apart
    vectors: Floats | None  # [context, d]
