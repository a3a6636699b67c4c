"""Finding out whether a function treats each entry of an array on its own.

Such a function, written for one context's table, is also right for a stack of them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

_ELEMENTWISE = (np.where, np.clip, np.zeros_like, np.ones_like, np.full_like, np.round)


class _Opaque(np.lib.mixins.NDArrayOperatorsMixin):
    """An array that allows arithmetic and nothing else: no index, shape, sum or truth value."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **more: Any) -> Any:
        plain = method == "__call__" and ufunc.signature is None and ufunc.nout == 1
        into_others = any(not isinstance(out, _Opaque) for out in more.get("out", ()))
        return self if plain and not into_others else NotImplemented

    def __array_function__(self, function: Any, types: Any, inputs: Any, more: Any) -> Any:
        finds_places = function is np.where and len(inputs) == 1
        return self if function in _ELEMENTWISE and not finds_places else NotImplemented

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise TypeError

    def __bool__(self) -> bool:
        raise TypeError


def is_elementwise(function: Callable[[Any], Any]) -> bool:
    """True only if it runs on an array that allows nothing else."""
    try:
        function(_Opaque())
    except Exception:
        return False
    return True
