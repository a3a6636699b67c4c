"""Greedy: UC³RL with no bonus."""

from cmdp_core.agents.base import Plan
from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.envs.contexts import Context


class Greedy(OracleAgent):
    name = "greedy"
    title = "Greedy"
    summary = "UC³RL's oracle with no bonus: it trusts its current estimate completely."
    colour = "#D55E00"

    def plan(self, context: Context, episode: int) -> Plan:
        return self.greedy_plan(self.estimate.mdp(context), self.epoch)
