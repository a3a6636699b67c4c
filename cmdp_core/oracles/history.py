"""The samples that an oracle is fitted to."""

from dataclasses import dataclass, fields, replace

import numpy as np

from cmdp_core.common.arrays import Floats, Ints, frozen
from cmdp_core.common.cache import Unchanging
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.prior import Prior
from cmdp_core.mdp.sampling import Samples


def _groups(codes: Ints) -> tuple[Ints, Ints]:
    """The first row with each code, in the codes' order, and each row's place among those."""
    if not len(codes) or codes.max() > 8 * len(codes):
        return np.unique(codes, return_index=True, return_inverse=True)[1:]
    first = np.full(codes.max() + 1, len(codes))  # few codes need no sorting
    np.minimum.at(first, codes, np.arange(len(codes)))
    present = first < len(codes)
    return first[present], (np.cumsum(present) - 1)[codes]


@dataclass(frozen=True, eq=False)
class History(Unchanging):
    """Read-only arrays with a row per sample, the oldest first."""

    contexts: Floats  # [N, d]: the vector of each sample's context
    indices: Ints  # that context's index; 0 where contexts are continuous
    steps: Ints
    states: Ints
    actions: Ints
    rewards: Floats
    next_states: Ints
    counts: Floats  # how many samples a row stands for: 1, unless `merged`

    def __post_init__(self) -> None:
        for name, column in self._columns().items():
            object.__setattr__(self, name, frozen(column))

    def __len__(self) -> int:
        return len(self.states)

    def __add__(self, later: "History") -> "History":
        theirs = later._columns()
        return History(**{k: np.concatenate([v, theirs[k]]) for k, v in self._columns().items()})

    def __getitem__(self, rows: object) -> "History":
        """Some rows, by a mask, a slice or their indices."""
        return History(**{name: column[rows] for name, column in self._columns().items()})  # type: ignore[call-overload]

    def pairs(self, prior: Prior) -> Ints:
        """Each row's (step, state, action) as one index. A stationary world has only step 0."""
        steps = self.steps * (not prior.stationary)
        return (steps * prior.n_states + self.states) * prior.n_actions + self.actions

    def merged(self, prior: Prior) -> "History":
        """With one row for the samples that differ only in reward, which becomes their mean.

        Likelihood and squared error have the same minimum as before, and the rows stop growing.
        """
        if prior.n_contexts is None:
            return self
        codes = (self.pairs(prior) * prior.n_states + self.next_states) * prior.n_contexts
        first, group = _groups(codes + self.indices)
        counts, kept = np.bincount(group, self.counts), self[first]
        # From the first of each, so that equal rewards stay exactly what they were.
        excess = np.bincount(group, self.counts * (self.rewards - kept.rewards[group]))
        return replace(kept, counts=counts.astype(float), rewards=kept.rewards + excess / counts)

    def _columns(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


class Log:
    """The episodes since the last fit, in arrays that double when they are full."""

    def __init__(self, prior: Prior) -> None:
        self.prior, self.episodes = prior, 0
        self._samples = np.empty((1, 4, prior.horizon))
        self._contexts = np.empty((1, 1 if prior.n_contexts else prior.size.coordinates))

    def add(self, context: Context, samples: Samples) -> None:
        """Keep one episode."""
        if self.episodes == len(self._samples):
            self._grow()
        self._samples[self.episodes], self._contexts[self.episodes] = samples, context
        self.episodes += 1

    def extend(self, contexts: Ints, samples: Samples) -> None:
        """Keep several: their contexts' indices, and samples with a row for each."""
        first, self.episodes = self.episodes, self.episodes + len(contexts)
        while self.episodes > len(self._samples):
            self._grow()
        self._contexts[first : self.episodes, 0] = contexts
        for part, values in enumerate(samples):
            self._samples[first : self.episodes, part] = values

    def _grow(self) -> None:
        self._samples = np.concatenate([self._samples] * 2)
        self._contexts = np.concatenate([self._contexts] * 2)

    def take(self) -> History:
        """All that it holds, which it then forgets."""
        count, horizon, self.episodes = self.episodes, self.prior.horizon, 0
        states, actions, rewards, arrivals = self._samples[:count].swapaxes(0, 1).reshape(4, -1)
        vectors = np.repeat(self._contexts[:count], horizon, axis=0)
        indices = np.zeros(len(vectors), np.int64)
        if self.prior.n_contexts:
            indices = vectors[:, 0].astype(np.int64)
            vectors = self.prior.vectors.take(indices, axis=0)
        return History(
            vectors,
            indices,
            np.tile(np.arange(horizon), count),
            states.astype(np.int64),
            actions.astype(np.int64),
            rewards.copy(),
            arrivals.astype(np.int64),
            np.ones(len(vectors)),
        )
