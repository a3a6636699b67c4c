"""What the samples show about a world: how fine a class it needs, and the scale of its rewards.

A fitted class starts coarse, with all steps pooled, and is refined only when the samples contradict
it. Both tests regress three targets on the present basis: the reward, and two fixed functions of
the next state. docs/oracles.md explains them.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cmdp_core.common import limits
from cmdp_core.common.arrays import Floats, Ints, kernel
from cmdp_core.envs.basis import Basis
from cmdp_core.envs.prior import Prior
from cmdp_core.mdp import fits
from cmdp_core.oracles.history import History

FINEST = 9  # the resolution at which refining stops
CURVE_SIGNIFICANCE = 4  # in standard deviations
CURVE_SHARE = 0.015  # of a target's variance, which a finer basis must explain
STEP_SHARE = 0.0004  # the same for a split by step


class Layout(NamedTuple):
    """The parameters of a fit: a table for each function of a basis and each of `steps`."""

    basis: Basis
    steps: int  # 1 if they are pooled, and else H


class Findings(NamedTuple):
    """The layout that the samples call for, and their rewards on the learner's scale.

    A pair is a state and action, and also a step where the steps are split.
    """

    layout: Layout
    noise: float = 0.0  # the standard deviation of the rewards around the fit
    spread: float = 0.0  # from the least mean reward of a pair to the greatest
    median: float = 0.0  # of those means
    samples_per_pair: float = 0.0  # among the pairs that were tried
    tried: int = 0  # the pairs that were tried, counted in the first layout
    untried_share: float = 0.0  # of the actions in the states that were visited
    all_actions_tried: bool = False  # in those states, and at all ends of the contexts
    all_states_seen: bool = False


class _Regression(NamedTuple):
    """A least-squares fit of the three targets. What is per pair has that axis first."""

    residuals: Floats  # [N, 3]
    squares: Floats  # the sum of squared residuals, [pairs, 3]
    parameters: Floats  # those that the samples determine, [pairs]
    samples: Floats  # [pairs]


def examine(history: History, prior: Prior, first: Layout, now: Layout, refine: bool) -> Findings:
    """Refine the layout that holds `now` for as long as the samples contradict it.

    The basis grows only if `refine`. Steps are split only where nobody knows whether they differ,
    and the basis then starts anew from the `first`, since steps can pass for a curve.
    """
    everything, history = history, _without_added_start(history, prior)
    if not len(history):
        return Findings(now)
    targets = _targets(history, prior)
    fit = _regress(history, prior, now, targets)
    while finer := _refined(history, prior, first, now, refine, targets, fit):
        now, fit = finer, _regress(history, prior, finer, targets)
    seen = fit.samples > 0
    sums = np.bincount(history.pairs(prior, now.steps), history.counts * history.rewards, len(seen))
    means, samples = np.sort(sums[seen] / fit.samples[seen]), fit.samples.sum()
    tried, untried = _coverage(everything, prior, first)[0], _coverage(everything, prior, now)[1]
    # A pair that was tried at one end of the contexts is still unknown at the others.
    at_all_ends = (
        first.basis.form != "product"
        or _coverage(everything, prior, first, by_table=True)[0] == tried * first.basis.functions
    )
    return Findings(
        now,
        noise=math.sqrt(fit.squares[:, 0].sum() / max(samples - fit.parameters.sum(), 1)),
        spread=float(means[-1] - means[0]),
        median=float(means[len(means) // 2] + means[(len(means) - 1) // 2]) / 2,
        samples_per_pair=float(samples / len(means)),
        tried=tried,
        untried_share=untried,
        all_actions_tried=at_all_ends and not untried,
        all_states_seen=_distinct(everything.states, everything.next_states) == prior.n_states,
    )


def basis_rows(history: History, prior: Prior, basis: Basis) -> tuple[Ints, Floats]:
    """Return the basis functions b that each sample rests on and their w_b, each [N, active]."""
    if prior.n_contexts is None or prior.n_contexts * basis.active > 100_000:
        return basis.rows(history.indices, prior.scaled(history.contexts))
    functions, weights = prior.weights(basis, prior.every_context)  # a table that is kept
    return functions.take(history.indices, axis=0), weights.take(history.indices, axis=0)


def _coverage(
    history: History, prior: Prior, layout: Layout, by_table: bool = False
) -> tuple[int, float]:
    """Return how many pairs were tried, and the share of the visited states' actions that were not.

    Hat functions share their samples with their neighbours. With any other basis, or `by_table`,
    each table counts on its own, with the samples that rest most on it.
    """
    places = history.pairs(prior, layout.steps) // prior.n_actions  # each row's step and state
    if by_table or not layout.basis.resolution:
        functions, weights = basis_rows(history, prior, layout.basis)
        tables = functions[np.arange(len(functions)), weights.argmax(axis=1)]
        places = places + tables * (layout.steps * prior.n_states)
    tried = _distinct(places * prior.n_actions + history.actions)
    # Where steps are pooled, a state that only ended episodes could be acted in too.
    arrivals = (
        places - history.states + history.next_states if layout.steps < prior.horizon else places
    )
    return tried, 1 - tried / (_distinct(places, arrivals) * prior.n_actions)


def _distinct(*indices: Ints) -> int:
    """Return how many different numbers the arrays hold together."""
    return int(np.count_nonzero(np.bincount(np.concatenate(indices))))


def _without_added_start(history: History, prior: Prior) -> History:
    """Leave out a start that is never entered and earns 0, as the one added for a random start."""
    at_start = history.states == prior.start_state
    if history.rewards[at_start].any() or (history.next_states == prior.start_state).any():
        return history
    return history[~at_start]


def _targets(history: History, prior: Prior) -> Floats:
    """Return each row's reward and two functions of its next state, less their means, [N, 3]."""
    angles = history.next_states * (math.sqrt(5) - 1) * math.pi  # far apart for near states
    targets = np.column_stack([history.rewards, np.cos(angles), np.sin(angles)])
    return np.asarray(targets - history.counts @ targets / history.counts.sum())


