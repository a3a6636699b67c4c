"""Explore, then commit: uniform actions at first, and greedy from then on."""

from dataclasses import replace

from cmdp_core.agents.base import Plan
from cmdp_core.agents.explanation import Explanation
from cmdp_core.agents.greedy import Greedy
from cmdp_core.agents.planning import uniform_plan
from cmdp_core.common import limits
from cmdp_core.common.params import Params, param
from cmdp_core.envs.contexts import Context, Contexts


class CommitParams(Params):
    explore: int = param(
        60,
        "Random episodes",
        "It acts at random for this many episodes.",
        low=0,
        high=limits.EPISODES,
        log=True,
    )


class ExploreThenCommit(Greedy):
    name = "explore-then-commit"
    title = "Explore, then commit"
    summary = "It acts at random for a while, and is greedy after that."
    colour = "#14B8C4"
    Params = CommitParams

    def plan(self, context: Contexts, episode: int) -> Plan:
        plan = super().plan(context, episode)
        return plan if episode > self.params.explore else uniform_plan(plan)

    def episodes_with_same_plans(self, episode: int) -> int:
        count, random = super().episodes_with_same_plans(episode), self.params.explore + 1 - episode
        return min(count, random) if random > 0 else count

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        words = f"Up to episode {self.params.explore:,} it acts at random, whatever it estimates."
        found = super().explain_plan(context, episode)
        return replace(found, planning=words) if episode <= self.params.explore else found
