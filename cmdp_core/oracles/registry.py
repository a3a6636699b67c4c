"""The oracles by name. A new one needs its file and a line here."""

from typing import Literal

from cmdp_core.common.errors import InputError, unknown
from cmdp_core.common.params import Spec
from cmdp_core.oracles.base import Oracle
from cmdp_core.oracles.finite import Finite
from cmdp_core.oracles.linear import Linear
from cmdp_core.oracles.neural import Neural
from cmdp_core.oracles.tabular import Tabular

ORACLES: dict[str, type[Oracle]] = {kind.name: kind for kind in (Finite, Linear, Tabular, Neural)}
BUILT_IN_ORACLES = frozenset(ORACLES.values())


def oracle_class(oracle: object) -> type[Oracle]:
    """Return the class for a name. A subclass of `Oracle` stands for itself."""
    if isinstance(oracle, type) and issubclass(oracle, Oracle):
        return oracle
    if isinstance(oracle, str) and oracle in ORACLES:
        return ORACLES[oracle]
    if hasattr(oracle, "fit"):
        raise InputError(
            "oracle must be a name or a subclass of Oracle, not an instance. For a scikit-learn "
            "estimator, give from_sklearn(dynamics=…, rewards=…).",
            "oracle",
        )
    raise unknown("oracle", oracle, ORACLES)


def oracle_spec() -> Spec:
    """Declare the choice of class as a parameter, whose values are the names known now."""
    text = "What the learner's model is chosen from."
    return Spec("Function class", text, name="oracle", annotation=Literal[tuple(ORACLES)])
