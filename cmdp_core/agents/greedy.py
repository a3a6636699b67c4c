"""Greedy: UC³RL with no bonus."""

from cmdp_core.agents.base import Plan
from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.planning import optimal_plan
from cmdp_core.envs.contexts import Contexts
from cmdp_core.oracles.base import model_of


class Greedy(OracleAgent):
    name = "greedy"
    title = "Greedy"
    summary = "UC³RL's oracle with no bonus: it plays the policy that is optimal for its estimate."
    colour = "#D55E00"
    takes_batches = one_plan_per_epoch = True

    def plan(self, context: Contexts, episode: int) -> Plan:
        return optimal_plan(model_of(self.estimate, context), None, self.seed, self.epoch)

    def episodes_with_same_plans(self, episode: int) -> int:
        count = super().episodes_with_same_plans(episode)
        # A plan in a batch costs about a fifth of a single one, but every context then gets one.
        return count if 5 * count >= len(self.prior.vectors) else 1
