"""Packing work for another process, with the researcher's own modules in it."""

import sys
import sysconfig
from functools import lru_cache
from pathlib import Path
from typing import Any

import cloudpickle

_INSTALLED = (
    *(str(Path(__file__).parents[2] / package) for package in ("cmdp_core", "cmdp_ui")),
    *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")),
)


@lru_cache(maxsize=1)
def _send_own_modules_by_value(_module_count: int) -> None:
    """Mark every loaded module that is not installed. A new count of modules repeats this."""
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__") or ""
        installed = (
            file.startswith(_INSTALLED) or "site-packages" in file or "dist-packages" in file
        )
        if file.endswith(".py") and not installed and module.__name__ == name != "__main__":
            cloudpickle.register_pickle_by_value(module)


def pack(work: Any) -> bytes:
    """Pickle `work` so that the process that unpickles it needs none of the researcher's files."""
    _send_own_modules_by_value(len(sys.modules))
    return bytes(cloudpickle.dumps(work))
