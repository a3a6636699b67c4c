"""How wrong a learner's model is, in the contexts that it has met and in the others."""

from collections.abc import Sequence

import numpy as np

from cmdp_core.common.arrays import Floats
from cmdp_core.common.cache import ByteCache
from cmdp_core.envs.contexts import Context, context_key
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.size import CACHE_BYTES
from cmdp_core.mdp.model import MDP


class ModelError:
    """Σ_h E|r̂ + P̂V* − Q*| in the true MDP, along the optimal policy on which that is least.

    It is in units of value, is 0 for the truth, and bounds how far the model misjudges that policy.
    """

    def __init__(self, env: Environment) -> None:
        self.env = env
        self._optimal: ByteCache[tuple[Floats, Floats, Floats]] = ByteCache(CACHE_BYTES, 512)

    def of(self, context: Context, model: MDP | None) -> float:
        """In one context. NaN for an agent with no model."""
        if model is None:
            return np.nan
        found = self._optimal.get(context_key(context))
        truth = self.env.truth(context).mdp
        if found is None:
            q = truth.solve().q
            values = q.max(axis=2)
            found = q, values, np.where(q >= values[..., None] - 1e-9, 0, 1e9)
            self._optimal.put(context_key(context), found, 3 * q.nbytes)
        q, values, barred = found
        errors = abs(model.means + model.future(values) - q)
        least, _ = truth.plan(-errors - barred)
        return 0.0 - float(least[0, truth.start_state].max())


def split_mean(errors: Floats, weights: Floats, met: Sequence[bool] | np.ndarray) -> list[float]:
    """The weighted means over the contexts met and those not met; NaN where there are none."""
    groups = (weights * np.asarray(met), weights * ~np.asarray(met))
    return [float(group @ errors / group.sum()) if group.any() else np.nan for group in groups]
