"""How much there is to learn in a world, in a way that no choice of units changes."""

from typing import NamedTuple

import numpy as np

from cmdp_core.common.bins import evenly
from cmdp_core.envs.environment import Environment
from cmdp_core.runs.scoring import regret_of

MOST_CONTEXTS = 64  # over which the figures are averaged


class Stakes(NamedTuple):
    """What an episode can earn, on the learner's scale and averaged over contexts."""

    best: float  # V*
    gap: float  # a random policy's regret, against which a learner's is judged
    goal_in_reach: bool  # whether the horizon allows to get near the world's greatest reward


def stakes_of(env: Environment) -> Stakes:
    """Measure a world.

    The gap is the uniform policy's regret. One ruinous action would inflate that, and make any loss
    look small. So it is the regret of the policy that is uniform over all actions but the worst, if
    that is less, and at least a tenth of the uniform policy's.
    """
    places = evenly(len(env.contexts), MOST_CONTEXTS)
    figures, reached, anywhere = [], [], []
    for place in places.tolist():
        truth = env.truth(env.contexts[place])
        q, rewards = truth.mdp.solve().q, truth.mdp.rewards
        uniform, worst = np.full(q.shape, 1 / env.n_actions), q.min(axis=-1, keepdims=True)
        careful = q > worst + 1e-9
        careful |= ~careful.any(axis=-1, keepdims=True)
        policies = uniform, careful / careful.sum(axis=-1, keepdims=True)
        figures.append([truth.value, *(regret_of(policy, truth) for policy in policies)])
        reached.append(rewards[truth.mdp.add_occupancy(uniform) > 0].max())
        anywhere += [rewards.min(), rewards.max()]
    best, random, careful_gap = np.average(figures, 0, env.context_probabilities[places] + 1e-300)
    lowest, highest, nearest = min(anywhere), max(anywhere), max(reached)
    in_reach = nearest == highest or (nearest > (lowest + highest) / 2 and careful_gap > 0)
    return Stakes(float(best), float(np.clip(careful_gap, random / 10, random)), bool(in_reach))