def _design(history: History, prior: Prior, layout: Layout) -> tuple[Ints, Floats, int]:
    """Return each row's parameters and their weights, each [N, active], and the number of pairs."""
    functions, weights = basis_rows(history, prior, layout.basis)
    pairs = layout.steps * prior.n_states * prior.n_actions
    return functions * pairs + history.pairs(prior, layout.steps)[:, None], weights, pairs


def _regress(history: History, prior: Prior, layout: Layout, targets: Floats) -> _Regression:
    entries, weights, pairs = _design(history, prior, layout)
    counts, scatter = np.array(history.counts), np.array(history.scatter)
    eta = fits.ridge(entries, weights, counts, targets, 0, pairs * layout.basis.functions, pairs)
    return _Regression(*_residuals(entries, weights, counts, scatter, targets, eta, pairs))


def _refined(
    history: History,
    prior: Prior,
    first: Layout,
    now: Layout,
    refine: bool,
    targets: Floats,
    fit: _Regression,
) -> Layout | None:
    """Return the next finer layout if the samples call for it and it fits into memory."""
    size, counts, scatter = prior.size, np.array(history.counts), np.array(history.scatter)
    variation = counts @ targets**2 + [scatter.sum(), 0, 0] + 1e-20

    def affordable(layout: Layout) -> bool:
        numbers = replace(size, stationary=layout.steps == 1).fitted_numbers(layout.basis.functions)
        return numbers <= limits.FITTED

    split = Layout(first.basis, size.horizon)
    if not size.steps_known and now.steps < size.horizon and affordable(split):
        # The test is repeated as the samples grow, so its threshold rises with them. Next states
        # are coarse and give two targets, so luck goes further with them.
        significance = np.array([2, 3, 3]) + 0.45 * math.log(max(counts.sum() / size.horizon, 1))
        for basis in {now.basis, Basis.of(size, 1)}:  # a difference in some contexts, or in all
            entries, weights, pairs = _design(history, prior, Layout(basis, size.horizon))
            products, deviation = _agreement(
                entries, weights, pairs * basis.functions, counts, scatter, fit.residuals
            )
            if (products > np.maximum(significance * deviation, STEP_SHARE * variation)).any():
                return split
    if refine and 2 <= now.basis.resolution < min(FINEST, prior.n_contexts or FINEST):
        finer = now._replace(basis=Basis.of(size, 2 * now.basis.resolution - 1))
        if finer.basis.form == now.basis.form and affordable(finer):
            curved = _explains_more(_regress(history, prior, finer, targets), fit, variation)
            return finer if curved else None
    return None


def _explains_more(fine: _Regression, coarse: _Regression, variation: Floats) -> bool:
    """Say whether a finer fit lowers some target's squared error by clearly more than luck would.

    This is a Lagrange-multiplier test, in which each pair has a noise of its own.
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
    large = (gain - added * variance).sum(axis=0) > CURVE_SHARE * variation
    return bool((significant & large).any())


@kernel
def _residuals(
    entries: Ints,
    weights: Floats,
    counts: Floats,
    scatter: Floats,
    targets: Floats,
    eta: Floats,
    pairs: int,
) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the fields of a `_Regression`, given its parameters η."""
    residuals, squares = targets.copy(), np.zeros((pairs, targets.shape[1]))
    mass, parameters, samples = np.zeros(len(eta)), np.zeros(pairs), np.zeros(pairs)
    for n in range(len(entries)):
        pair = entries[n, 0] % pairs
        for i in range(entries.shape[1]):
            mass[entries[n, i]] += counts[n] * weights[n, i]
            for k in range(targets.shape[1]):
                residuals[n, k] -= weights[n, i] * eta[entries[n, i], k]
        samples[pair] += counts[n]
        squares[pair, 0] += scatter[n]
        for k in range(targets.shape[1]):
            squares[pair, k] += counts[n] * residuals[n, k] ** 2
    for entry in range(len(mass)):
        parameters[entry % pairs] += min(mass[entry], 1.0)
    return residuals, squares, parameters, samples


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
