"""An oracle with its settings, before it is made."""

from dataclasses import dataclass
from typing import Any

from cmdp_core.common import limits
from cmdp_core.common.errors import InputError
from cmdp_core.envs.basis import Basis
from cmdp_core.envs.prior import Prior
from cmdp_core.envs.size import ClassSize, Size
from cmdp_core.oracles.base import Oracle, Request
from cmdp_core.oracles.guard import blamed
from cmdp_core.oracles.registry import BUILT_IN_ORACLES, ORACLES


@dataclass(frozen=True)
class OracleSpec:
    """A class of oracle, its parameters, and how often it is refitted."""

    kind: type[Oracle]
    params: Any
    growth: float

    @classmethod
    def usual(cls, kind: type[Oracle], size: Size) -> "OracleSpec":
        """Return a class with its defaults. A built-in's resolution is that of the world."""
        parent = ORACLES.get(kind.family, Oracle).Params.specs()
        follows = (
            "resolution" in parent and kind.Params.specs().get("resolution") == parent["resolution"]
        )
        params = kind.Params(**{"resolution": size.resolution} if follows else {})
        return cls(kind, params, kind.default_growth)

    @property
    def name(self) -> str:
        """The oracle's name in links and configs."""
        return self.kind.name or self.kind.__name__

    @property
    def fitted(self) -> bool:
        """Whether the class is fitted to data, and is not a list of candidates."""
        return not self.kind.has_candidates

    @property
    def plugin(self) -> bool:
        """Whether the class is a user's own."""
        return self.kind not in BUILT_IN_ORACLES

    def basis(self, size: Size) -> Basis:
        """Return the basis of Model I's features, where a world has none of its own."""
        return self.kind.basis(size, self.params)

    def class_size(self, size: Size, made: Oracle | None = None) -> ClassSize:
        """Return the size of the class, as the bonus coefficients count it."""
        stated = (made or self.kind).n_parameters
        if stated is None or isinstance(stated, property):  # or known only once it is made
            return self.kind.class_size(size, self.params)
        if not (hasattr(stated, "__index__") and 0 < stated < 10**15):
            raise InputError(
                f"The oracle {self.name!r} has n_parameters = {stated!r}; it must be a positive "
                "whole number.",
                "oracle",
            )
        return ClassSize(1, int(stated), int(stated))

    def check(self, size: Size) -> None:
        """Refuse a world on which it cannot work, or on which it is too large."""
        self.kind.check(size, self.params)
        limits.require(
            f"The class {self.name!r}",
            self.kind.memory(size, self.params),
            limits.FITTED,
            "resolution, contexts, states or horizon"
            + ("" if size.known_successors else ", or say where actions can lead"),
        )

    def make(self, prior: Prior, seed: int, request: Request) -> Oracle:
        """Create the oracle, with no data."""
        with blamed(self.kind, "setup"):
            return self.kind(prior, self.params, seed, request)
