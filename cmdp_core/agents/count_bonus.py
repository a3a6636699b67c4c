"""UC³RL's bonus, for any kind of count n:

b_R = min{1, (β_r/2)/(1 + n)}          b_P = H·min{1, (β_P/2)/(1 + n)}
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from cmdp_core.agents.base import Bonus, Plan
from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.explanation import Explanation, Step
from cmdp_core.agents.options import bonus_param, delta_param, rounded
from cmdp_core.agents.planning import checked_bonus
from cmdp_core.common.arrays import Floats, frozen, kernel, uncompiled
from cmdp_core.common.params import Params
from cmdp_core.common.words import number
from cmdp_core.envs.size import ClassSize, Size
from cmdp_core.mdp.model import MDP


class BonusParams(Params):
    reward_bonus: float = bonus_param("reward", 1e-4, "β_r")
    dynamics_bonus: float = bonus_param("dynamics", 1e-4, "β_P")
    delta: float = delta_param()


def confidence_logs(
    horizon: int, size: ClassSize, episodes: float, delta: float
) -> tuple[float, float]:
    """log(18T⁴H|F||𝒫|/δ²) and log(3TH|𝒫|/δ)."""
    return (
        size.joint_log(18 * horizon / delta**2, episodes) + 4 * math.log(episodes),
        size.dynamics_log(3 * episodes * horizon / delta, episodes),
    )


def paper_coefficients(
    horizon: int, cells: int, size: ClassSize, episodes: float, delta: float
) -> tuple[float, float]:
    """(β_r, β_P) of Theorem 1. Its |S| counts the states of all steps, so |S|·A = `cells`."""
    scale = episodes / (cells * math.log(episodes + 1))
    reward_log, dynamics_log = confidence_logs(horizon, size, episodes, delta)
    return (
        horizon * math.sqrt(112 * scale * reward_log),
        horizon * math.sqrt(157 * scale * dynamics_log),
    )


def _coefficients(size: Size, params: Params, episodes: int) -> tuple[float, float]:
    given = BonusParams().as_dict() | params.as_dict()  # a subclass may have none of them
    beta_r, beta_p = paper_coefficients(
        size.horizon, size.cells, size.class_size, episodes, given["delta"]
    )
    return given["reward_bonus"] * beta_r, given["dynamics_bonus"] * beta_p


@kernel
def count_bonuses(n: Floats, beta_r: float, beta_p: float, horizon: int, out: Floats) -> None:
    """Line 7 of Algorithm 1, into the two rows of `out`."""
    b_r, b_p = out[0], out[1]
    for i in range(len(n)):
        b_r[i] = min(1.0, beta_r / 2 / (1 + n[i]))
        b_p[i] = horizon * min(1.0, beta_p / 2 / (1 + n[i]))


class CountBonusAgent(OracleAgent):
    """The oracle and the bonus of UC³RL."""

    def setup(self) -> None:
        size = replace(self.prior.size, class_size=self.class_size)
        self.beta_r, self.beta_p = _coefficients(size, self.params, self.episodes)
        self._own_bonus = type(self).bonus is not CountBonusAgent.bonus

    def bonus(self, counts: Floats) -> Bonus:
        """Line 7. A subclass may return any array that fits [H, S, A], or a `Bonus` of two."""
        both = np.empty((2, *counts.shape))
        count_bonuses(
            counts.ravel(), self.beta_r, self.beta_p, self.prior.horizon, both.reshape(2, -1)
        )
        return Bonus(both[0], both[1])

    def optimistic_plan(self, model: MDP, counts: Floats, k: int) -> Plan:
        """Lines 7–9 of round k."""
        if self._own_bonus:
            owner = f"{type(self).__name__}.bonus"
            bonus = checked_bonus(self.bonus(frozen(counts)), counts.shape, owner, least=0)
        else:
            bonus = self.bonus(counts)
        q, policy = model.plan(model.means, None, self.seed, k, bonus)
        return Plan(policy, q, bonus, model)

    def explained(self, counting: Step, counts: Floats | None = None) -> Explanation:
        """Its explanation, given where its counts come from."""
        if self._own_bonus:
            own = Step("Add bonuses", "They are its own function of the counts.")
            return Explanation(self.oracle.belief(), (counting, own), counts=counts)
        beta_r, beta_p = number(self.beta_r), number(self.beta_p)
        words = f"They shrink as 1/(1 + n), with β_r = {beta_r} and β_P = {beta_p}."
        return Explanation(
            self.oracle.belief(),
            (counting, Step("Add bonuses", words)),
            coefficients={"β_r": self.beta_r, "β_P": self.beta_p},
            bonus_caps=(1.0, float(self.prior.horizon)),
            counts=counts,
        )

    @classmethod
    def bonus_by_tries(
        cls, size: Size, params: Any, episodes: int
    ) -> Callable[[int], float] | None:
        beta_r, beta_p = _coefficients(size, params, episodes)

        def after(tries: int) -> float:
            n, both = np.array([float(tries)]), np.empty((2, 1))
            uncompiled(count_bonuses)(n, beta_r, beta_p, size.horizon, both)
            return float(both.sum())

        return after if cls.bonus is CountBonusAgent.bonus else None

    @classmethod
    def fitted_defaults(cls, size: Size) -> dict[str, float]:
        beta_r, beta_p = paper_coefficients(size.horizon, size.cells, size.class_size, 1000, 0.05)
        first = min(0.7, 0.45 * (1000 / size.cells) ** 0.28)  # tuned: b_R + b_P at n = 0
        multiplier = rounded(first / ((beta_r + size.horizon * beta_p) / 2))
        return {"reward_bonus": multiplier, "dynamics_bonus": multiplier}
