"""UC³RL: Algorithm 1 of Levy, Cassel, Cohen and Mansour (2022).

In round t the box replays rounds k = 1…t in the current context c:

    n_k(h,s,a) = Σ_{i<k} q_h(s,a | π_i(c), P̂_i(c))            the counterfactual count
    b_R = min{1, (β_r/2)/(1 + n_k)},   b_P = H·min{1, (β_P/2)/(1 + n_k)}
    π_k(c) is optimal for (P̂_k, f̂_k + b_R + b_P)

With `growth` > 1 the rounds of an epoch share one policy, which counts once for each of them. With
`counterfactual="current"` (Eq. 1), P̂_k replaces P̂_i in the sum.
"""

import math
from typing import Literal

import numpy as np

from cmdp_core.agents.base import Bonus, Dimensions, Plan
from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.explanation import Explanation, Step
from cmdp_core.agents.options import bonus_param, delta_param, rounded
from cmdp_core.agents.planning import as_bonus
from cmdp_core.agents.replay import Counts, Past, fused_rounds
from cmdp_core.common.arrays import Floats, frozen
from cmdp_core.common.errors import InputError
from cmdp_core.common.params import Params, param
from cmdp_core.common.words import counted, number
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.prior import RECENT_CONTEXTS
from cmdp_core.mdp.model import MDP, uncapped
from cmdp_core.oracles.base import ClassSize
from cmdp_core.oracles.epochs import epoch_count, next_epoch

_KEPT = 100_000  # numbers in an estimate; larger ones are not kept for later replays


class BonusParams(Params):
    reward_bonus: float = bonus_param("reward", 1e-4, "β_r")
    dynamics_bonus: float = bonus_param("dynamics", 1e-4, "β_P")
    delta: float = delta_param()


class UC3RLParams(BonusParams):
    counterfactual: Literal["past", "current"] = param(
        "past",
        "Counterfactual form",
        "Weigh each past policy by its own round's estimate (the algorithm box), "
        "or by the current estimate (Eq. 1).",
    )


def _current(params: Params) -> bool:
    return getattr(params, "counterfactual", "past") == "current"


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


class CountBonusAgent(OracleAgent):
    """The oracle and the bonus of UC³RL, for any kind of count."""

    def setup(self) -> None:
        horizon, cells = self.prior.horizon, self.prior.size.cells
        given = BonusParams().as_dict() | self.params.as_dict()  # a subclass may have none of them
        beta_r, beta_p = paper_coefficients(
            horizon, cells, self.class_size, self.episodes, given["delta"]
        )
        self.beta_r, self.beta_p = given["reward_bonus"] * beta_r, given["dynamics_bonus"] * beta_p

    def bonus(self, counts: Floats) -> Bonus:
        """Line 7. A subclass may return any array that fits [H, S, A], or a `Bonus` of two."""
        return Bonus(
            reward=np.minimum(1.0, self.beta_r / 2 / (1 + counts)),
            dynamics=self.prior.horizon * np.minimum(1.0, self.beta_p / 2 / (1 + counts)),
        )

    def optimistic_plan(self, model: MDP, counts: Floats, k: int) -> Plan:
        """Lines 7–9 of round k."""
        bonus = as_bonus(self.bonus(frozen(counts)), counts.shape)
        rewards = model.means + bonus.reward + bonus.dynamics
        q, policy = model.plan(rewards, uncapped(self.prior.horizon), self.seed, k)
        return Plan(policy, q, bonus, model)

    def explained(self, counting: Step, counts: Floats | None = None) -> Explanation:
        """Its explanation, given where its counts come from."""
        beta_r, beta_p = number(self.beta_r), number(self.beta_p)
        words = f"They shrink as 1/(1 + n), with β_r = {beta_r} and β_P = {beta_p}."
        if type(self).bonus is not CountBonusAgent.bonus:
            own = Step("Add bonuses", "They are its own function of the counts.")
            return Explanation(self.oracle.belief(), (counting, own), counts=counts)
        return Explanation(
            self.oracle.belief(),
            (counting, Step("Add bonuses", words)),
            coefficients={"β_r": self.beta_r, "β_P": self.beta_p},
            bonus_caps=(1.0, float(self.prior.horizon)),
            counts=counts,
        )

    @classmethod
    def fitted_defaults(cls, size: Dimensions) -> dict[str, float]:
        beta_r, beta_p = paper_coefficients(size.horizon, size.cells, size.class_size, 1000, 0.05)
        first = min(0.7, 0.45 * (1000 / size.cells) ** 0.28)  # tuned: b_R + b_P at n = 0
        multiplier = rounded(first / ((beta_r + size.horizon * beta_p) / 2))
        return {"reward_bonus": multiplier, "dynamics_bonus": multiplier}


