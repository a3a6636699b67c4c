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
    """Compile a function on first use. Pass it writable C-ordered arrays, or it compiles again."""
    return _compile(function)


def in_place_kernel(function: Function) -> Function:
    """Compile a kernel that calls nothing that returns an array, not even `ravel`.

    It counts no references to its arrays, which saves a third of the time of a short call.
    """
    return _compile(function, allocates=False)


def inlined_kernel(function: Function) -> Function:
    """Compile an `in_place_kernel` into its callers."""
    return _compile(function, allocates=False, forceinline=True)


def reordering_kernel(function: Function) -> Function:
    """Compile an `in_place_kernel` that meets no NaN, and may reorder its sums into vectors."""
    return _compile(function, allocates=False, fastmath={"reassoc", "contract", "nnan", "nsz"})


def uncompiled(function: Function) -> Function:
    """Return a kernel as plain Python, for a few numbers that should not wait for the compiler."""
    return cast(Function, getattr(function, "py_func", function))


def frozen(array: Array) -> Array:
    """Return a read-only view of an array."""
    view = array.view()
    view.flags.writeable = False
    return view
