"""The samples that an oracle is fitted to."""

from dataclasses import dataclass

import numpy as np

from cmdp_core.common.arrays import Floats, Ints, frozen, kernel
from cmdp_core.common.cache import Unchanging
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.prior import Prior
from cmdp_core.mdp.sampling import Samples


def groups(codes: Ints) -> tuple[Ints, Ints, Ints]:
    """The rows in the order of their codes; each code's first row; each row's place among those."""
    narrow = codes.astype(np.min_scalar_type(codes.max(initial=0)))  # small ones get a radix sort
    order = np.argsort(narrow, kind="stable")
    return order, *_number_groups(np.array(codes), order)


@kernel
def _number_groups(codes: Ints, order: Ints) -> tuple[Ints, Ints]:
    first, place, count = np.empty(len(codes), np.int64), np.empty(len(codes), np.int64), 0
    for row in order:
        if count == 0 or codes[row] != codes[first[count - 1]]:
            first[count], count = row, count + 1
        place[row] = count - 1
    return first[:count], place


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
        vars(self).update({name: frozen(column) for name, column in vars(self).items()})

    def __len__(self) -> int:
        return len(self.states)

    def __add__(self, later: "History") -> "History":
        theirs = vars(later)
        return History(**{k: np.concatenate([v, theirs[k]]) for k, v in vars(self).items()})

    def __getitem__(self, rows: object) -> "History":
        """Some rows, by a mask, a slice or their indices."""
        return History(**{name: column[rows] for name, column in vars(self).items()})

    def pairs(self, prior: Prior) -> Ints:
        """Each row's (step, state, action) as one index. A stationary world has only step 0."""
        states = self.states if prior.stationary else self.steps * prior.n_states + self.states
        return states * prior.n_actions + self.actions

    def merged(self, prior: Prior) -> "History":
        """With one row for the samples that differ only in reward, which becomes their mean.

        Likelihood and squared error have the same minimum as before, and the rows stop growing.
        """
        if prior.n_contexts is None:
            return self
        codes = (self.pairs(prior) * prior.n_states + self.next_states) * prior.n_contexts
        _, first, group = groups(codes + self.indices)
        kept = {name: column.take(first, axis=0) for name, column in vars(self).items()}
        kept["counts"] = np.bincount(group, self.counts).astype(float)
        # From the first of each, so that equal rewards stay exactly what they were.
        excess = np.bincount(group, self.counts * (self.rewards - kept["rewards"][group]))
        kept["rewards"] += excess / kept["counts"]
        return History(**kept)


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
        columns = self._samples[:count].swapaxes(0, 1).reshape(4, -1)
        states, actions, _, arrivals = columns.astype(np.int64)
        episode, steps = np.divmod(np.arange(count * horizon), horizon)
        vectors, indices = self._contexts.take(episode, axis=0), np.zeros_like(episode)
        if self.prior.n_contexts:
            indices = vectors[:, 0].astype(np.int64)
            vectors = self.prior.vectors.take(indices, axis=0)
        rewards, counts = columns[2].copy(), np.ones(len(steps))
        return History(vectors, indices, steps, states, actions, rewards, arrivals, counts)
