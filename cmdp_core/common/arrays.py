"""Array types, and the decorator for compiled kernels."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
Columns: TypeAlias = NDArray[np.uint32]  # unsigned, so kernels skip the test for negative indices

Function = TypeVar("Function", bound=Callable[..., Any])
Array = TypeVar("Array", bound=NDArray[Any])


def _compile(function: Function, **options: Any) -> Function:
    # No `nogil`: a kernel takes microseconds, less than handing the lock among a server's threads.
    options["error_model"] = "numpy"
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # no writable cache folder: compile in every process
        return cast(Function, numba.njit(**options)(function))


def kernel(function: Function) -> Function:
    """Compile on first use. Pass writable C-ordered arrays, or Numba compiles another copy."""
    return _compile(function)


def inlined_kernel(function: Function) -> Function:
    """A kernel that is copied into its callers, which saves counting references to its arrays."""
    return _compile(function, forceinline=True)


def reordering_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, which lets long ones use vector instructions."""
    return _compile(function, fastmath={"reassoc", "contract"})


def frozen(array: Array) -> Array:
    """A read-only view."""
    view = array.view()
    view.flags.writeable = False
    return view
