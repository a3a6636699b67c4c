"""Block-diagonal Gram matrices, one per step or one for all: Σ_h = λI + Σ φφᵀ.

λ changes in every episode, so an inverse cannot be updated by rank one. Each plan inverts
afresh, but only the blocks that its features touch.
"""

from functools import cache

import numpy as np
from numpy import uint64 as unsigned

from cmdp_core.common.arrays import Columns, Floats, Ints, in_place_kernel, kernel
from cmdp_core.envs.features import Features
from cmdp_core.mdp.kernels import shared
from cmdp_core.mdp.sampling import Samples
from cmdp_core.mdp.systems import invert, place_of, zero_systems
from cmdp_core.oracles.history import History


@in_place_kernel
def add_samples(
    values: Floats,
    block: Columns,
    offset: Columns,
    steps: Ints,
    states: Ints,
    actions: Ints,
    rewards: Floats,
    counts: Floats,
    sums: Floats,
    kept: int,
) -> None:
    """Add each sample's (φφᵀ | φ·r) to the `sums` of so many `kept` steps, `counts` times."""
    size = sums.shape[1]
    for n in range(len(states)):
        s, a, step = states[n], actions[n], shared(steps[n], len(values))
        group, lane = place_of(sums, block[s, a] * kept + shared(steps[n], kept))
        first = offset[s, a]
        for i in range(values.shape[3]):
            entry = counts[n] * values[step, s, a, i]
            sums[group, first + i, size, lane] += entry * rewards[n]
            for j in range(i, values.shape[3]):
                sums[group, first + i, first + j, lane] += entry * values[step, s, a, j]


@kernel
def _of_blocks(sums: Floats, blocks: Columns, steps: int) -> Floats:
    """Return a copy of the sums of some blocks."""
    size = sums.shape[1]
    chosen = zero_systems(len(blocks) * steps, size, 1)
    for k in range(len(blocks)):
        for h in range(steps):
            group, lane = place_of(chosen, k * steps + h)
            from_group, from_lane = place_of(sums, blocks[k] * steps + h)
            for i in range(size):
                for j in range(i, size + 1):
                    chosen[group, i, j, lane] = sums[from_group, i, j, from_lane]
    return chosen


@kernel
def solve(
    values: Floats,
    block: Columns,
    offset: Columns,
    sums: Floats,
    regulariser: float,
    norms: Floats,
    fits: Floats,
) -> None:
    """Do `Gram.solve` into `norms` and `fits`. The features may have a first axis of contexts."""
    steps, (own_steps, n_states, n_actions, width) = norms.shape[-3], values.shape[-4:]
    pairs, size = n_states * n_actions, unsigned(sums.shape[1])
    # Of more blocks than there are features, only each feature's own is inverted.
    by_feature = len(sums) * sums.shape[3] > steps * block.size
    solved = _of_blocks(sums, block.ravel(), steps) if by_feature else sums.copy()
    invert(solved, regulariser)  # (Σ⁻¹ | η̂)
    for c in range(block.size // pairs):
        for pair in range(unsigned(pairs)):
            feature = unsigned(c * pairs) + pair
            number, first = feature if by_feature else block.flat[feature], offset.flat[feature]
            for h in range(steps):
                group, lane = place_of(solved, number * unsigned(steps) + unsigned(h))
                row = unsigned((c * own_steps + shared(h, own_steps)) * pairs) + pair
                source, norm, fit = row * unsigned(width), 0.0, 0.0
                for i in range(unsigned(width)):
                    entry = values.flat[source + i]
                    if entry != 0:
                        total = entry / 2 * solved[group, first + i, first + i, lane]
                        for j in range(i + unsigned(1), unsigned(width)):
                            inverse = solved[group, first + i, first + j, lane]
                            total += values.flat[source + j] * inverse
                        norm += 2 * entry * total
                        fit += entry * solved[group, first + i, size, lane]
                cell = unsigned((c * steps + h) * pairs) + pair
                norms.flat[cell], fits.flat[cell] = max(norm, 0.0), min(max(fit, 0.0), 1.0)


@cache
def _each_step_once(horizon: int) -> tuple[Ints, Floats]:
    return np.arange(horizon), np.ones(horizon)


class Gram:
    """The sums Σ φφᵀ and Σ φ·r over the samples so far. If `steps` is 1, all steps share them."""

    def __init__(self, steps: int, layout: Features) -> None:
        self.steps, self._shape = steps, (steps, *layout.block.shape)
        self._sums = zero_systems(layout.blocks * steps, layout.size, 1)  # by block, then by step

    def add(self, features: Features, samples: Samples) -> None:
        """Account for one episode, which has one sample for each step."""
        (values, block, offset, _, _), (states, actions, rewards, _) = features, samples
        steps, once = _each_step_once(len(states))
        add_samples(
            values, block, offset, steps, states, actions, rewards, once, self._sums, self.steps
        )

    def add_rows(self, features: Features, rows: History) -> None:
        """Account for some rows of a history, which are all of the context of `features`."""
        steps, states, actions = np.array([rows.steps, rows.states, rows.actions])
        rewards, counts = np.array([rows.rewards, rows.counts])
        add_samples(*features[:3], steps, states, actions, rewards, counts, self._sums, self.steps)

    def solve(self, features: Features, regulariser: float) -> tuple[Floats, Floats]:
        """Return ‖φ‖² in the norm of Σ⁻¹, and the ridge estimate ⟨φ, Σ⁻¹Σφr⟩ clipped to [0, 1].

        They have a first axis of contexts if the features have one.
        """
        values, block, offset, _, _ = features
        shape = self._shape if block.ndim == 2 else (len(block), *self._shape)
        norms, fits = np.empty(shape), np.empty(shape)
        solve(values, block, offset, self._sums, regulariser, norms, fits)
        return norms, fits
