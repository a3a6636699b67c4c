"""A user's own φ and ψ."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.common.arrays import Floats
from cmdp_core.common.errors import InputError, describe
from cmdp_core.envs.features import FeatureMap, Features, block_features
from cmdp_core.mdp.tables import as_numbers

# [S, A, d]; one of those for each context; or a function from a context's vector to one.
Given: TypeAlias = ArrayLike | Callable[[Floats], ArrayLike] | None


@dataclass(frozen=True)
class _Checked:
    """A user's φ or ψ as a function that checks its values, and divides them by `scale`."""

    name: str
    function: Callable[[Floats], ArrayLike]
    shape: tuple[int, ...]  # (S, A), and d once it is known
    scale: float = 1.0

    def __call__(self, vector: Floats) -> Floats:
        try:
            given = self.function(vector.copy())
        except Exception as error:
            raise InputError(f"In {self.name}, {describe(error)}", self.name) from error
        values = as_numbers(self.name, given)
        if values.ndim != 3 or values.shape[: len(self.shape)] != self.shape or not values.size:
            wanted = ", ".join(map(str, (*self.shape, "d")[:3]))
            raise InputError(
                f"{self.name} has shape {values.shape} in a context; it must be [S, A, d] = "
                f"[{wanted}].",
                self.name,
            )
        if not np.isfinite(values).all():
            raise InputError(f"{self.name} contains NaN or infinity.", self.name)
        return values / self.scale


def _constant(table: Floats, _: Floats) -> Floats:
    return table


def _looked_up(tables: Mapping[bytes, Floats], vector: Floats) -> Floats:
    return tables[vector.tobytes()]


def _both(phi: _Checked, psi: _Checked, drawn: bool, vector: Floats) -> tuple[Features, Features]:
    def blocks(values: Floats) -> Features:
        if drawn:  # the state before a random start has a coordinate of its own
            values = np.pad(values, ((0, 1), (0, 0), (0, 1)))
            values[-1, :, -1] = 1
        return block_features(values[None])

    first = blocks(phi(vector))
    return first, first if psi is phi else blocks(psi(vector))


def own_features(
    phi: Given, psi: Given, vectors: Floats, pairs: tuple[int, ...], random_start: bool = False
) -> tuple[dict[str, FeatureMap], list[str]]:
    """Return the features' map by the name of its model, and notices. ψ is φ if not given.

    Features that vary with the context are Model I's, and others Model II's.
    """
    if phi is None:
        if psi is not None:
            raise InputError("psi needs phi as well.", "psi")
        return {}, []
    made, varying, notices = [], False, []
    for name, given in (("phi", phi), ("psi", psi))[: 1 + (psi is not None)]:
        function, varies = _as_function(name, given, vectors)
        sample = list(map(_Checked(name, function, pairs), vectors))
        longest = max(float(np.linalg.norm(values, axis=-1).max()) for values in sample)
        if longest > 1 + 1e-9:
            notices.append(f"Divided {name} by {longest:.4g}, since its norm must be at most 1.")
        made.append(_Checked(name, function, sample[0].shape, max(longest, 1)))
        varying |= varies
    model = "linear-i" if varying else "linear-ii"
    vary = "vary" if varying else "do not vary"
    notices.append(f"Your features {vary} with the context, so {model} has them.")
    return {model: partial(_both, made[0], made[-1], random_start)}, notices


def _as_function(
    name: str, given: Given, vectors: Floats
) -> tuple[Callable[[Floats], ArrayLike], bool]:
    """Return features as a function of the context's vector, and whether they depend on it."""
    if callable(given):
        return given, True
    assert given is not None
    table = as_numbers(name, given)
    if table.ndim != 4:
        return partial(_constant, table), False
    by_vector = dict(zip((vector.tobytes() for vector in vectors), table, strict=False))
    if not len(table) == len(vectors) == len(by_vector):
        raise InputError(
            f"{name} has shape {table.shape}; [C, S, A, d] needs {len(table)} contexts with "
            "different vectors. Otherwise give [S, A, d], or a function of the vector.",
            name,
        )
    return partial(_looked_up, by_vector), True


def fingerprint(maps: Mapping[str, FeatureMap], vectors: Floats) -> str:
    """Return a digest of the features in the contexts with these vectors."""
    values = (part.values for one in maps.values() for vector in vectors for part in one(vector))
    return hashlib.sha256(b"".join(array.tobytes() for array in values)).hexdigest()[:16]
