"""The samples that an oracle is fitted to."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from cmdp_core.common.arrays import Floats, Ints, kernel
from cmdp_core.common.cache import Unchanging
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.prior import Prior
from cmdp_core.mdp.sampling import Samples


@kernel
def _merge(
    codes: Ints, order: Ints, counts: Floats, rewards: Floats, scatter: Floats
) -> tuple[Ints, Floats, Floats, Floats]:
    """Return the first row of each distinct code, with the count, mean and scatter of its rows.

    `order` sorts the codes. Rewards that are all equal keep exactly that value as their mean.
    """
    first, (total, mean, squares) = np.empty(len(codes), np.int64), np.zeros((3, len(codes)))
    at = -1
    for row in order:
        if at < 0 or codes[row] != codes[first[at]]:
            at += 1
            first[at], mean[at] = row, rewards[row]
        distance = rewards[row] - mean[at]
        total[at] += counts[row]
        squares[at] += scatter[row]
        if distance != 0:  # Welford's update
            mean[at] += distance * counts[row] / total[at]
            squares[at] += counts[row] * distance * (rewards[row] - mean[at])
    return first[: at + 1], total[: at + 1], mean[: at + 1], squares[: at + 1]


@dataclass(frozen=True, eq=False)
class History(Unchanging):
    """The samples that an oracle is fitted to: read-only arrays with a row for each.

    Attributes:
        contexts: The vector of each sample's context, [N, d].
        indices: That context's index, [N]. It is 0 where contexts are continuous.
        steps: The step h, from 0, [N].
        states: The state at that step, [N].
        actions: The action taken, [N].
        rewards: The reward, from 0 to 1, [N]. In a merged row it is the mean.
        next_states: The state that followed, [N].
        counts: How many samples a row stands for, [N]. It is 1 unless the oracle `merges`.
        scatter: The sum of those samples' squared distances from the row's reward, [N].
    """

    contexts: Floats
    indices: Ints
    steps: Ints
    states: Ints
    actions: Ints
    rewards: Floats
    next_states: Ints
    counts: Floats
    scatter: Floats

    def __post_init__(self) -> None:
        for column in vars(self).values():
            column.setflags(write=False)

    def __len__(self) -> int:
        return len(self.states)

    def __add__(self, later: "History") -> "History":
        theirs = vars(later)
        return History(**{k: np.concatenate([v, theirs[k]]) for k, v in vars(self).items()})

    def __getitem__(self, rows: object) -> "History":
        """Return some rows, by a mask, a slice or their indices."""
        return History(**{name: column[rows] for name, column in vars(self).items()})

    def pairs(self, prior: Prior, steps: int) -> Ints:
        """Return each row's (step, state, action) as one index. If `steps` is 1, all are at 0."""
        states = self.states if steps == 1 else self.steps * prior.n_states + self.states
        return states * prior.n_actions + self.actions

    def by_context(self, prior: Prior) -> Iterator[tuple[Context, "History"]]:
        """Yield each context that has samples, with its rows."""
        keys = self.indices if prior.n_contexts else self.contexts
        distinct, group = np.unique(keys, axis=0, return_inverse=True)
        order = np.argsort(group.ravel(), kind="stable")
        ends = np.cumsum(np.bincount(group.ravel()))
        for key, rows in zip(distinct, np.split(order, ends[:-1]), strict=True):
            yield int(key) if prior.n_contexts else key, self[rows]

    def median_reward(self, pairs: Ints) -> float:
        """Return the median, over the `pairs` that were tried, of their mean reward, or else 0."""
        if not len(pairs):
            return 0.0
        weight = np.bincount(pairs, self.counts)
        first, tried = np.empty(len(weight)), weight > 0
        first[pairs[::-1]] = self.rewards[::-1]  # from which equal rewards stay exactly equal
        excess = np.bincount(pairs, self.counts * (self.rewards - first.take(pairs)))
        return float(statistics.median((first[tried] + excess[tried] / weight[tried]).tolist()))

    def merged(self, prior: Prior) -> "History":
        """Return one row for the samples that differ only in reward, which becomes their mean.

        Likelihood and squared error have the same minimum as before, and the rows stop growing.
        """
        if prior.n_contexts is None:
            return self
        steps = prior.size.steps if prior.size.steps_known else prior.horizon
        codes = (self.pairs(prior, steps) * prior.n_states + self.next_states) * prior.n_contexts
        codes += self.indices
        narrow = codes.astype(np.min_scalar_type(codes.max(initial=0)))  # these get a radix sort
        order = np.argsort(narrow, kind="stable")
        first, counts, rewards, scatter = _merge(
            codes, order, self.counts, self.rewards, self.scatter
        )
        summed: dict[str, Any] = {"counts": counts, "rewards": rewards, "scatter": scatter}
        alike = {k: v.take(first, axis=0) for k, v in vars(self).items() if k not in summed}
        return History(**alike, **summed)


class Log:
    """The episodes since the last fit, in arrays that double when they are full."""

    def __init__(self, prior: Prior) -> None:
        self.prior, self.episodes = prior, 0
        self._samples = Samples.empty((1, prior.horizon))
        self._contexts = np.empty((1, 1 if prior.n_contexts else prior.size.coordinates))

    def add(self, context: Context, samples: Samples) -> None:
        """Keep one episode."""
        at = self.episodes
        if at == len(self._contexts):
            self._grow()
        states, actions, rewards, next_states = self._samples
        states[at], actions[at], rewards[at], next_states[at] = samples
        self._contexts[at], self.episodes = context, at + 1

    def extend(self, contexts: Ints, samples: Samples) -> None:
        """Keep several episodes: their contexts' indices [N], and their samples [N, H]."""
        first, self.episodes = self.episodes, self.episodes + len(contexts)
        while self.episodes > len(self._contexts):
            self._grow()
        self._contexts[first : self.episodes, 0] = contexts
        for kept, values in zip(self._samples, samples, strict=True):
            kept[first : self.episodes] = values

    def _grow(self) -> None:
        self._samples = self._samples.mapped(lambda column: np.concatenate([column, column]))
        self._contexts = np.concatenate([self._contexts] * 2)

    def take(self) -> History:
        """Return all episodes that the log holds, and empty it."""
        count, horizon, self.episodes = self.episodes, self.prior.horizon, 0
        states, actions, rewards, arrivals = self._samples.mapped(lambda c: c[:count].flatten())
        steps, counts = np.arange(count * horizon) % horizon, np.ones(count * horizon)
        vectors, indices = self._contexts[:count].repeat(horizon, axis=0), np.zeros_like(steps)
        if self.prior.n_contexts:
            indices = vectors[:, 0].astype(np.int64)
            vectors = self.prior.vectors.take(indices, axis=0)
        return History(
            vectors, indices, steps, states, actions, rewards, arrivals, counts, 0 * counts
        )
