"""The two regressions of the linear class, on sparse rows.

Sample n is linear in the parameters: its value is Σ_i coefficients[n, i] · θ[entries[n, i]]. It
stands for `counts[n]` equal samples.
"""

import numpy as np

from cmdp_core.common.arrays import Floats, Ints, kernel

ITERATIONS = 30
RIDGE = 1e-3


@kernel
def _expect(
    entries: Ints, coefficients: Floats, counts: Floats, theta: Floats, out: Floats
) -> None:
    """The E step: add each sample to `out`, shared among its entries by how they explain it."""
    for n in range(len(entries)):
        chance = 0.0
        for i in range(entries.shape[1]):
            chance += coefficients[n, i] * theta[np.uint64(entries[n, i])]
        share = counts[n] / chance
        for i in range(entries.shape[1]):
            entry = np.uint64(entries[n, i])
            out[entry] += share * coefficients[n, i] * theta[entry]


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
    part, base, counts = theta[touched], pseudo[touched], counts.copy()
    explained, ones = base, np.ones((theta.shape[1], 1))
    for _ in range(iterations):
        explained = base.copy()
        _expect(entries, coefficients, counts, part.ravel(), explained.ravel())
        part = explained / (explained @ ones)
    theta[touched], mass[touched] = part, explained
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
        roots, starts = np.sqrt(counts), np.arange(len(entries) + 1) * entries.shape[1]
        x = sparse.csr_array(((coefficients * roots[:, None]).ravel(), columns.ravel(), starts))
        gram = x.T @ x + RIDGE * sparse.eye_array(len(used))
        eta[used] += spsolve(gram.tocsc(), x.T @ (roots * (values - centre)))
    return eta


def median_reward(pairs: Ints, counts: Floats, rewards: Floats) -> float:
    """The median, over the pairs tried, of their mean reward. With no sample it is 0."""
    if not len(pairs):
        return 0.0
    _, first, group = np.unique(pairs, return_index=True, return_inverse=True)
    excess = np.bincount(group, counts * (rewards - rewards[first][group]))
    return float(np.median(rewards[first] + excess / np.bincount(group, counts)))
