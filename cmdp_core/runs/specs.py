"""A run is what was chosen: a `RunConfig` holds that, and `resolve` works out all the rest.

Python calls, links and experiments' configs all become a `RunConfig`, so the same choices give the
same run wherever they are made.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from cmdp_core.common import limits
from cmdp_core.common.cache import Unchanging
from cmdp_core.common.params import Spec
from cmdp_core.common.words import assignments
from cmdp_core.envs.size import Size
from cmdp_core.runs.agent_spec import AgentSpec, applicable
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.order import RANDOM, ContextList, Order, check_context_list, check_order

EPISODES = Spec(
    "Episodes",
    "How many it is told that it will play. The papers' bonuses grow with that, so a longer run "
    "explores more from its first episode.",
    "T",
    low=1,
    high=limits.EPISODES,
    log=True,
    name="episodes",
    default=1000,
    annotation=int,
)
SEED = Spec(
    "Seed",
    "Draws the contexts, transitions, noise and ties of a run.",
    low=0,
    high=limits.SEED,
    name="seed",
    default=0,
    annotation=int,
)
MODEL_ERROR = Spec(name="model_error", default=False, annotation=bool)
SPLIT = Spec(name="split", default=False, annotation=bool)
GAP = Spec(name="gap", default=False, annotation=bool)


def check_gap(value: Any, size: Size) -> bool | ContextList:
    """Validate `gap`, which says whether to measure Deng's gap, or lists the contexts in which."""
    several = hasattr(value, "__len__") and not isinstance(value, str)
    return check_context_list(value, size, "gap") if several else bool(GAP.check(value))


@dataclass(frozen=True)
class RunConfig:
    """The choices that make a run. A setting that is left out takes its default in this world."""

    env: object  # a name, a class, a table, an environment, or an `EnvSpec`
    agent: object  # a name or a class
    env_settings: Mapping[str, Any] = field(default_factory=dict)
    agent_settings: Mapping[str, Any] = field(default_factory=dict)  # with those of its oracle
    episodes: int = EPISODES.default
    seed: int = SEED.default
    order: Any = RANDOM


def resolve(config: RunConfig) -> "RunSpec":
    """Validate a config, and give every setting that was not chosen its value.

    The world comes first, since the agent's class and bonuses depend on its sizes.

    Raises:
        InputError: If a name is unknown or a value is not allowed.
    """
    env = EnvSpec.of(config.env, config.env_settings)
    episodes, seed = EPISODES.check(config.episodes), SEED.check(config.seed)
    agent = AgentSpec.of(config.agent, env, config.agent_settings)
    return RunSpec(env, agent, episodes, seed, check_order(config.order, env.size))


@dataclass(frozen=True)
class RunSpec(Unchanging):
    """A resolved run, in which every setting has its value."""

    env: EnvSpec
    agent: AgentSpec
    episodes: int
    seed: int
    order: Order = RANDOM

    @cached_property
    def key(self) -> tuple[Any, ...]:
        """A key that equal runs share, whichever of their settings were chosen."""
        return self.env.key, self.agent.key, self.episodes, self.seed, self.order

    @property
    def stamp(self) -> str:
        """The world, learner and settings in one line, for a saved picture."""
        env = self.env
        values = env.values() | self.agent.values()
        values |= {"env_seed": env.params.seed, "seed": self.seed, "episodes": self.episodes}
        values |= {} if self.order == RANDOM else {"order": self.order}
        return f"{self.agent.title} on {env.title}: {assignments(values)}"

    def seeds(self, count: int) -> list[int]:
        """Return `count` seeds: the run's own, and those after it."""
        return [(self.seed + step) % (limits.SEED + 1) for step in range(count)]

    def changed(self, env: Mapping[str, Any], agent: Mapping[str, Any]) -> "RunSpec":
        """Resolve the run anew with further settings of the world and the agent chosen.

        If that changes the function class, the settings of the old class fall away.
        """
        world, kind = self.env.changed(env), self.agent.kind
        settings = applicable(kind, world, {**self.agent.given, **agent})
        return resolve(RunConfig(world, kind, {}, settings, self.episodes, self.seed, self.order))

    def check(self) -> None:
        """Refuse a run that cannot work, or needs too much memory."""
        check_order(self.order, self.env.size)
        self.agent.check(self.env.size, self.episodes)
