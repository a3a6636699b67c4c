"""A world with its resolved parameters, which need not be built yet."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from cmdp_core.common.cache import ByteCache
from cmdp_core.common.errors import InputError
from cmdp_core.common.params import Spec
from cmdp_core.common.words import assignments
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.importers.environment import TableEnv
from cmdp_core.envs.importers.imported import Imported
from cmdp_core.envs.importers.table import Table
from cmdp_core.envs.registry import BUILT_IN_ENVIRONMENTS, env_class
from cmdp_core.envs.size import Size

_built: ByteCache[Environment] = ByteCache(128 * 2**20, max_entries=16)


def forget_environments() -> None:
    """Give back the memory of the environments that `EnvSpec.build` keeps."""
    _built.clear()


def check_names(kind: Any, reserved: set[str]) -> None:
    """Refuse an agent, oracle or world that has a parameter of a reserved name."""
    if taken := reserved & kind.Params.specs().keys():
        raise InputError(
            f"{kind.__name__} must rename its parameter {min(taken)!r}, which is taken."
        )


@dataclass(frozen=True)
class EnvSpec:
    """A world whose parameters are all resolved. `given` holds those that were chosen."""

    kind: type[Environment]
    params: Any
    table: Table | None = field(default=None, repr=False)
    instance: Environment | None = field(default=None, repr=False)
    given: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, env: object, chosen: Mapping[str, Any] | None = None) -> "EnvSpec":
        """Resolve the world's half of a `RunConfig`.

        Args:
            env: A name, a class, a table, an environment, or another spec.
            chosen: Parameters by name. They add to those that `env` was made with.
        """
        given = dict(chosen or {})
        if isinstance(env, EnvSpec):
            return env.changed(given)
        if isinstance(env, Environment):
            given = {name: getattr(env.params, name) for name in env.given_parameters} | given
            env = env.kind if isinstance(env, Imported) and not env.bound else type(env)
        table = env if isinstance(env, Table) else None
        kind = TableEnv if table else env_class(env)
        check_names(kind, {"name", "file"})
        params = kind.parse(table, given)
        return cls(kind, params, table, given={name: getattr(params, name) for name in given})

    @classmethod
    def around(cls, env: Environment) -> "EnvSpec":
        """Return the spec of an environment that is built already, which `build` then returns."""
        given = {name: getattr(env.params, name) for name in env.given_parameters}
        return cls(type(env), env.params, instance=env, given=given)

    @property
    def name(self) -> str:
        """The world's name in links and configs."""
        return self.kind.name or self.kind.__name__

    @property
    def title(self) -> str:
        """The world's name on screen."""
        return "World fitted to your log" if self.fitted_to_log else self.kind.title or self.name

    @property
    def fitted_to_log(self) -> bool:
        """Whether the true model is itself only an estimate from logged episodes."""
        bound = getattr(self.kind, "bound", None)
        source = self.table or (self.instance and self.instance.source) or (bound and bound[0])
        return isinstance(source, Table) and source.visits is not None

    @property
    def stamp(self) -> str:
        """The world and its settings in one line, for a saved picture."""
        return f"{self.title}: {assignments(self.values())}"

    @property
    def units(self) -> str:
        """The units of the world's values, or nothing if they are the learners' own."""
        if self.built_in:
            return ""
        return self.build().units

    @property
    def reward_scale(self) -> float:
        """The factor from the learners' rewards to the world's `units`."""
        if not self.units:
            return 1.0
        return self.build().reward_scale

    @property
    def built_in(self) -> bool:
        """Whether the world is one of ours, on which defaults could be tuned."""
        return self.kind in BUILT_IN_ENVIRONMENTS

    @property
    def plugin(self) -> bool:
        """Whether a user's code makes the world."""
        return not self.built_in and not issubclass(self.kind, TableEnv)

    @cached_property
    def key(self) -> tuple[Any, ...]:
        """A key that equal worlds share."""
        return self.kind, self.table and self.table.key, tuple(self.params.as_dict().items())

    @cached_property
    def size(self) -> Size:
        """The world's sizes, checked against the limits."""
        if self.instance:
            return self.instance.size
        measured = self.kind.size_unbuilt(self.params, self.table)
        return measured.check() if measured else self.build().size

    @property
    def default_oracle(self) -> str:
        """The class that learners use here unless they are given another."""
        return self.kind.usual_oracle(self.params, self.size)

    def specs(self) -> dict[str, Spec]:
        """Return the declarations of the parameters that have an effect in this world."""
        idle = () if self.size.candidates else ("candidates", "realizable", "listed")
        return {name: spec for name, spec in self.kind.Params.specs().items() if name not in idle}

    def values(self) -> dict[str, Any]:
        """Return every parameter with its value."""
        return dict(self.params.as_dict())

    def changed(self, chosen: Mapping[str, Any]) -> "EnvSpec":
        """Resolve the world anew with further parameters chosen."""
        return EnvSpec.of(self.table or self.kind, {**self.given, **chosen}) if chosen else self

    def rebuilt(self) -> Environment:
        """Build a new instance of the world."""
        values = self.params.as_dict()
        return TableEnv(self.table, **values) if self.table else self.kind(**values)

    def build(self) -> Environment:
        """Return the environment. Recent ones are kept and shared, as they never change."""
        env = self.instance or _built.get(self.key)
        if env is None:
            env = self.rebuilt()
            _built.put(self.key, env, 16 * env.size.stored)  # with room for its own caches
        return env
