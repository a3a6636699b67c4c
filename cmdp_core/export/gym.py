"""A world as a Gymnasium environment, so that outside agents can play it."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from cmdp_core.common.errors import InputError, shown
from cmdp_core.envs.environment import Environment

if TYPE_CHECKING:
    from cmdp_core.export.gym_env import GymEnv


def to_gymnasium(env: Environment) -> "GymEnv":
    """Return a world as a Gymnasium environment.

    Args:
        env: The world.

    Returns:
        An environment whose `reset` draws a context. An observation is a dictionary with the
        `context` (an index, or a vector [d]), the `state` and the `step`. Rewards are in the
        world's own units.

    Raises:
        InputError: If `env` is no environment, or Gymnasium is not installed.
    """
    if not isinstance(env, Environment):
        raise InputError(
            f"env = {shown(env)} is not an environment: make one with make_env.", "env"
        )
    if not find_spec("gymnasium"):
        raise InputError("to_gymnasium needs Gymnasium: pip install gymnasium.")
    from cmdp_core.export.gym_env import GymEnv

    return GymEnv(env)
