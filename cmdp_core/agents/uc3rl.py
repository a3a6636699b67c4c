"""UC³RL: Algorithm 1 of Levy, Cassel, Cohen and Mansour (2022).

In round t the box replays rounds k = 1…t in the current context c:

    n_k(h,s,a) = Σ_{i<k} q_h(s,a | π_i(c), P̂_i(c))            the counterfactual count
    π_k(c) is optimal for (P̂_k, f̂_k + b_R + b_P)              with the bonuses of `count_bonus`

With `growth` > 1 the rounds of an epoch share one policy, which counts once for each of them. With
`counterfactual="current"` (Eq. 1), P̂_k replaces P̂_i in the sum.
"""

from collections.abc import Sequence
from typing import Literal

from cmdp_core.agents.base import Plan, stack_plans
from cmdp_core.agents.count_bonus import BonusParams, CountBonusAgent
from cmdp_core.agents.elementwise import is_elementwise
from cmdp_core.agents.explanation import Explanation, Step
from cmdp_core.agents.replay import KEPT_NUMBERS, PASSING, Past
from cmdp_core.common.errors import InputError
from cmdp_core.common.params import Params, param
from cmdp_core.common.words import counted, number
from cmdp_core.envs.contexts import Batch, Context, Contexts, context_key
from cmdp_core.envs.size import Size
from cmdp_core.oracles.epochs import next_epoch

# What a bonus may read of its agent, and still give the same whenever it is asked.
_CONSTANTS = ("prior", "params", "episodes", "seed", "beta_r", "beta_p", "class_size", "growth")


class UC3RLParams(BonusParams):
    counterfactual: Literal["past", "current"] = param(
        "past",
        "Counterfactual form",
        "Weigh each past policy by its own round's estimate (the algorithm box), "
        "or by the current estimate (Eq. 1).",
    )


def _current(params: Params) -> bool:
    return getattr(params, "counterfactual", "past") == "current"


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
        self.takes_batches = self.one_plan_per_epoch = self._changes_only_a_formula()

    def start_epoch(self) -> None:
        past = self.past
        past.record(self.epoch, self.estimate)  # lines 3–4: the oracle's f̂ and P̂
        if past.too_long:
            every = self.prior.batches if self.takes_batches else range(len(self.prior.vectors))
            for contexts in every:
                self._replay(contexts)
            past.forget(every)

    def plan(self, context: Contexts, episode: int) -> Plan:
        key = context_key(context)
        if home := self.past.home(key):
            return self._replay(home[0]).of_context(home[1])
        if isinstance(context, Batch) and not self.past.can_replay(key):
            return stack_plans([self.plan(one, episode) for one in context.contexts])
        return self._replay(context)

    def _replay(self, contexts: Contexts) -> Plan:
        """Lines 5–10, from the first round that these contexts have not been through."""
        past = self.past
        counts, recent = past.replay_of(contexts, context_key(contexts))
        others, plan = past.occupancy_models, recent.plan
        while True:
            k = counts.reached
            if plan is None:
                estimate = past.estimate(k)
                model = recent.model(estimate, 1 + len(others))
                plan = self.optimistic_plan(model, counts.tables[past.table_of(estimate)], k)
            if k == self.epoch:
                recent.plan = plan if self.one_plan_per_epoch else None
                return plan
            counts.reached = next_epoch(k, self.growth)
            for at, n in enumerate(counts.tables):  # line 6
                dynamics = recent.model(others[at], 1 + len(others)) if others else plan.model
                assert dynamics is not None
                dynamics.add_occupancy(plan.policy, n, times=counts.reached - k)
            plan = recent.plan = None

    def expect_contexts(self, batches: Sequence[Batch]) -> None:
        self.past.expect(batches)

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        contexts, at = self.past.home(context_key(context)) or (context, ...)
        replay, _ = self.past.replay_of(contexts, context_key(contexts))
        counts = replay.tables[self.past.table_of(self.estimate)][at].copy()
        earlier = counted(self.epoch - 1, "earlier episode")
        words = (
            f"It asks what it would have done in this context in its {earlier}, and adds up the "
            "occupancies as counts n. Its usual first action has n = "
            f"{number(counts[0, self.prior.start_state].max())}."
        )
        return self.explained(Step("Replay", words), counts)

    def _changes_only_a_formula(self) -> bool:
        """Whether a subclass may be asked about many contexts at once, and ahead of need.

        Any other is asked as it was promised: one [H, S, A] at a time, when a context is met.
        """
        kind = type(self)
        steps = ("plan", "update", "start_epoch", "optimistic_plan", "_replay")
        if any(getattr(kind, name) is not getattr(UC3RL, name) for name in steps):
            return False
        settings = object.__new__(kind)
        vars(settings).update({name: getattr(self, name) for name in _CONSTANTS})
        return not self._own_bonus or is_elementwise(settings.bonus)

    @classmethod
    def memory(cls, size: Size, params: UC3RLParams) -> int:
        if _current(params) and not size.candidates:
            raise InputError(
                "counterfactual = 'current' needs oracle = 'finite'. A fitted class has a new P̂ in "
                "each epoch, and every earlier policy would have to be weighed by each.",
                "counterfactual",
            )
        tables = (size.contexts or PASSING) * (size.candidates if _current(params) else 1)
        kept = min(size.estimates, KEPT_NUMBERS) if size.contexts else size.estimates
        return tables * size.cells + kept
