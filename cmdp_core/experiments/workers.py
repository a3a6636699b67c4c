"""Running tasks: here, in the local pool, or on a Dask cluster. The records are the same."""

import itertools
import logging
import pickle
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, as_completed, wait
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from loky import cpu_count

from cmdp_core.common.errors import InputError, shown
from cmdp_core.experiments.config import Task
from cmdp_core.experiments.pool import Call, Pool
from cmdp_core.experiments.shipping import pack
from cmdp_core.experiments.tasks import Outcome, Queue, Timed, attempt

_WORTH_WORKERS_SECONDS = 2.0  # of work; starting the workers takes about as long
_CONNECT_SECONDS = 10


class _WorthWorkers(BaseException):
    """Ends a run in this process, so that a worker makes it again."""


def run_batch(batch: Iterable[Task]) -> list[Timed]:
    """Run some tasks one after the other, and return each one's outcome and time."""
    return [attempt(task) for task in batch]


def run_packed(packed_batch: bytes) -> list[Timed]:
    """Run a batch that was packed with the researcher's own modules, for a Dask worker."""
    return run_batch(pickle.loads(packed_batch))


def run_in_batches(
    queue: Queue,
    submit: Callable[[list[Task]], "Future[list[Timed]]"],
    most_under_way: Callable[[], int],
) -> Generator[Outcome, None, None]:
    """Hand a queue's tasks to workers, and yield each outcome as it arrives.

    If this ends early, the batches under way are cancelled and go back into the queue.

    Args:
        queue: The tasks. More may be added between two outcomes.
        submit: Starts a batch, and returns the future of what `run_batch` would return.
        most_under_way: Returns how many batches may be submitted and unfinished.
    """
    under_way: dict[Future[list[Timed]], list[Task]] = {}
    unfinished: dict[int, Task] = {}
    try:
        while queue or under_way:
            for _ in range(most_under_way() - len(under_way)):
                if batch := queue.take_batch():
                    unfinished |= {task.index: task for task in batch}
                    under_way[submit(batch)] = batch
            finished = wait(under_way, return_when=FIRST_COMPLETED).done
            for future in sorted(finished, key=_has_failed):  # so that an error loses no result
                results = zip(under_way.pop(future), future.result(), strict=True)
                for task, (outcome, seconds) in results:
                    queue.note_finished(unfinished.pop(task.index), seconds)
                    yield outcome
    finally:
        for future in under_way:
            future.cancel()
        queue.put_first(list(unfinished.values()))


def _has_failed(future: "Future[Any]") -> bool:
    return future.cancelled() or future.exception() is not None


def run_locally(tasks: Sequence[Task], jobs: int | None) -> Iterator[Outcome]:
    """Yield each task's outcome as it finishes, in so many processes of this machine.

    `jobs=1` runs them in this process. `None` takes every core, unless the runs prove so quick
    that starting workers would not pay.
    """
    if jobs == 1:
        yield from (attempt(task)[0] for task in tasks)
        return
    queue = Queue(tasks)
    if jobs is None:
        yield from _run_here_while_quick(queue)
    pool = local_pool(jobs or cpu_count())
    yield from run_in_batches(
        queue,
        submit=lambda batch: pool.submit(Call(run_batch, batch)),
        most_under_way=lambda: 2 * pool.size,
    )


def _run_here_while_quick(queue: Queue) -> Iterator[Outcome]:
    deadline = time.monotonic() + _WORTH_WORKERS_SECONDS

    def give_up_if_slow(share: float) -> None:
        if time.monotonic() > deadline and share < 0.5 and len(queue) > 1:
            raise _WorthWorkers

    with suppress(_WorthWorkers):
        while queue and (len(queue) == 1 or (queue.seconds_left or 0) < _WORTH_WORKERS_SECONDS):
            outcome, seconds = attempt(queue.waiting[0], give_up_if_slow)
            queue.note_finished(queue.waiting.popleft(), seconds)
            deadline = time.monotonic() + _WORTH_WORKERS_SECONDS
            yield outcome


def call_each(
    function: Callable[..., Any], calls: Sequence[Any], jobs: int | None
) -> Iterator[Any]:
    """Yield `function(*arguments)` for each tuple in `calls`, in the order that they finish.

    `jobs` is the number of processes: 1 for this process alone, and `None` for every core.
    """
    if jobs == 1 or len(calls) == 1:
        yield from itertools.starmap(function, calls)
        return
    pool = local_pool(jobs or cpu_count())
    submitted: list[Call] = []
    try:
        for arguments in calls:
            submitted.append(pool.submit(Call(function, *arguments)))
        for call in as_completed(submitted):
            yield call.result()
    finally:
        for call in submitted:
            call.cancel()


@cache
def local_pool(size: int) -> Pool:
    """Return the pool of that size, whose workers wait a minute for the next experiment."""
    return Pool(size)


def run_on_cluster(tasks: Sequence[Task], scheduler: str) -> Iterator[Outcome]:
    """Yield each task's outcome as it finishes on Dask, which reruns a lost worker's tasks."""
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
            executor = client.get_executor(pure=False)
            yield from run_in_batches(
                Queue(tasks),
                submit=lambda batch: executor.submit(run_packed, pack(batch)),
                most_under_way=lambda: 4 + 3 * sum(client.nthreads().values()),
            )
        except KilledWorker:
            raise InputError(
                "A run ended several workers in turn. Give them more memory.", "scheduler"
            ) from None
        except (CancelledError, OSError, RuntimeError):
            raise InputError(f"Lost the scheduler at {shown(scheduler)}.", "scheduler") from None


@contextmanager
def _quiet(*names: str) -> Iterator[None]:
    """Silence some loggers, since Dask logs a traceback for each attempt to reconnect."""
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
