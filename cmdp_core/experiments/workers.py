"""Running tasks: here, in local processes, or on a Dask cluster. The records are the same."""

import gc
import itertools
import logging
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Future,
    as_completed,
    wait,
)
from contextlib import contextmanager, suppress
from functools import partial
from queue import Empty
from typing import Any

from cmdp_core.common.errors import InputError, shown
from cmdp_core.experiments.config import Task
from cmdp_core.experiments.shipping import pack
from cmdp_core.experiments.tasks import Outcome, Queue, Timed, attempt

DIED = "A worker process ended unexpectedly, perhaps for want of memory."
ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_NOT_WORTH_WORKERS = 2.0  # seconds; starting them takes about as long
_CONNECT_SECONDS = 10


class _WorthWorkers(BaseException):
    """Ends a run here, which a worker will make again."""


def run_packed(batch: bytes) -> list[Timed]:
    """What a worker does."""
    return list(map(attempt, pickle.loads(batch)))


def end_with(parent: int) -> None:
    """In a worker: end soon after the process that started it, even if that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    gc.set_threshold(20_000)  # runs make many small objects, and hardly any cycles


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """Workers that start in here stay so. Ctrl-C then reaches us alone, and we end them."""
    if os.name != "posix":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _fed(
    queue: Queue, submit: Callable[[bytes], "Future[list[Timed]]"], window: Callable[[], int]
) -> Iterator[Outcome]:
    """As they finish, with `window` batches under way."""
    pending: dict[Future[list[Timed]], list[Task]] = {}
    while queue or pending:
        for _ in range(window() - len(pending)):
            if batch := queue.take():
                pending[submit(pack(batch))] = batch
        finished = wait(pending, return_when=FIRST_COMPLETED).done
        for future in sorted(finished, key=lambda one: one.exception() is not None):
            for task, (outcome, seconds) in zip(pending.pop(future), future.result(), strict=True):
                queue.note(task, seconds)
                yield outcome


def _here_while_quick(queue: Queue) -> Iterator[Outcome]:
    deadline = time.monotonic() + _NOT_WORTH_WORKERS

    def watch(share: float) -> None:
        if time.monotonic() > deadline and share < 0.5 and len(queue) > 1:
            raise _WorthWorkers

    with suppress(_WorthWorkers):
        while queue and (len(queue) == 1 or (queue.seconds_left or 0) < _NOT_WORTH_WORKERS):
            outcome, seconds = attempt(queue.waiting[0], watch)
            queue.note(queue.waiting.popleft(), seconds)
            deadline = time.monotonic() + _NOT_WORTH_WORKERS
            yield outcome


def run_locally(tasks: Sequence[Task], jobs: int | None) -> Iterator[Outcome]:
    """As they finish. `jobs=None` takes every core, unless the first runs are very quick."""
    if jobs == 1:
        yield from (attempt(task)[0] for task in tasks)
        return
    queue = Queue(tasks)
    if jobs is None:
        yield from _here_while_quick(queue)
    if not queue:
        return
    with _processes(jobs) as (submit, count):
        yield from _fed(queue, partial(submit, run_packed), lambda: 2 * count)


def call_each(
    function: Callable[..., Any], calls: Sequence[Any], jobs: int | None
) -> Iterator[Any]:
    """Its results for some tuples of arguments, as they finish."""
    if jobs == 1 or len(calls) == 1:
        yield from itertools.starmap(function, calls)
        return
    with _processes(jobs) as (submit, _):
        for future in as_completed([submit(function, *arguments) for arguments in calls]):
            yield future.result()


@contextmanager
def _processes(jobs: int | None) -> Iterator[tuple[Callable[..., "Future[Any]"], int]]:
    """How to hand a call to a local worker, and how many there are. An error ends them."""
    from joblib import cpu_count
    from joblib.externals.loky import get_reusable_executor

    count, finished = jobs or cpu_count(), False
    start = {"initializer": end_with, "initargs": (os.getpid(),), "env": ONE_THREAD}
    executor = get_reusable_executor(count, timeout=60, **start)

    def submit(*call: Any) -> "Future[Any]":
        with _deaf_to_interrupts():
            future: Future[Any] = executor.submit(*call)
        return future

    try:
        yield submit, count
        finished = True
    except BrokenExecutor:
        raise InputError(DIED, "jobs") from None
    finally:
        if not finished:
            # Killing makes loky forget the calls that wait, but not their ids, on which it fails.
            with suppress(Empty):
                while True:
                    executor._work_ids.get_nowait()  # noqa: SLF001
            executor.shutdown(kill_workers=True)


def run_on_cluster(tasks: Sequence[Task], scheduler: str) -> Iterator[Outcome]:
    """As they finish. The scheduler gives a lost worker's tasks to another."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            "A scheduler needs Dask: pip install 'dask[distributed]'.", "scheduler"
        ) from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"Cannot reach scheduler = {shown(scheduler)}: {error}", "scheduler"
        ) from None
    with _quiet("distributed", "distributed.client", "tornado"), client:
        try:
            submit = partial(client.get_executor(pure=False).submit, run_packed)
            yield from _fed(Queue(tasks), submit, lambda: 4 + 3 * sum(client.nthreads().values()))
        except KilledWorker:
            raise InputError(
                "A run ended several workers in turn. Give them more memory.", "scheduler"
            ) from None
        except (CancelledError, OSError, RuntimeError):
            raise InputError(f"Lost the scheduler at {shown(scheduler)}.", "scheduler") from None


@contextmanager
def _quiet(*names: str) -> Iterator[None]:
    """Dask logs a traceback for each attempt to reconnect."""
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
