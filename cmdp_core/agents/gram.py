"""Block-diagonal Gram matrices, one per step or one for all: Σ_h = λI + Σ φφᵀ.

λ changes in every episode, so an inverse cannot be updated by rank one. Each plan inverts
afresh, but only the blocks that its features touch.
"""

from functools import cache

import numpy as np
from numpy import uint64 as unsigned

from cmdp_core.common.arrays import Columns, Floats, Ints, inlined_kernel, kernel
from cmdp_core.envs.features import Features
from cmdp_core.mdp.kernels import shared
from cmdp_core.mdp.sampling import Samples
from cmdp_core.oracles.history import History


@kernel
def add_samples(
    values: Floats,
    block: Columns,
    offset: Columns,
    steps: Ints,
    states: Ints,
    actions: Ints,
    rewards: Floats,
    counts: Floats,
    outer: Floats,
    moment: Floats,
) -> None:
    """Add each sample's φφᵀ to `outer` and its φ·r to `moment`, so many times."""
    for n in range(len(states)):
        s, a, step = states[n], actions[n], shared(steps[n], len(values))
        b, first, kept = block[s, a], offset[s, a], shared(steps[n], len(outer))
        for i in range(values.shape[3]):
            entry = counts[n] * values[step, s, a, i]
            moment[kept, b, first + i] += entry * rewards[n]
            for j in range(values.shape[3]):
                outer[kept, b, first + i, first + j] += entry * values[step, s, a, j]


@inlined_kernel
def _invert(matrix: Floats) -> None:
    """Invert a positive definite matrix in place, by Gauss–Jordan without pivoting."""
    size = len(matrix)
    for pivot in range(size):
        scale = 1.0 / matrix[pivot, pivot]
        matrix[pivot, pivot] = 1.0
        for j in range(size):
            matrix[pivot, j] *= scale
        for i in range(size):
            if i != pivot and matrix[i, pivot] != 0:
                factor, matrix[i, pivot] = matrix[i, pivot], 0.0
                for j in range(size):
                    matrix[i, j] -= factor * matrix[pivot, j]


@kernel
def solve(
    values: Floats,
    block: Columns,
    offset: Columns,
    outer: Floats,
    moment: Floats,
    regulariser: float,
    out: Floats,
) -> None:
    """Do `Gram.solve` for a batch of contexts, into `out` [norm or fit, C, steps, S, A]."""
    steps, blocks, size = moment.shape
    kept = block.shape[2] if blocks > 1 else 1  # an action's block may come back in each state
    inverses, estimates = np.empty((kept, size, size)), np.empty((kept, size))
    inverted = np.empty(kept, np.int64)
    for h in range(steps):
        step, inverted[:] = unsigned(shared(h, values.shape[1])), -1
        for s in range(block.shape[1]):
            for a in range(block.shape[2]):
                for c in range(len(block)):
                    b, first = block[c, s, a], offset[c, s, a]
                    at = unsigned(a if a < kept else 0)
                    inverse, estimate = inverses[at], estimates[at]
                    if b != inverted[at]:
                        inverted[at] = b
                        for i in range(size):
                            for j in range(size):
                                inverse[i, j] = outer[h, b, i, j] + (regulariser if i == j else 0.0)
                        _invert(inverse)
                        for i in range(size):
                            total = 0.0
                            for j in range(size):
                                total += inverse[i, j] * moment[h, b, j]
                            estimate[i] = total
                    norm, fit = 0.0, 0.0
                    for i in range(values.shape[4]):
                        row, total, entry = first + unsigned(i), 0.0, values[c, step, s, a, i]
                        if entry != 0:
                            for j in range(values.shape[4]):
                                total += (
                                    inverse[row, first + unsigned(j)] * values[c, step, s, a, j]
                                )
                            norm, fit = norm + entry * total, fit + entry * estimate[row]
                    out[0, c, h, s, a] = max(norm, 0.0)
                    out[1, c, h, s, a] = min(max(fit, 0.0), 1.0)


@cache
def _each_step_once(horizon: int) -> tuple[Ints, Floats]:
    return np.arange(horizon), np.ones(horizon)


class Gram:
    """The sums Σ φφᵀ and Σ φ·r over the samples so far. With `horizon` 1, all steps share them."""

    def __init__(self, horizon: int, layout: Features) -> None:
        self.outer = np.zeros((horizon, layout.blocks, layout.size, layout.size))
        self.moment = np.zeros((horizon, layout.blocks, layout.size))
        self._shape = (horizon, *layout.block.shape)

    def add(self, features: Features, samples: Samples) -> None:
        """Account for one episode, which has one sample for each step."""
        steps, once = _each_step_once(len(samples.states))
        add_samples(*features[:3], steps, *samples[:3], once, self.outer, self.moment)

    def add_rows(self, features: Features, rows: History) -> None:
        """Account for some rows of a history, which are all of the context of `features`."""
        steps, states, actions = np.array([rows.steps, rows.states, rows.actions])
        rewards, counts = np.array([rows.rewards, rows.counts])
        add_samples(*features[:3], steps, states, actions, rewards, counts, self.outer, self.moment)

    def solve(self, features: Features, regulariser: float) -> tuple[Floats, Floats]:
        """Return ‖φ‖² in the norm of Σ⁻¹, and the ridge estimate ⟨φ, Σ⁻¹Σφr⟩ clipped to [0, 1].

        They have a first axis of contexts if the features have one.
        """
        values, block, offset, _, _ = features
        if alone := block.ndim == 2:
            values, block, offset = values[None], block[None], offset[None]
        out = np.empty((2, len(block), *self._shape))
        solve(values, block, offset, self.outer, self.moment, regulariser, out)
        return (out[0, 0], out[1, 0]) if alone else (out[0], out[1])
