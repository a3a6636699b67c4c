"""How wrong a learner's model is, in the contexts that it has met and in the others."""

from collections.abc import Sequence

import numpy as np

from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.common.cache import ByteCache
from cmdp_core.envs.contexts import Batch
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.size import CACHE_BYTES
from cmdp_core.mdp.model import MDP
from cmdp_core.runs.simulation import Simulation


class ModelError:
    """The error Σ_h E|r̂ + P̂V* − Q*|, along the truly optimal policy on which that is least.

    It is in units of value, is 0 for the truth, and bounds how far the model misjudges that policy.
    """

    def __init__(self, env: Environment) -> None:
        self.env = env
        self._optimal: ByteCache[tuple[Floats, Floats, Floats]] = ByteCache(CACHE_BYTES, 64)

    def of(self, batch: Batch, model: MDP | None) -> Floats:
        """Return the error in each context of a batch, or NaN for an agent with no model."""
        if model is None:
            return np.full(len(batch), np.nan)
        found, truth = self._optimal.get(batch.key), self.env.truth(batch).mdp
        if found is None:
            q, _ = truth.plan(truth.means)
            values = q.max(axis=-1)
            found = q, values, np.where(q >= values[..., None] - 1e-9, 0, 1e9)
            self._optimal.put(batch.key, found, 3 * q.nbytes)
        q, values, barred = found
        least, _ = truth.plan(-abs(model.means + model.future(values) - q) - barred)
        return np.asarray(0.0 - least[:, 0, truth.start_state].max(axis=1))

    def of_all(self, sim: Simulation, batches: Sequence[Batch]) -> Floats:
        """Return the error of the agent's present model in each context of some batches."""
        return np.concatenate([[], *(self.of(batch, sim.plan(batch).model) for batch in batches)])

    def means(self, sim: Simulation, errors: Floats, places: Ints, latest: int) -> list[float]:
        """Average the errors at some `places` over the contexts met, and over the others.

        Continuous contexts are never met twice, so the `latest` few stand for those met.
        """
        env, weights = self.env, self.env.context_probabilities[places]
        if env.space.continuous:
            recent = range(max(1, sim.episode + 1 - latest), sim.episode + 1)
            more = self.of_all(sim, env.prior.in_batches(list(map(sim.context_of, recent))))
            errors, weights = np.append(errors, more), np.append(weights, np.ones(len(more)))
            met = np.arange(len(errors)) >= len(places)
        else:
            met = np.isin(places, sim.contexts_between(0, sim.episode) if sim.episode else [])
        groups = weights * met, weights * ~met
        return [float(group @ errors / group.sum()) if group.any() else np.nan for group in groups]
