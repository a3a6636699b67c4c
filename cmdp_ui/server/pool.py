"""Costly work waits here for a worker and for memory, and is ended once nobody wants it.

Calls go in the order that they came. The memory of the server and its workers has one budget,
which counts what each call is expected to need until more has been measured.
"""

import os
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import wait
from typing import Any

from joblib import cpu_count

from cmdp_core.common.errors import InputError
from cmdp_core.experiments.shipping import pack
from cmdp_core.experiments.workers import DIED
from cmdp_ui.server.worker import EMPTY_BYTES, Worker, memory_of

CORES = min(cpu_count(), 4)  # that one visitor's work may take; there is one more worker
BUDGET = int(os.environ.get("CMDP_LAB_MEMORY", 1500)) * 2**20  # set by `cmdp-lab app --memory`
FULL = "The server's memory is taken by other work. Yours starts as soon as there is room."
KEPT_SECONDS = 120  # for which a worker holds a run that nobody asks about
_MARGIN = 0.9  # of the budget, since memory can grow between two measurements
_YIELD_SECONDS = 3  # without a call, after which a worker gives way to one that lacks memory
_IDLE_SECONDS = 600
_TICK = 0.1


class Unwanted(Exception):
    """The call was ended, since nobody was waiting for it."""


class Call(Future[Any]):
    """`function(*arguments)` in a worker, for as long as it is `wanted`.

    Calls with the same `keeps` go to the same worker, which holds their run in between.
    """

    def __init__(
        self, work: tuple[Any, ...], wanted: Callable[[], bool], bytes: int, keeps: Hashable = None
    ) -> None:
        super().__init__()
        self.packed, self.wanted, self.bytes, self.keeps = pack(work), wanted, bytes, keeps
        self.share, self.lacks_memory = 0.0, False


class Pool:
    """One thread of its own hands out the calls, and collects their results."""

    def __init__(self) -> None:
        self.workers: list[Worker] = []
        self._waiting: list[Call] = []
        self._lock, self._measured = threading.Lock(), 0.0
        self._bell, self._ring = Pipe(duplex=False)
        self._thread: threading.Thread | None = None

    def submit(self, call: Call) -> Call:
        """Queue a call."""
        with self._lock:
            self._waiting.append(call)
            if self._thread is None:
                self._thread = threading.Thread(target=self._serve, name="cmdp-pool", daemon=True)
                self._thread.start()
            self._ring.send_bytes(b"")
        return call

    @property
    def warm(self) -> bool:
        """Whether a worker has started."""
        return any(worker.ready for worker in self.workers)

    def room(self) -> float:
        """The bytes of the budget that are free."""
        return _MARGIN * BUDGET - memory_of(os.getpid()) - sum(w.bytes for w in self.workers)

    def _serve(self) -> None:
        while True:
            busy = self._waiting or any(worker.call for worker in self.workers)
            heard = wait([self._bell, *(w.pipe for w in self.workers)], _TICK if busy else 5)
            while self._bell.poll():
                self._bell.recv_bytes()
            for worker in [worker for worker in self.workers if worker.pipe in heard]:
                self._hear(worker)
            if time.monotonic() - self._measured >= _TICK:
                self._measured = time.monotonic()
                self._supervise()
            for call in list(self._waiting):
                if not call.wanted():
                    self._waiting.remove(call)
                    call.set_exception(Unwanted())
                elif chosen := self._worker_for(call):
                    self._start(call, chosen)

    def _hear(self, worker: Worker) -> None:
        try:
            kind, content = worker.pipe.recv()
        except (EOFError, OSError):
            self._end(worker, InputError(DIED))
            return
        if kind == "ready":
            worker.ready = True
        elif kind == "share":
            worker.call.share = content
        else:
            call, worker.call, worker.idle_since = worker.call, None, time.monotonic()
            if call.keeps is not None:
                worker.kept[call.keeps] = call.bytes, worker.idle_since
            (call.set_result if kind == "result" else call.set_exception)(content)

    def _supervise(self) -> None:
        now = time.monotonic()
        for worker in list(self.workers):
            worker.measure()
            stale = [key for key, (_, used) in worker.kept.items() if now - used > KEPT_SECONDS]
            if worker.call:
                if not worker.call.wanted():
                    self._end(worker, Unwanted())
            elif now - worker.idle_since > (KEPT_SECONDS if worker.kept else _IDLE_SECONDS):
                self._end(worker)
            else:
                worker.kept = {key: one for key, one in worker.kept.items() if key not in stale}
        used = memory_of(os.getpid()) + sum(worker.measured for worker in self.workers)
        if self.workers and used > (1 + _MARGIN) / 2 * BUDGET:
            self._make_room()

    def _make_room(self) -> None:
        """Work has taken more than was expected. The largest goes, and waits for another turn."""
        worker = max(self.workers, key=lambda one: (one.call is None, one.measured))
        call = worker.call
        if call and len(self.workers) == 1:
            message = (
                f"This needs more memory than the server's budget of {BUDGET >> 20:,} MB. Lower "
                "its sizes, or start the server with a larger --memory."
            )
            self._end(worker, InputError(message))
            return
        worker.call = None
        self._end(worker)
        if call:
            call.bytes = max(call.bytes, worker.measured - EMPTY_BYTES)
            self._waiting.append(call)

    def _worker_for(self, call: Call) -> Worker | None:
        for home in self.workers:
            if call.keeps in home.kept:
                return None if home.call else home
        free = [worker for worker in self.workers if not worker.call]
        worker = min(free, key=lambda one: (len(one.kept), not one.ready), default=None)
        if len(self.workers) <= CORES and (worker is None or worker.kept):
            worker = None
        elif worker is None:
            return None
        needed = call.bytes + (0 if worker else EMPTY_BYTES)
        alone = all(other is worker and not other.kept for other in self.workers)
        call.lacks_memory = needed > self.room() and not alone
        if call.lacks_memory:
            for other in free:
                resting = time.monotonic() - other.idle_since > _YIELD_SECONDS
                if resting or (not other.kept and other is not worker):
                    self._end(other)
                    break
            return None
        if worker is None:
            self.workers = [*self.workers, worker := Worker()]
        return worker

    def _start(self, call: Call, worker: Worker) -> None:
        self._waiting.remove(call)
        worker.call = call
        if call.keeps is not None:
            worker.kept[call.keeps] = call.bytes, time.monotonic()
        # A worker that is still starting reads nothing, and a large call would block until then.
        threading.Thread(target=_send, args=(worker, call.packed), daemon=True).start()

    def _end(self, worker: Worker, fault: Exception | None = None) -> None:
        self.workers = [other for other in self.workers if other is not worker]
        worker.end()
        if worker.call:
            worker.call.set_exception(fault)


def _send(worker: Worker, message: bytes) -> None:
    with suppress(OSError, TypeError):  # it has ended, which the pool hears by itself
        worker.pipe.send_bytes(message)


pool = Pool()
