"""Experiments that run in the workers for as long as somebody is watching.

Each job has only a few batches under way, so jobs take turns.
"""

import threading
import time
from collections.abc import Hashable, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import closing

from cmdp_core.common import limits
from cmdp_core.common.errors import InputError, describe
from cmdp_core.common.pace import within
from cmdp_core.common.words import duration
from cmdp_core.experiments.config import Experiment, Task
from cmdp_core.experiments.pool import Call
from cmdp_core.experiments.records import Record
from cmdp_core.experiments.results import Results
from cmdp_core.experiments.stored import stored_config
from cmdp_core.experiments.tasks import Failure, Queue, Timed, attempt
from cmdp_core.experiments.tuning import Schedule
from cmdp_core.experiments.workers import run_in_batches
from cmdp_core.links.reader import OFFLINE
from cmdp_ui.server import warm_up
from cmdp_ui.server.pool import CORES, pool
from cmdp_ui.server.watchers import Watchers
from cmdp_ui.server.work import run_bytes

_REDUCE = f"Reduce seeds, episodes or sizes. {OFFLINE}"
_SURE_SECONDS = 5  # of a job's work, after which its pace says how long all of it will take


def check_size(experiment: Experiment) -> None:
    """Raise an `InputError` if an experiment has more runs than a shared server should hold."""
    if experiment.total > limits.PAGE_RUNS:
        raise InputError(
            f"This experiment has {experiment.total:,} runs, past the page's limit of "
            f"{limits.PAGE_RUNS:,}. {_REDUCE}"
        )


def _run_batch_in_time(tasks: Sequence[Task]) -> list[Timed]:
    return [attempt(task, within(limits.PAGE_RUN_SECONDS, "It", _REDUCE)) for task in tasks]


class Job:
    """An experiment's runs so far. It pauses when its last viewer leaves, and resumes.

    `known` is what `Job.known` returned for earlier jobs. Those runs are not made again, whatever
    label or place they had there.
    """

    def __init__(self, experiment: Experiment, known: Mapping[Hashable, Record]) -> None:
        self.experiment, self.config = experiment, stored_config(experiment)
        self.error: str | None = None
        self.watchers = Watchers()
        self._known, self._schedule = known, Schedule(experiment)
        self.total = len(self._schedule.waiting)
        self._records: dict[int, Record] = {}  # by index, in the order that they finished
        self._known_seconds: dict[int, float] = {}  # of runs that are made again for their gap
        self._tasks: dict[int, Task] = {}  # those that have been queued, by index
        self._queue = Queue(self._release_tasks(), self._schedule.waiting)
        self._calls: list[Call] = []
        self._lock, self._running = threading.Lock(), False

    @property
    def bytes(self) -> int:
        """Roughly the memory that the job holds when it is finished."""
        return 10_000 * self.experiment.total

    @property
    def done(self) -> int:
        """The number of finished runs."""
        return len(self._records)

    @property
    def finished(self) -> bool:
        """Whether no more runs will come, unless the job is resumed after an error."""
        return self.done == self.total or self.error is not None

    @property
    def seconds_left(self) -> float | None:
        """The time that the remaining runs will take, or None until one has finished."""
        on_one_core = self._queue.seconds_left
        return on_one_core and on_one_core / CORES

    @property
    def lacks_memory(self) -> bool:
        """Whether all the job's batches are waiting for memory."""
        calls = [call for call in self._calls if not call.done()]
        return bool(calls) and all(call.lacks_memory for call in calls)

    def results(self, count: int) -> Results:
        """Return the first `count` runs that finished, in the experiment's order."""
        done = list(self._records.values())[:count]
        return Results.of(self.config, done, self.experiment.count)

    def known(self) -> dict[Hashable, Record]:
        """Return the finished runs in the form that the next job takes them over in."""
        done = list(self._records.values())
        tasks = (self.experiment.task_of(record.index, record.tuned) for record in done)
        return {_key(task): record for task, record in zip(tasks, done, strict=True)}

    def watch(self) -> None:
        """Start the job, or keep it going, for this viewer."""
        self.watchers.watch()
        with self._lock:
            if not (self._running or self.finished):
                self._running = True
                threading.Thread(target=self._run, name="cmdp-job", daemon=True).start()

    def _run(self) -> None:
        failures: list[Failure] = []
        try:
            if warm_up.begun.is_set():
                warm_up.done.wait()  # or every worker would compile the same kernels
            self._collect_outcomes(failures)
            message = None
        except CancelledError:  # nobody is watching
            message = None
        except InputError as error:
            message = str(error)
        except Exception as error:
            message = f"A run's {describe(error)}"
        self._queue.add_again([self._tasks[failure.task] for failure in failures])
        with self._lock:
            self.error = message or (failures[-1].message if failures else None)
            self._running = False

    def _collect_outcomes(self, failures: list[Failure]) -> None:
        """Run the queue until it is empty or proves too slow. Add failed runs to `failures`."""
        start = time.monotonic()

        def submit(batch: list[Task]) -> Call:
            if time.monotonic() - start > _SURE_SECONDS:
                self._check_pace()
            return self._submit(batch)

        with closing(run_in_batches(self._queue, submit, lambda: CORES)) as outcomes:
            for outcome in outcomes:
                if isinstance(outcome, Failure):
                    failures.append(outcome)
                    if outcome.too_long:
                        return
                    continue
                seconds = self._known_seconds.get(outcome.index, outcome.seconds)
                self._records[outcome.index] = outcome.model_copy(update={"seconds": seconds})
                if self._tasks[outcome.index].trial:
                    self._queue.put_first(self._release_tasks())

    def _submit(self, batch: list[Task]) -> Call:
        needs = max(run_bytes(task.run) for task in batch)
        call = Call(_run_batch_in_time, batch, wanted=self.watchers, needs=needs)
        self._calls = [*(other for other in self._calls if not other.done()), call]
        return pool.submit(call)

    def _check_pace(self) -> None:
        """Raise an `InputError` if the remaining runs would take longer than the page allows."""
        left = self._queue.seconds_left or 0
        if left > limits.PAGE_SECONDS:
            raise InputError(
                f"The rest takes {duration(left)} on one core; the page allows "
                f"{limits.PAGE_SECONDS // 60} minutes. {_REDUCE}"
            )

    def _release_tasks(self) -> list[Task]:
        """Return the tasks that have become ready, after taking over those that are known."""
        to_run = []
        while tasks := self._schedule.release(self._records):
            for task in tasks:
                record = self._known.get(_key(task))
                if record and _answers(record, task):
                    self._records[task.index] = _relabelled(record, task)
                    continue
                if record:
                    self._known_seconds[task.index] = record.seconds
                self._tasks[task.index] = task
                to_run.append(task)
        # Seed by seed, so that every curve fills in at once; trials agent by agent.
        return sorted(to_run, key=lambda task: (task.trial, 0 if task.trial else task.run.seed))


def _key(task: Task) -> Hashable:
    return task.run.key, task.trial


def _answers(record: Record, task: Task) -> bool:
    """Return whether a known run has the gap and the causes of regret that a task asks for."""
    if task.gap and not record.gap:
        return False
    if not (task.split and task.run.agent.oracle):
        return True
    return bool(record.unlearned) and bool(record.point or not task.point)


def _relabelled(record: Record, task: Task) -> Record:
    """Return a known run with the label and the place that it has in this experiment."""
    place = {"index": task.index, "label": task.label, "point": task.point, "tuned": task.tuned}
    return record.model_copy(
        update=place | {"env": task.world, "gap": record.gap if task.gap else None}
    )
