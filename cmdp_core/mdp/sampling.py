"""Sampling trajectories from an MDP.

Every draw is a pure function of the episode, the number of the trajectory in it and the step, so
any trajectory can be sampled again.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cmdp_core.common.arrays import Columns, Floats, Ints, in_place_kernel
from cmdp_core.mdp.draws import choose, uniform
from cmdp_core.mdp.kernels import shared

# Kernels take plain tuples, which Numba recognises much faster than named ones.
Keys: TypeAlias = tuple[int, int, int]  # of the draws of actions, transitions and reward noise
# The true MDP as `kernels` describes it (weights, columns, emission and pick), its flattened mean
# rewards and its start; whether rewards are Bernoulli; and the keys.
Simulator: TypeAlias = tuple[Floats, Columns, Floats, Ints, Floats, int, bool, Keys]
SampleArrays: TypeAlias = tuple[Ints, Ints, Floats, Ints]  # the fields of `Samples`
ZERO: Any = np.int64(0)  # with a literal 0, Numba would compile the called kernel once more


class Samples(NamedTuple):
    """The transitions of one episode, one for each step.

    Attributes:
        states: The state at each step, [H].
        actions: The action taken there, [H].
        rewards: The reward received, from 0 to 1, [H].
        next_states: The state that followed, [H]. After Model II's roll-ins it need not be the
            state of the next step, since each step comes from a trajectory of its own.
    """

    states: Ints
    actions: Ints
    rewards: Floats
    next_states: Ints

    @classmethod
    def empty(cls, shape: int | tuple[int, int]) -> "Samples":
        """Return uninitialised arrays of this shape."""
        states, actions = np.empty(shape, np.int64), np.empty(shape, np.int64)
        return cls(states, actions, np.empty(shape), np.empty(shape, np.int64))

    def mapped(self, change: Callable[[Any], Any]) -> "Samples":
        """Return the samples with a function applied to each of the four arrays."""
        return Samples(*map(change, self))


@in_place_kernel
def follow(
    simulator: Simulator,
    policy: Floats,
    episode: int,
    number: int,
    first: int,
    last: int,
    out: SampleArrays,
) -> None:
    """Follow a policy from step `first` up to step `last`, and write the transitions to `out`.

    It goes on from where the step before `first` in `out` has led. The policy is flattened from
    [H, S, A], and an empty one is uniform. Each `number` gives an independent trajectory.
    """
    weights, columns, emission, pick, means, start, noisy, keys = simulator
    states, actions, rewards, next_states = out
    (n_states, n_actions, _), landings = columns.shape, emission.shape[2]
    s = next_states[first - 1] if first else start
    for h in range(first, last):
        draw, row = uniform(keys[0], episode, 2 * number, h), (h * n_states + s) * n_actions
        a = choose(policy[row : row + n_actions], draw) if len(policy) else int(draw * n_actions)
        table = weights[shared(pick[h], len(weights)), shared(h, weights.shape[1])]
        column = columns[s, a, choose(table[s, a], uniform(keys[1], episode, 2 * number, h))]
        arrival = column - landings
        if arrival < 0:
            layer = emission[shared(pick[h], len(emission)), shared(h, emission.shape[1])]
            arrival = choose(layer[column], uniform(keys[1], episode, 2 * number + 1, h))
        reward = means[(row if len(means) > n_states * n_actions else s * n_actions) + a]
        if noisy:
            reward = 1.0 if uniform(keys[2], episode, 2 * number, h) < reward else 0.0
        states[h], actions[h], rewards[h], next_states[h] = s, a, reward, arrival
        s = arrival
