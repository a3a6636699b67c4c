"""Sampling trajectories from an MDP.

Every draw is a pure function of the episode, the number of the trajectory in it and the step, so
any trajectory can be sampled again.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cmdp_core.common.arrays import Columns, Floats, Ints, inlined_kernel, kernel
from cmdp_core.mdp.draws import choose, uniform
from cmdp_core.mdp.kernels import shared

# Kernels take plain tuples, which Numba recognises much faster than named ones.
# The true MDP as `kernels` describes it (weights, columns, emission and pick), its mean rewards and
# its start; whether rewards are Bernoulli; and the keys of actions, transitions and reward noise.
Simulator: TypeAlias = tuple[Floats, Columns, Floats, Ints, Floats, int, bool, Ints]
SampleArrays: TypeAlias = tuple[Ints, Ints, Floats, Ints]  # the fields of `Samples`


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


@inlined_kernel
def action_draw(simulator: Simulator, episode: int, number: int, h: int) -> float:
    """Return the number in [0, 1) that decides the action at step h of a trajectory."""
    return uniform(simulator[7][0], episode, 2 * number, h)


@inlined_kernel
def take_action(
    simulator: Simulator, episode: int, number: int, h: int, s: int, a: int, out: SampleArrays
) -> int:
    """Take action a in state s at step h, write that transition to `out`, and return s′."""
    weights, columns, emission, pick, means, _, noisy, keys = simulator
    row = weights[shared(pick[h], len(weights)), shared(h, weights.shape[1]), s, a]
    arrival = int(columns[s, a, choose(row, uniform(keys[1], episode, 2 * number, h))])
    if arrival >= emission.shape[2]:
        arrival -= emission.shape[2]
    else:
        row = emission[shared(pick[h], len(emission)), shared(h, emission.shape[1]), arrival]
        arrival = choose(row, uniform(keys[1], episode, 2 * number + 1, h))
    reward = means[shared(h, len(means)), s, a]
    if noisy:
        reward = 1.0 if uniform(keys[2], episode, 2 * number, h) < reward else 0.0
    states, actions, rewards, next_states = out
    states[h], actions[h], rewards[h], next_states[h] = s, a, reward, arrival
    return arrival


@kernel
def follow(
    simulator: Simulator, policy: Floats, episode: int, number: int, steps: int, out: SampleArrays
) -> int:
    """Follow a flattened policy from the start for so many steps, and return the state reached.

    The transitions go to `out`. Each `number` gives an independent trajectory.
    """
    state, (n_states, n_actions, _) = simulator[5], simulator[1].shape
    for h in range(steps):
        probabilities = policy[(h * n_states + state) * n_actions :][:n_actions]
        action = choose(probabilities, action_draw(simulator, episode, number, h))
        state = take_action(simulator, episode, number, h, state, action, out)
    return state
