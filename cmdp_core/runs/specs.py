"""A run is its config: environments and agents with every parameter spelled out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cmdp_core.common import limits
from cmdp_core.common.cache import Unchanging
from cmdp_core.common.params import Spec
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec

EPISODES = Spec(
    "Episodes",
    "Planned episodes. The bonus coefficients depend on it.",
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
GAP = Spec(name="gap", default=False, annotation=bool)


@dataclass(frozen=True)
class RunSpec(Unchanging):
    """Everything that determines a run."""

    env: EnvSpec
    agent: AgentSpec
    episodes: int
    seed: int

    @cached_property
    def key(self) -> tuple[Any, ...]:
        """Equal for equal runs."""
        return self.env.key, self.agent.key, self.episodes, self.seed

    @property
    def seconds(self) -> float:
        """Roughly how long it takes, on one core of a recent machine."""
        size = self.env.size
        mixing = replace(size, mixed=0) if self.agent.fitted else size
        return self.agent.seconds(size, self.episodes) + mixing.mixing_seconds(self.episodes)

    def check(self) -> None:
        """Refuse a run that cannot work, or needs too much memory."""
        self.agent.check(self.env.size, self.episodes)
