"""What UC³RL keeps so that a replay need not start from round 1. None of it changes a result.

Round k's policy in a context does not depend on anything later, so each context's replay resumes
where it stopped. Contexts are replayed in batches, which one call of the planner serves.
"""

import weakref
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from cmdp_core.agents.base import Plan, stack_plans
from cmdp_core.common.arrays import Floats
from cmdp_core.common.cache import ByteCache
from cmdp_core.common.errors import InputError
from cmdp_core.envs.contexts import Batch, Context, Contexts, context_key
from cmdp_core.envs.prior import Prior
from cmdp_core.envs.size import Size
from cmdp_core.mdp.model import MDP
from cmdp_core.oracles.base import Estimate, model_of
from cmdp_core.oracles.epochs import next_epoch
from cmdp_core.oracles.finite import Picks

# Once old estimates hold more numbers than this, all contexts are replayed and they are discarded.
KEPT_NUMBERS = 4_000_000
KEPT_CONTINUOUS = 4  # replays of continuous contexts, which are seldom asked about again
_CACHE_BYTES = 32 * 2**20


class Epoch(NamedTuple):
    """Some rounds that share one estimate, and so one policy in each context."""

    first: int  # k of its first round
    rounds: int
    estimate: Estimate
    betas: tuple[float, float]  # β_r and β_P in those rounds


@dataclass
class _Sums:
    """The counts of all rounds before `reached`: one table for each P̂ that weighs the policies."""

    tables: list[Floats]
    reached: int = 1


class Counts:
    """The counterfactual counts of one context or batch, as `UC3RL.replay` works through them.

    It also holds what a replay has just made and will need again, which checkpoints leave out.
    """

    newest_plan: Plan

    def __init__(self, past: "Past", contexts: Contexts, sums: _Sums) -> None:
        self._past: Past = weakref.proxy(past)  # which holds these counts
        self._contexts, self._sums = contexts, sums
        self._planned: Epoch | None = None  # that of `newest_plan`, if that is not counted yet
        self._models: dict[Estimate, MDP] = {}

    def epochs_to_replay(self) -> Iterable[Epoch]:
        """Return the epochs whose policy is not known here yet, up to the present one."""
        present = self._past.present
        if self._planned is present:
            return ()
        if self._planned:
            self.add_occupancy(self.newest_plan, self._planned)
        reached = self._sums.reached
        return (present,) if reached == present.first else self._past.epochs_from(reached)

    def before(self, epoch: Epoch) -> Floats:
        """Return n: the sum of the occupancies of all rounds before the epoch being replayed."""
        return self._sums.tables[self._past.table_of(epoch.estimate)]

    def model_of(self, estimate: Estimate) -> MDP:
        """Return an estimate's MDP in these contexts."""
        models = self._models
        if estimate not in models:
            if len(models) > len(self._past.weighing):
                del models[next(iter(models))]
            models[estimate] = model_of(estimate, self._contexts)
        return models[estimate]

    def add_occupancy(self, plan: Plan, epoch: Epoch) -> None:
        """Add a policy's occupancy to the counts, once for each round of its epoch.

        For the present epoch that waits until it has ended, since its rounds do not count
        themselves.
        """
        past, self.newest_plan, self._planned = self._past, plan, None
        if epoch.first == past.present.first:
            self._planned = past.present if past.batched else None
            return
        for at, estimate in enumerate(past.weighing or (epoch.estimate,)):
            self.model_of(estimate).add_occupancy(plan.policy, self._sums.tables[at], epoch.rounds)
        self._sums.reached = epoch.first + epoch.rounds


Replay = Callable[[Counts], Plan]
AnyCounts = TypeVar("AnyCounts", bound=Counts)


