"""Greedy on a list, with ties broken towards the candidate that promises most."""

from cmdp_core.agents.base import Plan
from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.explanation import Explanation
from cmdp_core.agents.planning import optimal_plan
from cmdp_core.envs.contexts import Context
from cmdp_core.oracles.base import Oracle
from cmdp_core.oracles.finite import Finite


class HopefulGreedy(OracleAgent):
    name = "hopeful-greedy"
    title = "Hopeful greedy"
    summary = "Of the candidates that fit equally well, it takes the one that promises most."
    colour = "#7CB518"
    needs_list = True
    oracle: Finite

    def start_epoch(self) -> None:
        self.tied = self.oracle.dynamics.tied().tolist(), self.oracle.rewards.tied().tolist()

    def plan(self, context: Context, episode: int) -> Plan:
        return optimal_plan(
            self.prior.mdp(context, *self._hopeful(context)), None, self.seed, self.epoch
        )

    def _hopeful(self, context: Context) -> tuple[int, int]:
        """Return the tied dynamics and reward candidates with the highest optimal value."""

        def promise(dynamics: int, rewards: int) -> float:
            return round(self.prior.mdp(context, dynamics, rewards).solve().value, 10)

        models, reward_models = self.tied
        rewards = (
            max(reward_models, key=lambda k: promise(models[0], k))
            if reward_models[1:]
            else reward_models[0]
        )
        return max(models, key=lambda j: promise(j, rewards)) if models[1:] else models[0], rewards

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        reason = "promises most among those that fit best"
        return Explanation(self.oracle.belief_in(*self._hopeful(context), reason))

    @classmethod
    def works_with(cls, oracle: type[Oracle]) -> bool:
        return oracle.has_candidates
