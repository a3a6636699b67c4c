"""How far one policy gets in all contexts: what ignoring the context costs at the least."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cmdp_core.common.arrays import Floats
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
    """Whether the search is quick enough."""
    return len(env.contexts) * (env.size.cells * env.size.width + 200 * env.horizon) <= WORK


@lru_cache(maxsize=8)
def best_single_policy(env: Environment) -> SinglePolicy:
    """The best policy that a local search finds among those that do not see the context.

    The problem is hard in general, so a better one may exist. The search starts from the optimal
    policies of a few contexts, and improves one step at a time.
    """
    if not affordable(env):
        raise InputError("This world is too large to search for a single policy.", "size")
    truths, weights = [env.truth(context) for context in env.contexts], env.context_probabilities
    mdps = [truth.mdp for truth in truths]

    def value(policy: Floats) -> float:
        return float(weights @ (_occupancies(mdps, policy) * rewards).sum(axis=(1, 2, 3)))

    rewards = np.array([mdp.rewards for mdp in mdps])
    some = np.unique(np.linspace(0, len(mdps) - 1, 12).round().astype(int))
    starts = sorted((mdps[at].solve().policy for at in some), key=value, reverse=True)
    best = max((_improved(mdps, weights, rewards, start) for start in starts[:STARTS]), key=value)
    found, optimal = value(best), float(weights @ [truth.value for truth in truths])
    return SinglePolicy(best, found, max(optimal - found, 0.0))


def _occupancies(mdps: list[MDP], policy: Floats) -> Floats:
    return np.array([mdp.add_occupancy(policy) for mdp in mdps])


def _improved(mdps: list[MDP], weights: Floats, rewards: Floats, policy: Floats) -> Floats:
    """Backwards, each step takes the action that is best over the contexts that bring it there."""
    moves = np.array([mdp.dynamics.weights[0] for mdp in mdps])
    landing = np.array([mdp.dynamics.emission[0] for mdp in mdps])
    columns = np.array([mdp.dynamics.columns for mdp in mdps])
    horizon, n_states, n_actions = policy.shape
    for _ in range(PASSES):
        there = weights[:, None, None] * (_occupancies(mdps, policy).sum(axis=3) + 1e-9)
        better, value = np.empty(policy.shape), np.zeros((len(mdps), n_states))
        for h in reversed(range(horizon)):
            if landing.size:
                through = np.einsum("cis,cs->ci", landing[:, h % landing.shape[1]], value)
                value = np.hstack([through, value])
            ahead = np.take_along_axis(value, columns.reshape(len(mdps), -1), axis=1)
            q = rewards[:, h] + np.einsum(
                "csak,csak->csa", moves[:, h % moves.shape[1]], ahead.reshape(columns.shape)
            )
            chosen = np.einsum("cs,csa->sa", there[:, h], q).argmax(axis=1)
            better[h], value = np.eye(n_actions)[chosen], q[:, np.arange(n_states), chosen]
        if np.array_equal(better, policy):
            break
        policy = better
    return policy


def single_regret(env: Environment) -> float | None:
    """The best single policy's regret per episode, for a chart, if it can be found quickly."""
    return env.reward_scale * best_single_policy(env).regret if affordable(env) else None
