"""One worker of the pool: a process that makes one call at a time, and can be ended at any time.

Each worker is a loky executor with a single process. Loky starts it without importing the
user's `__main__`, so scripts and notebooks need no guard. An executor to itself lets the pool
choose the process that gets a call, and end that process alone.
"""

import gc
import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from inspect import signature
from multiprocessing.connection import Connection
from typing import Any

import psutil
from loky import ProcessPoolExecutor

from cmdp_core.common.errors import InputError, describe
from cmdp_core.experiments.shipping import pack

DIED = "A worker process ended unexpectedly, perhaps for want of memory."
_ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# Loky would take a run that grows in its worker for a leak, and replace the worker.
_NEVER_REPLACED = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}
_REPORT_SECONDS = 0.2  # between two reports of a call's progress


class WorkerProcess:
    """The parent's handle on a worker. `setup` runs in the worker before its first call.

    Make it outside the main thread, since the thread that makes it stops receiving Ctrl-C.
    """

    def __init__(self, setup: Callable[[], None] | None) -> None:
        self._reports, self._workers_end = multiprocessing.Pipe(duplex=False)
        self._executor = ProcessPoolExecutor(
            max_workers=1,
            initializer=_start,
            initargs=(os.getpid(), self._workers_end, setup),
            env=_ONE_THREAD | _NEVER_REPLACED,
        )
        _block_interrupts()
        self.started: Future[int] = self._executor.submit(os.getpid)

    def submit(self, packed_call: bytes) -> "Future[bytes]":
        """Start `pack((function, *arguments))`. Read the future with `result_of`."""
        future: Future[bytes] = Future()
        try:
            future = self._executor.submit(_execute, packed_call)
        except RuntimeError as error:  # the process has died, or Python is shutting down
            future.set_exception(error)
        return future

    def latest_progress(self) -> float | None:
        """Return the share of its call that is done, if the worker has reported a new one."""
        share = None
        while self._reports.poll():
            share = self._reports.recv()
        return share

    def memory(self) -> int:
        """Return the bytes that the process holds, or 0 unless it is running."""
        running = self.started.done() and not self.started.exception()
        return memory_of(self.started.result()) if running else 0

    def end(self) -> None:
        """Kill the process, whatever it is doing."""
        self._executor.shutdown(wait=False, kill_workers=True)
        self._reports.close()
        self._workers_end.close()


def _block_interrupts() -> None:
    """Block Ctrl-C in this thread. A process inherits that, and so is safe even as it starts."""
    if os.name == "posix":
        # The first lock starts Python's resource tracker, which would lift the block again.
        multiprocessing.get_context("spawn").Lock()
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


def result_of(finished: "Future[bytes]") -> Any:
    """Return the result of a call that `WorkerProcess.submit` started.

    Raises:
        InputError: The call raised, or its worker died.
    """
    try:
        return pickle.loads(finished.result())
    except BrokenExecutor:
        raise InputError(DIED, "jobs") from None


def memory_of(pid: int) -> int:
    """Return the bytes that a process holds, less most of the files that it shares with others."""
    with suppress(psutil.Error):
        held = psutil.Process(pid).memory_info()
        return int(held.rss - getattr(held, "shared", 0) * 0.75)
    return 0


# The rest of this file runs in the worker.

_to_parent: Connection
_last_report = 0.0


def _start(parent: int, to_parent: Connection, setup: Callable[[], None] | None) -> None:
    global _to_parent
    _to_parent = to_parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then ends us
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    gc.set_threshold(20_000)  # runs make many small objects, and hardly any cycles
    if setup:
        setup()


def _end_with(parent: int) -> None:
    """End this process soon after its parent, even if the parent was killed."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _report_progress(share: float) -> None:
    global _last_report
    if time.monotonic() - _last_report > _REPORT_SECONDS:
        _last_report = time.monotonic()
        _to_parent.send(share)


def _execute(packed_call: bytes) -> bytes:
    """Make a call and pack its result. Raise only errors that the parent can unpickle."""
    try:
        function, *arguments = pickle.loads(packed_call)
        if _takes_progress(function):
            return pack(function(*arguments, progress=_report_progress))
        return pack(function(*arguments))
    except InputError as error:
        if _survives_pickling(error):
            raise
        raise InputError(str(error), error.field) from None
    except Exception as error:
        raise InputError(f"This run's {describe(error)}") from None
    except SystemExit as error:
        raise InputError(f"This run's code called exit({error.code!r}).") from None


def _takes_progress(function: Callable[..., Any]) -> bool:
    try:
        return "progress" in signature(function).parameters
    except ValueError:  # some built-in functions have no signature
        return False


def _survives_pickling(error: Exception) -> bool:
    try:
        return str(pickle.loads(pickle.dumps(error))) == str(error)
    except Exception:  # pickling raises many kinds
        return False
