"""Exploration in contextual MDPs: UC³RL, the two linear algorithms, and baselines.

What is exported here is the public API; docs/api.md describes it. Nothing imports Streamlit.
"""

from cmdp_core.agents.base import Agent, Bonus, Plan
from cmdp_core.batch import run_experiment
from cmdp_core.common.errors import InputError
from cmdp_core.common.params import Params, param
from cmdp_core.common.version import VERSION as __version__
from cmdp_core.envs.blueprint import Blueprint
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.options import EnvParams
from cmdp_core.envs.registry import make_env
from cmdp_core.envs.tables.environment import load_env
from cmdp_core.envs.tables.gym import from_gymnasium
from cmdp_core.experiments.contracts import check_agent, check_env
from cmdp_core.experiments.results import load_results
from cmdp_core.experiments.simulation import Simulation, run
from cmdp_core.mdp.sampling import Samples

__all__ = [
    "Agent",
    "Blueprint",
    "Bonus",
    "EnvParams",
    "Environment",
    "InputError",
    "Params",
    "Plan",
    "Samples",
    "Simulation",
    "__version__",
    "check_agent",
    "check_env",
    "from_gymnasium",
    "load_env",
    "load_results",
    "make_env",
    "param",
    "run",
    "run_experiment",
]
