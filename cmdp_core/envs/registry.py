"""The environments by name. A new one needs its file and a line here."""

from importlib.util import find_spec
from typing import Any

from cmdp_core.common.errors import InputError, unknown
from cmdp_core.envs.builtin.continuum import Continuum
from cmdp_core.envs.builtin.fishing import Fishing
from cmdp_core.envs.builtin.frozenlake import FrozenLake
from cmdp_core.envs.builtin.lock import Lock
from cmdp_core.envs.builtin.random import Random
from cmdp_core.envs.builtin.recommender import Recommender
from cmdp_core.envs.builtin.riverswim import RiverSwim
from cmdp_core.envs.builtin.sailing import Sailing
from cmdp_core.envs.builtin.traffic import Traffic
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.importers.imported import Imported

ENVIRONMENTS: dict[str, type[Environment]] = {
    env.name: env
    for env in (Sailing, Fishing, RiverSwim, Lock, Recommender, Traffic, Continuum, Random)
}
if find_spec("gymnasium"):
    ENVIRONMENTS[FrozenLake.name] = FrozenLake
BUILT_IN_ENVIRONMENTS = frozenset(ENVIRONMENTS.values())


def env_class(env: object) -> type[Environment]:
    """Return the class for a name. A subclass of `Environment` stands for itself."""
    if isinstance(env, type) and issubclass(env, Environment):
        return env
    if isinstance(env, Imported):
        return env.kind
    if isinstance(env, str) and env in ENVIRONMENTS:
        return ENVIRONMENTS[env]
    if env == FrozenLake.name:
        raise InputError("env = 'frozenlake' needs Gymnasium: pip install gymnasium.", "env")
    raise unknown("environment", env, ENVIRONMENTS, field="env")


def make_env(name: str | type[Environment], **parameters: Any) -> Environment:
    """Make a built-in world, or one of a plug-in.

    Args:
        name: Its name, such as "sailing", or a subclass of `Environment`.
        **parameters: Its settings. Each has a default, and docs/parameters.md lists them.

    Returns:
        The environment.

    Raises:
        InputError: If the name or a parameter is unknown, or a value or size is not allowed.
    """
    return env_class(name)(**parameters)
