"""Linear Model I: Algorithm 1 of Deng et al. (2024). "Line n" is a line of its box.

The context w changes the features, and all contexts share the weights:

    P_h(s′|s,a,w) = ⟨φ_h(s,a,w), μ_h(s′)⟩          r_h(s,a,w) = ⟨ψ_h(s,a,w), η_h⟩

All tables are [H, S, A], so the loops over h are array operations. Line 1, the loop over episodes,
is the caller's: `Simulation` calls `plan`, samples a trajectory (lines 18–19, in
`runs.scoring.play`), and calls `update`. That has the oracle fit line 9's μ̂ for the next `plan`:
after every episode with the paper's finite class (`oracles/finite.py`), and once in each epoch with
a fitted one. Where the paper states a constant in two ways, `theory/statements.py` gives both.
"""

import math
from typing import Any, Literal

from cmdp_core.agents.base import Plan
from cmdp_core.agents.linear import (
    BonusFormula,
    LinearAgent,
    regulariser,
    regularisers,
    ridge_for,
    zeta,
)
from cmdp_core.agents.options import (
    bonus_param,
    bonus_rule_param,
    delta_param,
    reward_ridge_param,
    ridge_param,
    rounded,
)
from cmdp_core.agents.planning import optimal_plan, uniform_plan
from cmdp_core.common.arrays import Floats, in_place_kernel
from cmdp_core.common.params import Params, param
from cmdp_core.envs.contexts import Context, Contexts
from cmdp_core.envs.size import Size
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.sampling import Samples
from cmdp_core.oracles.base import Request, model_of

# The defaults with a fitted class and fixed multipliers: λ₁, and the bonuses' sum before any data.
FIRST_RIDGE, FIRST_BONUS = 0.7, 0.7


class LinearIParams(Params):
    """The box's initialisation: γ₁ and γ₂ of the regularisers, δ, and the bonuses' multipliers."""

    reward_bonus: float = bonus_param("reward", 3e-4, "β")
    dynamics_bonus: float = bonus_param("dynamics", 3e-4, "α")
    ridge: float = ridge_param(0.003)
    delta: float = delta_param()
    bonus_rule: Literal["data", "fixed"] = bonus_rule_param()
    reward_ridge: float | Literal["same"] = reward_ridge_param()
    rewards: Literal["fitted", "features"] = param(
        "fitted",
        "Rewards from",
        "The fitted class, or the paper's own ridge regression on the features (Eq. 10), which a "
        "list always uses.",
    )


def coefficients(
    size: Size, dimension: int, params: Any, episodes: int, episode: int
) -> tuple[float, float]:
    """Return β_n (Lemma 5) and α_n (Lemma 4), times their multipliers."""
    lambda_n, xi_n = regularisers(params, dimension, size.horizon, episode)
    zeta_n = zeta(size.class_size, size.horizon, episode, episodes, params.delta)
    beta = math.sqrt(xi_n * dimension)
    alpha = 5 * size.horizon * math.sqrt(2 * lambda_n * dimension + 4 * zeta_n)
    return params.reward_bonus * beta, params.dynamics_bonus * alpha


@in_place_kernel
def bonuses(
    phi_norms: Floats,
    psi_norms: Floats,
    beta: float,
    alpha: float,
    horizon: int,
    c: Floats,
    b: Floats,
) -> None:
    """Fill the tables ĉ and b̂, from ‖φ‖² under Σ⁻¹ and ‖ψ‖² under Λ⁻¹."""
    for i in range(c.size):
        c.flat[i] = min(beta * math.sqrt(psi_norms.flat[i]), 1.0)  # Eq. 8
        b.flat[i] = min(alpha * math.sqrt(phi_norms.flat[i]), float(horizon))  # Eq. 7


class LinearI(LinearAgent):
    """The algorithm for Model I. `LinearAgent` keeps its Σ and Λ."""

    name = "linear-i"
    title = "Linear Model I"
    summary = (
        "The context changes the features, not the weights. "
        "It explores rarely seen feature directions."
    )
    equation = r"P=\langle\phi(s,a,w),\,\mu(s')\rangle"
    linear_model = "linear-i"
    ridge_under_rule = 0.1
    colour = "#009E73"
    Params = LinearIParams

    def setup(self) -> None:
        super().setup()
        # A fitted class has an estimate of the rewards too, which replaces line 7 by default.
        self.regresses_rewards = not self.fitted or self.params.rewards == "features"
        self.plans_in_oracle_estimate = not self.regresses_rewards

    def request(self) -> Request:
        """Ask the oracle for line 9's estimate: the likeliest μ̂_h of a finite class, for each h."""
        return Request(per_step=True, reward_loss="none", findings=self.params.bonus_rule == "data")

    def plan(self, context: Contexts, episode: int) -> Plan:
        """Lines 2–17: see the context w_n, and return the policy for it."""
        regression = self.regression(context, episode)  # lines 7–8: Λ and η̂, and Σ (Eq. 6)
        model = model_of(self.estimate, context)  # lines 9–10: P̂ = ⟨φ, μ̂⟩, with μ̂ of Eq. 5
        if self.regresses_rewards:
            model.means = regression.rewards  # f̂ = ⟨ψ, η̂⟩, clipped (Eq. 10)
        bonus = self.bonus(regression, episode)  # line 11: b̂ and ĉ (Eqs. 7–8)
        # Planning adds them to the rewards, r̂ = f̂ + b̂ + ĉ (line 12, Eq. 9), and caps Q at 3H.
        cap = 3 * self.prior.horizon
        plan = optimal_plan(model, bonus, self.seed, episode, cap)  # lines 14–16 (Eqs. 11–12)
        return uniform_plan(plan) if episode == 1 else plan  # lines 3–4

    def update(self, context: Context, samples: Samples) -> None:
        """Lines 20–21: add each step's sample to the data, and to Σ and Λ."""
        self.add_features(context, samples)
        super().update(context, samples)  # for the oracle

    # The box ends here. The rest serves the base class and the app.

    coefficients = staticmethod(coefficients)

    @staticmethod
    def bonus_formula(params: Any) -> BonusFormula:
        return bonuses

    def estimated_mdp(self, context: Context, episode: int) -> MDP:
        model = self.estimate.mdp(context)
        if self.regresses_rewards:
            model.means = self.regression(context, episode).rewards
        return model

    @classmethod
    def idle_parameters(cls, params: Any, fitted: bool) -> set[str]:
        return set() if fitted else {"rewards"}

    @classmethod
    def fitted_defaults(cls, size: Size) -> dict[str, float]:
        dimension, horizon = size.dimension(cls.linear_model), size.horizon
        ridge = ridge_for(FIRST_RIDGE, dimension, horizon)
        exact = FIRST_RIDGE / regulariser(1, dimension, horizon, 1, 0.05)
        paper = LinearIParams.model_construct(reward_bonus=1, dynamics_bonus=1, ridge=exact)
        both = sum(coefficients(size, dimension, paper, 1000, 1))
        multiplier = rounded(FIRST_BONUS * math.sqrt(FIRST_RIDGE) / both)
        return {"reward_bonus": multiplier, "dynamics_bonus": multiplier, "ridge": ridge}
