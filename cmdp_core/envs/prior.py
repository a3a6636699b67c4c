"""What a learner may know: the sizes, the function classes and the features. Never the truth."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from cmdp_core.common import limits
from cmdp_core.common.arrays import Columns, Floats, Ints, frozen
from cmdp_core.common.cache import ByteCache, weigh
from cmdp_core.common.errors import InputError, shown
from cmdp_core.mdp.model import MDP, Dynamics

Context: TypeAlias = int | Floats  # an index, or a vector of a continuous space

CACHE_BYTES = 64 * 2**20
RECENT_CONTEXTS = 64  # of a continuous space, whose contexts never come back


class Models(NamedTuple):
    """All candidates in one context. `rewards` is [K, H or 1, S, A]."""

    dynamics: Dynamics
    rewards: Floats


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
        """d."""
        return self.blocks * self.size

    def dense(self, horizon: int) -> Floats:
        """[H, S, A, d]."""
        shape = (horizon, *self.block.shape, self.dimension)
        limits.require("The dense features", int(np.prod(shape)), limits.STORED, "states")
        first = self.block.astype(np.int64) * self.size + self.offset
        places = first[None, :, :, None] + np.arange(self.values.shape[-1])
        out = np.zeros(shape)
        np.put_along_axis(out, places, self.values, axis=-1)
        return frozen(out)


FeatureMap: TypeAlias = Callable[[Floats], tuple[Features, Features]]  # context vector → (φ, ψ)


def context_key(context: Context) -> Hashable:
    """A dictionary key for a context."""
    return context if isinstance(context, int) else context.tobytes()


class Prior:
    """The learner's view of an environment. The order of its candidates carries no hint."""

    def __init__(
        self,
        shape: tuple[int, int, int],
        start_state: int,
        vectors: Floats,
        continuous: bool,
        n_candidates: int,
        family: Callable[[Floats], Models],
        feature_maps: Mapping[str, FeatureMap],
        noisy: bool,
    ) -> None:
        self.shape = shape
        self.horizon, self.n_states, self.n_actions = shape
        self.start_state = start_state
        self.n_contexts = None if continuous else len(vectors)
        self.n_candidates = n_candidates
        self.noisy = noisy
        self.linear_models = tuple(feature_maps)
        # Row j picks candidate j at every step.
        self.whole: Ints = np.repeat(np.arange(n_candidates)[:, None], self.horizon, axis=1)
        self._vectors, self._family, self._feature_maps = vectors, family, feature_maps
        recent = RECENT_CONTEXTS if continuous else None
        self._models: ByteCache[Models] = ByteCache(CACHE_BYTES, recent)
        self._features: ByteCache[tuple[Features, Features]] = ByteCache(CACHE_BYTES, recent)
        self._dense: ByteCache[Floats] = ByteCache(CACHE_BYTES, recent)
        models = family(vectors[0])
        arrays = (models.dynamics.weights, models.dynamics.emission, models.rewards)
        self.stationary = all(array.shape[1] == 1 for array in arrays)
        # Views are of arrays that all contexts share, which cost the cache nothing.
        self._model_bytes = weigh([array for array in arrays if array.base is None])

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # it never changes, so checkpoints share it

    def check(self, context: Any) -> Context:
        """`context` as an index, or as a vector of a continuous space."""
        if self.n_contexts is not None:
            whole = isinstance(context, int | np.integer) and not isinstance(context, bool)
            if whole and 0 <= context < self.n_contexts:
                return int(context)
            allowed = f"a whole number from 0 to {self.n_contexts - 1}"
        else:
            length = self._vectors.shape[1]
            try:
                vector = np.array(context, dtype=float)
                if vector.shape == (length,) and vector.min() >= 0 and abs(vector.sum() - 1) < 1e-9:
                    return vector
            except (TypeError, ValueError):
                pass
            allowed = f"{length} weights that are not negative and sum to 1"
        raise InputError(f"context = {shown(context)} is not allowed: give {allowed}.", "context")

    def vector(self, context: Context) -> Floats:
        """The numbers that describe a context."""
        return self._vectors[context] if isinstance(context, int) else context

    def models(self, context: Context) -> Models:
        """All candidates in a context, as factors."""
        key = context_key(context)
        return self._models.get(key) or self._models.put(
            key, self._family(self.vector(context)), self._model_bytes
        )

    def mdp(self, context: Context, dynamics: int, rewards: int) -> MDP:
        """The MDP made of one dynamics candidate and one reward candidate."""
        models = self.models(context)
        return MDP(models.dynamics, self.whole[dynamics], models.rewards[rewards], self.start_state)

    def block_features(self, model: str, context: Context) -> tuple[Features, Features]:
        """(φ, ψ) of "linear-i" or "linear-ii". They are one object where they are equal."""
        key = (model, context_key(context) if model == "linear-i" else None)
        found = self._features.get(key)
        if found is None:
            if model not in self._feature_maps:
                have = ", ".join(self._feature_maps) or "none"
                raise InputError(
                    f"This environment has no features for model = {shown(model)}. It has: {have}.",
                    "model",
                )
            found = self._feature_maps[model](self.vector(context))
            self._features.put(key, found, weigh(found))
        return found

    def feature_layout(self, model: str) -> tuple[Features, Features]:
        """(φ, ψ) in some context, for their dimension and block sizes."""
        return self.block_features(model, self._vectors[0] if self.n_contexts is None else 0)

    def dynamics(self, context: Context) -> Floats:
        """The dynamics class as a dense table, [J, H, S, A, S]."""
        size = self.n_candidates * int(np.prod(self.shape)) * self.n_states
        limits.require("The dense dynamics class", size, limits.STORED, "states or candidates")
        context = self.check(context)
        key = context_key(context)
        found = self._dense.get(key)
        if found is None:
            tables = [self.mdp(context, j, 0).transitions for j in range(self.n_candidates)]
            found = self._dense.put(key, frozen(np.stack(tables)), 8 * size)
        return found

    def rewards(self, context: Context) -> Floats:
        """The reward class, [K, H, S, A]."""
        rewards = self.models(self.check(context)).rewards
        return np.broadcast_to(rewards, (self.n_candidates, *self.shape))

    def features(self, model: str, context: Context) -> tuple[Floats, Floats]:
        """(φ, ψ) of "linear-i" or "linear-ii" as dense arrays, each [H, S, A, d]."""
        phi, psi = self.block_features(model, self.check(context))
        return phi.dense(self.horizon), psi.dense(self.horizon)
