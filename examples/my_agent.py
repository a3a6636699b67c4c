"""A researcher's own agent: any oracle's estimate, with optimism from visit counts.

cmdp-lab app --plugin examples/my_agent.py
"""

import numpy as np

from cmdp_core import OracleAgent, Params, Plan, Samples, check_agent, make_env, param, plan, run


class CountingParams(Params):
    scale: float = param(1.0, "Bonus scale", "The bonus is scale/(1 + n).", low=0, high=100)


class Counting(OracleAgent):
    name = "counting"
    title = "Counting"
    summary = "The oracle's estimate, plus a bonus from visits in all contexts together."
    Params = CountingParams

    def setup(self) -> None:
        """Create its memory, all of which lives on `self`."""
        self.visits = np.zeros(self.prior.shape)

    def plan(self, context: int, episode: int) -> Plan:
        """Must not change the agent: the app also asks about contexts that are never played."""
        bonus = self.params.scale / (1 + self.visits)
        return plan(self.estimate.mdp(context), bonus, seed=self.seed, episode=episode)

    def update(self, context: int, samples: Samples) -> None:
        """Learn from one episode."""
        super().update(context, samples)  # for the oracle
        self.visits[np.arange(self.prior.horizon), samples.states, samples.actions] += 1


if __name__ == "__main__":
    check_agent(Counting)
    print(run(make_env("riverswim"), Counting, episodes=200)["regret"].sum())
