"""Experiments that run in the background for as long as somebody is watching.

They run in other processes at low priority, so playback never waits for them. Each job has only
a few batches under way, so jobs take turns.
"""

import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import AbstractContextManager
from typing import Any

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor
from joblib.externals.loky.backend import get_context

from cmdp_core.common import limits
from cmdp_core.common.errors import InputError, describe
from cmdp_core.common.words import duration
from cmdp_core.experiments import workers
from cmdp_core.experiments.config import Experiment, Task
from cmdp_core.experiments.results import Record, Results
from cmdp_core.links.reader import OFFLINE

CORES = min(cpu_count(), 4)
ABSENT_SECONDS = 5  # without a word from a viewer, after which they have left
_IDLE_WORKER_SECONDS = 600
_START_SECONDS = 3  # of a worker
_QUICK_SECONDS = 0.5


def check_size(experiment: Experiment) -> None:
    """Refuse an experiment that a shared server should not run."""
    if experiment.count > limits.PAGE_RUNS:
        problem = f"has {experiment.count:,} runs, past the page's limit of {limits.PAGE_RUNS:,}"
    elif (
        longest := max(t.seconds for t in experiment.tasks[:: len(experiment.seeds)])
    ) > limits.PAGE_RUN_SECONDS:
        problem = (
            f"has a run of {duration(longest)}; the page allows {limits.PAGE_RUN_SECONDS} seconds"
        )
    elif experiment.seconds > limits.PAGE_SECONDS:
        minutes = limits.PAGE_SECONDS // 60
        problem = f"takes {duration(experiment.seconds)}; the page allows {minutes} minutes"
    else:
        return
    raise InputError(f"This experiment {problem}. Reduce seeds, episodes or sizes. {OFFLINE}")


def _start_worker(compiling: AbstractContextManager[Any]) -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    with compiling:  # on a first start, one compiles and the others find it in the cache
        workers.warm_up(["sailing"])


class _Pool:
    """One more worker than a job uses, so that another viewer's job starts at once."""

    def __init__(self) -> None:
        self._lock, self._executor = threading.Lock(), None
        self._last_result = -float("inf")
        # Of the latest batches: how long they took here, and their estimates.
        self.timings = deque([(3.0, 1.5)], maxlen=40)

    @property
    def pace(self) -> float:
        taken, estimated = map(sum, zip(*list(self.timings), strict=True))
        return float(taken / estimated)

    @property
    def warm(self) -> bool:
        return time.monotonic() - self._last_result < _IDLE_WORKER_SECONDS

    def submit(self, work: Callable[..., Any], *arguments: Any) -> "Future[Any]":
        with self._lock:
            try:
                future: Future[Any] = self._current().submit(work, *arguments)
            except BrokenExecutor:  # a worker was killed
                self._executor = None
                future = self._current().submit(work, *arguments)
        future.add_done_callback(lambda _: setattr(self, "_last_result", time.monotonic()))
        return future

    def _current(self) -> Any:
        self._executor = self._executor or ProcessPoolExecutor(
            CORES + 1,
            timeout=_IDLE_WORKER_SECONDS,
            initializer=_start_worker,
            initargs=(get_context().Lock(),),
            env=workers.ONE_THREAD,
        )
        return self._executor


_pool = _Pool()


def warm_workers() -> None:
    """Start the workers ahead of the first job."""
    _pool.submit(workers.warm_up)


