from cmdp_core.envs.registry import make_env
from cmdp_core.envs.tables.environment import load_env
from cmdp_core.envs.tables.gym import from_gymnasium
from cmdp_core.experiments.simulation import Simulation, run
