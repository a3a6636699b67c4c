"""The features φ and ψ of the linear models, and the maps that several worlds share."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cmdp_core.common import limits
from cmdp_core.common.arrays import Columns, Floats, Ints, frozen
from cmdp_core.envs.basis import Basis


class Features(NamedTuple):
    """A feature vector per (step, state, action) that is nonzero in one block only.

    Its nonzero entries, `values[h, s, a]`, start at `offset[s, a]` in block `block[s, a]`.
    The step axis may have length 1. The dimension d is `blocks · size`.
    """

    values: Floats
    block: Columns
    offset: Columns
    blocks: int
    size: int

    @property
    def dimension(self) -> int:
        """The dimension d."""
        return self.blocks * self.size

    def dense(self, horizon: int) -> Floats:
        """Return the features as one array, [H, S, A, d]."""
        shape = (horizon, *self.block.shape, self.dimension)
        limits.require("The dense features", int(np.prod(shape)), limits.STORED, "states")
        first = self.block.astype(np.int64) * self.size + self.offset
        places = first[None, :, :, None] + np.arange(self.values.shape[-1])
        out = np.zeros(shape)
        np.put_along_axis(out, places, self.values, axis=-1)
        return frozen(out)


FeatureMap: TypeAlias = Callable[[Floats], tuple[Features, Features]]  # context vector → (φ, ψ)


def block_features(
    values: Floats, block: NDArray[np.integer] | int = 0, blocks: int = 1
) -> Features:
    """Return features whose `values` [H or 1, S, A, size] fill their block."""
    pairs = values.shape[1:3]
    return Features(
        np.array(values, dtype=float, order="C"),
        np.broadcast_to(block, pairs).astype(np.uint32, order="C"),
        np.zeros(pairs, np.uint32),
        blocks,
        values.shape[-1],
    )


def stack_features(pairs: Sequence[tuple[Features, Features]]) -> tuple[Features, Features]:
    """Return (φ, ψ) of several contexts, with a first axis for them."""

    def stacked(each: Sequence[Features]) -> Features:
        values, block, offset = (np.array([one[at] for one in each]) for at in range(3))
        return each[0]._replace(values=values, block=block, offset=offset)

    phis, psis = zip(*pairs, strict=True)
    phi = stacked(phis)
    return phi, phi if phis[0] is psis[0] else stacked(psis)


def _mixture(n_states: int, n_actions: int, weights: Floats) -> tuple[Features, Features]:
    pairs = np.arange(n_states * n_actions).reshape(n_states, n_actions)
    values = np.broadcast_to(weights, (1, n_states, n_actions, len(weights)))
    phi = block_features(values, pairs, pairs.size)
    return phi, phi


def _one_hot(n_states: int, n_actions: int, _: Floats) -> tuple[Features, Features]:
    return _mixture(n_states, n_actions, np.ones(1))


def _one_hot_with_context(
    n_states: int, n_actions: int, n_contexts: int, index: Floats
) -> tuple[Features, Features]:
    phi, _ = _one_hot(n_states, n_actions, index)
    shift = np.uint32(int(index[0]) * phi.blocks)
    phi = phi._replace(block=phi.block + shift, blocks=phi.blocks * n_contexts)
    return phi, phi


def basis_features(
    n_states: int, n_actions: int, basis: Basis, index: Ints, weight: Floats
) -> tuple[Features, Features]:
    """Return φ = ψ = e_{s,a} ⊗ w(x), from the nonzero entries of w."""
    if basis.form == "one-hot":
        return _one_hot_with_context(n_states, n_actions, basis.functions, index.astype(float))
    return _mixture(n_states, n_actions, np.bincount(index, weight, basis.functions).astype(float))


def basis_blocks(pairs: int, basis: Basis) -> tuple[int, int]:
    """Return the number of Gram blocks of `basis_features`, and their size."""
    return (pairs * basis.functions, 1) if basis.form == "one-hot" else (pairs, basis.functions)


def pair_maps(n_states: int, n_actions: int) -> dict[str, FeatureMap]:
    """Return the map of Model II with φ = ψ = e_{s,a}, which any world is."""
    return {"linear-ii": partial(_one_hot, n_states, n_actions)}


def mixture_maps(n_states: int, n_actions: int) -> dict[str, FeatureMap]:
    """Return the maps of a mixture of tables: e_{s,a} ⊗ w for Model I, e_{s,a} for Model II."""
    return {"linear-i": partial(_mixture, n_states, n_actions)} | pair_maps(n_states, n_actions)


def table_maps(n_states: int, n_actions: int, n_contexts: int) -> dict[str, FeatureMap]:
    """Return the maps of a table per context: e_{c,s,a} for Model I, e_{s,a} for Model II."""
    first = partial(_one_hot_with_context, n_states, n_actions, n_contexts)
    return {"linear-i": first} | pair_maps(n_states, n_actions)
