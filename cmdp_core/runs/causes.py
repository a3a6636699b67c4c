"""Regret by its cause. This is our own bookkeeping, not the papers'.

Let g be the true regret of the greedy policy: the one that is optimal for the learner's estimate
with no bonus, tied actions sharing the probability.

    unlearned = min(regret, g)      what it would have lost anyway, since its estimate is wrong
    exploring = regret − unlearned  what it lost by leaving the route that it estimates to be best
"""

from collections.abc import Hashable

import numpy as np

from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.common.arrays import Floats
from cmdp_core.envs.contexts import Context, context_key
from cmdp_core.envs.environment import Truth
from cmdp_core.mdp.model import MDP
from cmdp_core.runs.scoring import regret_of
from cmdp_core.runs.simulation import Simulation

CAUSES = ("regret_unlearned", "regret_exploring")


def greedy_regret(model: MDP, truth: Truth) -> float:
    """Return g in one context, from the estimated MDP and the true one."""
    return regret_of(model.plan(model.means, share_ties=True)[1], truth)


def split(regrets: Floats, greedy_regrets: Floats) -> tuple[Floats, Floats]:
    """Return the unlearned and the exploring part of each regret, which are NaN where g is."""
    exploring = regrets - np.minimum(regrets, greedy_regrets)
    return regrets - exploring, exploring


class GreedyRegrets:
    """Works out g for a simulation's coming episodes: once for each estimate and context."""

    def __init__(self) -> None:
        self._estimate: object = None
        self._known: dict[Hashable, float] = {}

    def of_next(self, sim: Simulation, count: int = 1) -> Floats | float:
        """Return g for the next `count` episodes of one epoch, or NaN if there is no estimate."""
        agent = sim.agent
        if not isinstance(agent, OracleAgent):
            return np.nan
        if count == 1:
            return self._of(sim, agent, sim.context_of(sim.episode + 1))
        contexts = sim.contexts_between(sim.episode, sim.episode + count)
        table = np.zeros(len(sim.env.contexts))
        for context in np.flatnonzero(np.bincount(contexts)).tolist():
            table[context] = self._of(sim, agent, context)
        return np.asarray(table[contexts])

    def _of(self, sim: Simulation, agent: OracleAgent, context: Context) -> float:
        lasts = agent.plans_in_oracle_estimate and not sim.env.space.continuous
        if agent.estimate is not self._estimate or not lasts:
            self._estimate, self._known = agent.estimate, {}
        if (key := context_key(context)) not in self._known:
            model = agent.estimated_mdp(context, sim.episode + 1)
            self._known[key] = greedy_regret(model, sim.env.truth(context))
        return self._known[key]