class Job:
    """An experiment's runs so far. It pauses when its last viewer leaves, and resumes.

    It takes over what is `known` by its run's key, whatever label or place that had.
    """

    def __init__(self, experiment: Experiment, known: Mapping[Hashable, Record]) -> None:
        self.experiment, self.config = experiment, experiment.resolved()
        self.error: str | None = None
        self._records: list[Record] = []
        self._seconds: dict[int, float] = {}  # of runs that are known, but lack their gap
        missing = []
        for task in experiment.tasks:
            record = known.get(task.run.key)
            if record and (record.gap or not task.gap):
                place = {"index": task.index, "label": task.label, "point": task.point}
                own = {"env": task.world, "gap": record.gap if task.gap else None}
                self._records.append(record.model_copy(update=place | own))
            else:
                missing.append(task)
                self._seconds |= {task.index: record.seconds} if record else {}
        # Seed by seed, so that every curve fills in at once.
        self._waiting = deque(workers.batches(sorted(missing, key=lambda task: task.run.seed)))
        self.work_left = _seconds(missing)  # as estimated for one core
        self._viewers: dict[str, float] = {}
        self._lock, self._running = threading.Lock(), False

    @property
    def bytes(self) -> int:
        """Roughly its memory when finished."""
        return 10_000 * self.experiment.count

    @property
    def done(self) -> int:
        """The runs finished."""
        return len(self._records)

    @property
    def finished(self) -> bool:
        """Whether nothing more will come, unless it is resumed after an error."""
        return self.done == self.experiment.count or self.error is not None

    @property
    def seconds_left(self) -> float:
        """At the pace of the latest runs on this machine."""
        return max(self.work_left, 0) * _pool.pace / CORES + _START_SECONDS * (not _pool.warm)

    def results(self, count: int) -> Results:
        """The first `count` runs to finish, in their fixed order."""
        return Results(self.config, sorted(self._records[:count], key=lambda record: record.index))

    def known(self) -> dict[Hashable, Record]:
        """Its finished runs, for the next job."""
        return {self.experiment.tasks[r.index].run.key: r for r in list(self._records)}

    def watch(self, viewer: str) -> None:
        """Keep it going for a few more seconds."""
        with self._lock:
            self._viewers[viewer] = time.monotonic()
            if not (self._running or self.finished):
                self._running = True
                threading.Thread(target=self._feed, name="cmdp-job", daemon=True).start()

    def leave(self, viewer: str) -> None:
        """Stop watching."""
        with self._lock:
            self._viewers.pop(viewer, None)

    def _watched(self) -> bool:
        with self._lock:
            return any(time.monotonic() - at < ABSENT_SECONDS for at in self._viewers.values())

    def _feed(self) -> None:
        pending: dict[Future[list[workers.Outcome]], tuple[list[Task], float]] = {}
        again: list[Task] = []
        fault, died = None, False
        try:
            # Workers take seconds to start, so the first results are made here.
            if self._waiting and not _pool.warm and _seconds(self._waiting[0]) < _QUICK_SECONDS:
                warm_workers()
                fault = self._keep(list(map(workers.attempt, self._waiting.popleft())), again)
            while True:
                while self._waiting and len(pending) < CORES and self._watched() and not died:
                    batch = self._waiting.popleft()
                    start = time.monotonic() if _pool.warm else math.nan
                    pending[_pool.submit(workers.run_packed, workers.pack(batch))] = batch, start
                if not pending:
                    break
                for future in wait(pending, return_when=FIRST_COMPLETED).done:
                    batch, start = pending.pop(future)
                    if isinstance(future.exception(), BrokenExecutor):
                        fault, died, again = workers.DIED, True, again + batch
                        continue
                    fault = self._keep(future.result(), again) or fault
                    if not math.isnan(start):
                        _pool.timings.append((time.monotonic() - start, _seconds(batch)))
        except Exception as error:
            fault = f"A run's {describe(error)}"
        self._waiting.extendleft(workers.batches(again))
        with self._lock:
            self.error, self._running = fault, False

    def _keep(self, outcomes: list[workers.Outcome], again: list[Task]) -> str | None:
        """Returns a failure, if there is one, and adds its task to `again`."""
        fault = None
        for outcome in outcomes:
            if isinstance(outcome, Record):
                seconds = self._seconds.get(outcome.index, outcome.seconds)
                self._records.append(outcome.model_copy(update={"seconds": seconds}))
                self.work_left -= _seconds([self.experiment.tasks[outcome.index]])
            else:
                fault = outcome.message
                again.append(self.experiment.tasks[outcome.task])
        return fault


def _seconds(batch: list[Task]) -> float:
    return sum(task.seconds + 2e-3 for task in batch)
