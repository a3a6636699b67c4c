"""A researcher's own agent: optimism from visit counts, over the likeliest candidate.

cmdp-lab app --plugin examples/my_agent.py
"""

import numpy as np

from cmdp_core import Agent, Params, Plan, Samples, check_agent, make_env, param, run


class CountingParams(Params):
    scale: float = param(1.0, "Bonus scale", "The bonus is scale/(1 + n).", low=0, high=100)


class Counting(Agent):
    name = "counting"
    title = "Counting"
    summary = "The best-fitting candidates, plus a bonus from visits in all contexts together."
    Params = CountingParams

    def setup(self) -> None:
        """All that it remembers lives on `self`."""
        self.visits = np.zeros(self.prior.shape)
        self.log_likelihood = np.zeros(self.prior.n_candidates)
        self.squared_error = np.zeros(self.prior.n_candidates)

    def plan(self, context: int, episode: int) -> Plan:
        """Must not change the agent: the app also asks about contexts that are never played."""
        moves = self.prior.dynamics(context)[self.log_likelihood.argmax()]
        rewards = self.prior.rewards(context)[self.squared_error.argmin()]
        q = rewards + self.params.scale / (1 + self.visits)
        for step in reversed(range(self.prior.horizon - 1)):
            q[step] += moves[step] @ q[step + 1].max(axis=1)
        best = q == q.max(axis=2, keepdims=True)
        return Plan(policy=best / best.sum(axis=2, keepdims=True), q=q)

    def update(self, context: int, samples: Samples) -> None:
        """Learn from one episode."""
        taken = np.arange(self.prior.horizon), samples.states, samples.actions
        self.visits[taken] += 1
        chances = self.prior.dynamics(context)[:, *taken, samples.next_states]
        self.log_likelihood += np.log(chances + 1e-12).sum(axis=1)
        errors = self.prior.rewards(context)[:, *taken] - samples.rewards
        self.squared_error += (errors**2).sum(axis=1)


if __name__ == "__main__":
    check_agent(Counting)
    print(run(make_env("riverswim"), Counting, episodes=200)["regret"].sum())
