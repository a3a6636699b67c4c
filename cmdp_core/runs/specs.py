"""A run is its config: environments and agents with every parameter spelled out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cmdp_core.common import limits
from cmdp_core.common.cache import Unchanging
from cmdp_core.common.params import Spec
from cmdp_core.common.words import assignments
from cmdp_core.envs.size import Size
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.order import RANDOM, Listed, Order, check_listed, check_order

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


def check_gap(value: Any, size: Size) -> bool | Listed:
    """Whether to measure the gap, or the contexts in which."""
    several = hasattr(value, "__len__") and not isinstance(value, str)
    return check_listed(value, size, "gap") if several else bool(GAP.check(value))


@dataclass(frozen=True)
class RunSpec(Unchanging):
    """Everything that determines a run."""

    env: EnvSpec
    agent: AgentSpec
    episodes: int
    seed: int
    order: Order = RANDOM

    @cached_property
    def key(self) -> tuple[Any, ...]:
        """Equal for equal runs."""
        return self.env.key, self.agent.key, self.episodes, self.seed, self.order

    @property
    def stamp(self) -> str:
        """Which world, learner and settings a saved picture shows."""
        env = self.env
        values = env.values() | self.agent.values()
        values |= {"env_seed": env.params.seed, "seed": self.seed, "episodes": self.episodes}
        values |= {} if self.order == RANDOM else {"order": self.order}
        return f"{self.agent.title} on {env.title}: {assignments(values)}"

    def changed(self, env: Mapping[str, Any], agent: Mapping[str, Any]) -> "RunSpec":
        """With further settings given. Those that are not follow."""
        world = self.env.changed(env) if env else self.env
        return replace(self, env=world, agent=self.agent.on(world, agent))

    def check(self) -> None:
        """Refuse a run that cannot work, or needs too much memory."""
        check_order(self.order, self.env.size)
        self.agent.check(self.env.size, self.episodes)
