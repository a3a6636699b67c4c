"""Heatmaps of state × step, binned where there are too many of either."""

from typing import cast

import numpy as np

from cmdp_core.common.arrays import Array, Flags, Floats, uncompiled
from cmdp_core.common.bins import state_bins, step_bins
from cmdp_core.envs.environment import Environment
from cmdp_core.mdp.kernels import tolerance
from cmdp_core.mdp.model import MDP

ANY_ACTION = -1


def _best(q: Floats) -> Flags:
    top = q.max(axis=-1, keepdims=True)
    return np.asarray(q >= top - uncompiled(tolerance)(top))


def tied(q: Floats) -> Floats:
    """Return how many actions share the best value, […, H, S], from Q […, H, S, A]."""
    return np.asarray(_best(q).sum(axis=-1))


def quickest_policy(q: Floats) -> Floats:
    """Return an optimal policy for Q […, H, S, A] that does not dawdle.

    Of tied actions it takes the one that is best with fewer steps left.
    """
    later = np.flip(np.flip(q, -3).cumsum(axis=-3), -3)
    chosen = np.where(_best(q), later, -np.inf).argmax(axis=-1)
    return np.asarray(np.eye(q.shape[-1])[chosen])


def nearest_optimal_policy(q: Floats, policy: Floats) -> Floats:
    """Return an optimal policy for Q […, H, S, A] that equals `policy` wherever that is optimal."""
    kept = policy * _best(q)
    return np.asarray(kept + (1 - kept.sum(axis=-1, keepdims=True)) * quickest_policy(q))


def indifferent(q: Floats) -> Flags:
    """Return where there are several actions and all are equally good, […, H, S]."""
    return np.asarray((tied(q) == q.shape[-1]) & (q.shape[-1] > 1))


def reachable(mdp: MDP) -> Flags:
    """Return whether some policy can be in each state at each step, […, H, S]."""
    uniform = np.full(mdp.shape, 1 / mdp.shape[-1])
    return np.asarray(mdp.add_occupancy(uniform).any(axis=-1))


def _slices(first: Floats, each: Floats) -> Floats:
    return np.concatenate([first, each], axis=-1).swapaxes(-1, -3)


class Grid:
    """Turns [H, S, A] tables, or stacks of them, into [state bin, step bin] pictures."""

    def __init__(self, env: Environment) -> None:
        self.env = env
        self.steps, self.states = step_bins(env.horizon), state_bins(env.n_states)
        self.state_names = self.states.labels(env.states)
        self._step_sizes = (self.steps.last - self.steps.first + 1.0)[:, None, None]

    def total(self, table: Floats) -> Floats:
        """Sum a table […, H, S, A] within bins, to […, step bin, state bin, A]."""
        return self.steps.reduce(self.states.reduce(table, -2), -3)

    def shares(self, sums: Floats) -> Floats:
        """Average binned sums within step bins, to [all actions and then each, state, step]."""
        mean = sums / self._step_sizes
        return _slices(mean.sum(axis=-1, keepdims=True), mean)

    def bonuses(self, bonus: Floats, policy: Floats, where: Flags) -> Floats:
        """Return [the policy's action and then each, state, step], with NaN outside `where`."""
        shown = np.where(self._anywhere(where)[..., None], self._sample(bonus), np.nan)
        return _slices((shown * self._sample(policy)).sum(axis=-1, keepdims=True), shown)

    def choices(self, policy: Floats, where: Flags, free: Flags | None = None) -> Floats:
        """Return the likeliest action, [state, step], with NaN outside `where`.

        It is `ANY_ACTION` where the policy is uniform or the choice is `free`.
        """
        rows = self._sample(policy)
        any_will_do = (rows.max(axis=-1) == rows.min(axis=-1)) & (rows.shape[-1] > 1)
        if free is not None:
            any_will_do |= self._sample(free[..., None])[..., 0]
        chosen = np.where(any_will_do, ANY_ACTION, rows.argmax(axis=-1))
        return np.asarray(np.where(self._anywhere(where), chosen, np.nan).swapaxes(-1, -2))

    def _sample(self, table: Array) -> Array:
        """Return the entries at the middle of each bin."""
        if self.steps.grouped or self.states.grouped:
            return cast(Array, table[..., self.steps.middle[:, None], self.states.middle, :])
        return table

    def _anywhere(self, flags: Flags) -> Flags:
        """Return whether any entry of each bin is set, [step, state]."""
        return np.asarray(self.total(flags.astype(float)[..., None])[..., 0] > 0)
