"""The two regressions of the linear class, on sparse rows.

Sample n is linear in the parameters: its value is Σ_i coefficients[n, i] · θ[entries[n, i]]. It
stands for `counts[n]` equal samples.
"""

import numpy as np

from cmdp_core.common.arrays import Floats, Ints, kernel

ITERATIONS = 30
RIDGE = 1e-3


@kernel
def _iterate(
    entries: Ints, coefficients: Floats, counts: Floats, pseudo: Floats, theta: Floats, times: int
) -> Floats:
    """EM on `theta` in place. Returns the samples that each entry explains."""
    mass = pseudo.copy()
    flat, explained = theta.ravel(), mass.ravel()
    for _ in range(times):
        for entry, given in enumerate(pseudo.ravel()):
            explained[entry] = given
        for n in range(len(entries)):  # E: share each sample among its entries
            chance = 0.0
            for i in range(entries.shape[1]):
                chance += coefficients[n, i] * flat[np.uint64(entries[n, i])]
            share = counts[n] / chance
            for i in range(entries.shape[1]):
                at = np.uint64(entries[n, i])
                explained[at] += share * coefficients[n, i] * flat[at]
        for row in range(len(theta)):  # M
            total = 0.0
            for i in range(theta.shape[1]):
                total += mass[row, i]
            for i in range(theta.shape[1]):
                theta[row, i] = mass[row, i] / total
    return mass


def likeliest(
    entries: Ints,
    coefficients: Floats,
    counts: Floats,
    pseudo: Floats,
    start: Floats,
    iterations: int = ITERATIONS,
) -> tuple[Floats, Floats]:
    """EM for Σ counts·log(chance) + Σ pseudo·log θ, where each row of θ [rows, k] sums to 1.

    Returns θ, and the samples that each of its entries explains, with the pseudo-samples.
    """
    theta, mass = start.copy(), pseudo.copy()
    # Rows without a sample stay as they are, and may be nearly all.
    touched = np.zeros(len(theta), bool)
    touched[entries // theta.shape[1]] = True
    shift = (np.arange(len(theta)) - np.cumsum(touched) + 1) * theta.shape[1]
    entries = entries - shift[entries // theta.shape[1]]
    part = theta[touched]
    mass[touched] = _iterate(
        entries, coefficients, counts.copy(), pseudo[touched], part, iterations
    )
    theta[touched] = part
    return theta, mass


def ridge(
    entries: Ints, coefficients: Floats, counts: Floats, values: Floats, centre: float, size: int
) -> Floats:
    """The η [size] that minimises Σ counts·(fit − value)² + RIDGE·‖η − centre‖².

    The coefficients of a sample must sum to 1.
    """
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    eta = np.full(size, centre)
    used, columns = np.unique(entries, return_inverse=True)
    if len(used):
        # The penalty is one more row for each parameter.
        roots, each = np.sqrt(counts), np.arange(len(used))
        scaled, starts = (
            (coefficients * roots[:, None]).ravel(),
            np.arange(len(entries)) * entries.shape[1],
        )
        x = sparse.csr_array(
            (
                np.append(scaled, np.full(len(used), RIDGE**0.5)),
                np.append(columns, each),
                np.concatenate([starts, scaled.size + each, [scaled.size + len(used)]]),
            )
        )
        moments = np.bincount(
            columns.ravel(), (coefficients * (counts * (values - centre))[:, None]).ravel()
        )
        eta[used] += spsolve(x.T @ x, moments)
    return eta


def median_reward(pairs: Ints, counts: Floats, rewards: Floats) -> float:
    """The median, over the pairs tried, of their mean reward. With no sample it is 0."""
    if not len(pairs):
        return 0.0
    _, first, group = np.unique(pairs, return_index=True, return_inverse=True)
    excess = np.bincount(group, counts * (rewards - rewards[first][group]))
    return float(np.median(rewards[first] + excess / np.bincount(group, counts)))
