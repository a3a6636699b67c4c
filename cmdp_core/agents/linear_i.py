"""Linear Model I: Algorithm 1 of Deng et al. (2024). The features vary with the context w.

P_h(s'|s,a,w) = ⟨φ_h(s,a,w), μ_h(s')⟩          r_h(s,a,w) = ⟨ψ_h(s,a,w), η_h⟩
"""

import math
from typing import Any, Literal

from cmdp_core.agents.base import Plan
from cmdp_core.agents.linear import LinearAgent, regularisers, ridge_for, zeta
from cmdp_core.agents.options import (
    bonus_param,
    delta_param,
    reward_ridge_param,
    ridge_param,
    rounded,
)
from cmdp_core.common.arrays import Floats, kernel
from cmdp_core.common.params import Params, param
from cmdp_core.envs.contexts import Context, Contexts
from cmdp_core.envs.size import Size
from cmdp_core.mdp.model import MDP
from cmdp_core.oracles.base import Request, model_of

# Tuned for fitted classes: λ₁, and both bonuses together for a feature of length 1 never seen.
FIRST_RIDGE, FIRST_BONUS = 0.7, 0.7


class LinearIParams(Params):
    reward_bonus: float = bonus_param("reward", 3e-4, "β")
    dynamics_bonus: float = bonus_param("dynamics", 3e-4, "α")
    ridge: float = ridge_param(0.003)
    delta: float = delta_param()
    reward_ridge: float | Literal["same"] = reward_ridge_param()
    rewards: Literal["fitted", "features"] = param(
        "fitted",
        "Rewards from",
        "The fitted class, or the paper's own ridge regression on the features (Eq. 10), which a "
        "list always uses.",
    )


def paper_coefficients(
    horizon: int, lambda_d: float, xi_d: float, zeta_t: float
) -> tuple[float, float]:
    """β of Lemma 5 and α of Lemma 4, from λ·d, ξ·d and ζ."""
    return math.sqrt(xi_d), 5 * horizon * math.sqrt(2 * lambda_d + 4 * zeta_t)


def scaled_coefficients(
    size: Size, dimension: int, params: Any, episodes: int, episode: int
) -> tuple[float, float]:
    """Those of an episode, times the multipliers."""
    zeta_t = zeta(size.class_size, size.horizon, episode, episodes, params.delta)
    lambda_t, xi_t = regularisers(params, dimension, size.horizon, episode)
    beta, alpha = paper_coefficients(size.horizon, lambda_t * dimension, xi_t * dimension, zeta_t)
    return params.reward_bonus * beta, params.dynamics_bonus * alpha


@kernel
def bonuses(
    phi_norms: Floats, psi_norms: Floats, beta: float, alpha: float, horizon: int, out: Floats
) -> None:
    """From ‖φ‖² in the norm of Σ⁻¹ and ‖ψ‖² in that of Λ⁻¹, into the two rows of `out`."""
    for i in range(len(phi_norms)):
        out[0, i] = min(beta * math.sqrt(psi_norms[i]), 1.0)  # Eq. 8
        out[1, i] = min(alpha * math.sqrt(phi_norms[i]), float(horizon))  # Eq. 7


class LinearI(LinearAgent):
    name = "linear-i"
    title = "Linear Model I"
    summary = (
        "The context changes the features, not the weights. "
        "It explores rarely seen feature directions."
    )
    equation = r"P=\langle\phi(s,a,w),\,\mu(s')\rangle"
    linear_model = "linear-i"
    norm = "‖φ‖, the length"
    colour = "#009E73"
    Params = LinearIParams

    def setup(self) -> None:
        super().setup()
        self.own_rewards = not self.fitted or getattr(self.params, "rewards", "") == "features"
        self.trusts_estimate_alone = not self.own_rewards

    @staticmethod
    def formula(params: Any) -> Any:
        return bonuses

    def request(self) -> Request:
        return Request(per_step=True, reward_loss="none")

    @staticmethod
    def coefficients_in(
        size: Size, params: Any, episodes: int, episode: int
    ) -> tuple[float, float]:
        return scaled_coefficients(size, size.dimension("linear-i"), params, episodes, episode)

    def plan(self, context: Contexts, episode: int) -> Plan:
        model = model_of(self.estimate, context)  # Eq. 5
        phi_norms, psi_norms, f_hat = self.regress(context, episode)  # Eq. 6
        if self.own_rewards:  # Eq. 10
            model.means = f_hat
        bonus = self.bonus(phi_norms, psi_norms, episode)
        return self.optimistic_plan(model, bonus, episode)  # Eqs. 9, 11 and 12

    def trusted_model(self, context: Context, episode: int) -> MDP:
        model = self.estimate.mdp(context)
        if self.own_rewards:
            model.means = self.regress(context, episode)[2]
        return model

    @classmethod
    def idle_parameters(cls, params: Any, fitted: bool) -> set[str]:
        return set() if fitted else {"rewards"}

    @classmethod
    def fitted_defaults(cls, size: Size) -> dict[str, float]:
        dimension, horizon = size.dimension(cls.linear_model), size.horizon
        ridge, first = ridge_for(FIRST_RIDGE, dimension, horizon), FIRST_RIDGE * dimension
        zeta_1 = zeta(size.class_size, horizon, 1, 1000, 0.05)
        coefficients = paper_coefficients(horizon, first, first, zeta_1)
        multiplier = rounded(FIRST_BONUS * math.sqrt(FIRST_RIDGE) / sum(coefficients))
        return {"reward_bonus": multiplier, "dynamics_bonus": multiplier, "ridge": ridge}
