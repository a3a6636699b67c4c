"""The two regressions of the linear class, on sparse rows.

Sample n is linear in the parameters: its value is Σ_i coefficients[n, i] · θ[entries[n, i]]. It
stands for `counts[n]` equal samples.
"""

import numpy as np
from numpy import uint64 as unsigned

from cmdp_core.common.arrays import Floats, Ints, frozen, kernel
from cmdp_core.mdp.systems import invert, place_of, zero_systems

ITERATIONS = 30
RIDGE = 1e-3
SMALL_BLOCK = 32  # parameters of a regression that is still solved as a dense matrix
FULL_BLOCK = 128  # likewise, where each sample rests on half of them or more


@kernel
def likeliest(
    entries: Ints, coefficients: Floats, counts: Floats, pseudo: Floats, theta: Floats, times: int
) -> Floats:
    """Run EM on Σ counts·log(probability) + Σ pseudo·log θ. Each row of θ [rows, k] sums to 1.

    It changes `theta` in place, and returns the samples, with the pseudo-samples, that each entry
    explains. Rows without a sample stay as they are, and may be nearly all.
    """
    mass, width = pseudo.copy(), theta.shape[1]
    flat, touched = theta.ravel(), np.zeros(len(theta), np.bool_)
    for entry in entries.ravel():
        touched[unsigned(entry) // unsigned(width)] = True
    rows, gradient = np.flatnonzero(touched), np.zeros(theta.size)  # of the samples' likelihood
    for _ in range(times):
        for n in range(len(entries)):  # E: share each sample among its entries
            probability = 0.0
            for i in range(entries.shape[1]):
                probability += coefficients[n, i] * flat[unsigned(entries[n, i])]
            share = counts[n] / probability
            for i in range(entries.shape[1]):
                gradient[unsigned(entries[n, i])] += share * coefficients[n, i]
        for row in rows:  # M
            total, first = 0.0, unsigned(row * width)
            for at in range(first, first + unsigned(width)):
                mass.flat[at], gradient[at] = pseudo.flat[at] + gradient[at] * flat[at], 0.0
                total += mass.flat[at]
            for at in range(first, first + unsigned(width)):
                flat[at] = mass.flat[at] / total
    return mass


def ridge(
    entries: Ints,
    coefficients: Floats,
    counts: Floats,
    values: Floats,
    size: int,
    blocks: int = 1,
    strength: float = RIDGE,
) -> Floats:
    """Return the η [size] that minimises Σ counts·(fit − value)² + strength·‖η‖².

    `values` is [N], or [N, k] for k regressions at once, whose η is then [size, k]. If all entries
    of a sample are equal modulo `blocks`, the problem falls into so many independent ones, which is
    much quicker.
    """
    targets = values.reshape(len(values), 1 if values.ndim == 1 else values.shape[1]).copy()
    if not targets.any():
        eta = np.zeros((size, targets.shape[1]))
    elif entries.shape[1] == 1:
        eta = _separate_ridges(entries[:, 0], coefficients[:, 0], counts, targets, size, strength)
    elif size <= blocks * max(SMALL_BLOCK, min(2 * entries.shape[1], FULL_BLOCK)):
        eta = _ridge_by_blocks(
            entries, coefficients, frozen(counts), targets, blocks, size, float(strength)
        )
    else:
        eta = _sparse_ridge(entries, coefficients, counts, targets, size, strength)
    return eta.reshape(size, *values.shape[1:])


def _separate_ridges(
    entries: Ints, coefficients: Floats, counts: Floats, targets: Floats, size: int, strength: float
) -> Floats:
    """Solve a problem in which each sample has one entry, so that XᵀX is diagonal."""
    eta, weights = np.zeros((size, targets.shape[1])), counts * coefficients
    diagonal = np.bincount(entries, weights * coefficients).take(entries) + strength
    for k, target in enumerate(targets.T):
        eta[entries, k] = np.bincount(entries, weights * target).take(entries) / diagonal
    return eta


@kernel
def _ridge_by_blocks(
    entries: Ints,
    coefficients: Floats,
    counts: Floats,
    targets: Floats,
    blocks: int,
    size: int,
    strength: float,
) -> Floats:
    """Solve (XᵀX + strength·I)η = Xᵀy for each block. Entry e is in block e mod `blocks`."""
    n, active, sides = size // blocks, unsigned(entries.shape[1]), targets.shape[1]
    systems = zero_systems(blocks, n, sides)
    flat, lanes = systems.ravel(), systems.shape[3]
    row_of, column_of = np.empty((2, size), np.uint32)  # of each entry, as places in `flat`
    for block in range(blocks):
        group, lane = place_of(systems, block)
        first = np.int64(group) * systems[0].size + np.int64(lane)
        for i in range(n):
            row_of[i * blocks + block] = first + i * (n + sides) * lanes
            column_of[i * blocks + block] = i * lanes
    # Each two entries of a sample are taken once, so XᵀX is these sums plus their transpose.
    for sample in range(unsigned(len(entries))):
        for i in range(active):
            entry, weight = unsigned(entries[sample, i]), counts[sample] * coefficients[sample, i]
            row = unsigned(row_of[entry])
            flat[row + column_of[entry]] += weight * coefficients[sample, i] / 2
            for j in range(i + unsigned(1), active):
                column = column_of[unsigned(entries[sample, j])]
                flat[row + column] += weight * coefficients[sample, j]
            flat[row + unsigned(n * lanes)] += weight * targets[sample, 0]
            for k in range(1, sides):
                flat[row + unsigned((n + k) * lanes)] += weight * targets[sample, k]
    for block in range(blocks):
        group, lane = place_of(systems, block)
        for i in range(n):
            for j in range(i, n):
                systems[group, i, j, lane] += systems[group, j, i, lane]
    invert(systems, strength)
    eta = np.empty((n, blocks, sides))
    for block in range(blocks):
        group, lane = place_of(systems, block)
        for i in range(n):
            for k in range(sides):
                eta[i, block, k] = systems[group, i, n + k, lane]
    return eta


def _sparse_ridge(
    entries: Ints, coefficients: Floats, counts: Floats, targets: Floats, size: int, strength: float
) -> Floats:
    from scipy import sparse
    from scipy.sparse.linalg import splu

    (samples, active), roots = entries.shape, np.sqrt(counts)[:, None]
    used, columns = np.unique(entries.ravel(), return_inverse=True)
    x = sparse.csr_array(((coefficients * roots).ravel(), columns, np.arange(samples + 1) * active))
    eta = np.zeros((size, targets.shape[1]))
    if active > SMALL_BLOCK and samples < len(used):  # (XᵀX + λI)⁻¹Xᵀ = Xᵀ(XXᵀ + λI)⁻¹
        inner = sparse.csc_array(x @ x.T + strength * sparse.eye_array(samples))
        eta[used] = x.T @ splu(inner).solve(roots * targets)
    else:
        normal = sparse.csc_array(x.T @ x + strength * sparse.eye_array(len(used)))
        eta[used] = splu(normal).solve(x.T @ (roots * targets))
    return eta
