"""Linear Model II: Algorithm 2 of Deng et al. (2024). The weights vary with the context w.

    P_h(s'|s,a,w) = ⟨φ_h(s,a), μ_h(s',w)⟩          r_h(s,a,w) = ⟨ψ_h(s,a), η_h(w)⟩

An episode is H roll-ins (lines 15–19), which `runs.scoring.play` walks. Either of its two
switches, `norm` and `roll_ins`, voids Theorem 2.
"""

import math
from typing import Any, Literal

from cmdp_core.agents import linear_i
from cmdp_core.agents.base import Plan
from cmdp_core.agents.linear import LinearAgent, ridge_for
from cmdp_core.agents.options import (
    BONUSES,
    bonus_param,
    delta_param,
    reward_ridge_param,
    ridge_param,
    rounded,
)
from cmdp_core.common.arrays import Floats, kernel
from cmdp_core.common.params import Params, param
from cmdp_core.envs.contexts import Contexts
from cmdp_core.envs.size import Size
from cmdp_core.oracles.base import Request, model_of

# Tuned for fitted classes: λ₁, and both bonuses together for a feature of length 1 never seen.
FIRST_RIDGE, FIRST_BONUS = 1.8, 1.3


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
    reward_ridge: float | Literal["same"] = reward_ridge_param()
    norm: Literal["squared", "plain"] = param(
        "squared",
        "Norm",
        "Its bonus grows with ‖φ‖², and so fades as 1/tries. The plain ‖φ‖ is Model I's bonus, "
        "which fades as 1/√tries.",
    )
    roll_ins: bool = param(
        True,
        "Roll-ins",
        "One trajectory for each step, which ends with a uniform action. If off, it stores all "
        "steps of one trajectory.",
    )


def _plain(params: Any) -> bool:
    return getattr(params, "norm", "squared") == "plain"


def paper_coefficient(coverage: float, dimension: int, episodes: int, n_actions: int) -> float:
    """β̃ of Lemma 15."""
    return 12.5 * coverage * math.sqrt(dimension * episodes / n_actions)


@kernel
def bonuses(
    phi_norms: Floats, psi_norms: Floats, beta: float, alpha: float, horizon: int, out: Floats
) -> None:
    """From ‖φ‖² in the norm of Σ⁻¹ and ‖ψ‖² in that of Λ⁻¹, into the two rows of `out`."""
    for i in range(len(phi_norms)):
        out[0, i] = min(beta * psi_norms[i], 1.0)  # Eq. 15
        out[1, i] = min(alpha * phi_norms[i], float(horizon))  # Eq. 14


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
    norm = "‖φ‖², the squared length"
    colour = "#CC79A7"
    Params = LinearIIParams

    leads = ("norm",)

    def setup(self) -> None:
        super().setup()
        self.rolls_in = getattr(self.params, "roll_ins", True)
        if _plain(self.params):
            self.norm, self.as_printed = linear_i.LinearI.norm, False

    @staticmethod
    def formula(params: Any) -> Any:
        return linear_i.bonuses if _plain(params) else bonuses

    def request(self) -> Request:
        return Request(per_step=True)

    @staticmethod
    def coefficients_in(
        size: Size, params: Any, episodes: int, episode: int
    ) -> tuple[float, float]:
        dimension = size.dimension("linear-ii")
        if _plain(params):
            return linear_i.scaled_coefficients(size, dimension, params, episodes, episode)
        beta = paper_coefficient(params.coverage, dimension, episodes, size.actions)
        alpha = size.horizon * beta  # Lemma 13
        return params.reward_bonus * beta, params.dynamics_bonus * alpha

    def plan(self, context: Contexts, episode: int) -> Plan:
        model = model_of(self.estimate, context)  # μ̃, and η̃ by Eq. 17
        phi_norms, psi_norms, _ = self.regress(context, episode)  # Eq. 13; the norms are squared
        bonus = self.bonus(phi_norms, psi_norms, episode)
        return self.optimistic_plan(model, bonus, episode)  # Eqs. 16 and 18

    @classmethod
    def follow_world(cls, size: Size, params: Any, tuned: dict[str, Any]) -> dict[str, Any]:
        """The plain norm fades more slowly, so it starts at half of what the squared one does."""
        if not _plain(params):
            return tuned

        def untried(values: dict[str, Any]) -> float:
            return cls.bonus_by_tries(size, LinearIIParams(**tuned | values), 1000)(0)

        unit = untried(dict.fromkeys(BONUSES, 1e-9) | {"norm": "plain"}) / 1e-9
        return tuned | dict.fromkeys(BONUSES, rounded(untried({}) / 2 / unit))

    @classmethod
    def idle_parameters(cls, params: Any, fitted: bool) -> set[str]:
        return {"coverage"} if _plain(params) else set()

    @classmethod
    def fitted_defaults(cls, size: Size) -> dict[str, float]:
        dimension = size.dimension(cls.linear_model)
        ridge = ridge_for(FIRST_RIDGE, dimension, size.horizon)
        both = (1 + size.horizon) * paper_coefficient(1, dimension, 1000, size.actions)
        first = min(2, FIRST_BONUS * (1000 / size.cells) ** 0.2)  # larger worlds need less
        multiplier = rounded(first * FIRST_RIDGE / both)
        return {"reward_bonus": multiplier, "dynamics_bonus": multiplier, "ridge": ridge}
