"""What the two algorithms of Deng, Cheng, Zou and Liang (2024) share. All of it is per step."""

import math
from typing import Any, ClassVar

import numpy as np

from cmdp_core.agents.base import Agent, Bonus, Dimensions, Plan
from cmdp_core.agents.gram import Gram
from cmdp_core.common.arrays import Floats
from cmdp_core.envs.prior import Context
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.sampling import Samples
from cmdp_core.oracles.losses import LogLossOracle


def regulariser(ridge: float, dimension: int, horizon: int, episode: float, delta: float) -> float:
    """λ_t = ξ_t = γ·d·log(2tH/δ)."""
    return ridge * dimension * math.log(2 * episode * horizon / delta)


class LinearAgent(Agent):
    """The Gram matrices Σ and Λ, the likelihood oracle for μ, and planning capped at 3H."""

    linear_model: ClassVar[str]

    def setup(self) -> None:
        prior = self.prior
        phi, psi = prior.feature_layout(self.linear_model)
        self.dimension = phi.dimension
        self.dynamics_oracle = LogLossOracle(prior, self.rng(0), per_step=True)
        self.sigma = Gram(prior.horizon, phi)
        self.lambda_ = self.sigma if psi is phi else Gram(prior.horizon, psi)
        self.caps = np.full(prior.horizon, 3.0 * prior.horizon)

    def regulariser(self, episode: int) -> float:
        """λ_t = ξ_t."""
        params = self.params
        return regulariser(params.ridge, self.dimension, self.prior.horizon, episode, params.delta)

    def coefficients(self, episode: int) -> tuple[float, float]:
        """(β, α): the coefficients of the reward bonus and the dynamics bonus."""
        raise NotImplementedError

    def regress(self, context: Context, episode: int) -> tuple[Floats, Floats, Floats]:
        """‖φ‖² in the norm of Σ⁻¹, ‖ψ‖² in that of Λ⁻¹, and the clipped ridge estimate of r."""
        phi, psi = self.prior.block_features(self.linear_model, context)
        ridge = self.regulariser(episode)
        psi_norms, fitted = self.lambda_.solve(psi, ridge)
        phi_norms = psi_norms if self.sigma is self.lambda_ else self.sigma.solve(phi, ridge)[0]
        return phi_norms, psi_norms, fitted

    def optimistic_plan(self, context: Context, episode: int, f_hat: Floats, bonus: Bonus) -> Plan:
        """Q = min{3H, f̂ + bonuses + P̂V} (Eqs. 11 and 18). Episode 1 plays uniformly."""
        prior = self.prior
        dynamics = prior.models(context).dynamics
        model = MDP(dynamics, self.dynamics_oracle.best, f_hat, prior.start_state)
        q, policy = model.plan(f_hat + bonus.reward + bonus.dynamics, self.caps, self.seed, episode)
        if episode == 1:
            policy[:] = 1 / prior.n_actions
        return Plan(policy, q, bonus, model)

    def update(self, context: Context, samples: Samples) -> None:
        self.dynamics_oracle.add(self.prior.models(context), samples)
        phi, psi = self.prior.block_features(self.linear_model, context)
        self.sigma.add(phi, samples)
        if self.lambda_ is not self.sigma:
            self.lambda_.add(psi, samples)

    def details(self, context: Context, episode: int) -> dict[str, Any]:
        symbols = [self.Params.specs()[name].symbol for name in ("reward_bonus", "dynamics_bonus")]
        return {
            "dynamics_oracle": self.dynamics_oracle.details(),
            "gram": self.sigma.outer.copy(),
            "regulariser": self.regulariser(episode),
            "dimension": self.dimension,
            "coefficients": dict(zip(symbols, self.coefficients(episode), strict=True)),
            "bonus_caps": (1.0, float(self.prior.horizon)),
            "q_caps": self.caps.copy(),
        }

    @classmethod
    def memory(cls, size: Dimensions, params: Any) -> int:
        return 2 * size.horizon * size.blocks * size.block_size * (size.block_size + 1)

    @classmethod
    def seconds(cls, size: Dimensions, params: Any, episodes: int) -> float:
        inverses = size.horizon * min(size.blocks, size.states * size.actions) * size.block_size**3
        norms = size.cells * (10 + min(size.block_size, size.width) ** 2 / 2)
        return super().seconds(size, params, episodes) + 1e-9 * episodes * (inverses + norms)
