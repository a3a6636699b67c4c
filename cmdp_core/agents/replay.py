"""What UC³RL keeps in order to replay its past: every estimate, and counts for each context.

Round k's result does not depend on the present, so a replay goes on where it stopped. Contexts are
replayed in batches. How they are grouped changes the time that it takes, and nothing else.
"""

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from cmdp_core.agents.base import Plan
from cmdp_core.common.arrays import Floats
from cmdp_core.common.cache import ByteCache
from cmdp_core.envs.contexts import Batch, Contexts, context_key
from cmdp_core.envs.prior import Prior
from cmdp_core.mdp.model import MDP
from cmdp_core.oracles.base import Estimate, model_of
from cmdp_core.oracles.finite import Picks

KEPT_NUMBERS = 4_000_000  # in old estimates, past which every context catches up and they go
PASSING = 4  # replays kept of continuous contexts, which never come back
_RECENT_BYTES = 32 * 2**20


@dataclass
class Counts:
    """Counterfactual counts of the rounds before `reached`, a table for each occupancy model."""

    tables: list[Floats]
    reached: int = 1


@dataclass
class Recent:
    """What a replay has just made and will need again. Checkpoints leave it out."""

    contexts: Contexts
    plan: Plan | None = None  # of the round that the counts have reached
    models: dict[Estimate, MDP] = field(default_factory=dict)

    def model(self, estimate: Estimate, keep: int) -> MDP:
        """An estimate's MDP. The latest `keep` stay at hand."""
        if estimate not in self.models:
            if len(self.models) >= keep:
                del self.models[next(iter(self.models))]
            self.models[estimate] = model_of(estimate, self.contexts)
        return self.models[estimate]


class Past:
    """In the "current" form, each distinct P̂ of the list is one of the `occupancy_models`."""

    def __init__(self, prior: Prior, current: bool) -> None:
        self._prior, self._current = prior, current
        self._starts: list[int] = []  # the round from which each estimate holds
        self._estimates: list[Estimate] = []
        self._numbers = 0
        self.occupancy_models: list[Estimate] = []
        self._table_of: dict[int, int] = {}  # by dynamics candidate
        self._counts: dict[Hashable, Counts] = {}
        self._passing: list[Hashable] = []
        self._recent: ByteCache[Recent] = ByteCache(_RECENT_BYTES)
        self._homes: dict[Hashable, tuple[Batch, int]] = {}

    # Estimates

    def record(self, k: int, estimate: Estimate) -> None:
        """Note the estimate of round k."""
        if self._estimates and estimate is self._estimates[-1]:
            return
        self._starts.append(k)
        self._estimates.append(estimate)
        self._numbers += getattr(estimate, "numbers", 0)
        if self._current and self.table_of(estimate) == len(self.occupancy_models):
            self.occupancy_models.append(estimate)
            self._counts.clear()  # past policies must be weighed by the new P̂ too
            self._recent.clear()

    def estimate(self, k: int) -> Estimate:
        """That of round k."""
        return self._estimates[bisect_right(self._starts, k) - 1]

    def table_of(self, estimate: Estimate) -> int:
        """Which table of counts an estimate's bonus reads."""
        if not self._current:
            return 0
        assert isinstance(estimate, Picks)
        return self._table_of.setdefault(estimate.dynamics.item(0), len(self._table_of))

    @property
    def too_long(self) -> bool:
        """Whether the old estimates should go."""
        return self._numbers > KEPT_NUMBERS and self._prior.n_contexts is not None

    def forget(self, kept: Sequence[Contexts]) -> None:
        """Drop all but the latest estimate. `kept` have reached it, and cover every context."""
        self._counts = {key: self._counts[key] for key in map(context_key, kept)}
        self._homes, self._numbers = {}, 0
        self._recent.clear()
        self.expect([one for one in kept if isinstance(one, Batch)])
        del self._starts[:-1], self._estimates[:-1]

    # Contexts

    def expect(self, batches: Sequence[Batch]) -> None:
        """From now on, a context of these batches is replayed with its batch."""
        if self._prior.n_contexts is None:
            self._homes = {}
        for batch in batches:
            for at, context in enumerate(batch.contexts):
                self._homes.setdefault(context_key(context), (batch, at))

    def home(self, key: Hashable) -> tuple[Batch, int] | None:
        """The batch that a context is replayed with, and its place there."""
        return self._homes.get(key)

    def can_replay(self, key: Hashable) -> bool:
        """False for a new batch once the first estimates are forgotten."""
        return self._starts[0] == 1 or key in self._counts

    def replay_of(self, contexts: Contexts, key: Hashable) -> tuple[Counts, Recent]:
        """Where the replay of a context or a batch stands."""
        counts, recent = self._counts.get(key), self._recent.get(key)
        if counts is None:
            batch = (len(contexts),) if isinstance(contexts, Batch) else ()
            tables = np.zeros((len(self.occupancy_models) or 1, *batch, *self._prior.shape))
            counts = self._counts[key] = Counts(list(tables))
            recent = None
            if self._prior.n_contexts is None and not self._in_sample(contexts):
                self._passing.append(key)
                if len(self._passing) > PASSING:
                    self._counts.pop(self._passing.pop(0), None)
        if recent is None:
            recent = Recent(contexts)
            model = recent.model(self.estimate(counts.reached), 1)
            size = sum(array.nbytes for array in model.dynamics) + 4 * counts.tables[0].nbytes
            self._recent.put(key, recent, size * len(counts.tables))
        return counts, recent

    def _in_sample(self, contexts: Contexts) -> bool:
        """The pages ask about the sample of a continuous space again and again."""
        first = contexts.contexts[0] if isinstance(contexts, Batch) else contexts
        return bool((self._prior.vectors == first).all(axis=1).any())
