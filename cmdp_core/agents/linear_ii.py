"""Linear Model II: Algorithm 2 of Deng et al. (2024). "Line n" is a line of its box.

The context w changes the weights, and all contexts share the features:

    P_h(s′|s,a,w) = ⟨φ_h(s,a), μ_h(s′,w)⟩          r_h(s,a,w) = ⟨ψ_h(s,a), η_h(w)⟩

All tables are [H, S, A], so the loop of lines 6–11 is array operations. Line 1, the loop over
episodes, is the caller's: `Simulation` calls `plan`, then `sample_by_roll_ins` at the end of this
file (lines 15–20), and then `update`. That has the oracle fit line 7's estimates:
after every episode with the paper's finite class (`oracles/finite.py`), and once in each epoch with
a fitted one. Where the paper states a constant in two ways, `theory/statements.py` gives both.
Either switch, `norm` or `roll_ins`, voids Theorem 2.
"""

import math
from typing import Any, Literal

from cmdp_core.agents import linear_i
from cmdp_core.agents.base import Plan
from cmdp_core.agents.linear import BonusFormula, LinearAgent, ridge_for
from cmdp_core.agents.options import (
    BONUSES,
    bonus_param,
    bonus_rule_param,
    delta_param,
    reward_ridge_param,
    ridge_param,
    rounded,
)
from cmdp_core.agents.planning import optimal_plan, uniform_plan
from cmdp_core.common.arrays import Floats, in_place_kernel, inlined_kernel
from cmdp_core.common.params import Params, param
from cmdp_core.envs.contexts import Context, Contexts
from cmdp_core.envs.size import Size
from cmdp_core.mdp.sampling import ZERO, SampleArrays, Samples, Simulator, follow
from cmdp_core.oracles.base import Request, model_of

# The defaults with a fitted class and fixed multipliers: λ₁, and the bonuses' sum before any data.
FIRST_RIDGE, FIRST_BONUS = 1.8, 1.3


class LinearIIParams(Params):
    """The box's initialisation, the bonuses' multipliers, and two switches of ours."""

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
    bonus_rule: Literal["data", "fixed"] = bonus_rule_param()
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


def coefficients(size: Size, dimension: int, params: Any, episodes: int) -> tuple[float, float]:
    """Return β̃ (Lemma 15) and α̃ (Lemma 13), times their multipliers."""
    beta = 12.5 * params.coverage * math.sqrt(dimension * episodes / size.actions)
    alpha = size.horizon * beta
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
    """Fill the tables c̃ and b̃, from ‖φ‖² under Σ⁻¹ and ‖ψ‖² under Λ⁻¹."""
    for i in range(c.size):
        c.flat[i] = min(beta * psi_norms.flat[i], 1.0)  # Eq. 15
        b.flat[i] = min(alpha * phi_norms.flat[i], float(horizon))  # Eq. 14


