"""The pool of local workers, for the command line and the server alike.

Calls start in the order that they came, as soon as a worker and enough memory are free. A call
that is cancelled, or no longer wanted, is ended together with its worker.
"""

import math
import os
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import BrokenExecutor, Future
from typing import Any

from cachetools import TTLCache

from cmdp_core.common.errors import InputError
from cmdp_core.experiments.shipping import pack
from cmdp_core.experiments.worker_process import WorkerProcess, memory_of, result_of

EMPTY_WORKER_BYTES = 150 * 2**20
KEPT_SECONDS = 120  # for which a worker keeps a run that nobody asks about
_START_BELOW = 0.9  # of the budget, since memory can grow between two measurements
_END_ABOVE = 0.95  # of the budget
_GIVE_WAY_SECONDS = 3  # without a call, after which a kept run gives way to one that lacks memory
_CHECK_SECONDS = 0.1


class Call(Future[Any]):
    """The future result of `function(*arguments)` in a worker. `cancel` ends it even as it runs.

    A function with a parameter `progress` is given one, and what it reports appears as `share`.
    If the function raises or its worker dies, `result` raises an `InputError`.

    Args:
        wanted: The call is cancelled as soon as this returns False.
        needs: The bytes of memory that the call is expected to take.
        keeps: A key for a run that stays in the worker. Calls with one key go to one worker.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        wanted: Callable[[], bool] = lambda: True,
        needs: int = 0,
        keeps: Hashable = None,
    ) -> None:
        super().__init__()
        self.packed = pack((function, *arguments))
        self.wanted, self.needs, self.keeps = wanted, needs, keeps
        self.share = 0.0
        self.lacks_memory = False

    def drop_if_unwanted(self) -> bool:
        """Return whether the call is cancelled or unwanted, and if so wake whoever waits for it."""
        if not self.cancelled() and self.wanted():
            return False
        self.cancel()
        self.set_running_or_notify_cancel()
        return True

    def finish(self, get_result: Callable[[], Any]) -> None:
        """Store what `get_result` returns or raises, unless the call was cancelled meanwhile."""
        if self.set_running_or_notify_cancel():
            try:
                self.set_result(get_result())
            except Exception as error:
                self.set_exception(error)

    def fail(self, message: str) -> None:
        """Store an `InputError`, unless the call was cancelled meanwhile."""
        if self.set_running_or_notify_cancel():
            self.set_exception(InputError(message))


class _Worker:
    """A process, with the call that it is making and the runs that it keeps."""

    def __init__(self, process: WorkerProcess) -> None:
        self.process = process
        self.call: Call | None = None
        self.answer: Future[bytes] | None = None  # once the call has been sent
        self.kept: TTLCache[Hashable, int] = TTLCache(math.inf, KEPT_SECONDS)  # each run's bytes
        self.has_kept = False
        self.idle_since = time.monotonic()
        self.measured = 0  # bytes; none before its process has started, or after it has died

    @property
    def idle_seconds(self) -> float:
        return 0 if self.call else time.monotonic() - self.idle_since

    @property
    def bytes(self) -> int:
        """The memory that it holds or, if that is more, that its work is expected to need."""
        expected = dict(self.kept) | ({self.call.keeps: self.call.needs} if self.call else {})
        return max(self.measured, EMPTY_WORKER_BYTES + sum(expected.values()))


class Pool:
    """Workers that start when they are needed. One thread hands out calls and collects results.

    Args:
        size: The greatest number of workers.
        idle_seconds: A worker ends after so long without a call.
        budget: The bytes of memory that this process and its workers may take together.
        setup: A function that each worker runs before its first call.
    """

    def __init__(
        self,
        size: int,
        idle_seconds: float = 60,
        budget: float = math.inf,
        setup: Callable[[], None] | None = None,
    ) -> None:
        self.size, self.budget = size, budget
        self._idle_seconds, self._setup = idle_seconds, setup
        self._workers: list[_Worker] = []
        self._waiting: list[Call] = []
        self._lock = threading.RLock()
        self._news = threading.Event()
        self._serving = False

    def submit(self, call: Call) -> Call:
        """Queue a call, and return it."""
        with self._lock:
            self._waiting.append(call)
            if not self._serving:
                threading.Thread(target=self._serve, name="cmdp-pool", daemon=True).start()
                self._serving = True
        call.add_done_callback(self._wake)  # so that a cancellation acts at once
        self._news.set()
        return call

    def room(self) -> float:
        """Return the bytes of the budget that are free for new work."""
        with self._lock:
            reserved = sum(worker.bytes for worker in self._workers)
        return _START_BELOW * self.budget - memory_of(os.getpid()) - reserved

    def _wake(self, _: object) -> None:
        self._news.set()

    def _serve(self) -> None:
        while True:
            busy = self._waiting or any(worker.call for worker in self._workers)
            self._news.wait(_CHECK_SECONDS if busy else 5)
            self._news.clear()
            with self._lock:
                for worker in list(self._workers):
                    self._look_after(worker)
                self._keep_to_budget()
                for call in list(self._waiting):
                    if call.drop_if_unwanted() or self._start(call):
                        self._waiting.remove(call)
                if not (self._workers or self._waiting):
                    self._serving = False
                    return

    def _look_after(self, worker: _Worker) -> None:
        """Collect a worker's progress and result, and end it if it is of no more use."""
        call, answer = worker.call, worker.answer
        answered = answer and answer.done()  # looked at first, so that no late progress is left
        worker.measured = worker.process.memory()
        if call is None:
            # Only the end of its process surely gives back the memory of a worker's runs.
            patience = KEPT_SECONDS if worker.has_kept else self._idle_seconds
            in_the_way = not worker.kept and self.room() < 0
            if worker.idle_seconds > patience or in_the_way or not worker.measured:
                self._end(worker)
            return
        call.share = worker.process.latest_progress() or call.share
        if answer and answered:
            worker.call, worker.answer, worker.idle_since = None, None, time.monotonic()
            if call.keeps is not None:
                worker.kept[call.keeps], worker.has_kept = call.needs, True
            if isinstance(answer.exception(), BrokenExecutor):
                self._end(worker)
            call.finish(lambda: result_of(answer))
        elif call.drop_if_unwanted():
            self._end(worker)
        else:
            self._send_call(worker)

    def _keep_to_budget(self) -> None:
        """If work takes more than was expected, end an idle worker, or else the largest."""
        used = memory_of(os.getpid()) + sum(worker.measured for worker in self._workers)
        if not self._workers or used <= _END_ABOVE * self.budget:
            return
        worker = max(self._workers, key=lambda one: (one.call is None, one.measured))
        self._end(worker)
        if worker.call and self._workers:  # it waits for another turn, with more memory
            worker.call.needs = max(worker.call.needs, worker.measured - EMPTY_WORKER_BYTES)
            self._waiting.append(worker.call)
        elif worker.call:
            worker.call.fail(
                f"This needs more memory than the server's budget of {self.budget / 2**20:,.0f} "
                "MB. Lower its sizes, or start the server with a larger --memory."
            )

    def _start(self, call: Call) -> bool:
        """Give a call to a worker if one is free for it. Return whether it has stopped waiting."""
        try:
            worker = self._worker_for(call)
        except (OSError, RuntimeError) as error:
            call.fail(f"Cannot start a worker process: {error}")
            return True
        if worker:
            worker.call = call
            self._send_call(worker)
        return worker is not None

    def _send_call(self, worker: _Worker) -> None:
        """Send a worker its call once it has started. Before that, a large one would get stuck."""
        if worker.call and worker.answer is None and worker.process.started.done():
            worker.answer = worker.process.submit(worker.call.packed)
            worker.answer.add_done_callback(self._wake)

    def _worker_for(self, call: Call) -> _Worker | None:
        """Return the worker that should make a call now, which may be a new one, or None."""
        for worker in self._workers:
            if call.keeps in worker.kept:
                return None if worker.call else worker
            if call.keeps is not None and worker.call and worker.call.keeps == call.keeps:
                return None
        idle = [worker for worker in self._workers if not worker.call]
        chosen = min(idle, key=lambda worker: len(worker.kept), default=None)
        if len(self._workers) < self.size and (chosen is None or chosen.kept):
            chosen = None  # a new worker, so that no kept run has to wait for this call
        elif chosen is None:
            return None
        needs = call.needs + (0 if chosen else EMPTY_WORKER_BYTES)
        alone = all(worker is chosen and not worker.kept for worker in self._workers)
        call.lacks_memory = needs > self.room() and not alone
        if call.lacks_memory:
            for worker in idle:
                is_spare = not worker.kept and worker is not chosen
                if is_spare or worker.idle_seconds > _GIVE_WAY_SECONDS:
                    self._end(worker)
                    break
            return None
        return chosen or self._new_worker()

    def _new_worker(self) -> _Worker:
        worker = _Worker(WorkerProcess(self._setup))
        worker.process.started.add_done_callback(self._wake)
        self._workers.append(worker)
        return worker

    def _end(self, worker: _Worker) -> None:
        self._workers.remove(worker)
        worker.process.end()
