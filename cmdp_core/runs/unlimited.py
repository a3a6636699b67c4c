"""What a function class would still lose with unlimited data.

The class is fitted to the exact truth in all contexts, and the greedy policy of that fit is
scored. It is a reference and not a lower bound, since a learner weighs its data otherwise.
"""

from typing import Any

import numpy as np

from cmdp_core.common.cache import ByteCache
from cmdp_core.envs.environment import Environment
from cmdp_core.oracles.base import Estimate, Request
from cmdp_core.oracles.finite import Picks
from cmdp_core.oracles.guard import checked_fit
from cmdp_core.oracles.history import History
from cmdp_core.runs.causes import greedy_regret
from cmdp_core.runs.specs import RunSpec

SAMPLES = 10_000  # of each context, state and action, beside which a prior counts for nothing
MOST_PROBABILITIES = 2_000_000  # in the dense tables of all contexts
_FITS = 2  # of a class that goes on from its last fit
_known: ByteCache[tuple[float | None]] = ByteCache(256)


def unlimited_regret(run: RunSpec) -> float | None:
    """Return what the run's class would lose in an episode, on the learner's scale.

    That is None for a world too large, a class that grows with the data, and one that takes no
    weighted samples.
    """
    oracle, size = run.agent.oracle, run.env.size
    probabilities = size.shown_contexts * size.steps * size.states**2 * size.actions
    if (
        oracle is None
        or probabilities > MOST_PROBABILITIES
        or (oracle.fitted and not oracle.kind.merges)
    ):
        return None
    if run.agent.values().get("refine"):
        return None
    key: Any = run.env.instance or run.env.key, oracle.kind, *oracle.params.as_dict().items()
    if not (found := _known.get(key)):
        env = run.env.build()
        estimate: Estimate
        if oracle.fitted:
            fitter, history = oracle.make(env.prior, 0, Request()), _truth_as_samples(env)
            for _ in range(_FITS if oracle.kind.blends else 1):
                estimate = checked_fit(fitter, history)
        else:
            estimate = _best_candidates(env)
        regrets = [greedy_regret(estimate.mdp(c), env.truth(c)) for c in env.contexts]
        found = _known.put(key, (float(env.context_probabilities @ regrets),), 1)
    return found[0]


def _truth_as_samples(env: Environment) -> History:
    """Return every possible transition, counted in proportion to its probability."""
    states, steps = np.arange(env.n_states), range(env.size.steps)
    mdps = [env.truth(context).mdp for context in env.contexts]
    probabilities = np.array([[mdp.rows(step, states) for step in steps] for mdp in mdps])
    weights = env.context_probabilities * len(mdps) * SAMPLES
    probabilities *= weights[:, None, None, None, None]
    c, h, s, a, arrival = where = np.nonzero(probabilities > 1e-9)
    rewards = np.array([mdp.rewards[: len(steps)] for mdp in mdps])[c, h, s, a]
    indices = 0 * c if env.space.continuous else c
    counts = probabilities[where]
    return History(env.space.vectors[c], indices, h, s, a, rewards, arrival, counts, 0 * counts)


def _best_candidates(env: Environment) -> Picks:
    """Return the candidates of least expected loss: the truth, if that is among them."""
    prior = env.prior
    if 0 in env.reward_origin:
        dynamics, rewards = int(env.dynamics_origin.argmin()), int(env.reward_origin.argmin())
        return Picks(prior, prior.picks[dynamics], rewards)
    states, losses = np.arange(env.n_states), np.zeros((2, prior.n_candidates))
    for context, weight in zip(env.contexts, env.context_probabilities, strict=True):
        truth = env.truth(context).mdp
        for j, step in np.ndindex(prior.n_candidates, env.size.steps):
            model = prior.mdp(context, j, j)
            logs = np.log(np.maximum(model.rows(step, states), 1e-300))
            losses[0, j] -= weight * (truth.rows(step, states) * logs).sum()
            losses[1, j] += weight * ((model.rewards[step] - truth.rewards[step]) ** 2).sum()
    return Picks(prior, prior.picks[losses[0].argmin()], int(losses[1].argmin()))
