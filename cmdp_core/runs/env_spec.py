"""An environment with every parameter spelled out, which need not be built yet."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from cmdp_core.common.cache import ByteCache
from cmdp_core.common.errors import InputError
from cmdp_core.common.params import Spec
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.importers.environment import TableEnv
from cmdp_core.envs.importers.imported import Imported
from cmdp_core.envs.importers.table import Table
from cmdp_core.envs.registry import env_class
from cmdp_core.envs.size import Size

_built: ByteCache[Environment] = ByteCache(128 * 2**20, max_entries=16)


def forget_environments() -> None:
    """Give back the memory of the environments that `EnvSpec.build` keeps."""
    _built.clear()


def check_names(kind: Any, reserved: set[str]) -> None:
    """Refuse an agent, oracle or world with a parameter of a reserved name."""
    for name in sorted(reserved & kind.Params.specs().keys()):
        raise InputError(f"{kind.__name__} must rename its parameter {name!r}, which is taken.")


@dataclass(frozen=True)
class EnvSpec:
    """An environment that need not be built yet."""

    kind: type[Environment]
    params: Any
    table: Table | None = field(default=None, repr=False)
    instance: Environment | None = field(default=None, repr=False)

    @classmethod
    def of(cls, env: object, values: Mapping[str, Any] | None = None) -> "EnvSpec":
        """From a name, a class, a table or an environment, with validated parameters."""
        if isinstance(env, Environment):
            values = env.params.as_dict() | dict(values or {})
            env = env.kind if isinstance(env, Imported) and not env.bound else type(env)
        table = env if isinstance(env, Table) else None
        kind = TableEnv if table else env_class(env)
        check_names(kind, {"name", "file"})
        return cls(kind, kind.parse(table, dict(values or {})), table)

    @classmethod
    def around(cls, env: Environment) -> "EnvSpec":
        """That of an environment which is built already."""
        return cls(type(env), env.params, instance=env)

    @property
    def name(self) -> str:
        """Its name in links and configs."""
        return self.kind.name or self.kind.__name__

    @cached_property
    def key(self) -> tuple[Any, ...]:
        """Equal for equal environments."""
        return self.kind, self.table and self.table.key, tuple(self.params.as_dict().items())

    @cached_property
    def size(self) -> Size:
        """Its size, checked against the limits."""
        if self.instance:
            return self.instance.size
        measured = self.kind.measure(self.params, self.table)
        return measured.check() if measured else self.build().size

    @property
    def default_oracle(self) -> str:
        """The class that learners use here unless they are given another."""
        return self.kind.usual_oracle(self.params, self.size)

    def specs(self) -> dict[str, Spec]:
        """The parameters that mean something here."""
        idle = () if self.size.candidates else ("candidates", "realizable", "listed")
        return {name: spec for name, spec in self.kind.Params.specs().items() if name not in idle}

    def changed(self, values: Mapping[str, Any]) -> "EnvSpec":
        """The same with some other parameter values."""
        return EnvSpec.of(self.table or self.kind, self.params.as_dict() | dict(values))

    def rebuilt(self) -> Environment:
        """A new instance."""
        values = self.params.as_dict()
        return TableEnv(self.table, **values) if self.table else self.kind(**values)

    def build(self) -> Environment:
        """The environment. Recent ones are kept and shared, as they never change."""
        env = self.instance or _built.get(self.key)
        if env is None:
            env = self.rebuilt()
            _built.put(self.key, env, 16 * env.size.stored)  # with room for its own caches
        return env
