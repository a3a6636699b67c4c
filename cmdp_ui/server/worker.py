"""A process that does costly work for the server, one call at a time and at low priority."""

import os
import pickle
import time
from collections.abc import Hashable
from contextlib import suppress
from inspect import signature
from multiprocessing.connection import Connection
from typing import Any

import psutil
from joblib.externals.loky.backend import get_context

from cmdp_core.common.errors import InputError, describe
from cmdp_core.experiments.workers import ONE_THREAD, end_with
from cmdp_ui.server import startup

EMPTY_BYTES = 150 * 2**20  # of a worker that holds nothing
_REPORT_SECONDS = 0.2


def _serve(pipe: Connection, parent: int) -> None:
    """A call is a function and its arguments, and gets a `progress` if it takes one."""
    end_with(parent)
    if hasattr(os, "nice"):
        os.nice(10)
    startup.load_plugins()
    told = 0.0

    def progress(share: float) -> None:
        nonlocal told
        if time.monotonic() - told > _REPORT_SECONDS:
            told = time.monotonic()
            pipe.send(("share", share))

    with suppress(EOFError, OSError, KeyboardInterrupt):
        pipe.send(("ready", None))
        while message := pipe.recv_bytes():
            try:
                function, *arguments = pickle.loads(message)
                more = (
                    {"progress": progress} if "progress" in signature(function).parameters else {}
                )
                pipe.send(("result", function(*arguments, **more)))
            except InputError as error:
                pipe.send(("error", error))
            except Exception as error:
                pipe.send(("error", InputError(f"This run's {describe(error)}")))


def memory_of(pid: int) -> int:
    """What a process holds in bytes, less the files that it shares with others."""
    with suppress(psutil.Error):
        held = psutil.Process(pid).memory_info()
        return int(held.rss - getattr(held, "shared", 0) * 0.75)
    return 0


class Worker:
    """`kept` has the runs that it holds: each one's reserved memory, and its last use."""

    def __init__(self) -> None:
        context = get_context("loky")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(
            target=_serve, args=(theirs, os.getpid()), env=ONE_THREAD, daemon=True
        )
        self._process.start()
        theirs.close()
        self.call: Any = None
        self.kept: dict[Hashable, tuple[int, float]] = {}
        self.ready, self.idle_since, self.measured = False, time.monotonic(), 0

    def measure(self) -> None:
        """Take note of its memory."""
        self.measured = memory_of(self._process.pid)

    @property
    def bytes(self) -> int:
        """What it holds or, if that is more, what its work is expected to need."""
        passing = self.call.bytes if self.call and self.call.keeps is None else 0
        reserved = passing + sum(size for size, _ in self.kept.values())
        return max(self.measured, EMPTY_BYTES + reserved)

    def end(self) -> None:
        """At once, whatever it is doing."""
        with suppress(psutil.Error):
            psutil.Process(self._process.pid).kill()
        self._process.join()
        self.pipe.close()
