"""A least-squares fit of a few targets on a basis of the contexts, for each state and action."""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as unsigned

from cmdp_core.common.arrays import Floats, Ints, kernel
from cmdp_core.envs.basis import Basis
from cmdp_core.envs.prior import Prior
from cmdp_core.mdp import fits
from cmdp_core.oracles.history import History


class Layout(NamedTuple):
    """The parameters of a fit: a table for each function of a basis and each of `steps`."""

    basis: Basis
    steps: int  # 1 if they are pooled, and else H


class Regression(NamedTuple):
    """The fit of k targets, of which the first is the reward."""

    residuals: Floats  # [N, k]
    squares: Floats  # the sum of squared residuals, [pairs, k]
    parameters: Floats  # those that the samples determine, [pairs]
    samples: Floats  # [pairs]


def basis_rows(history: History, prior: Prior, basis: Basis) -> tuple[Ints, Floats]:
    """Return the basis functions b that each sample rests on and their w_b, each [N, active]."""
    if prior.n_contexts is None or prior.n_contexts * basis.active > 100_000:
        return basis.rows(history.indices, prior.scaled(history.contexts))
    functions, weights = prior.weights(basis, prior.every_context)  # a table that is kept
    return functions.take(history.indices, axis=0), weights.take(history.indices, axis=0)


def design(history: History, prior: Prior, layout: Layout) -> tuple[Ints, Floats, int]:
    """Return each row's parameters and their weights, each [N, active], and the number of pairs."""
    functions, weights = basis_rows(history, prior, layout.basis)
    pairs = layout.steps * prior.n_states * prior.n_actions
    return functions * pairs + history.pairs(prior, layout.steps)[:, None], weights, pairs


def regress(history: History, prior: Prior, layout: Layout, targets: Floats) -> Regression:
    """Fit the targets [N, k] of a history's rows."""
    entries, weights, pairs = design(history, prior, layout)
    counts, scatter = history.counts, history.scatter
    eta = fits.ridge(entries, weights, counts, targets, pairs * layout.basis.functions, pairs)
    return Regression(*_residuals(entries, weights, counts, scatter, targets, eta, pairs))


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
    """Return the fields of a `Regression`, given its parameters η."""
    residuals, squares = targets.copy(), np.zeros((pairs, targets.shape[1]))
    mass, parameters, samples = np.zeros(len(eta)), np.zeros(pairs), np.zeros(pairs)
    for n in range(len(entries)):
        pair = int(np.uint32(entries[n, 0]) % np.uint32(pairs))
        for i in range(entries.shape[1]):
            mass[unsigned(entries[n, i])] += counts[n] * weights[n, i]
            for k in range(targets.shape[1]):
                residuals[n, k] -= weights[n, i] * eta[unsigned(entries[n, i]), k]
        samples[pair] += counts[n]
        squares[pair, 0] += scatter[n]
        for k in range(targets.shape[1]):
            squares[pair, k] += counts[n] * residuals[n, k] ** 2
    for entry in range(len(mass)):
        parameters[entry % pairs] += min(mass[entry], 1.0)
    return residuals, squares, parameters, samples
