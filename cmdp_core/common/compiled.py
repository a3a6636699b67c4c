"""Compiling a kernel with Numba. This is the one place that leans on its internals."""

from typing import Any

import numba


def compiled(function: Any, **options: Any) -> Any:
    """On first use, and with a cache on disk that is rebuilt if it is damaged."""
    # No `nogil`: a kernel takes microseconds, less than handing the lock among a server's threads.
    options["error_model"] = "numpy"
    try:
        dispatcher = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no writable cache folder: compile in every process
        return numba.njit(**options)(function)
    if cache := vars(dispatcher).get("_cache"):  # absent where compiling is switched off
        load = cache.load_overload

        def load_or_forget(*arguments: Any) -> Any:
            try:
                return load(*arguments)
            except Exception:  # unpickling raises many kinds
                cache.flush()
                return None

        cache.load_overload = load_or_forget
    return dispatcher
