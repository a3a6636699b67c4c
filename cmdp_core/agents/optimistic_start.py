"""An optimistic start: greedy, but what it has not tried is taken to earn well.

The linear classes also regress towards that reward, so the hope survives in contexts far from
those in which a pair was tried.
"""

from dataclasses import replace

import numpy as np

from cmdp_core.agents.base import Plan
from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.explanation import Explanation, Step
from cmdp_core.agents.planning import optimal_plan
from cmdp_core.common.params import Params, param
from cmdp_core.envs.contexts import Context, Contexts
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.sampling import Samples
from cmdp_core.oracles.base import Request, model_of


class StartParams(Params):
    untried: float = param(
        0.5,
        "Reward of the untried",
        "What it expects of an action until it has tried it.",
        low=0,
        high=1,
    )


class OptimisticStart(OracleAgent):
    name = "optimistic-start"
    title = "Optimistic start"
    summary = "Greedy, but it expects a good reward from every action that it has not yet tried."
    colour = "#E69F00"
    Params = StartParams
    takes_batches = True

    def request(self) -> Request:
        return Request(untried=self.params.untried)

    def setup(self) -> None:
        self.tried = np.zeros((self.prior.size.steps, *self.prior.shape[1:]), bool)
        self.steps = np.arange(self.prior.horizon) % self.prior.size.steps

    def plan(self, context: Contexts, episode: int) -> Plan:
        model = model_of(self.estimate, context)
        shares_samples = self.oracle_spec.fitted and self.prior.anchors  # among states
        if not shares_samples:
            means = np.where(self.tried, model.means, self.params.untried)
            model = MDP(model.dynamics, model.pick, means, model.start_state)
        return optimal_plan(model, None, self.seed, episode)

    def update(self, context: Context, samples: Samples) -> None:
        super().update(context, samples)
        self.tried[self.steps, samples.states, samples.actions] = True

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        words = (
            f"It expects {self.params.untried:g} from each action that it has not tried, which "
            f"leaves {1 - self.tried.mean():.0%} of them."
        )
        return replace(super().explain_plan(context, episode), steps=(Step("Hope", words),))
