"""Which settings can change an experiment's result, so that a page offers only those."""

from cmdp_core.envs.registry import BUILT_IN_ENVIRONMENTS
from cmdp_core.experiments.config import Experiment
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec

_OF_THE_LIST = ("candidates", "realizable", "decoys")


def idle_keys(experiment: Experiment) -> set[str]:
    """Return the settings that change none of an experiment's runs, as `env.NAME`, `agent.NAME`."""
    env, agents = experiment.env, list(experiment.agents.values())
    idle = set()
    if env.kind in BUILT_IN_ENVIRONMENTS:
        if not env.size.candidates:  # only the worlds with a list draw anything at random
            idle.add("env.seed")
        if "agent.oracle" not in experiment.sweep and not any(map(_may_use_the_list, agents)):
            idle |= {f"env.{name}" for name in _OF_THE_LIST}
    every, active = set[str](), set[str]()
    for agent in agents:
        every |= agent.specs().keys()
        active |= agent.specs().keys() - agent.kind.idle_parameters(agent.params, agent.fitted)
    return idle | {f"agent.{name}" for name in every - active}


def _may_use_the_list(agent: AgentSpec) -> bool:
    picks_from_it = agent.oracle is not None and not agent.fitted
    return picks_from_it or bool(agent.kind.needs_list) or agent.plugin


def has_regret_to_lose(spec: EnvSpec) -> bool:
    """Return whether some policy is worse than another, in some context of a world.

    None is where the horizon is too short to reach a reward.
    """
    env = spec.build()
    for batch in env.prior.batches:
        truth = env.truth(batch)
        mdp, best = truth.mdp, truth.value
        worst = -mdp.plan(-mdp.means)[0][:, 0, mdp.start_state].max(axis=1)
        if (best - worst > 1e-9).any():
            return True
    return False
