"""Linear Model II: Algorithm 2 of Deng et al. (2024). The weights vary with the context w.

    P_h(s'|s,a,w) = ⟨φ_h(s,a), μ_h(s',w)⟩          r_h(s,a,w) = ⟨ψ_h(s,a), η_h(w)⟩

An episode is H roll-ins (lines 15–19), which `mdp.sampling.roll_ins` walks.
"""

import math
from typing import Any

import numpy as np

from cmdp_core.agents.base import Bonus, Plan
from cmdp_core.agents.linear import LinearAgent
from cmdp_core.agents.options import bonus_param, delta_param, ridge_param
from cmdp_core.common.params import Params, param
from cmdp_core.envs.prior import Context
from cmdp_core.mdp.sampling import Samples
from cmdp_core.oracles.losses import LeastSquaresOracle


class LinearIIParams(Params):
    reward_bonus: float = bonus_param("reward", 1e-5, "β̃")
    dynamics_bonus: float = bonus_param("dynamics", 1e-5, "α̃")
    ridge: float = ridge_param(0.003)
    coverage: float = param(
        1.0,
        "Coverage",
        "√(p_max/p_min) of Assumption 3. The paper's preset fills in the true value.",
        symbol="C",
        low=1,
        high=1e9,
        log=True,
    )
    delta: float = delta_param()


class LinearII(LinearAgent):
    name = "linear-ii"
    title = "Linear Model II"
    summary = (
        "The context changes the weights, not the features. "
        "It probes each step with a uniform action."
    )
    equation = r"P=\langle\phi(s,a),\,\mu(s',w)\rangle"
    linear_model = "linear-ii"
    rolls_in = True
    Params = LinearIIParams

    def setup(self) -> None:
        super().setup()
        self.reward_oracle = LeastSquaresOracle(self.prior, self.rng(1), per_step=True)
        self.steps = np.arange(self.prior.horizon)

    def coefficients(self, episode: int) -> tuple[float, float]:
        params, prior = self.params, self.prior
        beta = 12.5 * params.coverage * math.sqrt(self.dimension * self.episodes / prior.n_actions)
        alpha = prior.horizon * beta  # Lemmas 15 and 13
        return params.reward_bonus * beta, params.dynamics_bonus * alpha

    def plan(self, context: Context, episode: int) -> Plan:
        rewards = self.prior.models(context).rewards
        f_hat = rewards[
            self.reward_oracle.best, self.steps if rewards.shape[1] > 1 else 0
        ]  # Eq. 17
        phi_norms, psi_norms, _ = self.regress(context, episode)  # Eq. 13; the norms are squared
        beta, alpha = self.coefficients(episode)
        bonus = Bonus(
            reward=np.minimum(beta * psi_norms, 1.0),  # Eq. 15
            dynamics=np.minimum(alpha * phi_norms, float(self.prior.horizon)),  # Eq. 14
        )
        return self.optimistic_plan(context, episode, f_hat, bonus)  # Eqs. 16 and 18

    def update(self, context: Context, samples: Samples) -> None:
        super().update(context, samples)
        self.reward_oracle.add(self.prior.models(context), samples)

    def details(self, context: Context, episode: int) -> dict[str, Any]:
        return super().details(context, episode) | {"reward_oracle": self.reward_oracle.details()}
