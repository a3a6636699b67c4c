"""UCBVI with a Hoeffding bonus: visit counts, with no function class.

    Q_h = min{H − h, r̂ + bonus·(H − h)/√n + P̂V_{h+1}},   steps h = 0…H−1

A pair never tried is worth H − h. Counts are pooled over steps if the environment is the same at
every step, which is the stronger baseline.
"""

from collections.abc import Hashable
from typing import Any, ClassVar

import numpy as np

from cmdp_core.agents.base import Agent, Bonus, Plan
from cmdp_core.agents.explanation import Explanation, Step
from cmdp_core.common.arrays import Floats, Ints, kernel
from cmdp_core.common.params import Params, param
from cmdp_core.envs.contexts import Context, context_key
from cmdp_core.envs.size import Size
from cmdp_core.mdp.kernels import shared
from cmdp_core.mdp.model import MDP, Dynamics, all_columns
from cmdp_core.mdp.sampling import Samples


def _scale_param(default: float) -> Any:
    text = "The bonus is this times the steps left, over the root of the visit count."
    return param(default, "Count bonus", text, symbol="c", low=0, high=1_000, log=True)


class PerContextParams(Params):
    bonus: float = _scale_param(0.03)


class BlindParams(Params):
    bonus: float = _scale_param(0.06)


@kernel
def _average_in(
    states: Ints,
    actions: Ints,
    rewards: Floats,
    next_states: Ints,
    visits: Floats,
    means: Floats,
    transitions: Floats,
) -> None:
    for h in range(len(states)):
        step, s, a = shared(h, len(visits)), states[h], actions[h]
        visits[step, s, a] += 1
        share = 1 / visits[step, s, a]
        means[step, s, a] += share * (rewards[h] - means[step, s, a])
        for arrival in range(transitions.shape[3]):
            transitions[step, s, a, arrival] *= 1 - share
        transitions[step, s, a, next_states[h]] += share


class UCBVIPerContext(Agent):
    name = "ucbvi-per-context"
    title = "UCBVI per context"
    summary = "A separate learner with visit counts for each context. Nothing is shared."
    colour = "#8F6BD8"
    Params: ClassVar[Any] = PerContextParams

    def setup(self) -> None:
        horizon, n_states, n_actions = self.prior.shape
        self.columns = all_columns(n_states, n_actions, n_states)
        self.caps = np.arange(float(horizon), 0, -1)
        self.tables: dict[Hashable, tuple[Floats, Floats, Floats]] = {}

    def key(self, context: Context) -> Hashable:
        """Return the key of the tables that serve a context."""
        return context_key(context)

    def _fresh(self) -> tuple[Floats, Floats, Floats]:
        """Return empty visits, mean rewards and transitions. An untried pair stays where it is."""
        horizon, n_states, n_actions = self.prior.shape
        shape = (1 if self.prior.stationary else horizon, n_states, n_actions)
        return np.zeros(shape), np.zeros(shape), np.zeros((*shape, 1)) + np.eye(n_states)[:, None]

    def plan(self, context: Context, episode: int) -> Plan:
        visits, means, transitions = self.tables.get(self.key(context)) or self._fresh()
        width = np.where(visits > 0, self.params.bonus / np.sqrt(np.maximum(visits, 1)), 1.0)
        bonus = self.caps[:, None, None] * np.minimum(width, 1.0)
        dynamics = Dynamics(transitions[None], self.columns)
        model = MDP(dynamics, self.prior.picks[0], means, self.prior.start_state)
        q, policy = model.plan(means + bonus, self.seed, episode, cap=self.caps[0], cap_fall=1.0)
        return Plan(policy, q, Bonus(np.zeros(bonus.shape), bonus), model)

    def update(self, context: Context, samples: Samples) -> None:
        key = self.key(context)
        if isinstance(key, bytes):
            return  # a continuous context never comes back
        tables = self.tables.get(key) or self._fresh()
        # New arrays, since earlier plans hold the old ones.
        visits, means, transitions = self.tables[key] = (
            tables[0],
            tables[1].copy(),
            tables[2].copy(),
        )
        _average_in(*samples, visits, means, transitions)

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        words = "Its model is the average of its own visits, and its bonus shrinks as 1/√visits."
        return Explanation(steps=(Step("Count", words),), q_caps=self.caps.copy())

    @classmethod
    def memory(cls, size: Size, params: Any) -> int:
        return (size.contexts or 1) * size.cells * size.states


class UCBVIBlind(UCBVIPerContext):
    name = "ucbvi-blind"
    title = "UCBVI, blind"
    summary = "One learner with visit counts that ignores the context, and so learns the average."
    colour = "#A08A2C"
    Params = BlindParams

    def key(self, context: Context) -> Hashable:
        return None

    @classmethod
    def memory(cls, size: Size, params: Any) -> int:
        return size.cells * size.states
