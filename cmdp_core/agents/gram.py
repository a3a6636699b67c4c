"""Block-diagonal Gram matrices, one per step or one for all: Σ_h = λI + Σ φφᵀ.

λ changes in every episode, so an inverse cannot be updated by rank one. Each plan inverts
afresh, but only the blocks that its features touch.
"""

from functools import cache

import numpy as np
from numpy import uint64 as unsigned

from cmdp_core.common.arrays import Columns, Floats, Ints, in_place_kernel, kernel
from cmdp_core.envs.features import Features
from cmdp_core.mdp.fits import invert
from cmdp_core.mdp.kernels import shared
from cmdp_core.mdp.sampling import Samples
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


@kernel
def solve(
    values: Floats,
    block: Columns,
    offset: Columns,
    outer: Floats,
    moment: Floats,
    regulariser: float,
    norms: Floats,
    fits: Floats,
) -> None:
    """Do `Gram.solve` into `norms` and `fits`. The features may have a first axis of contexts."""
    (steps, blocks, size), (own_steps, n_states, n_actions, width) = moment.shape, values.shape[-4:]
    pairs, n = n_states * n_actions, unsigned(size)
    kept = n_actions if blocks > 1 else 1  # an action's block may come back in each state
    solved, solved_block = np.empty((kept, size, size + 1)), np.full(kept, -1)  # (Σ⁻¹ | η̂)
    for h in range(steps):
        at = unsigned(0)
        for pair in range(pairs):
            at = at + unsigned(1) if at + 1 < kept else unsigned(0)
            for c in range(block.size // pairs):
                b, first = block.flat[c * pairs + pair], offset.flat[c * pairs + pair]
                if h * blocks + b != solved_block[at]:
                    solved_block[at] = h * blocks + b
                    for i in range(n):
                        for j in range(i, n):
                            solved[at, i, j] = outer[unsigned(h), b, i, j]
                        solved[at, i, i] += regulariser
                        solved[at, i, n] = moment[unsigned(h), b, i]
                    invert(solved, at)
                source = unsigned(((c * own_steps + shared(h, own_steps)) * pairs + pair) * width)
                norm, fit = 0.0, 0.0
                for i in range(unsigned(width)):
                    entry = values.flat[source + i]
                    if entry != 0:
                        total = entry / 2 * solved[at, first + i, first + i]
                        for j in range(i + unsigned(1), unsigned(width)):
                            total += values.flat[source + j] * solved[at, first + i, first + j]
                        norm += 2 * entry * total
                        fit += entry * solved[at, first + i, n]
                cell = unsigned((c * steps + h) * pairs + pair)
                norms.flat[cell], fits.flat[cell] = max(norm, 0.0), min(max(fit, 0.0), 1.0)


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
        (values, block, offset, _, _), (states, actions, rewards, _) = features, samples
        steps, once = _each_step_once(len(states))
        add_samples(
            values, block, offset, steps, states, actions, rewards, once, self.outer, self.moment
        )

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
        shape = self._shape if block.ndim == 2 else (len(block), *self._shape)
        norms, fits = np.empty(shape), np.empty(shape)
        solve(values, block, offset, self.outer, self.moment, regulariser, norms, fits)
        return norms, fits
