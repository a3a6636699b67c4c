"""The uniform policy."""

import numpy as np

from cmdp_core.agents.base import Agent, Plan
from cmdp_core.envs.contexts import Context


class Uniform(Agent):
    name = "uniform"
    title = "Uniform"
    summary = "Every action with the same probability, for ever. It learns nothing."
    colour = "#8A8F98"

    def setup(self) -> None:
        self.policy = np.full(self.prior.shape, 1 / self.prior.n_actions)

    def plan(self, context: Context, episode: int) -> Plan:
        return Plan(self.policy)
