"""A control for worlds with a list: how far the list alone gets, with no data at all."""

import numpy as np

from cmdp_core.agents.base import Agent, Plan
from cmdp_core.agents.explanation import Explanation, Step
from cmdp_core.agents.planning import optimal_plan
from cmdp_core.common.arrays import Floats
from cmdp_core.envs.contexts import Context
from cmdp_core.mdp.model import MDP, Dynamics


def _mean(stack: Floats) -> Floats:
    """Average one factor of the dynamics over the candidates. Only one ever differs among them."""
    return stack.mean(axis=0, keepdims=True) if len(stack) > 1 else stack


class NeverLearns(Agent):
    name = "never-learns"
    title = "Never learns"
    summary = "It plans with the list's largest rewards and mean dynamics, and ignores all data."
    colour = "#5F7A8A"
    needs_list = True

    def plan(self, context: Context, episode: int) -> Plan:
        prior = self.prior
        (weights, columns, emission), rewards = prior.models(context)
        dynamics = Dynamics(_mean(weights), columns, _mean(emission))
        model = MDP(dynamics, prior.picks[0], np.max(rewards, axis=0), prior.start_state)
        return optimal_plan(model, None, self.seed, episode)

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        words = "It takes the largest reward that any candidate promises, and their mean dynamics."
        return Explanation(steps=(Step("Assume", words),))