class UC3RL(CountBonusAgent):
    name = "uc3rl"
    title = "UC³RL"
    summary = "It explores where its past policies would rarely have gone in this context."
    equation = r"P^c\in\mathcal P,\;\; r^c\in\mathcal F"
    colour = "#1380D3"
    Params = UC3RLParams

    def setup(self) -> None:
        super().setup()
        self.past = Past(self.prior, _current(self.params))
        self.fused = type(self) is UC3RL  # a subclass may have changed any line

    def start_epoch(self) -> None:
        self.past.record(self.epoch, self.estimate)  # lines 3–4: the oracle's f̂ and P̂
        size, spec = self.prior.size, self.oracle_spec
        if self.prior.n_contexts and spec.fitted and spec.kind.memory(size, spec.params) > _KEPT:
            for context in range(self.prior.n_contexts):  # now, as they would later
                self.plan(context, self.epoch)
            self.past.forget()

    def plan(self, context: Context, episode: int) -> Plan:
        # Line 5. Round k's result does not depend on t, so the context's replay is resumed.
        counts = self.past.counts(context)
        counts.catch_up(self.epoch, self.growth)
        for estimate, first, stop in self.past.since(counts.reached, self.epoch):
            model = estimate.mdp(context)
            plan = (self._fused_rounds if self.fused else self._rounds)(model, counts, first, stop)
        counts.reached = self.epoch
        return plan  # line 10

    def _rounds(self, model: MDP, counts: Counts, k: int, stop: int) -> Plan:
        """Line 6, for the rounds from k to `stop`, which share one estimate."""
        weighers, own = self.past.weighers(model)
        while k < stop:
            plan, following = (
                self.optimistic_plan(model, counts.tables[own], k),
                next_epoch(k, self.growth),
            )
            if k < self.epoch:
                counts.add(model, weighers, plan.policy, times=following - k)
            k = following
        return plan

    def _fused_rounds(self, model: MDP, counts: Counts, k: int, stop: int) -> Plan:
        """The same in one compiled loop."""
        out = np.empty((5, *self.prior.shape))
        ahead = counts.tables[:0]
        if stop > self.epoch and counts.following is None and self.growth > 1:
            ahead = counts.following = np.empty_like(counts.tables)  # saves planning it again
        fused_rounds(
            *model.dynamics, model.pick, model.means, model.start_state, *self.past.weighers(model),
            counts.tables, self.beta_r, self.beta_p, self.seed, self.growth, k, stop, self.epoch,
            ahead, out,
        )  # fmt: skip
        return Plan(out[0], out[1], Bonus(out[2], out[3]), model)

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        _, own = self.past.weighers(self.estimate.mdp(context))
        counts = self.past.counts(context).tables[own].copy()
        earlier = counted(self.epoch - 1, "earlier episode")
        words = (
            f"It asks what it would have done in this context in its {earlier}, and adds up the "
            "occupancies as counts n. Its usual first action has n = "
            f"{number(counts[0, self.prior.start_state].max())}."
        )
        return self.explained(Step("Replay", words), counts)

    @classmethod
    def memory(cls, size: Dimensions, params: UC3RLParams) -> int:
        current = _current(params)
        if current and size.fitted:
            epochs = epoch_count(size.episodes, size.growth)
            raise InputError(
                "counterfactual = 'current' needs oracle = 'finite'. A fitted class has a new P̂ in "
                f"each of about {epochs:,.0f} epochs, and weighing every earlier policy by each "
                f"would take {epochs / 2:,.0f} times the work of 'past'.",
                "counterfactual",
            )
        tables = (size.contexts or RECENT_CONTEXTS) * (size.candidates if current else 1)
        kept = (
            2
            if size.contexts and size.estimate > _KEPT
            else epoch_count(size.episodes, size.growth)
        )
        return (1 + (size.growth > 1)) * tables * size.cells + round(kept) * size.estimate

    @classmethod
    def seconds(cls, size: Dimensions, params: UC3RLParams, episodes: int) -> float:
        replayed = min(size.contexts or episodes, episodes / 2) * epoch_count(episodes, size.growth)
        passes = 3 if _current(params) else 1
        each = passes * size.plan_seconds + (size.model_seconds + 5e-6) * size.fitted
        return super().seconds(size, params, episodes) + replayed * each
