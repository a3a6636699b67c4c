"""An environment with its parameters, given or not, which need not be built yet."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, TypeVar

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

Made = TypeVar("Made", bound=Any)

_built: ByteCache[Environment] = ByteCache(128 * 2**20, max_entries=16)


def forget_environments() -> None:
    """Give back the memory of the environments that `EnvSpec.build` keeps."""
    _built.clear()


def check_names(kind: Any, reserved: set[str]) -> None:
    """Refuse an agent, oracle or world with a parameter of a reserved name."""
    for name in sorted(reserved & kind.Params.specs().keys()):
        raise InputError(f"{kind.__name__} must rename its parameter {name!r}, which is taken.")


def fewest_given(
    make: Callable[[Mapping[str, Any]], Made], spec: Made, names: Collection[str]
) -> Made:
    """A spec of the same values, made without as many of `names` as can be left out."""
    values, given = spec.values(), dict(spec.given)
    names = [name for name in given if name in names]
    for tried in (names, *([name] for name in names)) if names else ():
        rest = {name: value for name, value in given.items() if name not in tried}
        with suppress(InputError):
            if (found := make(rest)).values() == values:
                spec, given = found, rest
                if tried is names:
                    break
    return spec


@dataclass(frozen=True)
class EnvSpec:
    """An environment that need not be built yet."""

    kind: type[Environment]
    params: Any
    table: Table | None = field(default=None, repr=False)
    instance: Environment | None = field(default=None, repr=False)
    given: Mapping[str, Any] = field(default_factory=dict)  # the others follow from these

    @classmethod
    def of(cls, env: object, values: Mapping[str, Any] | None = None) -> "EnvSpec":
        """From a name, a class, a table or an environment, with validated parameters."""
        given = dict(values or {})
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
        """That of an environment which is built already."""
        given = {name: getattr(env.params, name) for name in env.given_parameters}
        return cls(type(env), env.params, instance=env, given=given)

    @property
    def name(self) -> str:
        """Its name in links and configs."""
        return self.kind.name or self.kind.__name__

    @property
    def title(self) -> str:
        """Its name on screen."""
        return "World fitted to your log" if self.fitted_to_log else self.kind.title or self.name

    @property
    def fitted_to_log(self) -> bool:
        """Whether its truth is itself only an estimate."""
        bound = getattr(self.kind, "bound", None)
        source = self.table or (self.instance and self.instance.source) or (bound and bound[0])
        return isinstance(source, Table) and source.visits is not None

    @property
    def stamp(self) -> str:
        """Which world and settings a saved picture shows."""
        return f"{self.title}: {assignments(self.values())}"

    @property
    def units(self) -> str:
        """What its values are in, if not the learners' own. No large world is built for this."""
        if self.kind in BUILT_IN_ENVIRONMENTS:
            return ""
        return self.table.units if self.table else self.build().units

    @property
    def reward_scale(self) -> float:
        """From the learners' rewards to those units."""
        if not self.units:
            return 1.0
        return self.table.reward_scale if self.table else self.build().reward_scale

    @property
    def plugin(self) -> bool:
        """Whether a user's code makes it."""
        return self.kind not in BUILT_IN_ENVIRONMENTS and not issubclass(self.kind, TableEnv)

    @cached_property
    def key(self) -> tuple[Any, ...]:
        """Equal for equal environments."""
        return self.kind, self.table and self.table.key, tuple(self.params.as_dict().items())

    @cached_property
    def size(self) -> Size:
        """Its size, checked against the limits."""
        if self.instance:
            return self.instance.size
        measured = self.kind.size_unbuilt(self.params, self.table)
        return measured.check() if measured else self.build().size

    @property
    def default_oracle(self) -> str:
        """The class that learners use here unless they are given another."""
        return self.kind.usual_oracle(self.params, self.size)

    def specs(self) -> dict[str, Spec]:
        """The parameters that mean something here."""
        idle = () if self.size.candidates else ("candidates", "realizable", "listed")
        return {name: spec for name, spec in self.kind.Params.specs().items() if name not in idle}

    def values(self) -> dict[str, Any]:
        """Every parameter with its value."""
        return dict(self.params.as_dict())

    def changed(self, values: Mapping[str, Any]) -> "EnvSpec":
        """The same with further parameters given."""
        return EnvSpec.of(self.table or self.kind, {**self.given, **values})

    def following(self, names: Collection[str]) -> "EnvSpec":
        """The same values, where those of `names` that the others imply are not given."""
        return fewest_given(partial(EnvSpec.of, self.table or self.kind), self, names)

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
