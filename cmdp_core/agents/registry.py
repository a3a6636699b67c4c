"""The agents by name. A new one needs its file and a line here."""

from cmdp_core.agents.base import Agent
from cmdp_core.agents.greedy import EpsilonGreedy, Greedy, Uniform
from cmdp_core.agents.linear_i import LinearI
from cmdp_core.agents.linear_ii import LinearII
from cmdp_core.agents.posterior import PosteriorSampling
from cmdp_core.agents.uc3rl import UC3RL
from cmdp_core.agents.ucbvi import UCBVIBlind, UCBVIPerContext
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
    )
}


def agent_class(agent: object) -> type[Agent]:
    """The class for a name. A subclass of `Agent` stands for itself."""
    if isinstance(agent, type) and issubclass(agent, Agent):
        return agent
    if isinstance(agent, str) and agent in AGENTS:
        return AGENTS[agent]
    raise unknown("agent", agent, AGENTS)