class Past:
    """Every estimate so far, and how far each context has been replayed.

    If `batched`, a plan depends on nothing but the counts, so it is made for many contexts at once
    and kept for its whole epoch.
    """

    present: Epoch

    def __init__(self, prior: Prior, growth: float, form: str, batched: bool) -> None:
        self._prior, self._growth, self._current = prior, growth, form == "current"
        self.batched = batched
        # In the "current" form, each distinct P̂ so far. Each weighs the policies in its own table.
        self.weighing: list[Estimate] = []
        self._table_of: dict[int, int] = {}  # by the number of its candidate
        self._fits: list[Epoch] = []  # the epochs in which the estimate or β changed
        self._numbers = 0  # in those estimates
        self._sums: dict[Hashable, _Sums] = {}
        self._cache: ByteCache[Counts] = ByteCache(_CACHE_BYTES)
        self._batch_of: dict[Hashable, tuple[Batch, int]] = {}  # with a context's place in it
        self._continuous: list[Hashable] = []  # those of `_sums`, the oldest first

    def add_epoch(self, epoch: Epoch, replay: Replay) -> None:
        """Begin an epoch."""
        self.present, estimate = epoch, epoch.estimate
        if (
            self._fits
            and estimate is self._fits[-1].estimate
            and epoch.betas == self._fits[-1].betas
        ):
            return
        self._fits.append(epoch)
        self._numbers += getattr(estimate, "numbers", 0)
        if self._current and self.table_of(estimate) == len(self.weighing):
            self.weighing.append(estimate)
            self._sums.clear()  # all past policies must be weighed by the new P̂ too
            self._cache.clear()
        if self._numbers > KEPT_NUMBERS and self._prior.n_contexts:
            self._forget_estimates(replay)

    def drop_epochs(self) -> None:
        """Forget all estimates but the newest."""
        del self._fits[:-1]
        self._numbers = 0

    def epochs_from(self, first: int) -> Iterator[Epoch]:
        """Yield the epochs from the one that begins at round `first` to the present one."""
        while first <= self.present.first:
            fit = self._fits[bisect_right(self._fits, first, key=lambda fit: fit.first) - 1]
            following = next_epoch(first, self._growth)
            yield Epoch(first, following - first, fit.estimate, fit.betas)
            first = following

    def table_of(self, estimate: Estimate) -> int:
        """Return which table of counts the bonus reads under an estimate."""
        if not self._current:
            return 0
        assert isinstance(estimate, Picks)
        return self._table_of.setdefault(estimate.dynamics.item(0), len(self._table_of))

    def plan_in(self, contexts: Contexts, replay: Replay) -> Plan:
        """Return the newest plan in a context or a batch, after whatever replay that takes."""
        key = context_key(contexts)
        if key in self._batch_of:
            batch, place = self._batch_of[key]
            return replay(self._counts(batch)).of_context(place)
        if isinstance(contexts, Batch) and key not in self._sums and self._fits[0].first > 1:
            # The first estimates are forgotten, so only the batches that were kept can go on.
            return stack_plans([self.plan_in(one, replay) for one in contexts.contexts])
        return replay(self._counts(contexts))

    def counts_in(self, context: Context) -> Floats:
        """Return a copy of the counts [H, S, A] with which a context was last planned."""
        contexts, place = self._batch_of.get(context_key(context), (context, ...))
        return np.array(self._counts(contexts).before(self.present)[place])

    def counts_from_start(self, context: Context, kind: type[AnyCounts]) -> AnyCounts | None:
        """Return empty counts of a class, to replay all rounds anew, or None if some are lost."""
        tables = np.zeros((len(self.weighing) or 1, *self._prior.shape))
        complete = self._fits[0].first == 1
        return kind(self, context, _Sums(list(tables))) if complete else None

    def expect(self, batches: Sequence[Batch]) -> None:
        """From now on, replay each context of these batches together with its batch."""
        if self._prior.n_contexts is None:
            self._batch_of = {}
        for batch in batches:
            for place, context in enumerate(batch.contexts):
                self._batch_of.setdefault(context_key(context), (batch, place))

    def _counts(self, contexts: Contexts) -> Counts:
        key = context_key(contexts)
        sums, counts = self._sums.get(key), self._cache.get(key)
        if sums and counts:
            return counts
        sums = sums or self._start_sums(contexts, key)
        counts = Counts(self, contexts, sums)
        model = counts.model_of(next(self.epochs_from(sums.reached)).estimate)
        size = sum(array.nbytes for array in model.dynamics) + 4 * sums.tables[0].nbytes
        return self._cache.put(key, counts, size * len(sums.tables))

    def _start_sums(self, contexts: Contexts, key: Hashable) -> _Sums:
        batch = (len(contexts),) if isinstance(contexts, Batch) else ()
        tables = np.zeros((len(self.weighing) or 1, *batch, *self._prior.shape))
        sums = self._sums[key] = _Sums(list(tables))
        if self._prior.n_contexts is None and not self._in_sample(contexts):
            self._continuous.append(key)
            if len(self._continuous) > KEPT_CONTINUOUS:
                self._sums.pop(self._continuous.pop(0), None)
        return sums

    def _in_sample(self, contexts: Contexts) -> bool:
        """Say whether contexts are of a continuous space's sample, which pages ask about often."""
        first = contexts.contexts[0] if isinstance(contexts, Batch) else contexts
        return bool((self._prior.vectors == first).all(axis=1).any())

    def _forget_estimates(self, replay: Replay) -> None:
        """Bring every context up to the present, and drop all estimates but the newest."""
        prior = self._prior
        every: Sequence[Contexts] = prior.batches if self.batched else range(len(prior.vectors))
        for contexts in every:
            replay(self._counts(contexts))
        self._sums = {key: self._sums[key] for key in map(context_key, every)}
        self._batch_of = {}
        self._cache.clear()
        self.expect(prior.batches if self.batched else ())
        self.drop_epochs()

    @staticmethod
    def memory(size: Size, form: str) -> int:
        """Return how many numbers it will keep, or refuse a form that the class cannot have."""
        if form == "current" and not size.candidates:
            raise InputError(
                "counterfactual = 'current' needs oracle = 'finite'. A fitted class has a new P̂ in "
                "each epoch, and every earlier policy would have to be weighed by each.",
                "counterfactual",
            )
        tables = (size.contexts or KEPT_CONTINUOUS) * (size.candidates if form == "current" else 1)
        estimates = min(size.estimates, KEPT_NUMBERS) if size.contexts else size.estimates
        return tables * size.cells + estimates
