"""What UC³RL keeps in order to replay its past in any context, and that replay as one kernel."""

from bisect import bisect_right
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from cmdp_core.common.arrays import Columns, Floats, Ints, kernel
from cmdp_core.envs.contexts import Context, context_key
from cmdp_core.envs.prior import RECENT_CONTEXTS, Prior
from cmdp_core.mdp.kernels import add_occupancy, plan
from cmdp_core.mdp.model import MDP
from cmdp_core.oracles.base import Estimate
from cmdp_core.oracles.epochs import next_epoch
from cmdp_core.oracles.finite import Picks


@dataclass
class Counts:
    """One context's counterfactual counts, complete for the rounds before `reached`."""

    tables: Floats  # [weighers, H, S, A]
    reached: int = 1
    following: Floats | None = None  # the tables with round `reached` added, if that is known

    def catch_up(self, now: int, growth: float) -> None:
        """Move on by the one round that has been planned already."""
        if self.following is not None and self.reached < now:
            self.tables, self.following = self.following, None
            self.reached = next_epoch(self.reached, growth)

    def add(self, model: MDP, weighers: Ints, policy: Floats, times: int) -> None:
        """Add a policy's occupancy under each weigher to its table."""
        for pick, table in zip(weighers, self.tables, strict=True):
            add_occupancy(*model.dynamics, pick, policy, model.start_state, float(times), table)


class Past:
    """Every estimate so far, and each context's counts.

    In the "current" form a context has a table for each distinct P̂ of the list.
    """

    def __init__(self, prior: Prior, current: bool) -> None:
        self._prior, self._current = prior, current
        self._starts: list[int] = []  # the round from which each estimate holds
        self._estimates: list[Estimate] = []
        self._distinct: list[int] = []
        self._counts: dict[Hashable, Counts] = {}
        self._passing: list[Hashable] = []  # continuous contexts, which never come back

    def record(self, k: int, estimate: Estimate) -> None:
        """Note the estimate of round k."""
        if self._estimates and estimate is self._estimates[-1]:
            return
        self._starts.append(k)
        self._estimates.append(estimate)
        if self._current:
            assert isinstance(estimate, Picks)
            if estimate.dynamics.item(0) not in self._distinct:
                self._distinct.append(estimate.dynamics.item(0))
                self._counts.clear()  # past policies must be weighed by the new P̂ too
                self._passing.clear()

    def forget(self) -> None:
        """Drop all but the latest estimate. Every context's replay must have reached it."""
        del self._starts[:-1], self._estimates[:-1]

    def since(self, first: int, last: int) -> Iterator[tuple[Estimate, int, int]]:
        """Each estimate of the rounds from `first` to `last`, with its own range of them."""
        starts = self._starts
        for index in range(bisect_right(starts, first) - 1, len(starts) - 1):
            yield self._estimates[index], max(starts[index], first), starts[index + 1]
        yield self._estimates[-1], max(starts[-1], first), last + 1

    def weighers(self, model: MDP) -> tuple[Ints, int]:
        """The picks under which a round's policy is counted, and which of them its bonus reads."""
        if not self._current:
            return model.pick[None], 0
        return self._prior.whole[self._distinct], self._distinct.index(model.pick.item(0))

    def counts(self, context: Context) -> Counts:
        """A context's counts, which its replay adds to."""
        key = context_key(context)
        if key not in self._counts:
            # The pages ask about the sample of a continuous space again and again.
            if (
                not isinstance(context, int)
                and not (self._prior.vectors == context).all(axis=1).any()
            ):
                self._passing.append(key)
                if len(self._passing) > RECENT_CONTEXTS:
                    del self._counts[self._passing.pop(0)]
            self._counts[key] = Counts(np.zeros((len(self._distinct) or 1, *self._prior.shape)))
        return self._counts[key]


@kernel
def fused_rounds(
    weights: Floats,
    columns: Columns,
    emission: Floats,
    p_hat: Ints,
    f_hat: Floats,
    start: int,
    weighers: Ints,
    own: int,
    counts: Floats,
    beta_r: float,
    beta_p: float,
    key: int,
    growth: float,
    k: int,
    stop: int,
    now: int,
    ahead: Floats,
    out: Floats,
) -> None:
    """`UC3RL._rounds`, which a test holds it equal to. `out` is policy, Q, b_R, b_P and scratch.

    Round `now` is added to a copy of the counts in `ahead`, unless that is empty.
    """
    policy, q, optimistic, horizon = out[0], out[1], out[4], len(p_hat)
    # Flat views, so that the loop over (h, s, a) uses vector instructions.
    b_r, b_p, r_hat, n = out[2].ravel(), out[3].ravel(), optimistic.ravel(), counts[own].ravel()
    f, rewards, caps = np.empty(len(n)), f_hat.ravel(), np.full(horizon, np.inf)
    for h in range(len(n) // len(rewards)):  # f̂ may be shared by all steps
        for i in range(len(rewards)):
            f[h * len(rewards) + i] = rewards[i]
    while k < stop:
        for i in range(len(n)):
            b_r[i] = min(1.0, beta_r / 2 / (1 + n[i]))
            b_p[i] = horizon * min(1.0, beta_p / 2 / (1 + n[i]))
            r_hat[i] = f[i] + b_r[i] + b_p[i]
        plan(weights, columns, emission, p_hat, optimistic, caps, key, k, q, policy)
        following = next_epoch(k, growth)
        tables = counts if k < now else ahead
        if k >= now and len(ahead):
            source, copy = counts.ravel(), ahead.ravel()
            for i in range(len(source)):
                copy[i] = source[i]
        for i in range(len(tables)):
            times = float(following - k)
            add_occupancy(weights, columns, emission, weighers[i], policy, start, times, tables[i])
        k = following