class LinearII(LinearAgent):
    """The algorithm for Model II. `LinearAgent` keeps its Σ and Λ."""

    name = "linear-ii"
    title = "Linear Model II"
    summary = (
        "The context changes the weights, not the features. "
        "It probes each step with a uniform action."
    )
    equation = r"P=\langle\phi(s,a),\,\mu(s',w)\rangle"
    linear_model = "linear-ii"
    rolls_in = True
    ridge_under_rule = 1.0
    colour = "#CC79A7"
    Params = LinearIIParams
    defaults_depend_on = ("norm",)

    def setup(self) -> None:
        super().setup()
        self.rolls_in = self.params.roll_ins

    def request(self) -> Request:
        """Ask the oracle for line 7's estimates: μ̃_h by MLE and η̃_h by LSR, for each step h."""
        return Request(per_step=True, findings=self.params.bonus_rule == "data")

    def plan(self, context: Contexts, episode: int) -> Plan:
        """Lines 2–14: see the context w_n, and return the policy for it."""
        model = model_of(self.estimate, context)  # lines 7–8: P̃ = ⟨φ, μ̃⟩, and f̃ (Eq. 17)
        regression = self.regression(context, episode)  # Σ and Λ (Eq. 13)
        bonus = self.bonus(regression, episode)  # line 9: b̃ and c̃ (Eqs. 14–15)
        # Planning adds them to the rewards, r̃ = f̃ + b̃ + c̃ (line 10, Eq. 16), and caps Q at 3H.
        cap = 3 * self.prior.horizon
        plan = optimal_plan(model, bonus, self.seed, episode, cap)  # lines 12–13 (Eq. 18)
        return uniform_plan(plan) if episode == 1 else plan  # lines 3–4

    def update(self, context: Context, samples: Samples) -> None:
        """Line 19: add the one sample of each roll-in to the data, and to Σ and Λ."""
        self.add_features(context, samples)
        super().update(context, samples)  # for the oracle

    # The box goes on below the class. The rest of the class serves its base and the app.

    @staticmethod
    def coefficients(
        size: Size, dimension: int, params: Any, episodes: int, episode: int
    ) -> tuple[float, float]:
        if params.norm == "plain":
            return linear_i.coefficients(size, dimension, params, episodes, episode)
        return coefficients(size, dimension, params, episodes)

    @staticmethod
    def bonus_formula(params: Any) -> BonusFormula:
        return linear_i.bonuses if params.norm == "plain" else bonuses

    @property
    def as_printed(self) -> bool:
        return bool(self.params.norm == "squared")

    @property
    def norm_in_words(self) -> str:
        return "‖φ‖², the squared length" if self.as_printed else super().norm_in_words

    @classmethod
    def adjusted_defaults(cls, size: Size, params: Any, tuned: dict[str, Any]) -> dict[str, Any]:
        """Start the plain norm, which fades more slowly, at half of the squared one's bonus."""
        if params.norm == "squared":
            return tuned

        def untried(values: dict[str, Any]) -> float:
            return cls.bonus_by_tries(size, LinearIIParams(**tuned | values), 1000)(0)

        unit = untried(dict.fromkeys(BONUSES, 1e-9) | {"norm": "plain"}) / 1e-9
        return tuned | dict.fromkeys(BONUSES, rounded(untried({}) / 2 / unit))

    @classmethod
    def idle_parameters(cls, params: Any, fitted: bool) -> set[str]:
        return {"coverage"} if params.norm == "plain" else set()

    @classmethod
    def fitted_defaults(cls, size: Size) -> dict[str, float]:
        dimension = size.dimension(cls.linear_model)
        ridge = ridge_for(FIRST_RIDGE, dimension, size.horizon)
        paper = LinearIIParams(reward_bonus=1, dynamics_bonus=1)
        both = sum(coefficients(size, dimension, paper, 1000))
        first = min(2, FIRST_BONUS * (1000 / size.cells) ** 0.2)  # larger worlds need less
        multiplier = rounded(first * FIRST_RIDGE / both)
        return {"reward_bonus": multiplier, "dynamics_bonus": multiplier, "ridge": ridge}


@in_place_kernel
def sample_by_roll_ins(world: Simulator, policy: Floats, episode: int, out: SampleArrays) -> None:
    """Lines 15–20: sample one trajectory for each step h, and keep only its transition at h.

    The longest comes first, so that each overwrites only transitions that are not kept (line 19).
    """
    for h in range(len(out[0]) - 1, -1, -1):  # line 15
        roll_in(world, policy, episode, h, out)


@inlined_kernel
def roll_in(world: Simulator, policy: Floats, episode: int, h: int, out: SampleArrays) -> None:
    """Lines 16–18: follow the flattened policy up to step h, and take a uniform action there."""
    number = h + 1  # each roll-in has its own random draws
    follow(world, policy, episode, number, ZERO, h, out)  # line 16
    uniform = policy[:0]  # line 17: a_h ~ U(A), which `follow` does when it has no policy
    follow(world, uniform, episode, number, h, h + 1, out)  # line 18
