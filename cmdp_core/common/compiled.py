"""Compiling a kernel with Numba, with a cache on disk that never gives a wrong or fatal answer.

Numba's own cache misses a change to a kernel's callee, and raises if its files are damaged or the
disk is full. It has no public hook for any of these, nor for switching off its counting of
references and its wrappers for C, so this one module uses its internals.
"""

import hashlib
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba

_KERNEL = re.compile(rb"\n@\w*kernel\b|\ndef compiled\b|\ndef kernel\b")


@cache
def _stamp() -> str:
    """Return a hash of every file that holds a kernel, so that any edit outdates all of them."""
    texts = (file.read_bytes() for file in sorted(Path(__file__).parents[1].rglob("*.py")))
    return hashlib.sha256(b"".join(text for text in texts if _KERNEL.search(text))).hexdigest()


def compiled(function: Any, allocates: bool = True, **options: Any) -> Any:
    """Return `function` as Numba compiles it on first use, with these options of `njit`."""
    # No `nogil`: a kernel takes microseconds, less than handing the lock among a server's threads.
    # No kernel is passed to another as a value, so none needs the wrapper that C could call.
    options |= {"error_model": "numpy", "_nrt": allocates, "no_cfunc_wrapper": True}
    try:
        dispatcher = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no writable cache folder: compile in every process
        return numba.njit(**options)(function)
    if not numba.config.DISABLE_JIT:
        _harden(dispatcher._cache)  # noqa: SLF001
    return dispatcher


def _harden(disk_cache: Any) -> None:
    """Stamp a kernel's cache with all kernels' source, and let it forget what it cannot use."""
    files = disk_cache._cache_file  # noqa: SLF001
    files._source_stamp = _stamp()  # noqa: SLF001
    index = Path(files._index_path)  # noqa: SLF001

    def forgetting_on_failure(method: Any) -> Any:
        def guarded(*arguments: Any) -> Any:
            try:
                return method(*arguments)
            except Exception:  # a full disk, or any of the kinds that unpickling raises
                # Numba writes the index first, so it may now point at an older kernel's code.
                with suppress(OSError):
                    index.unlink()
                return None

        return guarded

    disk_cache.load_overload = forgetting_on_failure(disk_cache.load_overload)
    disk_cache.save_overload = forgetting_on_failure(disk_cache.save_overload)
