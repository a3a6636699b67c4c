"""How far one policy gets in all contexts: what ignoring the context costs at the least."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cmdp_core.common.arrays import Floats
from cmdp_core.common.bins import evenly
from cmdp_core.common.errors import InputError
from cmdp_core.envs.environment import Environment
from cmdp_core.mdp.model import MDP

WORK = 6e6  # numbers that one pass over all contexts may read
STARTS, PASSES = 4, 6


class SinglePolicy(NamedTuple):
    """A policy [H, S, A], with its mean value and mean regret per episode."""

    policy: Floats
    value: float
    regret: float


def affordable(env: Environment) -> bool:
    """Return whether the search for a single policy is quick enough in a world."""
    return len(env.contexts) * (env.size.cells * env.size.width + 200 * env.horizon) <= WORK


def best_single_policy(env: Environment) -> SinglePolicy:
    """Search for the best policy among those that do not see the context.

    The problem is hard in general, so a better one may exist. The search starts from the optimal
    policies of a few contexts, and improves one step at a time.

    Args:
        env: The world. Of continuous contexts, its sample stands for all.

    Returns:
        The `policy` [H, S, A], with its mean `value` and `regret` on the learners' scale.

    Raises:
        InputError: If the world is too large to search.
    """
    found = _searched(env)
    return found._replace(policy=found.policy.copy())


@lru_cache(maxsize=8)
def _searched(env: Environment) -> SinglePolicy:
    if not affordable(env):
        raise InputError("This world is too large to search for a single policy.", "size")
    truth, weights = env.truth(env.prior.every_context), env.context_probabilities
    every, best = truth.mdp, truth.value

    def value(policy: Floats) -> float:
        return float(weights @ (_occupancies(every, policy) * every.rewards).sum(axis=(1, 2, 3)))

    optimal = (every.of_context(at).solve().policy for at in evenly(len(weights), 12))
    starts = sorted(optimal, key=value, reverse=True)[:STARTS]
    policy = max((_improved(every, weights, start) for start in starts), key=value)
    return SinglePolicy(policy, value(policy), max(float(weights @ best) - value(policy), 0.0))


def _occupancies(every: MDP, policy: Floats) -> Floats:
    return every.add_occupancy(np.full(every.shape, policy))


def _improved(every: MDP, weights: Floats, policy: Floats) -> Floats:
    """Improve a policy from its last step back, by the action that is best over all contexts."""
    horizon, n_states, n_actions = policy.shape
    for _ in range(PASSES):
        there = weights[:, None, None] * (_occupancies(every, policy).sum(axis=3) + 1e-9)
        better, value = np.empty(policy.shape), np.zeros((len(weights), n_states))
        for h in reversed(range(horizon)):
            q = every.rewards[:, h] + every.ahead(h, value)
            chosen = np.einsum("cs,csa->sa", there[:, h], q).argmax(axis=1)
            better[h], value = np.eye(n_actions)[chosen], q[:, np.arange(n_states), chosen]
        if np.array_equal(better, policy):
            break
        policy = better
    return policy


def single_regret(env: Environment) -> float | None:
    """Return the best single policy's regret per episode in the world's units, if affordable."""
    return env.reward_scale * best_single_policy(env).regret if affordable(env) else None
