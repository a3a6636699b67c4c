"""What a world may tell a learner about its moves, short of any chance or reward."""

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
        """Nothing is known."""
        columns = all_columns(n_states, n_actions, n_states)
        return cls(columns, np.ones(columns.shape, bool))

    @classmethod
    def among(cls, columns: NDArray[np.integer], possible: Flags | bool = True) -> "Successors":
        """From columns in which a state may be repeated. Its first possible place counts."""
        allowed = np.broadcast_to(possible, columns.shape)
        same = (columns[..., :, None] == columns[..., None, :]) & allowed[..., None, :]
        repeated = np.tril(same, -1).any(axis=-1)
        return cls(columns.astype(np.uint32, order="C"), allowed & ~repeated)

    @property
    def uniform(self) -> Floats:
        """Equal chances for the possible ones."""
        return np.asarray(self.possible / self.possible.sum(axis=-1, keepdims=True))

    @property
    def counts(self) -> tuple[int, int]:
        """The possible (s, a, s′), and the columns of a pair."""
        return int(self.possible.sum()), self.columns.shape[2]


class Anchors(NamedTuple):
    """A few places that stand for many states.

    State s acts like anchor `near[s, i]` with chance `weight[s, i]`. A move ends at an anchor j,
    and `landing[j]` then draws the next state.
    """

    near: Ints
    weight: Floats
    landing: Floats
