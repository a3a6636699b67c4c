"""Compiling a kernel with Numba. This is the one place that leans on its internals."""

import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any

import numba

_KERNEL = re.compile(rb"\n@\w*kernel\b|\ndef compiled\b|\ndef kernel\b")


@cache
def _stamp() -> str:
    """Of the text of every file with a kernel. Numba's own misses a change to a kernel's callee."""
    texts = (file.read_bytes() for file in sorted(Path(__file__).parents[1].rglob("*.py")))
    return hashlib.sha256(b"".join(text for text in texts if _KERNEL.search(text))).hexdigest()


def compiled(function: Any, **options: Any) -> Any:
    """On first use, and with a cache on disk that is rebuilt if it is damaged or out of date."""
    # No `nogil`: a kernel takes microseconds, less than handing the lock among a server's threads.
    options["error_model"] = "numpy"
    try:
        dispatcher = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no writable cache folder: compile in every process
        return numba.njit(**options)(function)
    if stored := vars(dispatcher).get("_cache"):  # absent where compiling is switched off
        load, index = stored.load_overload, vars(vars(stored)["_cache_file"])
        index["_source_stamp"] = _stamp()

        def load_or_forget(*arguments: Any) -> Any:
            try:
                return load(*arguments)
            except Exception:  # unpickling raises many kinds
                stored.flush()
                return None

        stored.load_overload = load_or_forget
    return dispatcher
