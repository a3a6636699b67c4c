"""Heatmaps of state × step, binned where there are too many of either."""

from typing import cast

import numpy as np

from cmdp_core.common.arrays import Array, Flags, Floats, kernel, uncompiled
from cmdp_core.common.bins import state_bins, step_bins
from cmdp_core.envs.environment import Environment
from cmdp_core.mdp.kernels import tolerance
from cmdp_core.mdp.model import MDP

ANY_ACTION = -1


def tied(q: Floats) -> Floats:
    """Return how many actions share the best value, […, H, S], from Q […, H, S, A]."""
    top = q.max(axis=-1, keepdims=True)
    return np.asarray((q >= top - uncompiled(tolerance)(top)).sum(axis=-1))


def quickest_policy(q: Floats) -> Floats:
    """Return an optimal policy for Q […, H, S, A] that does not dawdle.

    Of tied actions it takes the one that is best with fewer steps left.
    """
    return nearest_optimal_policy(q, np.zeros(q.shape))


def nearest_optimal_policy(q: Floats, policy: Floats) -> Floats:
    """Return an optimal policy for Q […, H, S, A] that equals `policy` wherever that is optimal.

    Elsewhere it is the `quickest_policy`.
    """
    nearest, shape = np.array(policy), (-1, *q.shape[-3:])
    _make_optimal(np.array(q).reshape(shape), nearest.reshape(shape))
    return nearest


@kernel
def _make_optimal(q: Floats, policy: Floats) -> None:
    """Move the probability of actions that are not optimal to the quickest one that is."""
    count, horizon, n_states, n_actions = q.shape
    later = np.empty(n_actions)  # each action's Q, summed over this step and the later ones
    for n in range(count):
        for s in range(n_states):
            for h in range(horizon - 1, -1, -1):
                best = q[n, h, s, 0]
                for a in range(n_actions):
                    later[a] = q[n, h, s, a] + (later[a] if h + 1 < horizon else 0.0)
                    best = max(best, q[n, h, s, a])
                floor, quickest, kept = best - tolerance(best), -1, 0.0
                for a in range(n_actions):
                    if q[n, h, s, a] < floor:
                        policy[n, h, s, a] = 0.0
                    elif quickest < 0 or later[a] > later[quickest]:
                        quickest = a
                    kept += policy[n, h, s, a]
                policy[n, h, s, quickest] += 1 - kept


def indifferent(q: Floats) -> Flags:
    """Return where there are several actions and all are equally good, […, H, S]."""
    return np.asarray((tied(q) == q.shape[-1]) & (q.shape[-1] > 1))


def reachable(mdp: MDP) -> Flags:
    """Return whether some policy can be in each state at each step, […, H, S]."""
    uniform = np.full(mdp.shape, 1 / mdp.shape[-1])
    return np.asarray(mdp.add_occupancy(uniform)[..., 0] > 0)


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
