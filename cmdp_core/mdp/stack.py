"""The MDPs of several contexts in one set of arrays, so that one call plans them all."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.mdp.model import MDP, Dynamics


@lru_cache(maxsize=32)
def own_picks(contexts: int, horizon: int) -> Ints:
    """Return the picks in which row j takes model j at every step."""
    return np.arange(contexts).repeat(horizon).reshape(contexts, horizon)


def stack(mdps: Sequence[MDP]) -> MDP:
    """Join MDPs into one that has a first axis of contexts."""
    first = mdps[0]
    if len(mdps) == 1:
        return MDP(first.dynamics, first.pick[None], first.means[None], first.start_state)
    weights, columns, emission = first.dynamics
    if not all(_alike(mdp.dynamics, first.dynamics) for mdp in mdps):
        dense = [MDP.from_tables(m.transitions, m.rewards, 0, m.start_state) for m in mdps]
        return stack(dense)
    picks = [mdp.pick for mdp in mdps]
    weights = _picked([mdp.dynamics.weights for mdp in mdps], picks)
    if emission.size:
        emission = _picked([mdp.dynamics.emission for mdp in mdps], picks)
    dynamics, means = Dynamics(weights, columns, emission), _together([mdp.means for mdp in mdps])
    return MDP(dynamics, own_picks(len(mdps), len(first.pick)), means, first.start_state)


def _alike(one: Dynamics, other: Dynamics) -> bool:
    """Say whether two models have the same successors, which a user's need not."""
    same_columns = one.columns is other.columns or np.array_equal(one.columns, other.columns)
    return same_columns and one.emission.shape[2:] == other.emission.shape[2:]


def _picked(factors: Sequence[Floats], picks: Sequence[Ints]) -> Floats:
    """Stack, of each context's factor [J, H, …], the part that its picks use."""
    if len(factors[0]) == 1 and all(factor is factors[0] for factor in factors):
        return factors[0]

    def used(factor: Floats, pick: Ints) -> Floats:
        if len(factor) == 1 or len(set(pick.tolist())) == 1:
            return np.asarray(factor[pick[0] % len(factor)])
        return np.asarray(factor[pick, np.arange(len(pick)) % factor.shape[1]])

    return _together(list(map(used, factors, picks)))


def _together(tables: Sequence[Floats]) -> Floats:
    """Stack tables whose first axis has either one step or all of them."""
    uneven = len(set(map(len, tables))) > 1
    return np.array(np.broadcast_arrays(*tables) if uneven else tables)
