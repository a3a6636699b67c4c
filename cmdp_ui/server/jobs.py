"""Experiments that run in the background for as long as somebody is watching.

They run in other processes at low priority, so playback never waits for them. Each job has only
a few batches under way, so jobs take turns.
"""

import os
import threading
import time
from collections import deque
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from typing import Any

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor

from cmdp_core.common import limits
from cmdp_core.common.errors import InputError, describe
from cmdp_core.common.words import duration
from cmdp_core.experiments import workers
from cmdp_core.experiments.config import Experiment, Task
from cmdp_core.experiments.results import Record, Results
from cmdp_core.links.reader import OFFLINE

CORES = min(cpu_count(), 4)
ABSENT_SECONDS = 3  # without a word from a viewer, after which they have left
_IDLE_WORKER_SECONDS = 90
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


def _lower_priority() -> None:
    if hasattr(os, "nice"):
        os.nice(10)


class _Pool:
    """One more worker than a job uses, so that another viewer's job starts at once."""

    def __init__(self) -> None:
        self._lock, self._executor = threading.Lock(), None
        self._last_result = -float("inf")

    @property
    def warm(self) -> bool:
        return time.monotonic() - self._last_result < _IDLE_WORKER_SECONDS

    def submit(self, batch: list[Task]) -> "Future[list[Record]]":
        with self._lock:
            try:
                future: Future[list[Record]] = self._current().submit(workers.run_batch, batch)
            except BrokenExecutor:  # a worker was killed
                self._executor = None
                future = self._current().submit(workers.run_batch, batch)
        future.add_done_callback(lambda _: setattr(self, "_last_result", time.monotonic()))
        return future

    def _current(self) -> Any:
        self._executor = self._executor or ProcessPoolExecutor(
            CORES + 1,
            timeout=_IDLE_WORKER_SECONDS,
            initializer=_lower_priority,
            env={"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
        )
        return self._executor


_pool = _Pool()


class Job:
    """An experiment's runs so far. It pauses when its last viewer leaves, and resumes."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.config = experiment, experiment.resolved()
        self.error: str | None = None
        # Seed by seed, so that every curve fills in at once.
        self._waiting = deque(workers.batches(sorted(experiment.tasks, key=lambda t: t.run.seed)))
        self._records: list[Record] = []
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
        """Whether nothing more will come."""
        return self.done == self.experiment.count or self.error is not None

    def results(self, count: int) -> Results:
        """The first `count` runs to finish, in their fixed order."""
        return Results(self.config, sorted(self._records[:count], key=lambda record: record.index))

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
        pending: set[Future[list[Record]]] = set()
        try:
            # Workers take seconds to start, so the first results are made here.
            if self._waiting and not _pool.warm and _seconds(self._waiting[0]) < _QUICK_SECONDS:
                self._records += workers.run_batch(self._waiting.popleft())
            while True:
                while self._waiting and len(pending) < CORES and self._watched():
                    pending.add(_pool.submit(self._waiting.popleft()))
                if not pending:
                    break
                finished, pending = wait(pending, return_when=FIRST_COMPLETED)
                for future in finished:
                    self._records += future.result()
        except Exception as error:
            self.error = (
                str(error) if isinstance(error, InputError) else f"A run's {describe(error)}"
            )
        finally:
            self._running = False


def _seconds(batch: list[Task]) -> float:
    return sum(task.seconds for task in batch)
