"""UC³RL: Algorithm 1 of Levy, Cassel, Cohen and Mansour (2022). "Line n" is a line of its box.

In round t it fits f̂_t and P̂_t, sees a context c, and replays rounds k = 1…t in that context:

    n_k(h,s,a) = Σ_{i<k} q_h(s,a | π_i(c), P̂_i(c))           the counterfactual count
    r̂_k = f̂_k + min{1, (β_r/2)/(1 + n_k)} + H·min{1, (β_P/2)/(1 + n_k)}
    π_k(c) is optimal for the dynamics P̂_k(c) and the rewards r̂_k

q is the occupancy measure. All tables are [H, S, A]. Line 2, the loop over rounds, is the caller's:
`Simulation` calls `plan`, samples a trajectory (line 10, in `runs.scoring.play`), and calls
`OracleAgent.update`, which has the oracle fit (lines 3–4; the paper's is in `oracles/finite.py`).

An epoch is the rounds that share one estimate, and so one policy. With `growth=1`, as in the paper,
each round is an epoch. Fitted classes have `growth=1.1`, and a whole epoch's samples then arrive at
once, through `update_many`. `counterfactual="current"` puts P̂_k for P̂_i in the sum, as Eq. 1 does.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np

from cmdp_core.agents.base import Bonus, Plan
from cmdp_core.agents.bonus_rule import BonusRule, Counting
from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.explanation import Explanation, Step
from cmdp_core.agents.options import bonus_param, bonus_rule_param, delta_param, rounded
from cmdp_core.agents.planning import checked_bonus, optimal_plan
from cmdp_core.agents.replay import Counts, Epoch, Past
from cmdp_core.common.arrays import Floats, frozen, in_place_kernel, uncompiled
from cmdp_core.common.errors import InputError
from cmdp_core.common.params import Params, param
from cmdp_core.common.words import counted, number
from cmdp_core.envs.contexts import Batch, Context, Contexts
from cmdp_core.envs.size import ClassSize, Size
from cmdp_core.oracles.base import Request


class BonusParams(Params):
    """Line 1: δ, and multipliers on the tuning parameters β_r and β_P."""

    reward_bonus: float = bonus_param("reward", 1e-4, "β_r")
    dynamics_bonus: float = bonus_param("dynamics", 1e-4, "β_P")
    delta: float = delta_param()
    bonus_rule: Literal["data", "fixed"] = bonus_rule_param()


class UC3RLParams(BonusParams):
    """The parameters of UC³RL."""

    counterfactual: Literal["past", "current"] = param(
        "past",
        "Counterfactual form",
        "Weigh each past policy by its own round's estimate (the algorithm box), "
        "or by the current estimate (Eq. 1).",
    )


def confidence_logs(
    horizon: int, size: ClassSize, episodes: float, delta: float
) -> tuple[float, float]:
    """Return log(18T⁴H|F||𝒫|/δ²) and log(3TH|𝒫|/δ), the logarithms of Theorem 1."""
    return (
        size.joint_log(18 * horizon / delta**2, episodes) + 4 * math.log(episodes),
        size.dynamics_log(3 * episodes * horizon / delta, episodes),
    )


def coefficients(size: Size, params: BonusParams, episodes: int) -> tuple[float, float]:
    """Return β_r and β_P of Theorem 1, times their multipliers.

    The paper's |S| counts the states of all steps, so its |S|·|A| is `size.cells`.
    """
    scale = episodes / (size.cells * math.log(episodes + 1))
    reward_log, dynamics_log = confidence_logs(
        size.horizon, size.class_size, episodes, params.delta
    )
    beta_r = size.horizon * math.sqrt(112 * scale * reward_log)
    beta_p = size.horizon * math.sqrt(157 * scale * dynamics_log)
    return params.reward_bonus * beta_r, params.dynamics_bonus * beta_p


@in_place_kernel
def bonuses(
    n: Floats, beta_r: float, beta_p: float, horizon: int, b_r: Floats, b_p: Floats
) -> None:
    """Fill the two bonuses of line 7 for the counts n."""
    for i in range(n.size):
        b_r.flat[i] = min(1.0, beta_r / 2 / (1 + n.flat[i]))
        b_p.flat[i] = horizon * min(1.0, beta_p / 2 / (1 + n.flat[i]))


class UC3RL(OracleAgent):
    """UC³RL, and the base class for a bonus of your own: subclass it, and define `bonus`.

    Run it as `run(env, "uc3rl", reward_bonus=..., dynamics_bonus=..., oracle=...)`. Its settings
    are those of `UC3RLParams` and of its oracle. A `bonus` that is not valid raises `InputError`.

    Attributes:
        batched_bonus: Set it in a subclass whose `bonus` also takes counts with a leading axis of
            contexts, [C, H, S, A], and reads nothing but them and the settings. That is several
            times faster. It is not inherited.
        beta_r: The reward coefficient of Theorem 1, times `reward_bonus`.
        beta_p: The dynamics coefficient of Theorem 1, times `dynamics_bonus`.
    """

    name = "uc3rl"
    title = "UC³RL"
    summary = "It explores where its past policies would rarely have gone in this context."
    equation = r"P^c\in\mathcal P,\;\; r^c\in\mathcal F"
    colour = "#1380D3"
    Params: ClassVar[Any] = UC3RLParams
    batched_bonus: ClassVar[bool] = True

    def setup(self) -> None:
        """Line 1: work out β_r and β_P, and start with no past."""
        box = _box_settings(self.params)
        size = replace(self.prior.size, class_size=self.class_size)
        self.beta_r, self.beta_p = self._betas = coefficients(size, box, self.episodes)
        after = self.bonus_by_tries(size, box, self.episodes)
        counting = Counting(merges_contexts=True, separates_steps=True)
        self.rule = BonusRule(size, after if box.bonus_rule == "data" else None, counting)
        self.takes_batches = self.one_plan_per_epoch = self.batched_bonus
        self._checks_bonus = self.has_own_bonus()
        self.past = Past(self.prior, self.growth, box.counterfactual, self.batched_bonus)

    def start_epoch(self) -> None:
        """Lines 3–4: keep f̂_t and P̂_t, which the oracle has just fitted to all earlier rounds."""
        factor = self.rule.update(self.oracle.findings, self.epoch)  # 1, with fixed multipliers
        self.beta_r, self.beta_p = factor * self._betas[0], factor * self._betas[1]
        rounds, betas = self.next_epoch - self.epoch, (self.beta_r, self.beta_p)
        self.past.add_epoch(Epoch(self.epoch, rounds, self.estimate, betas), self.replay)

    def plan(self, context: Contexts, episode: int) -> Plan:
        """Line 5: see the context c_t, and return π_t(c_t) for line 10 to play."""
        return self.past.plan_in(context, self.replay)

    def replay(self, counts: Counts) -> Plan:
        """Lines 6–9: recompute each past policy in a context, and return the newest plan.

        `counts` belongs to that context, or to a batch of them, and resumes where it stopped.
        """
        for epoch in counts.epochs_to_replay():  # line 6
            self.beta_r, self.beta_p = epoch.betas  # they differ only under `BonusRule`
            bonus = self.valid_bonus(counts.before(epoch))  # line 7
            model = counts.model_of(epoch.estimate)  # line 8: P̂_k and f̂_k in this context
            plan = optimal_plan(model, bonus, self.seed, epoch.first)  # line 9
            counts.add_occupancy(plan, epoch)  # to the sum of line 7, for all later rounds
        return counts.newest_plan

    def bonus(self, counts: Floats) -> Bonus | Floats:
        """Line 7: return the bonus for these counterfactual counts.

        Args:
            counts: n, read-only, [H, S, A]. With `batched_bonus` it may be [C, H, S, A].

        Returns:
            `Bonus(reward, dynamics)`, or one array that stands for the reward bonus. Each must
            broadcast to the shape of `counts`, and be finite and not negative.
        """
        reward, dynamics = np.empty(counts.shape), np.empty(counts.shape)
        bonuses(counts, self.beta_r, self.beta_p, self.prior.horizon, reward, dynamics)
        return Bonus(reward, dynamics)

    # The box ends here. The rest checks subclasses, explains plans to the app, and sets defaults.

    def __init_subclass__(cls) -> None:
        cls.batched_bonus = vars(cls).get("batched_bonus", False)
        if cls.batched_bonus and {"plan", "update"} & vars(cls).keys():
            raise InputError(
                f"{cls.__name__} has its own plan or update, so it cannot set batched_bonus: a "
                "batch of episodes would bypass them."
            )

    def request(self) -> Request:
        return Request(findings=_box_settings(self.params).bonus_rule == "data")

    @classmethod
    def has_own_bonus(cls) -> bool:
        """Say whether a subclass has replaced the paper's bonus."""
        return cls.bonus is not UC3RL.bonus

    def valid_bonus(self, counts: Floats) -> Bonus:
        """Return `bonus` as two full tables, and refuse a subclass's that is not valid."""
        if not self._checks_bonus:
            return self.bonus(counts)  # type: ignore[return-value]
        owner = f"{type(self).__name__}.bonus"
        return checked_bonus(self.bonus(frozen(counts)), counts.shape, owner, least=0)

    def expect_contexts(self, batches: Sequence[Batch]) -> None:
        self.past.expect(batches)

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        counts = self.past.counts_in(context)
        words = (
            f"It asks what it would have done in this context in its "
            f"{counted(self.epoch - 1, 'earlier episode')}, and adds up the occupancies as counts "
            f"n. Its usual first action has n = {number(counts[0, self.prior.start_state].max())}."
        )
        return self.explain_bonus(Step("Replay", words), counts)

    def explain_bonus(self, counting: Step, counts: Floats | None = None) -> Explanation:
        """Return the explanation of a plan, given the step that says where its counts come from."""
        if self.has_own_bonus():
            own = Step("Add bonuses", "They are its own function of the counts.")
            return Explanation(self.oracle.belief(), (counting, own), counts=counts)
        beta_r, beta_p = number(self.beta_r), number(self.beta_p)
        words = f"They shrink as 1/(1 + n), with β_r = {beta_r} and β_P = {beta_p}."
        return Explanation(
            self.oracle.belief(),
            (counting, Step("Add bonuses", words + self.rule.in_words())),
            coefficients={"β_r": self.beta_r, "β_P": self.beta_p},
            bonus_caps=(1.0, float(self.prior.horizon)),
            counts=counts,
        )

    @classmethod
    def bonus_by_tries(
        cls, size: Size, params: Any, episodes: int
    ) -> Callable[[float], float] | None:
        betas = coefficients(size, _box_settings(params), episodes)

        after = partial(_bonus_after, *betas, size.horizon)
        return None if cls.has_own_bonus() else after

    @classmethod
    def fitted_defaults(cls, size: Size) -> dict[str, float]:
        beta_r, beta_p = coefficients(size, BonusParams(reward_bonus=1, dynamics_bonus=1), 1000)
        first = min(0.7, 0.45 * (1000 / size.cells) ** 0.28)  # tuned: both bonuses at n = 0
        multiplier = rounded(first / ((beta_r + size.horizon * beta_p) / 2))
        return {"reward_bonus": multiplier, "dynamics_bonus": multiplier}

    @classmethod
    def memory(cls, size: Size, params: Any) -> int:
        return Past.memory(size, _box_settings(params).counterfactual)


def _bonus_after(beta_r: float, beta_p: float, horizon: int, tries: float) -> float:
    both = np.empty((2, 1))
    uncompiled(bonuses)(np.array([float(tries)]), beta_r, beta_p, horizon, both[0], both[1])
    return float(both.sum())


def _box_settings(params: Params) -> UC3RLParams:
    """Return the box's settings, with defaults for those that a subclass's `Params` leaves out."""
    if isinstance(params, UC3RLParams):
        return params
    own = {name: value for name, value in params if name in UC3RLParams.model_fields}
    return UC3RLParams.model_construct(**own)
