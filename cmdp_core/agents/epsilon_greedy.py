"""ε-greedy: greedy, with a share of uniform actions."""

from cmdp_core.agents.base import Plan
from cmdp_core.agents.greedy import Greedy
from cmdp_core.common.params import Params, param
from cmdp_core.envs.contexts import Contexts
from cmdp_core.envs.size import Size


class EpsilonParams(Params):
    epsilon: float = param(
        0.01,
        "Random share",
        "The probability of a uniform action.",
        symbol="ε",
        low=0,
        high=1,
        log=True,
    )
    decay: float = param(
        0.5, "Decay", "In episode t the probability is ε / t^decay.", low=0, high=2
    )


class EpsilonGreedy(Greedy):
    name = "epsilon-greedy"
    title = "ε-greedy"
    summary = "Greedy, but at each step it takes a uniform action with a small probability."
    colour = "#F58FA0"
    Params = EpsilonParams
    one_plan_per_epoch = False

    def plan(self, context: Contexts, episode: int) -> Plan:
        plan = super().plan(context, episode)
        epsilon = self.params.epsilon / episode**self.params.decay
        return plan._replace(policy=(1 - epsilon) * plan.policy + epsilon / self.prior.n_actions)

    @classmethod
    def fitted_defaults(cls, size: Size) -> dict[str, float]:
        return {"epsilon": 0.5, "decay": 0.25}
