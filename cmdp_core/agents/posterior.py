"""Posterior sampling: draw a model, and play as if it were true.

On a list the prior is uniform. Transitions use their exact likelihood, and so do Bernoulli
rewards. Deterministic rewards use a Gaussian one of width `reward_width`: the exact one would put
every candidate out as soon as the truth is not in the class.

On a linear class the posterior is approximate. In a context, each pair's next state is Dirichlet in
the blend of the samples that EM has assigned to its tables, n in all with the pseudo-sample, and
its reward is Gaussian around the fit with variance temperature·reward_width²/n.
"""

import math
from typing import Any

import numpy as np

from cmdp_core.agents.base import Plan
from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.explanation import Explanation, Step
from cmdp_core.agents.planning import optimal_plan
from cmdp_core.common.arrays import Floats, Ints, kernel
from cmdp_core.common.params import Params, param
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.size import Size
from cmdp_core.mdp.draws import choose, uniform
from cmdp_core.mdp.model import MDP
from cmdp_core.oracles.base import Oracle, Request
from cmdp_core.oracles.finite import Finite
from cmdp_core.oracles.linear import Linear
from cmdp_core.oracles.losses import Losses


@kernel
def _posterior(losses: Floats, misses: Ints, best: int, heat: float) -> Floats:
    """Weigh the candidates that are not out in proportion to exp(−loss/heat)."""
    weights, total = np.zeros(len(losses)), 0.0
    for j in range(len(losses)):
        if misses[j] == misses[best]:
            weights[j] = math.exp(-min(max(losses[j] - losses[best], 0.0) / heat, 700.0))
            total += weights[j]
    for j in range(len(losses)):
        weights[j] /= total
    return weights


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
        "Standard deviation of the rewards' Gaussian likelihood. "
        "A list with Bernoulli rewards has no use for it.",
        symbol="σ",
        low=1e-4,
        high=100,
        log=True,
    )


class PosteriorSampling(OracleAgent):
    name = "posterior-sampling"
    title = "Posterior sampling"
    summary = "Each episode it draws a model by its likelihood, and plays as if that were true."
    colour = "#A9714B"
    oracle: Any
    Params = PosteriorParams

    def request(self) -> Request:
        return Request(reward_loss="log" if self.prior.noisy else "squared")

    def start_epoch(self) -> None:
        if self.oracle.has_candidates:
            self.weights = self._weights(self.oracle)

    def plan(self, context: Context, episode: int) -> Plan:
        if self.oracle.blends:
            return optimal_plan(
                self._blend(self.oracle, context, episode), None, self.seed, episode
            )
        return optimal_plan(
            self.prior.mdp(context, *self._candidates(episode)), None, self.seed, episode
        )

    def _weights(self, oracle: Finite) -> tuple[Floats, Floats]:
        def posterior(fit: Losses, scale: float) -> Floats:
            heat = scale * self.params.temperature
            return _posterior(fit.losses[0], fit.misses[0], fit.best.item(0), heat)

        reward_scale = 1.0 if self.prior.noisy else 2 * self.params.reward_width**2
        return posterior(oracle.dynamics, 1.0), posterior(oracle.rewards, reward_scale)

    def _candidates(self, episode: int) -> tuple[int, int]:
        # Steps count from 0 to H − 1, so these draws are apart from those that break ties.
        draws = (uniform(self.seed, episode, self.prior.horizon, which) for which in (0, 1))
        dynamics, rewards = map(choose, self.weights, draws)
        return dynamics, rewards

    def _blend(self, oracle: Linear, context: Context, episode: int) -> MDP:
        estimate, rng, heat = oracle.latest, self.rng(episode), self.params.temperature
        mass, (means,) = estimate.at(context, oracle.mass)
        draws = rng.standard_gamma(mass / heat) + 1e-300 * mass  # a tiny shape can yield 0
        width = self.params.reward_width * np.sqrt(heat / mass[0].sum(axis=-1))
        rewards = rng.normal(means, width).clip(0, 1)[None]
        return estimate.spread(draws / draws.sum(axis=-1, keepdims=True), rewards).of_context(0)

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        if self.oracle.has_candidates:
            return Explanation(self.oracle.belief_in(*self._candidates(episode), "was drawn"))
        words = "It draws a model around that fit, from an approximate posterior."
        return Explanation(self.oracle.belief(), (Step("Draw", words),))

    @classmethod
    def works_with(cls, oracle: type[Oracle]) -> bool:
        return oracle.has_candidates or oracle.blends

    @classmethod
    def fitted_defaults(cls, size: Size) -> dict[str, float]:
        return {"temperature": 0.1, "reward_width": 1.0}
