"""What Models I and II of Deng, Cheng, Zou and Liang (2024) share: the matrices Σ and Λ.

    Σ_h = λ_n·I + Σ_τ φ_h φ_hᵀ          Λ_h = ξ_n·I + Σ_τ ψ_h ψ_hᵀ          (Eqs. 6 and 13)

With a list of candidates each step has its own, as in the paper. With a fitted class on a world
that is the same at every step, the steps share them, as they share the fit. The two algorithms
themselves are in `linear_i.py` and `linear_ii.py`.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np

from cmdp_core.agents.base import Bonus
from cmdp_core.agents.bonus_rule import BonusRule, Counting
from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.explanation import Explanation, Step
from cmdp_core.agents.gram import Gram
from cmdp_core.agents.options import BONUSES, rounded
from cmdp_core.common.arrays import Floats, uncompiled
from cmdp_core.common.words import number
from cmdp_core.envs.basis import Basis
from cmdp_core.envs.contexts import Context, Contexts
from cmdp_core.envs.size import ClassSize, Size
from cmdp_core.mdp.sampling import Samples

# A kernel that takes ‖φ‖² and ‖ψ‖², β, α and H, and fills two more tables with the bonuses.
BonusFormula: TypeAlias = Callable[[Floats, Floats, float, float, int, Floats, Floats], None]


class Regression(NamedTuple):
    """What Σ and Λ say of each pair in a context. The tables are [H or 1, S, A]."""

    phi_norms: Floats  # ‖φ‖² in the norm of Σ⁻¹
    psi_norms: Floats  # ‖ψ‖² in the norm of Λ⁻¹
    rewards: Floats  # ⟨ψ, η̂⟩ with η̂ = Λ⁻¹·Σψr, clipped to [0, 1] (Eq. 10)


def regulariser(ridge: float, dimension: int, horizon: int, episode: float, delta: float) -> float:
    """Return γ·d·log(2nH/δ), which is λ_n or ξ_n."""
    return ridge * dimension * math.log(2 * episode * horizon / delta)


def regularisers(params: Any, dimension: int, horizon: int, episode: int) -> tuple[float, float]:
    """Return λ_n and ξ_n, the regularisers of Σ and of Λ."""
    unit = regulariser(1, dimension, horizon, episode, params.delta)
    return params.ridge * unit, reward_ridge(params) * unit


def reward_ridge(params: Any) -> float:
    """Return γ₂, which is γ₁ unless it was chosen."""
    ridge: float = params.ridge if params.reward_ridge == "same" else params.reward_ridge
    return ridge


def ridge_for(first: float, dimension: int, horizon: int) -> float:
    """Return the γ at which λ₁ is `first`, with the default δ."""
    return rounded(first / regulariser(1, dimension, horizon, 1, 0.05))


def zeta(size: ClassSize, horizon: int, episode: float, episodes: float, delta: float) -> float:
    """Return ζ_n = log(2nH|Ψ|/δ), in a run of so many `episodes`."""
    return size.dynamics_log(2 * episode * horizon / delta, episodes)


class LinearAgent(OracleAgent):
    """The base of the two linear algorithms, which keeps Σ and Λ."""

    linear_model: ClassVar[str]
    ridge_under_rule: ClassVar[float]  # λ₁ where the bonus takes its size from the data
    takes_batches = True

    def setup(self) -> None:
        prior, self.fitted = self.prior, self.oracle_spec.fitted
        self._start_matrices()
        phi, psi = prior.feature_layout(self.linear_model, self.basis)
        self.dimension = phi.dimension
        blocks = {self.linear_model: (phi.blocks, phi.size)}
        self.size = replace(prior.size, blocks=blocks, class_size=self.class_size)
        self._one_norm = psi is phi and reward_ridge(self.params) == self.params.ridge
        after = self.bonus_by_tries(self.size, self.params, self.episodes)
        counting = Counting(self.linear_model == "linear-ii", separates_steps=not self.fitted)
        self.rule = BonusRule(
            self.size, after if self.params.bonus_rule == "data" else None, counting
        )

    def start_epoch(self) -> None:
        """Follow the oracle: sum Σ and Λ anew if it has split the steps or refined its basis."""
        self.rule.update(self.oracle.findings, self.epoch)
        if self.oracle.findings.layout == self._layout:
            return
        self._start_matrices()
        for context, rows in self.oracle.history.by_context(self.prior):
            phi, psi = self.prior.block_features(self.linear_model, context, self.basis)
            self.sigma.add_rows(phi, rows)
            if self.lambda_ is not self.sigma:
                self.lambda_.add_rows(psi, rows)

    def _start_matrices(self) -> None:
        prior, self._layout = self.prior, self.oracle.findings.layout
        self.basis = self._layout.basis if prior.size.basis_features else None
        if (
            self.oracle.refines
            and self.basis
            and self.basis.resolution == 2
            and self.basis.functions <= 4
        ):
            # With two features the bonus favours the extreme contexts, where no curvature shows.
            # A third makes it explore the middle ones too, so that the oracle can refine.
            self.basis = Basis.of(prior.size, 3)
        phi, psi = prior.feature_layout(self.linear_model, self.basis)
        steps = self._layout.steps if self.fitted else prior.horizon
        self.sigma = Gram(steps, phi)
        self.lambda_ = self.sigma if psi is phi else Gram(steps, psi)

    @staticmethod
    def coefficients(
        size: Size, dimension: int, params: Any, episodes: int, episode: int
    ) -> tuple[float, float]:
        """Return β and α, the coefficients of the reward bonus and the dynamics bonus."""
        raise NotImplementedError

    @staticmethod
    def bonus_formula(params: Any) -> BonusFormula:
        """Return the kernel that computes both bonuses."""
        raise NotImplementedError

    def coefficients_in(self, episode: int) -> tuple[float, float]:
        """Return an episode's β and α, times the factor of the `BonusRule`, if that is on."""
        beta, alpha = self.coefficients(
            self.size, self.dimension, self.params, self.episodes, episode
        )
        return self.rule.factor * beta, self.rule.factor * alpha

    def regression(self, context: Contexts, episode: int) -> Regression:
        """Invert Σ and Λ, and measure the features of a context against them."""
        phi, psi = self.prior.block_features(self.linear_model, context, self.basis)
        lambda_n, xi_n = regularisers(self.params, self.dimension, self.prior.horizon, episode)
        psi_norms, rewards = self.lambda_.solve(psi, xi_n)
        phi_norms = psi_norms if self._one_norm else self.sigma.solve(phi, lambda_n)[0]
        return Regression(phi_norms, psi_norms, rewards)

    def bonus(self, regression: Regression, episode: int) -> Bonus:
        """Apply `bonus_formula` with this episode's `coefficients`, and return [H, S, A] tables."""
        phi_norms, psi_norms, _ = regression
        horizon, (beta, alpha) = self.prior.horizon, self.coefficients_in(episode)
        reward, dynamics = np.empty(psi_norms.shape), np.empty(phi_norms.shape)
        self.bonus_formula(self.params)(
            phi_norms, psi_norms, beta, alpha, horizon, reward, dynamics
        )
        if psi_norms.shape[-3] < horizon:
            return Bonus(reward.repeat(horizon, -3), dynamics.repeat(horizon, -3))
        return Bonus(reward, dynamics)

    def add_features(self, context: Context, samples: Samples) -> None:
        """Add each step's φφᵀ to Σ, and its ψψᵀ to Λ."""
        phi, psi = self.prior.block_features(self.linear_model, context, self.basis)
        self.sigma.add(phi, samples)
        if self.lambda_ is not self.sigma:
            self.lambda_.add(psi, samples)

    @property
    def as_printed(self) -> bool:
        """Whether the bonuses are those of the algorithm's box."""
        return True

    @property
    def norm_in_words(self) -> str:
        """What the bonuses grow with, for the explanation."""
        return "‖φ‖, the length"

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        symbols, horizon = (
            [self.Params.specs()[name].symbol for name in BONUSES],
            self.prior.horizon,
        )
        values = self.coefficients_in(episode)
        coefficients = dict(zip(symbols, values, strict=True))
        ridge, _ = regularisers(self.params, self.dimension, horizon, episode)
        named = " and ".join(
            f"{symbol} = {number(value)}" for symbol, value in coefficients.items()
        )
        words = (
            f"They grow with {self.norm_in_words} of a feature measured against Σ, the features "
            f"seen so far (d = {self.dimension:,}, λ = {number(ridge)}), with {named}."
        )
        return Explanation(
            self.oracle.belief(),
            (Step("Add bonuses", words + self.rule.in_words()),),
            "With no data yet, it plays uniformly." if episode == 1 else "",
            coefficients,
            bonus_caps=(1.0, float(horizon)),
            q_caps=np.full(horizon, 3.0 * horizon),
        )

    @classmethod
    def bonus_by_tries(cls, size: Size, params: Any, episodes: int) -> Callable[[float], float]:
        """Take a feature of length 1, whose squared norm after n tries is 1/(λ + n)."""
        dimension = size.dimension(cls.linear_model)
        ridges = regularisers(params, dimension, size.horizon, 1)
        coefficients = cls.coefficients(size, dimension, params, episodes, 1)
        return partial(_bonus_after, cls, params, ridges, coefficients, size.horizon)

    @classmethod
    def defaults_under_rule(cls, size: Size) -> dict[str, float]:
        dimension = size.dimension(cls.linear_model)
        return {"ridge": ridge_for(cls.ridge_under_rule, dimension, size.horizon)}

    @classmethod
    def memory(cls, size: Size, params: Any) -> int:
        blocks, width = size.blocks[cls.linear_model]
        return 2 * (size.horizon if size.candidates else size.steps) * blocks * width * (width + 1)


def _bonus_after(
    kind: type[LinearAgent],
    params: Any,
    ridges: tuple[float, float],
    coefficients: tuple[float, float],
    horizon: int,
    tries: float,
) -> float:
    (phi_norm, psi_norm), both = 1 / (np.array(ridges)[:, None] + tries), np.empty((2, 1))
    formula = uncompiled(kind.bonus_formula(params))
    formula(phi_norm, psi_norm, *coefficients, horizon, both[0], both[1])
    return float(both.sum())
