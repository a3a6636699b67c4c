"""UC³RL's oracle and bonus with real visits in place of counterfactual counts."""

from collections.abc import Hashable
from typing import Any, Literal

import numpy as np

from cmdp_core.agents.base import Plan
from cmdp_core.agents.explanation import Explanation, Step
from cmdp_core.agents.planning import optimal_plan
from cmdp_core.agents.uc3rl import UC3RL, BonusParams
from cmdp_core.common.arrays import Floats
from cmdp_core.common.params import param
from cmdp_core.envs.contexts import Context, context_key
from cmdp_core.envs.size import Size
from cmdp_core.mdp.sampling import Samples


class VisitParams(BonusParams):
    visits: Literal["pooled", "per-context"] = param(
        "pooled", "Visits counted", "Those of all contexts together, or only of the present one."
    )


class VisitBonus(UC3RL):
    name = "visit-bonus"
    title = "Visit bonus"
    summary = "UC³RL's oracle and bonus, but it counts where it has really been."
    equation = ""
    colour = "#C03BC4"
    Params = VisitParams

    def setup(self) -> None:
        super().setup()
        self.visits: dict[Hashable, Floats] = {}
        self.pooled, self.steps = self.params.visits == "pooled", np.arange(self.prior.horizon)

    def start_epoch(self) -> None:
        super().start_epoch()
        self.past.drop_epochs()  # real visits need no replay

    def _counts(self, context: Context) -> tuple[Hashable, Floats]:
        key = None if self.pooled else context_key(context)
        return key, self.visits[key] if key in self.visits else np.zeros(self.prior.shape)

    def plan(self, context: Any, episode: int) -> Plan:
        bonus = self.valid_bonus(self._counts(context)[1])
        return optimal_plan(self.estimate.mdp(context), bonus, self.seed, episode)

    def update(self, context: Context, samples: Samples) -> None:
        super().update(context, samples)
        key, counts = self._counts(context)
        if not isinstance(key, bytes):  # a continuous context never comes back
            counts[self.steps, samples.states, samples.actions] += 1
            self.visits[key] = counts

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        where = "in all contexts together" if self.pooled else "in this context"
        return self.explain_bonus(Step("Count", f"Its counts n are its real visits {where}."))

    @classmethod
    def memory(cls, size: Size, params: Any) -> int:
        return size.cells * (1 if params.visits == "pooled" else size.contexts or 1)
