"""The tabular class: the linear one with a table of its own for each context."""

from typing import Any

from cmdp_core.common.errors import InputError
from cmdp_core.common.params import Params
from cmdp_core.envs.basis import Basis
from cmdp_core.envs.size import Size
from cmdp_core.oracles.linear import Linear


class Tabular(Linear):
    """The oracle `tabular`, in which contexts share nothing.

    Choose it with `oracle="tabular"`. It has no settings of its own, and a world with continuous
    contexts refuses it with an `InputError`.
    """

    name = "tabular"
    title = "table per context"
    summary = "It counts outcomes in each context separately, and shares nothing between them."
    Params = Params
    family = name

    @classmethod
    def basis(cls, size: Size, params: Any) -> Basis:
        return Basis.of(size, None)

    @classmethod
    def check(cls, size: Size, params: Any) -> None:
        if size.contexts is None:
            raise InputError(
                "oracle = 'tabular' keeps a table for each context, and continuous contexts never "
                "repeat. Try 'linear'.",
                "oracle",
            )
