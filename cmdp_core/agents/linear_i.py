"""Linear Model I: Algorithm 1 of Deng et al. (2024). The features vary with the context w.

P_h(s'|s,a,w) = ⟨φ_h(s,a,w), μ_h(s')⟩          r_h(s,a,w) = ⟨ψ_h(s,a,w), η_h⟩
"""

import math

import numpy as np

from cmdp_core.agents.base import Bonus, Plan
from cmdp_core.agents.linear import LinearAgent
from cmdp_core.agents.options import bonus_param, delta_param, ridge_param
from cmdp_core.common.params import Params
from cmdp_core.envs.prior import Context


class LinearIParams(Params):
    reward_bonus: float = bonus_param("reward", 3e-4, "β")
    dynamics_bonus: float = bonus_param("dynamics", 3e-4, "α")
    ridge: float = ridge_param(0.003)
    delta: float = delta_param()


class LinearI(LinearAgent):
    name = "linear-i"
    title = "Linear Model I"
    summary = (
        "The context changes the features, not the weights. "
        "It explores rarely seen feature directions."
    )
    equation = r"P=\langle\phi(s,a,w),\,\mu(s')\rangle"
    linear_model = "linear-i"
    Params = LinearIParams

    def coefficients(self, episode: int) -> tuple[float, float]:
        params, horizon = self.params, self.prior.horizon
        ridge_d = self.regulariser(episode) * self.dimension
        zeta = math.log(2 * episode * horizon * self.prior.n_candidates / params.delta)
        beta = math.sqrt(ridge_d)  # Lemma 5
        alpha = 5 * horizon * math.sqrt(2 * ridge_d + 4 * zeta)  # Lemma 4
        return params.reward_bonus * beta, params.dynamics_bonus * alpha

    def plan(self, context: Context, episode: int) -> Plan:
        phi_norms, psi_norms, f_hat = self.regress(context, episode)  # Eqs. 6 and 10
        beta, alpha = self.coefficients(episode)
        bonus = Bonus(
            reward=np.minimum(beta * np.sqrt(psi_norms), 1.0),  # Eq. 8
            dynamics=np.minimum(alpha * np.sqrt(phi_norms), float(self.prior.horizon)),  # Eq. 7
        )
        return self.optimistic_plan(context, episode, f_hat, bonus)  # Eqs. 5, 9, 11 and 12
