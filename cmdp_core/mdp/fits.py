"""The two regressions of the linear class, on sparse rows.

Sample n is linear in the parameters: its value is Σ_i coefficients[n, i] · θ[entries[n, i]]. It
stands for `counts[n]` equal samples.
"""

from typing import Any

import numpy as np
from numpy import uint64 as unsigned

from cmdp_core.common.arrays import Floats, Ints, frozen, kernel
from cmdp_core.mdp.systems import invert, place_of, zero_systems

ITERATIONS = 30
RIDGE = 1e-3
SMALL_BLOCK = 32  # parameters of a regression that is still solved as a dense matrix


@kernel
def likeliest(
    entries: Ints, coefficients: Floats, counts: Floats, pseudo: Floats, theta: Floats, times: int
) -> Floats:
    """Run EM on Σ counts·log(probability) + Σ pseudo·log θ. Each row of θ [rows, k] sums to 1.

    It changes `theta` in place, and returns the samples, with the pseudo-samples, that each entry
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
            probability = 0.0
            for i in range(entries.shape[1]):
                probability += coefficients[n, i] * flat[unsigned(entries[n, i])]
            share = counts[n] / probability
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


def ridge(
    entries: Ints,
    coefficients: Floats,
    counts: Floats,
    values: Floats,
    centre: float,
    size: int,
    blocks: int = 1,
) -> Floats:
    """Return the η [size] that minimises Σ counts·(fit − value)² + RIDGE·‖η − centre‖².

    The coefficients of a sample must sum to 1. `values` is [N], or [N, k] for k regressions at
    once, whose η is then [size, k]. If all entries of a sample are equal modulo `blocks`, the
    problem falls into so many independent ones, which is much quicker.
    """
    targets = (values - centre).reshape(len(values), 1 if values.ndim == 1 else values.shape[1])
    blocks = size if entries.shape[1] == 1 else blocks
    eta: Any
    if not targets.any():
        eta = np.zeros((size, targets.shape[1]))
    elif size <= blocks * SMALL_BLOCK:
        eta = _ridge_by_blocks(entries, coefficients, frozen(counts), targets, blocks, size)
    else:
        eta = _sparse_ridge(entries, coefficients, counts, targets, size)
    return np.asarray(centre + eta.reshape(size, *values.shape[1:]))


@kernel
def _ridge_by_blocks(
    entries: Ints, coefficients: Floats, counts: Floats, targets: Floats, blocks: int, size: int
) -> Floats:
    """Solve (XᵀX + RIDGE·I)η = Xᵀy for each block. Entry e is in block e mod `blocks`."""
    n, active, sides = size // blocks, unsigned(entries.shape[1]), targets.shape[1]
    systems, (block_of, row_of) = zero_systems(blocks, n, sides), np.empty((2, size), np.uint32)
    for i in range(n):
        for block in range(blocks):
            block_of[i * blocks + block], row_of[i * blocks + block] = block, i
    for sample in range(unsigned(len(entries))):
        group, lane = place_of(systems, block_of[unsigned(entries[sample, 0])])
        for i in range(active):
            row = row_of[unsigned(entries[sample, i])]
            weight = counts[sample] * coefficients[sample, i]
            # Each two entries are taken once, so XᵀX is these sums plus their transpose.
            systems[group, row, row, lane] += weight * coefficients[sample, i] / 2
            for j in range(i + unsigned(1), active):
                column = row_of[unsigned(entries[sample, j])]
                systems[group, row, column, lane] += weight * coefficients[sample, j]
            for k in range(unsigned(sides)):
                systems[group, row, unsigned(n) + k, lane] += weight * targets[sample, k]
    for block in range(blocks):
        group, lane = place_of(systems, block)
        for i in range(n):
            for j in range(i, n):
                systems[group, i, j, lane] += systems[group, j, i, lane]
    invert(systems, RIDGE)
    eta = np.empty((n, blocks, sides))
    for block in range(blocks):
        group, lane = place_of(systems, block)
        for i in range(n):
            for k in range(sides):
                eta[i, block, k] = systems[group, i, n + k, lane]
    return eta


def _sparse_ridge(
    entries: Ints, coefficients: Floats, counts: Floats, targets: Floats, size: int
) -> Floats:
    from scipy import sparse
    from scipy.sparse.linalg import splu

    (samples, active), roots = entries.shape, np.sqrt(counts)[:, None]
    used, columns = np.unique(entries.ravel(), return_inverse=True)
    x = sparse.csr_array(((coefficients * roots).ravel(), columns, np.arange(samples + 1) * active))
    eta = np.zeros((size, targets.shape[1]))
    if active > SMALL_BLOCK and samples < len(used):  # (XᵀX + λI)⁻¹Xᵀ = Xᵀ(XXᵀ + λI)⁻¹
        inner = sparse.csc_array(x @ x.T + RIDGE * sparse.eye_array(samples))
        eta[used] = x.T @ splu(inner).solve(roots * targets)
    else:
        normal = sparse.csc_array(x.T @ x + RIDGE * sparse.eye_array(len(used)))
        eta[used] = splu(normal).solve(x.T @ (roots * targets))
    return eta
