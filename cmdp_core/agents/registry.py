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
from cmdp_core.agents.rivals.glm_rlsvi import GLMRLSVI
from cmdp_core.agents.rivals.log_barrier import LogBarrier
from cmdp_core.agents.rivals.lsvi_ucb import LSVIUCB
from cmdp_core.agents.rivals.q_learning import QLearning
from cmdp_core.agents.rivals.ucrl_vtr import UCRLVTR
from cmdp_core.agents.uc3rl import UC3RL
from cmdp_core.agents.ucbvi import UCBVIBlind, UCBVIPerContext
from cmdp_core.agents.uniform import Uniform
from cmdp_core.agents.visit_bonus import VisitBonus
from cmdp_core.common.errors import unknown

ALGORITHMS = (UC3RL.name, LinearI.name, LinearII.name)  # those of the two papers

_RIVALS = (LSVIUCB, UCRLVTR, GLMRLSVI, LogBarrier, QLearning)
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
        *_RIVALS,
    )
}
GROUPS = ("The papers' algorithms", "Rivals", "Simple baselines", "Your own")
BUILT_IN_AGENTS = frozenset(AGENTS.values())


def agent_class(agent: object) -> type[Agent]:
    """Return the class for a name. A subclass of `Agent` stands for itself."""
    if isinstance(agent, type) and issubclass(agent, Agent):
        return agent
    if isinstance(agent, str) and agent in AGENTS:
        return AGENTS[agent]
    raise unknown("agent", agent, AGENTS)


def group_of(kind: type[Agent]) -> str:
    """Return the heading under which a list of agents shows this one."""
    if kind not in BUILT_IN_AGENTS:
        return GROUPS[3]
    rival = kind in (*_RIVALS, PosteriorSampling, UCBVIPerContext, UCBVIBlind)
    return GROUPS[0 if kind.name in ALGORITHMS else 1 if rival else 2]
