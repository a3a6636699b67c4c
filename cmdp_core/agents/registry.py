"""The agents by name. A new one needs its file and a line here."""

from cmdp_core.agents.base import Agent
from cmdp_core.agents.epsilon_greedy import EpsilonGreedy
from cmdp_core.agents.explore_then_commit import ExploreThenCommit
from cmdp_core.agents.greedy import Greedy
from cmdp_core.agents.hopeful_greedy import HopefulGreedy
from cmdp_core.agents.linear_i import LinearI
from cmdp_core.agents.linear_ii import LinearII
from cmdp_core.agents.never_learns import NeverLearns
from cmdp_core.agents.optimistic_start import OptimisticStart
from cmdp_core.agents.posterior import PosteriorSampling
from cmdp_core.agents.uc3rl import UC3RL
from cmdp_core.agents.ucbvi import UCBVIBlind, UCBVIPerContext
from cmdp_core.agents.uniform import Uniform
from cmdp_core.agents.visit_bonus import VisitBonus
from cmdp_core.common.errors import unknown

ALGORITHMS = (UC3RL.name, LinearI.name, LinearII.name)  # those of the two papers

AGENTS: dict[str, type[Agent]] = {
    agent.name: agent
    for agent in (
        UC3RL,
        LinearI,
        LinearII,
        Greedy,
        Uniform,
        EpsilonGreedy,
        PosteriorSampling,
        UCBVIPerContext,
        UCBVIBlind,
        OptimisticStart,
        ExploreThenCommit,
        VisitBonus,
        HopefulGreedy,
        NeverLearns,
    )
}
BUILT_IN_AGENTS = frozenset(AGENTS.values())
# The names of format 1. A plug-in may take any other, since it may have had it first.
RESERVED_AGENTS = tuple(AGENTS)[:9]


def agent_class(agent: object) -> type[Agent]:
    """The class for a name. A subclass of `Agent` stands for itself."""
    if isinstance(agent, type) and issubclass(agent, Agent):
        return agent
    if isinstance(agent, str) and agent in AGENTS:
        return AGENTS[agent]
    raise unknown("agent", agent, AGENTS)
