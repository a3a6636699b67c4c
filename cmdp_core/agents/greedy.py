"""Baselines that use no bonus: greedy, ε-greedy and uniform."""

import numpy as np

from cmdp_core.agents.base import Agent, Plan
from cmdp_core.agents.estimating import EstimatingAgent
from cmdp_core.common.params import Params, param
from cmdp_core.envs.prior import Context
from cmdp_core.mdp.model import uncapped


class Greedy(EstimatingAgent):
    name = "greedy"
    title = "Greedy"
    summary = "UC³RL's oracles with no bonus: it trusts its current estimate completely."

    def plan(self, context: Context, episode: int) -> Plan:
        model = self.estimate(context)
        q, policy = model.plan(model.means, uncapped(self.prior.horizon), self.seed, episode)
        return Plan(policy, q, model=model)


class EpsilonParams(Params):
    epsilon: float = param(
        0.01, "Random share", "The chance of a uniform action.", symbol="ε", low=0, high=1, log=True
    )
    decay: float = param(0.5, "Decay", "In episode t the chance is ε / t^decay.", low=0, high=2)


class EpsilonGreedy(Greedy):
    name = "epsilon-greedy"
    title = "ε-greedy"
    summary = "Greedy, but at each step it takes a uniform action with a small probability."
    Params = EpsilonParams

    def plan(self, context: Context, episode: int) -> Plan:
        plan = super().plan(context, episode)
        epsilon = self.params.epsilon / episode**self.params.decay
        return plan._replace(policy=(1 - epsilon) * plan.policy + epsilon / self.prior.n_actions)


class Uniform(Agent):
    name = "uniform"
    title = "Uniform"
    summary = "Every action with the same probability, for ever. It learns nothing."

    def setup(self) -> None:
        self.policy = np.full(self.prior.shape, 1 / self.prior.n_actions)

    def plan(self, context: Context, episode: int) -> Plan:
        return Plan(self.policy)
