"""When a fitted class grows: it gets a finer basis, or a table for each step.

A class starts coarse, with all steps pooled, and grows only when the samples contradict it. Both
tests regress three targets on the present basis: the reward, and two fixed functions of the next
state. docs/oracles.md explains them.
"""

import math
from dataclasses import replace

import numpy as np

from cmdp_core.common import limits
from cmdp_core.common.arrays import Floats, Ints, kernel
from cmdp_core.envs.basis import Basis
from cmdp_core.envs.prior import Prior
from cmdp_core.envs.size import Size
from cmdp_core.oracles.history import History
from cmdp_core.oracles.regression import Layout, Regression, design, regress

FINEST = 9  # the resolution at which refining stops
CURVE_SIGNIFICANCE = 3  # in standard deviations
CURVE_SHARE = 0.012  # of a target's variance, which resolution 3 must explain beyond resolution 2
CURVE_EPISODES = 1000  # past which that share falls, since a coarse class goes on losing
STEP_SHARE = 0.0004  # of a target's variance, which a split by step must explain


def refined(
    history: History, prior: Prior, first: Layout, now: Layout, refine_basis: bool
) -> tuple[Layout, Regression]:
    """Let the layout that holds `now` grow while the samples contradict it, and return its fit.

    Steps are split only where nobody knows whether they differ. The basis then starts anew from
    the `first`, since steps can pass for a curve.
    """
    size, by_step = prior.size, Layout(first.basis, prior.horizon)
    may_split = not size.steps_known and now.steps < size.horizon and _fits(size, by_step)
    finer = _finer(history, prior, now) if refine_basis else None
    targets = _targets(history, prior, with_next_states=bool(finer or may_split))
    fit = regress(history, prior, now, targets)
    while finer or may_split:
        finest_fit = regress(history, prior, finer, targets) if finer else fit
        variation = history.counts @ targets**2 + [history.scatter.sum(), 0, 0] + 1e-20
        # A curve can pass for steps too, so this test gets what the finer basis leaves.
        if may_split and _steps_differ(history, prior, now.basis, finest_fit, variation):
            now, fit, may_split = by_step, regress(history, prior, by_step, targets), False
        elif finer and _explains_more(finest_fit, fit, variation, _share(size, now, fit)):
            now, fit = finer, finest_fit
        else:
            break
        finer = _finer(history, prior, now) if refine_basis else None
    return now, fit


def _targets(history: History, prior: Prior, with_next_states: bool) -> Floats:
    """Return each row's reward, and two functions of its next state if wanted, less their means."""
    targets = history.rewards[:, None]
    if with_next_states:
        angles = np.arange(prior.n_states) * (math.sqrt(5) - 1) * math.pi  # near states lie apart
        points = np.column_stack([np.cos(angles), np.sin(angles)])
        targets = np.hstack([targets, points.take(history.next_states, axis=0)])
    return np.asarray(targets - history.counts @ targets / history.counts.sum())


def _fits(size: Size, layout: Layout) -> bool:
    """Say whether an estimate with this layout fits into memory."""
    numbers = replace(size, stationary=layout.steps == 1).fitted_numbers(layout.basis.functions)
    return numbers <= limits.FITTED


def _finer(history: History, prior: Prior, layout: Layout) -> Layout | None:
    """Return the layout with a hat function between each two, if it can be tested."""
    size = prior.size
    if not 2 <= layout.basis.resolution < min(FINEST, size.contexts or FINEST):
        return None
    finer = layout._replace(basis=Basis.of(size, 2 * layout.basis.resolution - 1))
    if finer.basis.form == "average":  # whose fit is slow, and tells nothing with too few samples
        most = np.bincount(history.pairs(prior, layout.steps), history.counts).max()
        if most < min(finer.basis.functions, size.contexts or math.inf):
            return None
    return finer if finer.basis.form == layout.basis.form and _fits(size, finer) else None


def _share(size: Size, layout: Layout, fit: Regression) -> float:
    """Return the share of a target's variance that the next basis must explain.

    It rises with the resolution, since a finer class takes longer to learn.
    """
    episodes = float(fit.samples.sum()) / size.horizon
    return CURVE_SHARE * (layout.basis.resolution - 1) ** 2 * min(1, CURVE_EPISODES / episodes)


def _steps_differ(
    history: History, prior: Prior, basis: Basis, fit: Regression, variation: Floats
) -> bool:
    """Say whether the residuals of one step agree with each other by more than luck explains."""
    # The test is repeated as the samples grow, so its threshold rises with them. Next states are
    # coarse and give two targets, so luck goes further with them.
    episodes = max(history.counts.sum() / prior.horizon, 1)
    significance = np.array([2, 3, 3]) + 0.45 * math.log(episodes)
    for each in {basis, Basis.of(prior.size, 1)}:  # a difference in some contexts, or in all
        entries, weights, pairs = design(history, prior, Layout(each, prior.horizon))
        products, deviation = _agreement(
            entries, weights, pairs * each.functions, history.counts, history.scatter, fit.residuals
        )
        if (products > np.maximum(significance * deviation, STEP_SHARE * variation)).any():
            return True
    return False


def _explains_more(fine: Regression, coarse: Regression, variation: Floats, share: float) -> bool:
    """Say whether a finer fit lowers some target's squared error by clearly more than luck would.

    This is a Lagrange-multiplier test, in which each pair has a noise of its own. The gain must
    also be a `share` of the target's whole `variation`.
    """
    samples = coarse.samples[:, None]
    telling = (samples > fine.parameters[:, None] + 2) & (
        coarse.squares > 1e-4 * variation * samples / samples.sum()
    )
    added = telling * np.maximum(fine.parameters - coarse.parameters, 0)[:, None]
    gain = telling * (coarse.squares - fine.squares)
    variance = coarse.squares / np.maximum(samples - coarse.parameters[:, None], 1)
    statistic, expected = (gain / np.where(telling, variance, 1)).sum(axis=0), added.sum(axis=0)
    significant = (expected >= 1) & (
        statistic > expected + CURVE_SIGNIFICANCE * (2 * expected) ** 0.5
    )
    large = (gain - added * variance).sum(axis=0) > share * variation
    return bool((significant & large).any())


@kernel
def _agreement(
    entries: Ints, weights: Floats, size: int, counts: Floats, scatter: Floats, residuals: Floats
) -> tuple[Floats, Floats]:
    """Sum the products of the residuals of any two samples that share a parameter of a design.

    Returns that sum for each target, and its standard deviation if the residuals are mere noise.
    It assumes nothing about that noise, so a rare, large reward cannot pass for a difference.
    """
    products, variance = np.zeros(residuals.shape[1]), np.zeros(residuals.shape[1])
    for k in range(residuals.shape[1]):
        mass, sums = np.zeros(size), np.zeros(size)
        squares, fourths = np.zeros(size), np.zeros(size)
        for n in range(len(entries)):
            square = residuals[n, k] ** 2 + (scatter[n] / counts[n] if k == 0 else 0.0)
            for i in range(entries.shape[1]):
                entry, w = entries[n, i], weights[n, i]
                mass[entry] += counts[n] * w * w
                sums[entry] += counts[n] * w * residuals[n, k]
                squares[entry] += counts[n] * w * w * square
                fourths[entry] += counts[n] * (w * w * square) ** 2
        for entry in range(size):
            if mass[entry] > 1e-6:
                products[k] += (sums[entry] ** 2 - squares[entry]) / mass[entry]
                variance[k] += 2 * max(squares[entry] ** 2 - fourths[entry], 0.0) / mass[entry] ** 2
    return products, np.sqrt(variance)
