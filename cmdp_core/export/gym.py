"""A world as a Gymnasium environment, so that outside agents can play it."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from cmdp_core.common.errors import InputError, shown
from cmdp_core.envs.environment import Environment

if TYPE_CHECKING:
    from cmdp_core.export.gym_env import GymEnv


def to_gymnasium(env: Environment) -> "GymEnv":
    """Each `reset` draws a context. An observation has the `context`, `state` and `step`."""
    if not isinstance(env, Environment):
        raise InputError(
            f"env = {shown(env)} is not an environment: make one with make_env.", "env"
        )
    if not find_spec("gymnasium"):
        raise InputError("to_gymnasium needs Gymnasium: pip install gymnasium.")
    from cmdp_core.export.gym_env import GymEnv

    return GymEnv(env)
