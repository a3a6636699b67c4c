"""A run is its config: environments and agents with every parameter spelled out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from cmdp_core.agents.base import Agent, Dimensions
from cmdp_core.agents.options import BONUSES
from cmdp_core.agents.registry import agent_class
from cmdp_core.common import limits
from cmdp_core.common.cache import ByteCache
from cmdp_core.common.errors import InputError, unknown
from cmdp_core.common.params import Params, Spec
from cmdp_core.envs.assumptions import coverage
from cmdp_core.envs.environment import Environment, Size
from cmdp_core.envs.importers.environment import TableEnv
from cmdp_core.envs.importers.table import Table
from cmdp_core.envs.registry import env_class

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
GAP = Spec(name="gap", default=False, annotation=bool)
PRESETS = ("Tuned", "Paper", "No bonus")

_built: ByteCache[Environment] = ByteCache(128 * 2**20, max_entries=16)


def forget_environments() -> None:
    """Give back the memory of the environments that `EnvSpec.build` keeps."""
    _built.clear()


def _check_names(kind: type[Agent] | type[Environment], reserved: set[str]) -> None:
    for name in sorted(reserved & kind.Params.specs().keys()):
        raise InputError(f"{kind.__name__} must rename its parameter {name!r}, which is taken.")


@dataclass(frozen=True)
class EnvSpec:
    """An environment that need not be built yet."""

    kind: type[Environment]
    params: Any
    table: Table | None = field(default=None, repr=False)

    @classmethod
    def of(cls, env: object, values: Mapping[str, Any] | None = None) -> "EnvSpec":
        """From a name, a class or a table, with validated parameters."""
        table = env if isinstance(env, Table) else None
        kind = TableEnv if table else env_class(env)
        _check_names(kind, {"name", "file"})
        given = kind.defaults(table) | dict(values or {})
        return cls(kind, kind.Params.parse(given, kind.name or kind.__name__), table)

    @property
    def name(self) -> str:
        """Its name in links and configs."""
        return self.kind.name or self.kind.__name__

    @cached_property
    def key(self) -> tuple[Any, ...]:
        """Equal for equal environments."""
        return self.kind, self.table and self.table.digest, tuple(self.params.as_dict().items())

    @cached_property
    def size(self) -> Size:
        """Its size, checked against the limits."""
        measured = self.kind.measure(self.params, self.table)
        return measured.check() if measured else self.build().size

    def changed(self, values: Mapping[str, Any]) -> "EnvSpec":
        """The same with some other parameter values."""
        return EnvSpec.of(self.table or self.kind, self.params.as_dict() | dict(values))

    def build(self) -> Environment:
        """The environment. Recent ones are kept and shared, as they never change."""
        env = _built.get(self.key)
        if env is None:
            values = self.params.as_dict()
            env = TableEnv(self.table, **values) if self.table else self.kind(**values)
            _built.put(self.key, env, 16 * env.size.stored)  # with room for its own caches
        return env


@dataclass(frozen=True)
class AgentSpec:
    """An agent with its parameters."""

    kind: type[Agent]
    params: Params

    @classmethod
    def of(
        cls, agent: object, env: type[Environment], values: Mapping[str, Any] | None = None
    ) -> "AgentSpec":
        """From a name or class. What `values` leave out takes the value tuned for `env`."""
        kind = agent_class(agent)
        _check_names(kind, {"env", "agent", "episodes", "seed", "gap", "name", "label"})
        given = {**env.tuned.get(kind.name, {}), **(values or {})}
        return cls(kind, kind.Params.parse(given, kind.name or kind.__name__))

    @property
    def name(self) -> str:
        """Its name in links and configs."""
        return self.kind.name or self.kind.__name__

    @property
    def title(self) -> str:
        """Its name on screen."""
        return self.kind.title or self.name

    @property
    def has_bonuses(self) -> bool:
        """Whether it has the two multipliers, and so the presets."""
        return all(name in self.kind.Params.model_fields for name in BONUSES)

    def changed(self, values: Mapping[str, Any]) -> "AgentSpec":
        """The same with some other parameter values."""
        merged = self.params.as_dict() | dict(values)
        return AgentSpec(self.kind, self.kind.Params.parse(merged, self.name))

    def dimensions(self, size: Size) -> Dimensions:
        """The sizes that it meets in an environment. Refuses one that lacks its structure."""
        model = self.kind.linear_model
        if model is not None and model not in size.blocks:
            works = ", ".join(["uc3rl", *size.blocks])
            raise InputError(
                f"agent = {self.name!r} needs the features of {model}, which this environment does "
                f"not have. Of the three algorithms it allows: {works}.",
                "agent",
            )
        contexts = size.contexts if isinstance(size.contexts, int) else None
        blocks = size.blocks[model] if model else (0, 0)
        return Dimensions(
            size.horizon, size.states, size.actions, contexts, size.candidates, size.width, *blocks
        )

    def check(self, size: Size) -> None:
        """Refuse an environment that lacks its structure, or on which it needs too much memory."""
        memory = self.kind.memory(self.dimensions(size), self.params)
        reduce = "contexts, states, horizon or candidates"
        limits.require(f"The tables of {self.name}", memory, limits.STORED, reduce)

    def preset(self, name: str, env: EnvSpec) -> dict[str, float]:
        """The values that a preset sets."""
        if name not in PRESETS:
            raise unknown("preset", name, PRESETS)
        tuned = AgentSpec.of(self.kind, env.kind).params.as_dict()
        values = {key: tuned[key] for key in (*BONUSES, "ridge", "coverage") if key in tuned}
        if name == "No bonus":
            return values | dict.fromkeys(BONUSES, 0.0)
        if name == "Paper":
            values = dict.fromkeys(values, 1.0)
            if "coverage" in values:
                values["coverage"] = min(coverage(env.build()).constant or 1.0, 1e9)
        return values


@dataclass(frozen=True)
class RunSpec:
    """Everything that determines a run."""

    env: EnvSpec
    agent: AgentSpec
    episodes: int
    seed: int

    @cached_property
    def key(self) -> tuple[Any, ...]:
        """Equal for equal runs."""
        agent = self.agent.kind, tuple(self.agent.params.as_dict().items())
        return self.env.key, agent, self.episodes, self.seed

    @property
    def seconds(self) -> float:
        """Roughly how long it takes, on one core of a recent machine."""
        size = self.env.size
        agent = self.agent
        learning = agent.kind.seconds(agent.dimensions(size), agent.params, self.episodes)
        return learning + size.mixing_seconds(self.episodes)


def duration(seconds: float) -> str:
    """An estimate of time in words."""
    for unit, length in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"about {seconds / length:,.0f} {unit}"
    return f"about {seconds:.0f} seconds" if seconds >= 1.5 else "a second or less"
