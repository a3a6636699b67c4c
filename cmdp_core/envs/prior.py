"""What a learner may know: sizes, contexts, features and any candidates. Never the truth."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.common import limits
from cmdp_core.common.arrays import Columns, Floats, Ints, frozen
from cmdp_core.common.cache import ByteCache, Unchanging, weigh
from cmdp_core.common.errors import InputError, shown
from cmdp_core.envs.basis import Basis
from cmdp_core.envs.contexts import Batch, Context, Contexts, ContextSpace, context_key
from cmdp_core.envs.features import FeatureMap, Features, basis_features, stack_features
from cmdp_core.envs.size import CACHE_BYTES, Size
from cmdp_core.envs.structure import Anchors, Successors
from cmdp_core.mdp.model import MDP, Dynamics
from cmdp_core.mdp.stack import own_picks

RECENT_CONTEXTS = 64  # of a continuous space, whose contexts never come back
BATCH_CELLS = 48_000  # in the plans of a batch, which then stay in the processor's cache
NO_LIST = "a list of candidates, and this world has none: its model must be fitted to data"


class Models(NamedTuple):
    """A stack of models in one context. `rewards` is [K, H or 1, S, A]."""

    dynamics: Dynamics
    rewards: Floats


class Prior(Unchanging):
    """What a learner may know of an environment, which makes it as `env.prior`.

    A context is an index or, if contexts are continuous, a vector [d]. The order of the candidates
    carries no hint of the truth.

    Attributes:
        shape: (H, S, A), which are also `horizon`, `n_states` and `n_actions`.
        start_state: The index of the state in which every episode begins.
        n_contexts: C, or None if contexts are continuous.
        vectors: [C, d] of all contexts, or of a sample.
        n_candidates: The length J of the list of candidates, or 0 if there is none.
        stationary: Whether the world is the same at every step.
        noisy: Whether rewards are 0 or 1.
    """

    def __init__(
        self,
        size: Size,
        start_state: int,
        space: ContextSpace,
        candidates: Callable[[Context], Models] | None,
        feature_maps: Mapping[str, FeatureMap],
        noisy: bool,
        successors: Successors | None = None,
        anchors: Anchors | None = None,
    ) -> None:
        self.size = size
        self.shape = size.horizon, size.states, size.actions
        self.horizon, self.n_states, self.n_actions = self.shape
        self.start_state, self.stationary, self.noisy = start_state, size.stationary, noisy
        self.n_contexts = None if space.continuous else len(space.vectors)
        self.n_candidates = size.candidates
        self.linear_models = tuple(size.blocks)
        self.anchors, self._successors = anchors, successors
        self.picks = own_picks(size.candidates or 1, self.horizon)  # row j is candidate j
        self.vectors: Floats = frozen(space.vectors)  # of all contexts, or of a sample
        self._space, self._candidates, self._feature_maps = space, candidates, feature_maps
        recent = RECENT_CONTEXTS + 2 * len(space.vectors) if space.continuous else None
        self._models: ByteCache[Models] = ByteCache(CACHE_BYTES, recent)
        self._features: ByteCache[tuple[Features, Features]] = ByteCache(CACHE_BYTES, recent)
        self._weights: ByteCache[tuple[Ints, Floats]] = ByteCache(CACHE_BYTES, recent)
        self._dense: ByteCache[Floats] = ByteCache(CACHE_BYTES, recent)

    # Contexts

    def check(self, context: Any) -> Context:
        """Return a context as an index or a vector, or raise an `InputError` if it is none."""
        return self._space.check(context)

    def vector(self, context: Context) -> Floats:
        """Return the numbers [d] that describe a context. A bare label has its index."""
        return frozen(self._space.vector(self.check(context)))

    def scaled(self, vectors: Floats) -> Floats:
        """Return vectors [N, d] with each coordinate's range as [−1, 1], and clipped to it."""
        return self._space.scaled(vectors)

    def in_batches(self, contexts: Sequence[Context]) -> list[Batch]:
        """Return valid contexts in their order, in as few batches as are quick to plan."""
        count = max(1, BATCH_CELLS // self.size.cells)
        count = min(count, RECENT_CONTEXTS) if self.n_contexts is None else count
        return [Batch(contexts[at : at + count]) for at in range(0, len(contexts), count)]

    @cached_property
    def every_context(self) -> Batch:
        """All contexts, or the sample, as one batch."""
        return Batch(self._space.contexts)

    @cached_property
    def batches(self) -> list[Batch]:
        """All contexts, or the sample, in batches that are quick to plan."""
        return self.in_batches(self._space.contexts)

    def weights(self, basis: Basis, contexts: Contexts) -> tuple[Ints, Floats]:
        """Return (b, w_b), each [contexts, active], of the basis functions that may be nonzero."""
        key = (basis, context_key(contexts))
        found = self._weights.get(key)
        if found is None:
            given = np.array(contexts.contexts if isinstance(contexts, Batch) else [contexts])
            ids = given if self.n_contexts else np.zeros(len(given), np.int64)
            found = basis.rows(ids, self.scaled(self.vectors[ids] if self.n_contexts else given))
            self._weights.put(key, found, 400 + 2 * found[1].nbytes)
        return found

    # Transitions

    @cached_property
    def successors(self) -> Successors:
        """Where each action can lead, among the anchors if there are any. By default, anywhere."""
        places = self.size.anchors or self.n_states
        return self._successors or Successors.anywhere(places, self.n_actions)

    @cached_property
    def anchored(self) -> tuple[Floats, Columns]:
        """The weights and columns by which each (state, action) acts like an (anchor, action)."""
        assert self.anchors is not None
        index, weight, _ = self.anchors
        rows = index[:, None] * self.n_actions + np.arange(self.n_actions)[:, None]
        weights = np.repeat(weight[None, None, :, None], self.n_actions, axis=3)
        return weights, rows.astype(np.uint32)

    # Features

    def block_features(
        self, model: str, context: Contexts, basis: Basis | None = None
    ) -> tuple[Features, Features]:
        """Return (φ, ψ) of "linear-i" or "linear-ii". They are one object where they are equal.

        A world with no features of its own for Model I takes them from `basis`.
        """
        batched = isinstance(context, Batch)
        key = (model, basis, context_key(context)) if batched or model == "linear-i" else model
        found = self._features.get(key)
        if found is None:
            if model not in self.linear_models:
                have = ", ".join(self.linear_models) or "none"
                raise InputError(
                    f"This environment has no features for model = {shown(model)}. It has: {have}.",
                    "model",
                )
            if isinstance(context, Batch):
                found = stack_features(
                    [self.block_features(model, c, basis) for c in context.contexts]
                )
            elif model in self._feature_maps:
                found = self._feature_maps[model](self._space.vector(context))
            else:
                basis = basis or Basis.of(self.size, self.size.resolution)
                (index,), (weight,) = self.weights(basis, context)
                found = basis_features(*self.shape[1:], basis, index, weight)
            self._features.put(key, found, weigh(found))
        return found

    def feature_layout(self, model: str, basis: Basis | None = None) -> tuple[Features, Features]:
        """Return (φ, ψ) in some context, for their dimension and block sizes."""
        return self.block_features(model, self._space.contexts[0], basis)

    def features(self, model: str, context: Context) -> tuple[Floats, Floats]:
        """Return a linear model's features as dense arrays.

        Args:
            model: "linear-i" or "linear-ii".
            context: An index or a vector.

        Returns:
            φ and ψ, each [H, S, A, d].

        Raises:
            InputError: If the world has no features for the model, or they are too large.
        """
        phi, psi = self.block_features(model, self.check(context))
        return phi.dense(self.horizon), psi.dense(self.horizon)

    # The list of candidates

    def models(self, context: Context) -> Models:
        """Return all candidates in a context as factors, if the world has a list."""
        key = context_key(context)
        found = self._models.get(key)
        if found is None:
            if self._candidates is None:
                raise InputError(f"This needs {NO_LIST}.", "candidates")
            found = self._candidates(context)
            # Views are of arrays that all contexts share, which cost the cache nothing.
            arrays = found.dynamics.weights, found.dynamics.emission, found.rewards
            self._models.put(key, found, 500 + sum(a.nbytes for a in arrays if a.base is None))
        return found

    def mdp(self, context: Context, dynamics: int, rewards: int) -> MDP:
        """Return a context's MDP with the candidates of these indices for dynamics and rewards."""
        models = self.models(context)
        return MDP(models.dynamics, self.picks[dynamics], models.rewards[rewards], self.start_state)

    def dynamics(self, context: Context) -> Floats:
        """Return the candidates' transitions in a context, [J, H, S, A, S].

        Raises:
            InputError: If the world has no list of candidates, or the array is too large.
        """
        size = self.n_candidates * self.size.cells * self.n_states
        limits.require("The dense dynamics class", size, limits.STORED, "states or candidates")
        context = self.check(context)
        key = context_key(context)
        found = self._dense.get(key)
        if found is None:
            tables = [self.mdp(context, j, 0).transitions for j in range(len(self.picks))]
            found = self._dense.put(key, frozen(np.stack(tables)), 8 * size)
        return found

    def rewards(self, context: Context) -> Floats:
        """Return the candidates' mean rewards in a context, [J, H, S, A].

        Raises:
            InputError: If the world has no list of candidates.
        """
        rewards = self.models(self.check(context)).rewards
        return np.broadcast_to(rewards, (self.n_candidates, *self.shape))
