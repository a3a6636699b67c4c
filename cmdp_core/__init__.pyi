"""The public API. Each name is imported on first use, from where this file says."""

from .agents.base import Agent as Agent
from .agents.base import Bonus as Bonus
from .agents.base import Plan as Plan
from .agents.estimating import OracleAgent as OracleAgent
from .agents.explanation import Explanation as Explanation
from .agents.explanation import Step as Step
from .agents.planning import plan as plan
from .agents.uc3rl import UC3RL as UC3RL
from .common.errors import InputError as InputError
from .common.params import Params as Params
from .common.params import param as param
from .envs.blueprint import Blueprint as Blueprint
from .envs.environment import Environment as Environment
from .envs.importers.arrays import from_arrays as from_arrays
from .envs.importers.environment import from_log as from_log
from .envs.importers.environment import load_env as load_env
from .envs.importers.function import from_function as from_function
from .envs.importers.gym import from_gymnasium as from_gymnasium
from .envs.options import EnvParams as EnvParams
from .envs.options import WorldParams as WorldParams
from .envs.registry import make_env as make_env
from .envs.single_policy import best_single_policy as best_single_policy
from .experiments.contracts import check_agent as check_agent
from .experiments.contracts import check_env as check_env
from .experiments.contracts import check_oracle as check_oracle
from .export.batch import run_experiment as run_experiment
from .export.gym import to_gymnasium as to_gymnasium
from .export.notebook import show as show
from .export.results import load_results as load_results
from .learner.learner import Learner as Learner
from .mdp.model import MDP as MDP
from .mdp.sampling import Samples as Samples
from .oracles.base import Oracle as Oracle
from .oracles.estimators import from_sklearn as from_sklearn
from .oracles.finite import Finite as Finite
from .oracles.history import History as History
from .oracles.linear import Linear as Linear
from .oracles.neural import Neural as Neural
from .oracles.tabular import Tabular as Tabular
from .runs.diagnosis import diagnose as diagnose
from .runs.full_run import run as run
from .runs.simulation import Simulation as Simulation

__version__: str
