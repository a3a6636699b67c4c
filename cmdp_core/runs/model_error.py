"""How wrong a learner's model is, in the contexts that it has met and in the others."""

from collections.abc import Sequence

import numpy as np

from cmdp_core.common.arrays import Floats
from cmdp_core.common.cache import ByteCache
from cmdp_core.envs.contexts import Batch
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.size import CACHE_BYTES
from cmdp_core.mdp.model import MDP
from cmdp_core.runs.simulation import Simulation


class ModelError:
    """Σ_h E|r̂ + P̂V* − Q*| in the true MDP, along the optimal policy on which that is least.

    It is in units of value, is 0 for the truth, and bounds how far the model misjudges that policy.
    """

    def __init__(self, env: Environment) -> None:
        self.env = env
        self._optimal: ByteCache[tuple[Floats, Floats, Floats]] = ByteCache(CACHE_BYTES, 64)

    def of(self, batch: Batch, model: MDP | None) -> Floats:
        """In each context of a batch. NaN for an agent with no model."""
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
        """Of the agent's present model."""
        return np.concatenate([[], *(self.of(batch, sim.plan(batch).model) for batch in batches)])

    def of_latest(self, sim: Simulation, count: int) -> Floats:
        """The same in the contexts of the latest episodes."""
        episodes = range(max(1, sim.episode + 1 - count), sim.episode + 1)
        return self.of_all(sim, self.env.prior.in_batches(list(map(sim.context_of, episodes))))


def split_mean(errors: Floats, weights: Floats, met: Sequence[bool] | np.ndarray) -> list[float]:
    """The weighted means over the contexts met and those not met; NaN where there are none."""
    groups = (weights * np.asarray(met), weights * ~np.asarray(met))
    return [float(group @ errors / group.sum()) if group.any() else np.nan for group in groups]
