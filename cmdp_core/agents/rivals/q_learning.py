"""Q-learning with a Hoeffding bonus: Algorithm 1 of Jin, Allen-Zhu, Bubeck and Jordan (2018).

Q starts at H. On the n-th visit to (h, s, a), with α = (H + 1)/(H + n):

    Q ← (1 − α)·Q + α·(r + V_{h+1}(s′) + bonus·√(H³·log(SATH/δ)/n))        V = min{H, max_a Q}

Ours: each context has a table of its own.
"""

import math
from typing import Any

import numpy as np

from cmdp_core.agents.base import Agent, Plan
from cmdp_core.agents.explanation import Explanation, Step
from cmdp_core.agents.options import delta_param
from cmdp_core.agents.rivals.shared import greedy, multiplier_param
from cmdp_core.common.params import Params
from cmdp_core.common.words import counted, number
from cmdp_core.envs.contexts import Batch, Context, Contexts
from cmdp_core.envs.size import Size
from cmdp_core.mdp.sampling import Samples


class QParams(Params):
    bonus: float = multiplier_param(
        1e-4, "Bonus", "Multiplies what each update adds. The paper leaves this constant open."
    )
    delta: float = delta_param()


class QLearning(Agent):
    """Optimistic Q-learning, with a table [H, S, A] for each context."""

    name = "q-learning"
    title = "Q-learning"
    summary = "It nudges a table of values after each step, one table per context. It has no model."
    colour = "#6E9BC5"
    Params = QParams
    needs_repeats = takes_batches = True

    def setup(self) -> None:
        horizon, shape = self.prior.horizon, (len(self.prior.vectors), *self.prior.shape)
        self.q, self.visits = np.full(shape, float(horizon)), np.zeros(shape, np.int32)
        log = math.log(self.prior.size.cells * self.episodes / self.params.delta)
        self.first_bonus = self.params.bonus * math.sqrt(horizon**3 * log)

    def plan(self, context: Contexts, episode: int) -> Plan:
        if isinstance(context, Batch):
            return greedy(self, self.q[np.array(context.contexts)], episode)
        return greedy(self, self.q[int(context)][None], episode).of_context(0)

    def update(self, context: Context, samples: Samples) -> None:
        q, visits, horizon = self.q[int(context)], self.visits[int(context)], self.prior.horizon
        for h, (s, a, reward, next_state) in enumerate(zip(*samples, strict=True)):
            visits[h, s, a] += 1
            n = int(visits[h, s, a])
            next_value = min(horizon, q[h + 1, next_state].max()) if h + 1 < horizon else 0
            alpha = (horizon + 1) / (horizon + n)
            target = reward + next_value + self.first_bonus / n**0.5
            q[h, s, a] += alpha * (target - q[h, s, a])

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        visits = self.visits[int(context)]
        words = (
            f"This context's own table has seen {counted(int(visits[0].sum()), 'episode')}. "
            f"{(visits == 0).mean():.0%} of its entries are untried, and so still promise the most "
            f"possible. The n-th update of one adds {number(self.first_bonus)}/√n."
        )
        planning = "It has no model to plan in, and takes the action of the highest value."
        return Explanation(steps=(Step("Look up", words),), planning=planning)

    @classmethod
    def memory(cls, size: Size, params: Any) -> int:
        return 2 * size.shown_contexts * size.cells
