"""The base of worlds that are made from a user's data, not from a subclass."""

from functools import cached_property
from typing import Any, ClassVar, Self

from cmdp_core.common.errors import not_allowed
from cmdp_core.envs.environment import Environment


class Imported(Environment):
    """A world whose `source` is given to the constructor, or is bound into a class by `kind`."""

    bound: ClassVar[Any] = None  # the source, and the parameters that it came with

    def __init__(self, source: Any = None, /, **parameters: Any) -> None:
        self._source = source or self.bound[0]
        if hasattr(self._source, "reward_scale"):  # a table's follow from the parameters
            self.reward_scale = self._source.reward_scale
            self.reward_offset = self._source.reward_offset
        self.random_start = self._source.random_start
        super().__init__(**parameters)

    @property
    def source(self) -> Any:
        return self._source

    @classmethod
    def defaults(cls, source: Any) -> dict[str, Any]:
        return dict(cls.bound[1]) if cls.bound else {}

    def named(self, name: str | None) -> Self:
        """Return the world, with the name by which `--plugin` finds it."""
        if name is not None:
            if not isinstance(name, str):
                raise not_allowed("name", name, "give text")
            vars(self).update(name=name, title=name)
        return self

    def fingerprint(self) -> str:
        """Return a text that differs between sources that give different runs."""
        raise NotImplementedError

    @cached_property
    def kind(self) -> type[Self]:
        """A class that makes this world from parameters alone, as specs and registries need."""
        own = {"name": self.name, "title": self.title, "digest": self.fingerprint(), "made": True}
        bound = self.source, self.params.as_dict()
        return type(type(self).__name__, (type(self),), own | {"bound": bound})

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "kind"}
