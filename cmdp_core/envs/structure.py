"""What a world may tell a learner about its transitions, short of their probabilities."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cmdp_core.common.arrays import Columns, Flags, Floats, Ints
from cmdp_core.mdp.model import all_columns


class Successors(NamedTuple):
    """Where each action can lead: to `columns[s, a, i]` wherever `possible[s, a, i]`."""

    columns: Columns
    possible: Flags

    @classmethod
    def anywhere(cls, n_states: int, n_actions: int) -> "Successors":
        """Return the successors of a world in which any state may follow any other."""
        columns = all_columns(n_states, n_actions, n_states)
        return cls(columns, np.ones(columns.shape, bool))

    @classmethod
    def among(cls, columns: NDArray[np.integer], possible: Flags | bool = True) -> "Successors":
        """Return the successors in columns [S, A, k]. A repeated state counts only once."""
        allowed = np.broadcast_to(possible, columns.shape)
        same = (columns[..., :, None] == columns[..., None, :]) & allowed[..., None, :]
        repeated = np.tril(same, -1).any(axis=-1)
        return cls(columns.astype(np.uint32, order="C"), allowed & ~repeated)

    @property
    def uniform(self) -> Floats:
        """Equal probabilities for the possible successors, [S, A, k]."""
        return np.asarray(self.possible / self.possible.sum(axis=-1, keepdims=True))

    @property
    def counts(self) -> tuple[int, int]:
        """The number of possible (s, a, s′), and the number of columns of a pair."""
        return int(self.possible.sum()), self.columns.shape[2]


class Anchors(NamedTuple):
    """A few places that stand for many states.

    State s acts like anchor `near[s, i]` with probability `weight[s, i]`. A transition ends at an
    anchor j, and `landing[j]` then draws the next state.
    """

    near: Ints
    weight: Floats
    landing: Floats
