"""What the two algorithms of Deng, Cheng, Zou and Liang (2024) share.

On a list all of it is per step, as in the paper. With a fitted class on a world that is the same at
every step, the steps share Σ and Λ, as they share the fit.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from cmdp_core.agents.base import Bonus, Plan
from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.explanation import Explanation, Spectrum, Step
from cmdp_core.agents.gram import Gram
from cmdp_core.agents.options import BONUSES, rounded
from cmdp_core.common.arrays import Floats, uncompiled
from cmdp_core.common.words import number
from cmdp_core.envs.contexts import Context, Contexts
from cmdp_core.envs.size import ClassSize, Size
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.sampling import Samples


def regulariser(ridge: float, dimension: int, horizon: int, episode: float, delta: float) -> float:
    """λ_t or ξ_t: γ·d·log(2tH/δ)."""
    return ridge * dimension * math.log(2 * episode * horizon / delta)


def zeta(size: ClassSize, horizon: int, episode: float, episodes: float, delta: float) -> float:
    """ζ_t = log(2tH|Ψ|/δ), in a run of so many `episodes`."""
    return size.dynamics_log(2 * episode * horizon / delta, episodes)


def ridge_for(first: float, dimension: int, horizon: int) -> float:
    """The γ at which λ₁ is `first`, with the default δ."""
    return rounded(first / regulariser(1, dimension, horizon, 1, 0.05))


def reward_ridge(params: Any) -> float:
    """γ₂."""
    given = getattr(params, "reward_ridge", "same")
    return float(params.ridge if given == "same" else given)


def regularisers(params: Any, dimension: int, horizon: int, episode: int) -> tuple[float, float]:
    """(λ_t, ξ_t), of Σ and of Λ."""
    unit = dimension, horizon, episode, params.delta
    return regulariser(params.ridge, *unit), regulariser(reward_ridge(params), *unit)


class LinearAgent(OracleAgent):
    """The Gram matrices Σ and Λ, and planning capped at 3H."""

    linear_model: ClassVar[str]
    norm: str  # what its bonuses grow with, in words
    as_printed = True  # whether those are its own algorithm's
    takes_batches = True

    def setup(self) -> None:
        prior, self.fitted = self.prior, self.oracle_spec.fitted
        self.basis = self.oracle_spec.basis(prior.size) if prior.size.basis_features else None
        phi, psi = prior.feature_layout(self.linear_model, self.basis)
        self.dimension = phi.dimension
        blocks = {self.linear_model: (phi.blocks, phi.size)}
        self.size = replace(prior.size, blocks=blocks, class_size=self.class_size)
        steps = prior.size.steps if self.fitted else prior.horizon
        self.sigma = Gram(steps, phi)
        self.lambda_ = self.sigma if psi is phi else Gram(steps, psi)
        self.caps = np.full(prior.horizon, 3.0 * prior.horizon)
        self.one_norm = psi is phi and reward_ridge(self.params) == self.params.ridge

    def regulariser(self, episode: int) -> float:
        """λ_t."""
        params = self.params
        return regulariser(params.ridge, self.dimension, self.prior.horizon, episode, params.delta)

    @staticmethod
    def formula(params: Any) -> Any:
        """The kernel of its bonuses."""
        raise NotImplementedError

    @staticmethod
    def coefficients_in(
        size: Size, params: Any, episodes: int, episode: int
    ) -> tuple[float, float]:
        """(β, α): the coefficients of the reward bonus and the dynamics bonus."""
        raise NotImplementedError

    def coefficients(self, episode: int) -> tuple[float, float]:
        """Those of this run."""
        return self.coefficients_in(self.size, self.params, self.episodes, episode)

    @classmethod
    def bonus_by_tries(cls, size: Size, params: Any, episodes: int) -> Callable[[int], float]:
        """For a feature of length 1, whose squared norm after n tries is 1/(λ + n)."""
        ridges = np.array(regularisers(params, size.dimension(cls.linear_model), size.horizon, 1))
        beta, alpha = cls.coefficients_in(size, params, episodes, 1)

        def after(tries: int) -> float:
            norms, both = 1 / (ridges[:, None] + tries), np.empty((2, 1))
            uncompiled(cls.formula(params))(*norms, beta, alpha, size.horizon, both)
            return float(both.sum())

        return after

    def regress(self, context: Contexts, episode: int) -> tuple[Floats, Floats, Floats]:
        """‖φ‖² in the norm of Σ⁻¹, ‖ψ‖² in that of Λ⁻¹, and the clipped ridge estimate of r."""
        phi, psi = self.prior.block_features(self.linear_model, context, self.basis)
        lambda_t, xi_t = regularisers(self.params, self.dimension, self.prior.horizon, episode)
        psi_norms, fitted = self.lambda_.solve(psi, xi_t)
        phi_norms = psi_norms if self.one_norm else self.sigma.solve(phi, lambda_t)[0]
        return phi_norms, psi_norms, fitted

    def bonus(self, phi_norms: Floats, psi_norms: Floats, episode: int) -> Bonus:
        """A model's two bonuses, with every step spelled out."""
        both, horizon = np.empty((2, *phi_norms.shape)), self.prior.horizon
        beta, alpha = self.coefficients(episode)
        self.formula(self.params)(
            phi_norms.ravel(), psi_norms.ravel(), beta, alpha, horizon, both.reshape(2, -1)
        )
        both = both if both.shape[-3] == horizon else both.repeat(horizon, axis=-3)
        return Bonus(both[0], both[1])

    def optimistic_plan(self, model: MDP, bonus: Bonus, episode: int) -> Plan:
        """Q = min{3H, f̂ + bonuses + P̂V} (Eqs. 11 and 18). Episode 1 plays uniformly."""
        q, policy = model.plan(model.means, self.caps, self.seed, episode, bonus)
        if episode == 1:
            policy[:] = 1 / self.prior.n_actions
        return Plan(policy, q, bonus, model)

    def update(self, context: Context, samples: Samples) -> None:
        super().update(context, samples)
        phi, psi = self.prior.block_features(self.linear_model, context, self.basis)
        self.sigma.add(phi, samples)
        if self.lambda_ is not self.sigma:
            self.lambda_.add(psi, samples)

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        symbols = [self.Params.specs()[name].symbol for name in BONUSES]
        coefficients = dict(zip(symbols, self.coefficients(episode), strict=True))
        ridge = self.regulariser(episode)
        listed = " and ".join(
            f"{symbol} = {number(value)}" for symbol, value in coefficients.items()
        )
        words = (
            f"They grow with {self.norm} of a feature measured against Σ, the features seen so far "
            f"(d = {self.dimension:,}, λ = {number(ridge)}), with {listed}."
        )
        return Explanation(
            self.oracle.belief(),
            (Step("Add bonuses", words),),
            "With no data yet, it plays uniformly." if episode == 1 else "",
            coefficients,
            bonus_caps=(1.0, float(self.prior.horizon)),
            q_caps=self.caps.copy(),
            spectrum=Spectrum(self.sigma.outer.copy(), ridge),
        )

    @classmethod
    def memory(cls, size: Size, params: Any) -> int:
        blocks, width = size.blocks[cls.linear_model]
        return 2 * (size.horizon if size.candidates else size.steps) * blocks * width * (width + 1)
