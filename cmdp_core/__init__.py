"""Exploration in contextual MDPs: UC³RL, the two linear algorithms, and baselines.

What is exported here is the public API; docs/api.md describes it. Nothing imports Streamlit.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cmdp_core.common.version import VERSION as __version__

if TYPE_CHECKING:
    from cmdp_core.agents.base import Agent, Bonus, Plan
    from cmdp_core.agents.estimating import OracleAgent
    from cmdp_core.agents.explanation import Explanation, Step
    from cmdp_core.agents.planning import plan
    from cmdp_core.agents.uc3rl import UC3RL
    from cmdp_core.common.errors import InputError
    from cmdp_core.common.params import Params, param
    from cmdp_core.envs.blueprint import Blueprint
    from cmdp_core.envs.environment import Environment
    from cmdp_core.envs.importers.arrays import from_arrays
    from cmdp_core.envs.importers.environment import from_log, load_env
    from cmdp_core.envs.importers.function import from_function
    from cmdp_core.envs.importers.gym import from_gymnasium
    from cmdp_core.envs.options import EnvParams, WorldParams
    from cmdp_core.envs.registry import make_env
    from cmdp_core.envs.single_policy import best_single_policy
    from cmdp_core.experiments.contracts import check_agent, check_env, check_oracle
    from cmdp_core.export.batch import run_experiment
    from cmdp_core.export.gym import to_gymnasium
    from cmdp_core.export.notebook import show
    from cmdp_core.export.results import load_results
    from cmdp_core.learner.learner import Learner
    from cmdp_core.mdp.model import MDP
    from cmdp_core.mdp.sampling import Samples
    from cmdp_core.oracles.base import Oracle
    from cmdp_core.oracles.estimators import from_sklearn
    from cmdp_core.oracles.finite import Finite
    from cmdp_core.oracles.history import History
    from cmdp_core.oracles.linear import Linear
    from cmdp_core.oracles.neural import Neural
    from cmdp_core.oracles.tabular import Tabular
    from cmdp_core.runs.diagnosis import diagnose
    from cmdp_core.runs.full_run import run
    from cmdp_core.runs.simulation import Simulation

__all__ = [
    "MDP",
    "UC3RL",
    "Agent",
    "Blueprint",
    "Bonus",
    "EnvParams",
    "Environment",
    "Explanation",
    "Finite",
    "History",
    "InputError",
    "Learner",
    "Linear",
    "Neural",
    "Oracle",
    "OracleAgent",
    "Params",
    "Plan",
    "Samples",
    "Simulation",
    "Step",
    "Tabular",
    "WorldParams",
    "__version__",
    "best_single_policy",
    "check_agent",
    "check_env",
    "check_oracle",
    "diagnose",
    "from_arrays",
    "from_function",
    "from_gymnasium",
    "from_log",
    "from_sklearn",
    "load_env",
    "load_results",
    "make_env",
    "param",
    "plan",
    "run",
    "run_experiment",
    "show",
    "to_gymnasium",
]

# Imported on first use, so that `cmdp-lab app` starts its server without waiting for Numba.
_HOMES = {
    "Learner": "learner.learner",
    "from_log": "envs.importers.environment",
    "diagnose": "runs.diagnosis",
    "Explanation": "agents.explanation",
    "Step": "agents.explanation",
    "to_gymnasium": "export.gym",
    "show": "export.notebook",
    "Neural": "oracles.neural",
    "Tabular": "oracles.tabular",
    "Linear": "oracles.linear",
    "Finite": "oracles.finite",
    "plan": "agents.planning",
    "OracleAgent": "agents.estimating",
    "UC3RL": "agents.uc3rl",
    "from_function": "envs.importers.function",
    "from_arrays": "envs.importers.arrays",
    "from_sklearn": "oracles.estimators",
    "check_oracle": "experiments.contracts",
    "WorldParams": "envs.options",
    "Oracle": "oracles.base",
    "History": "oracles.history",
    "MDP": "mdp.model",
    "Agent": "agents.base",
    "Bonus": "agents.base",
    "Plan": "agents.base",
    "run_experiment": "export.batch",
    "InputError": "common.errors",
    "Params": "common.params",
    "param": "common.params",
    "Blueprint": "envs.blueprint",
    "Environment": "envs.environment",
    "EnvParams": "envs.options",
    "make_env": "envs.registry",
    "load_env": "envs.importers.environment",
    "from_gymnasium": "envs.importers.gym",
    "check_agent": "experiments.contracts",
    "check_env": "experiments.contracts",
    "load_results": "export.results",
    "Simulation": "runs.simulation",
    "run": "runs.full_run",
    "best_single_policy": "envs.single_policy",
    "Samples": "mdp.sampling",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
