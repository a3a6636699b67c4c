"""The two regressions of the linear class, on sparse rows.

Sample n is linear in the parameters: its value is Σ_i coefficients[n, i] · θ[entries[n, i]]. It
stands for `counts[n]` equal samples.
"""

import statistics

import numpy as np
from numpy import uint64 as unsigned
from numpy.typing import NDArray

from cmdp_core.common.arrays import Floats, Ints, kernel
from cmdp_core.oracles.history import groups

ITERATIONS = 30
RIDGE = 1e-3
WIDE = 32  # parameters of a sample, past which there may be far fewer samples than parameters


@kernel
def likeliest(
    entries: Ints, coefficients: Floats, counts: Floats, pseudo: Floats, theta: Floats, times: int
) -> Floats:
    """EM for Σ counts·log(chance) + Σ pseudo·log θ, where each row of θ [rows, k] sums to 1.

    It moves `theta` in place, and returns the samples, with the pseudo-samples, that each entry
    explains. Rows without a sample stay as they are, and may be nearly all.
    """
    mass, width = pseudo.copy(), theta.shape[1]
    flat, explained, touched = theta.ravel(), mass.ravel(), np.zeros(len(theta), np.bool_)
    for entry in entries.ravel():
        touched[unsigned(entry) // unsigned(width)] = True
    rows = np.flatnonzero(touched)
    for _ in range(times):
        for row in rows:
            for i in range(width):
                mass[unsigned(row), i] = pseudo[unsigned(row), i]
        for n in range(len(entries)):  # E: share each sample among its entries
            chance = 0.0
            for i in range(entries.shape[1]):
                chance += coefficients[n, i] * flat[unsigned(entries[n, i])]
            share = counts[n] / chance
            for i in range(entries.shape[1]):
                at = unsigned(entries[n, i])
                explained[at] += share * coefficients[n, i] * flat[at]
        for row in rows:  # M
            total = 0.0
            for i in range(width):
                total += mass[unsigned(row), i]
            for i in range(width):
                theta[unsigned(row), i] = mass[unsigned(row), i] / total
    return mass


@kernel
def _normal_matrix(
    columns: Ints, order: Ints, x: Floats, active: int, size: int
) -> tuple[Floats, NDArray[np.int32], NDArray[np.int32]]:
    """XᵀX + RIDGE·I by columns, from the entries of X and their `order` by column.

    SciPy's product gives the same bits, which stored runs rest on, in five times the time.
    """
    most = min(size * size, len(x) * active)
    values, rows, ends = np.empty(most), np.empty(most, np.int32), np.zeros(size + 1, np.int32)
    sums, seen, count, at = np.zeros(size), np.zeros(size, np.int64), 0, 0
    for column in range(size):
        while at < len(order) and columns[order[at]] == column:
            first = order[at] - order[at] % active
            for entry in range(first, first + active):
                row = columns[entry]
                sums[row] += x[order[at]] * x[entry]
                if seen[row] <= column:
                    seen[row], rows[count], count = column + 1, row, count + 1
            at += 1
        sums[column] += RIDGE**0.5 * RIDGE**0.5
        listed, count = count, ends[column]
        for row in rows[count:listed]:
            if sums[row] != 0:
                values[count], rows[count], sums[row], count = sums[row], row, 0.0, count + 1
        ends[column + 1] = count
    return values[:count], rows[:count], ends


def ridge(
    entries: Ints, coefficients: Floats, counts: Floats, values: Floats, centre: float, size: int
) -> Floats:
    """The η [size] that minimises Σ counts·(fit − value)² + RIDGE·‖η − centre‖².

    The coefficients of a sample must sum to 1.
    """
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    eta, (samples, active) = np.full(size, centre), entries.shape
    if (values == centre).all():
        return eta
    order, first, columns = groups(entries.ravel())
    used, roots = entries.ravel()[first], np.sqrt(counts)
    scaled = coefficients.ravel() * roots.repeat(active)
    if active > WIDE and samples < len(used):  # (XᵀX + λI)⁻¹Xᵀ = Xᵀ(XXᵀ + λI)⁻¹, which is smaller
        x = sparse.csr_array((scaled, columns, np.arange(samples + 1) * active))
        inner = x @ x.T + RIDGE * sparse.eye_array(samples)
        eta[used] += x.T @ np.atleast_1d(spsolve(inner, roots * (values - centre)))
        return eta
    normal = _normal_matrix(columns, order, scaled, active, len(used))
    moments = np.bincount(
        columns, coefficients.ravel() * (counts * (values - centre)).repeat(active)
    )
    eta[used] += spsolve(sparse.csc_array(normal, shape=(len(used),) * 2), moments)
    return eta


def median_reward(pairs: Ints, counts: Floats, rewards: Floats) -> float:
    """The median, over the pairs tried, of their mean reward. With no sample it is 0."""
    if not len(pairs):
        return 0.0
    weight = np.bincount(pairs, counts)
    first, tried = np.empty(len(weight)), weight > 0
    first[pairs[::-1]] = rewards[::-1]  # from which equal rewards stay exactly what they were
    excess = np.bincount(pairs, counts * (rewards - first.take(pairs)))
    return float(statistics.median((first[tried] + excess[tried] / weight[tried]).tolist()))
