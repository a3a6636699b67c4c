"""Array types, and the decorator for compiled kernels."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from cmdp_core.common.compiled import compiled

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
Columns: TypeAlias = NDArray[np.uint32]  # unsigned, so kernels skip the test for negative indices

Function = TypeVar("Function", bound=Callable[..., Any])
Array = TypeVar("Array", bound=NDArray[Any])


def _compile(function: Function, **options: Any) -> Function:
    return cast(Function, compiled(function, **options))


def kernel(function: Function) -> Function:
    """Compile on first use. Pass writable C-ordered arrays, or Numba compiles another copy."""
    return _compile(function)


def inlined_kernel(function: Function) -> Function:
    """A kernel that is copied into its callers, which saves counting references to its arrays."""
    return _compile(function, forceinline=True)


def reordering_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, which lets long ones use vector instructions."""
    return _compile(function, fastmath={"reassoc", "contract"})


def uncompiled(function: Function) -> Function:
    """A kernel as plain Python, for a few numbers that should not wait for the compiler."""
    return cast(Function, getattr(function, "py_func", function))


def frozen(array: Array) -> Array:
    """A read-only view."""
    view = array.view()
    view.flags.writeable = False
    return view
