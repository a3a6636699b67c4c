"""The running losses of a list's candidates: [1, J] if pooled over steps, else [H, J]."""

import math
from typing import Literal

import numpy as np

from cmdp_core.common.arrays import Columns, Floats, Ints, in_place_kernel, reordering_kernel
from cmdp_core.envs.prior import Models, Prior
from cmdp_core.mdp.kernels import shared, tolerance
from cmdp_core.mdp.sampling import Samples
from cmdp_core.oracles.base import Ranking

_TINY = 1e-20  # a product of probabilities that goes into the loss before it can underflow


@reordering_kernel
def _best(losses: Floats, misses: Ints, order: Ints, best: Ints) -> bool:
    """Pick for each step by the fewest misses, then the least loss, then the first in `order`.

    Return whether any pick has changed.
    """
    changed = False
    for row in range(len(losses)):
        fewest, least = misses[row, 0], np.inf
        for j in range(len(order)):
            fewest = min(fewest, misses[row, j])
        for j in range(len(order)):
            loss = losses[row, j] if misses[row, j] == fewest else np.inf
            least = loss if loss < least else least
        least += tolerance(least)
        for j in order:
            if losses[row, j] <= least and misses[row, j] == fewest:
                changed, best[row] = changed or best[row] != j, j
                break
    for h in range(len(losses), len(best)):
        best[h] = best[0]
    return changed


@in_place_kernel
def add_log_losses(
    weights: Floats,
    columns: Columns,
    emission: Floats,
    states: Ints,
    actions: Ints,
    next_states: Ints,
    work: Floats,
    losses: Floats,
    misses: Ints,
    order: Ints,
    best: Ints,
) -> bool:
    """Add each candidate's log loss on an episode's transitions, and return `_best`.

    `work` [2, J] is space to work in. Where steps share a loss, their probabilities are multiplied
    for as long as that is safe, since logarithms are slow.
    """
    probability, product = work[0], work[1]
    product[:] = 1.0
    for h in range(len(states)):
        s, a, arrival = np.uint64(states[h]), np.uint64(actions[h]), np.uint64(next_states[h])
        step, row = np.uint64(shared(h, weights.shape[1])), np.uint64(shared(h, len(losses)))
        for j in range(len(order)):
            probability[j] = 0.0
        for i in range(columns.shape[2]):
            column = columns[s, a, i]
            if column < emission.shape[2]:
                layer = shared(h, emission.shape[1])
                for j in range(len(order)):
                    landing = emission[shared(j, len(emission)), layer, column, arrival]
                    probability[j] += weights[shared(j, len(weights)), step, s, a, i] * landing
            elif column == arrival + np.uint64(emission.shape[2]):
                for j in range(len(order)):
                    probability[j] += weights[shared(j, len(weights)), step, s, a, i]
        last = len(losses) > 1 or h + 1 == len(states)  # of the steps that share this loss
        for j in range(len(order)):
            if probability[j] > 0:
                product[j] *= probability[j]
            else:
                misses[row, j] += 1
            if (last and product[j] != 1) or product[j] < _TINY:
                losses[row, j] -= math.log(product[j])
                product[j] = 1.0
    return _best(losses, misses, order, best)


@in_place_kernel
def add_reward_losses(
    means: Floats,
    states: Ints,
    actions: Ints,
    rewards: Floats,
    bernoulli: bool,
    losses: Floats,
    misses: Ints,
    order: Ints,
    best: Ints,
) -> bool:
    """Add each candidate's loss on an episode's rewards, and return `_best`."""
    for h in range(len(states)):
        s, a = np.uint64(states[h]), np.uint64(actions[h])
        step, row = np.uint64(shared(h, means.shape[1])), np.uint64(shared(h, len(losses)))
        for j in range(len(order)):
            error = abs(means[j, step, s, a] - rewards[h])
            if not bernoulli:
                losses[row, j] += error * error
            elif error < 1:
                losses[row, j] -= math.log1p(-error)
            else:
                misses[row, j] += 1
    return _best(losses, misses, order, best)


class Losses:
    """Running losses per candidate. Ties go by an order drawn once.

    A miss is a sample to which a candidate gave probability 0. It puts the candidate out; if all
    are out, those with the fewest misses remain.
    """

    def __init__(self, prior: Prior, rng: np.random.Generator, per_step: bool, log: bool) -> None:
        shape = (prior.horizon if per_step else 1, prior.n_candidates)
        self.losses, self.misses, self.log = np.zeros(shape), np.zeros(shape, np.int64), log
        self.order = rng.permutation(prior.n_candidates)
        self.best: Ints = prior.picks[self.order[0]].copy()  # at each step
        self._arrays = self.losses, self.misses, self.order, self.best  # as the kernels take them
        self._work = np.empty((2, prior.n_candidates))

    def add_transitions(self, models: Models, samples: Samples) -> bool:
        """Account for an episode's transitions in `models`' context. Say whether `best` changed."""
        states, actions, _, next_states = samples
        weights, columns, emission = models.dynamics
        return add_log_losses(
            weights, columns, emission, states, actions, next_states, self._work, *self._arrays
        )

    def add_rewards(self, models: Models, samples: Samples) -> bool:
        """Do the same for its rewards. Their log loss needs them to be 0 or 1."""
        states, actions, rewards, _ = samples
        return add_reward_losses(models.rewards, states, actions, rewards, self.log, *self._arrays)

    def tied(self) -> Ints:
        """Return the whole candidates that fit as well as the best, in their order."""
        losses, misses, best = self.losses[0], self.misses[0], self.best[0]
        level = (misses == misses[best]) & (losses - losses[best] <= tolerance(losses[best]))
        return np.asarray(self.order[level[self.order]])

    def ranking(self, kind: Literal["dynamics", "reward"]) -> Ranking:
        """Return a copy of the losses, for the explanation of an episode."""
        name = "Log loss" if self.log else "Squared error"
        return Ranking(
            kind, name, self.losses.copy(), self.misses.copy(), self.order.copy(), self.best.copy()
        )
