"""Walking through an MDP. The arrays are those of `kernels`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.common.arrays import Columns, Floats, Ints, kernel
from cmdp_core.mdp.draws import choose, uniform
from cmdp_core.mdp.kernels import shared


class Samples(NamedTuple):
    """One transition per step."""

    states: Ints
    actions: Ints
    rewards: Floats
    next_states: Ints

    @classmethod
    def empty(cls, shape: int | tuple[int, int]) -> "Samples":
        """Room for so many transitions."""
        states, actions = np.empty(shape, np.int64), np.empty(shape, np.int64)
        return cls(states, actions, np.empty(shape), np.empty(shape, np.int64))

    def mapped(self, change: Callable[[Any], Any]) -> "Samples":
        """The same with each array changed."""
        return Samples(*map(change, self))


@kernel
def walk(
    weights: Floats,
    columns: Columns,
    emission: Floats,
    pick: Ints,
    means: Floats,
    policy: Floats,
    start: int,
    noisy: bool,
    keys: Ints,
    episode: int,
    probe: int,
    states: Ints,
    actions: Ints,
    rewards: Floats,
    next_states: Ints,
) -> None:
    """Follow a flattened `policy` to the end or, if `probe` ≥ 0, to that step, which is uniform.

    `keys` are the streams of actions, transitions and reward noise. Each probe has its own draws.
    """
    s, lane, (n_states, n_actions, _) = start, 2 * (probe + 1), columns.shape
    for h in range(len(pick) if probe < 0 else probe + 1):
        draw = uniform(keys[0], episode, lane, h)
        chances = policy[(h * n_states + s) * n_actions :][:n_actions]
        a = int(draw * n_actions) if h == probe else choose(chances, draw)
        row = weights[shared(pick[h], len(weights)), shared(h, weights.shape[1]), s, a]
        arrival = int(columns[s, a, choose(row, uniform(keys[1], episode, lane, h))])
        if arrival >= emission.shape[2]:
            arrival -= emission.shape[2]
        else:
            row = emission[shared(pick[h], len(emission)), shared(h, emission.shape[1]), arrival]
            arrival = choose(row, uniform(keys[1], episode, lane + 1, h))
        reward = means[shared(h, len(means)), s, a]
        if noisy:
            reward = 1.0 if uniform(keys[2], episode, lane, h) < reward else 0.0
        states[h], actions[h], rewards[h], next_states[h] = s, a, reward, arrival
        s = arrival
