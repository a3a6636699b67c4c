"""The server's pool of workers, which run at low priority and within one budget of memory."""

import os

from loky import cpu_count

from cmdp_core.experiments.pool import Pool

CORES: int = min(cpu_count(), 4)  # that one visitor's work may take; there is one more worker
BUDGET = int(os.environ.get("CMDP_LAB_MEMORY", 1500)) * 2**20  # set by `cmdp-lab app --memory`
FULL = "The server's memory is taken by other work. Yours starts as soon as there is room."
_IDLE_SECONDS = 3600  # so that the workers are ready throughout a lecture


def load_plugins() -> None:
    """Load the plug-ins that `cmdp-lab app` was given, in the server or in a worker."""
    # Imported only here, so that a worker has its low priority before it loads the core.
    from cmdp_core.experiments.plugins import load_plugin

    for path in filter(None, os.environ.get("CMDP_LAB_PLUGINS", "").split(os.pathsep)):
        load_plugin(path)


def _set_up_worker() -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    load_plugins()


pool = Pool(CORES + 1, _IDLE_SECONDS, BUDGET, _set_up_worker)
