"""Posterior sampling over the same finite classes, from a uniform prior.

Transitions use their exact likelihood. So do Bernoulli rewards. Deterministic rewards use a
Gaussian likelihood of width `reward_width`: the exact one would put every candidate out as soon
as the truth is not in the class.
"""

import numpy as np

from cmdp_core.agents.base import Plan
from cmdp_core.agents.estimating import EstimatingAgent
from cmdp_core.common.params import Params, param
from cmdp_core.envs.prior import Context
from cmdp_core.mdp.draws import choose, uniform
from cmdp_core.mdp.model import uncapped
from cmdp_core.oracles.losses import BernoulliOracle, LeastSquaresOracle, Oracle


class PosteriorParams(Params):
    temperature: float = param(
        0.3,
        "Temperature",
        "Divides the log-likelihood. 1 is Bayes' rule; more keeps doubt for longer.",
        low=1e-3,
        high=1e4,
        log=True,
    )
    reward_width: float = param(
        0.1,
        "Reward width",
        "Standard deviation of the Gaussian likelihood used when rewards have no noise.",
        symbol="σ",
        low=1e-4,
        high=100,
        log=True,
    )


class PosteriorSampling(EstimatingAgent):
    name = "posterior-sampling"
    title = "Posterior sampling"
    summary = "Each episode it draws a model by its likelihood, and plays as if that were true."
    Params = PosteriorParams

    def reward_oracle_type(self) -> type[LeastSquaresOracle]:
        return BernoulliOracle if self.prior.noisy else LeastSquaresOracle

    def plan(self, context: Context, episode: int) -> Plan:
        reward_scale = 1.0 if self.prior.noisy else 2 * self.params.reward_width**2
        model = self.prior.mdp(
            context,
            self._draw(self.dynamics_oracle, 1.0, episode, 0),
            self._draw(self.reward_oracle, reward_scale, episode, 1),
        )
        q, policy = model.plan(model.means, uncapped(self.prior.horizon), self.seed, episode)
        return Plan(policy, q, model=model)

    def _draw(self, oracle: Oracle, scale: float, episode: int, which: int) -> int:
        losses, misses, best = oracle.losses[0], oracle.misses[0], oracle.best[0]
        excess = np.where(misses == misses[best], np.maximum(losses - losses[best], 0), np.inf)
        weights = np.exp(-np.minimum(excess / (scale * self.params.temperature), 700))
        weights[np.isinf(excess)] = 0
        # Steps count from 0 to H − 1, so these draws are apart from those that break ties.
        return choose(
            weights / weights.sum(), uniform(self.seed, episode, self.prior.horizon, which)
        )
