"""How the arrays of a class of models depend on the context.

A part holds `bases[B, J, …]`: B base arrays for each of J candidates (J = 1 if they share it).
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from cmdp_core.common.arrays import Columns, Floats, Ints
from cmdp_core.envs.contexts import Context, ContextSpace
from cmdp_core.envs.prior import Models
from cmdp_core.mdp.model import NO_EMISSION, Dynamics


@dataclass
class Part:
    """One base array, the same in every context."""

    bases: Floats

    def __post_init__(self) -> None:
        self.bases = np.require(self.bases, float, ["C", "W"])

    def at(self, vector: Floats) -> Floats:
        """Return the candidates' arrays in the context described by `vector`."""
        return np.asarray(self.bases[0])

    def select(self, candidates: Ints) -> Self:
        """Return the part with only some of its candidates."""
        if self.bases.shape[1] == 1:
            return self
        return replace(self, bases=self.bases.take(candidates, axis=1))


class Indexed(Part):
    """One base per context. The context's vector holds its index."""

    def at(self, vector: Floats) -> Floats:
        return np.asarray(self.bases[int(vector[0])])


class Mixed(Part):
    """The bases, averaged with the context's vector as weights."""

    def at(self, vector: Floats) -> Floats:
        # Elementwise, so that candidates that agree in the bases agree to the last bit.
        out: Floats = vector[0] * self.bases[0]
        for weight, base in zip(vector[1:], self.bases[1:], strict=True):
            out += weight * base
        return out


@dataclass
class Gated(Mixed):
    """Each candidate averages its bases by its own non-linear function, softmax(2·sin(G·w))."""

    gates: Floats  # G, [B, J, length of the context vector]

    def at(self, vector: Floats) -> Floats:
        shares = np.exp(2 * np.sin((self.gates * vector).sum(axis=-1)))
        shares /= shares.sum(axis=0)
        return super().at(shares.reshape(shares.shape + (1,) * (self.bases.ndim - 2)))

    def select(self, candidates: Ints) -> Self:
        return replace(self, bases=self.bases[:, candidates], gates=self.gates[:, candidates])


@dataclass
class Family:
    """Candidates for dynamics and rewards in every context. `mdp.kernels` defines the factors."""

    weights: Part
    columns: Columns
    rewards: Part
    emission: Part = field(default_factory=lambda: Part(NO_EMISSION[None]))

    def __post_init__(self) -> None:
        self.columns = np.require(self.columns, np.uint32, ["C", "W"])

    def __len__(self) -> int:
        return int(self.rewards.bases.shape[1])

    @property
    def parts(self) -> tuple[Part, Part, Part]:
        """The family's weights, emission and rewards."""
        return self.weights, self.emission, self.rewards

    def at(self, space: ContextSpace, context: Context) -> Models:
        """Return every candidate in one context."""
        vector = space.vector(context)
        dynamics = Dynamics(self.weights.at(vector), self.columns, self.emission.at(vector))
        return Models(dynamics, self.rewards.at(vector))

    def select(self, dynamics: Ints, rewards: Ints) -> "Family":
        """Return the family of these dynamics candidates and these reward candidates."""
        return Family(
            self.weights.select(dynamics),
            self.columns,
            self.rewards.select(rewards),
            self.emission.select(dynamics),
        )


@dataclass(frozen=True)
class Deferred:
    """A family of `count` candidates, the truth first, that is made when it is first needed."""

    count: int
    make: Callable[[], Family]
    space: ContextSpace  # in which its parts take their vectors


class Shuffled:
    """The candidates of a `Deferred` in the order that learners see."""

    def __init__(self, deferred: Deferred, dynamics: Ints, rewards: Ints) -> None:
        self._deferred, self._order = deferred, (dynamics, rewards)

    @cached_property
    def _family(self) -> Family:
        return self._deferred.make().select(*self._order)

    def __call__(self, context: Context) -> Models:
        return self._family.at(self._deferred.space, context)
