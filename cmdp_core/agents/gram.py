"""Block-diagonal Gram matrices, one per step or one for all: Σ_h = λI + Σ φφᵀ.

λ changes in every episode, so an inverse cannot be updated by rank one. Each plan inverts
afresh, but only the blocks that its features touch.
"""

import numpy as np

from cmdp_core.common.arrays import Columns, Floats, Ints, kernel
from cmdp_core.envs.features import Features
from cmdp_core.mdp.kernels import shared
from cmdp_core.mdp.sampling import Samples


@kernel
def add_samples(
    values: Floats,
    block: Columns,
    offset: Columns,
    states: Ints,
    actions: Ints,
    rewards: Floats,
    outer: Floats,
    moment: Floats,
) -> None:
    """`Gram.add`."""
    for h in range(len(states)):
        s, a, step = states[h], actions[h], shared(h, len(values))
        b, first, kept = block[s, a], offset[s, a], shared(h, len(outer))
        for i in range(values.shape[3]):
            moment[kept, b, first + i] += values[step, s, a, i] * rewards[h]
            for j in range(values.shape[3]):
                outer[kept, b, first + i, first + j] += (
                    values[step, s, a, i] * values[step, s, a, j]
                )


@kernel
def solve_blocks(
    values: Floats,
    block: Columns,
    offset: Columns,
    outer: Floats,
    moment: Floats,
    regulariser: float,
    norms: Floats,
    fitted: Floats,
) -> None:
    """`Gram.solve`."""
    horizon, blocks, size = moment.shape
    inverse, estimate = np.empty((blocks, size, size)), np.empty((blocks, size))
    inverted_at = np.zeros(blocks, np.int64)
    for h in range(horizon):
        step = np.uint64(shared(h, len(values)))
        for s in range(block.shape[0]):
            for a in range(block.shape[1]):
                b, first = block[s, a], offset[s, a]
                if inverted_at[b] <= h:
                    inverted_at[b] = h + 1
                    for i in range(size):
                        for j in range(size):
                            inverse[b, i, j] = outer[h, b, i, j] + (regulariser if i == j else 0.0)
                    # Gauss–Jordan in place. A positive definite block needs no pivoting.
                    for pivot in range(size):
                        scale = 1.0 / inverse[b, pivot, pivot]
                        inverse[b, pivot, pivot] = 1.0
                        for j in range(size):
                            inverse[b, pivot, j] *= scale
                        for i in range(size):
                            if i != pivot:
                                factor, inverse[b, i, pivot] = inverse[b, i, pivot], 0.0
                                for j in range(size):
                                    inverse[b, i, j] -= factor * inverse[b, pivot, j]
                    for i in range(size):
                        total = 0.0
                        for j in range(size):
                            total += inverse[b, i, j] * moment[h, b, j]
                        estimate[b, i] = total
                norm, fit = 0.0, 0.0
                for i in range(values.shape[3]):
                    row, total = first + np.uint64(i), 0.0
                    for j in range(values.shape[3]):
                        total += inverse[b, row, first + np.uint64(j)] * values[step, s, a, j]
                    norm += values[step, s, a, i] * total
                    fit += values[step, s, a, i] * estimate[b, row]
                norms[h, s, a] = max(norm, 0.0)
                fitted[h, s, a] = min(max(fit, 0.0), 1.0)


class Gram:
    """The sums Σ φφᵀ and Σ φ·r over the samples so far. With `horizon` 1, all steps share them."""

    def __init__(self, horizon: int, layout: Features) -> None:
        self.outer = np.zeros((horizon, layout.blocks, layout.size, layout.size))
        self.moment = np.zeros((horizon, layout.blocks, layout.size))
        self._shape = (horizon, *layout.block.shape)

    def add(self, features: Features, samples: Samples) -> None:
        """Account for one sample per step."""
        add_samples(*features[:3], *samples[:3], self.outer, self.moment)

    def solve(self, features: Features, regulariser: float) -> tuple[Floats, Floats]:
        """‖φ‖² in the norm of Σ⁻¹, and the ridge estimate ⟨φ, Σ⁻¹Σφr⟩ clipped to [0, 1]."""
        norms, fitted = np.empty(self._shape), np.empty(self._shape)
        solve_blocks(*features[:3], self.outer, self.moment, regulariser, norms, fitted)
        return norms, fitted
