"""Walking through an MDP. The arrays are those of `kernels`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.common.arrays import Columns, Floats, Ints, kernel
from cmdp_core.mdp.draws import choose, uniform
from cmdp_core.mdp.kernels import shared

# As a NumPy number, since Numba compiles another copy of a kernel that is called with a literal.
NO_PROBE: Any = np.int64(-1)


class Samples(NamedTuple):
    """One transition per step."""

    states: Ints
    actions: Ints
    rewards: Floats
    next_states: Ints

    @classmethod
    def empty(cls, steps: int) -> "Samples":
        """Room for `steps` transitions."""
        whole = np.int64
        return cls(
            np.empty(steps, whole), np.empty(steps, whole), np.empty(steps), np.empty(steps, whole)
        )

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
    """Follow `policy` to the horizon or, if `probe` ≥ 0, to that step, whose action is uniform.

    `keys` are the streams of actions, transitions and reward noise. Each probe has its own draws.
    """
    s, lane = start, 2 * (probe + 1)
    for h in range(len(policy) if probe < 0 else probe + 1):
        draw = uniform(keys[0], episode, lane, h)
        a = int(draw * policy.shape[2]) if h == probe else choose(policy[h, s], draw)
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


@kernel
def roll_ins(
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
    states: Ints,
    actions: Ints,
    rewards: Floats,
    next_states: Ints,
) -> None:
    """One walk per step, keeping the last sample of each (Deng, Algorithm 2, lines 15–19).

    The longest goes first, so that no walk overwrites the last sample of another.
    """
    for probe in range(len(policy) - 1, -1, -1):
        walk(
            weights, columns, emission, pick, means, policy, start, noisy, keys, episode,
            probe, states, actions, rewards, next_states,
        )  # fmt: skip
