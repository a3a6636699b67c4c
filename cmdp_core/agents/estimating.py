"""The base of agents that estimate one whole model from all steps, with Levy's two oracles."""

from typing import Any

from cmdp_core.agents.base import Agent
from cmdp_core.envs.prior import Context
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.sampling import Samples
from cmdp_core.oracles.losses import LeastSquaresOracle, LogLossOracle


class EstimatingAgent(Agent):
    """Keeps f̂, the least-squares reward candidate, and P̂, the log-loss dynamics candidate."""

    def setup(self) -> None:
        rng = self.rng(0)
        self.dynamics_oracle = LogLossOracle(self.prior, rng, per_step=False)
        self.reward_oracle = self.reward_oracle_type()(self.prior, rng, per_step=False)

    def reward_oracle_type(self) -> type[LeastSquaresOracle]:
        """How reward candidates are scored."""
        return LeastSquaresOracle

    def estimate(self, context: Context) -> MDP:
        """The MDP (P̂, f̂) in a context."""
        return self.prior.mdp(context, self.dynamics_oracle.best[0], self.reward_oracle.best[0])

    def update(self, context: Context, samples: Samples) -> None:
        models = self.prior.models(context)
        self.dynamics_oracle.add(models, samples)
        self.reward_oracle.add(models, samples)

    def details(self, context: Context, episode: int) -> dict[str, Any]:
        return {
            "dynamics_oracle": self.dynamics_oracle.details(),
            "reward_oracle": self.reward_oracle.details(),
        }
