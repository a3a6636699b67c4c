"""Experiments that run in the workers for as long as somebody is watching.

Each job has only a few batches under way, so jobs take turns.
"""

import threading
import time
from collections.abc import Hashable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from functools import cache

from cmdp_core.common import limits
from cmdp_core.common.errors import InputError, describe
from cmdp_core.common.pace import within
from cmdp_core.common.words import duration
from cmdp_core.experiments.config import Experiment, Task
from cmdp_core.experiments.results import Record, Results
from cmdp_core.experiments.stored import stored_config
from cmdp_core.experiments.tasks import Failure, Queue, Timed, attempt, warm_up
from cmdp_core.experiments.tuning import Schedule
from cmdp_core.links.reader import OFFLINE
from cmdp_ui.server import startup
from cmdp_ui.server.pool import CORES, Call, Unwanted, pool
from cmdp_ui.server.watchers import Watchers
from cmdp_ui.server.work import run_bytes, small_run

_REDUCE = f"Reduce seeds, episodes or sizes. {OFFLINE}"
_HERE_SAMPLES = 20_000  # episodes × horizon of a run that is quick enough for the server
_WARMED = ("linear-i", "linear-ii", "uc3rl")  # last the one that the server itself compiles
_SURE_SECONDS = 5  # of a job's work, after which its pace says how long all of it will take


def check_size(experiment: Experiment) -> None:
    """Refuse an experiment with more runs than a shared server should hold."""
    if experiment.total > limits.PAGE_RUNS:
        raise InputError(
            f"This experiment has {experiment.total:,} runs, past the page's limit of "
            f"{limits.PAGE_RUNS:,}. {_REDUCE}"
        )


def _run_batch(tasks: Sequence[Task]) -> list[Timed]:
    return [attempt(task, within(limits.PAGE_RUN_SECONDS, "It", _REDUCE)) for task in tasks]


@cache
def warm_workers() -> None:
    """Start the workers ahead of the first job, one after the other so that one compiles."""
    first = pool.submit(Call((warm_up, ["sailing"], _WARMED), lambda: True, 0))

    def the_others(_: object) -> None:
        for worlds in [["sailing"]] * (CORES - 1) + [["sailing", "riverswim"]]:
            pool.submit(Call((warm_up, worlds, _WARMED), lambda: True, 0))

    first.add_done_callback(the_others)


class Job:
    """An experiment's runs so far. It pauses when its last viewer leaves, and resumes.

    It takes over what is `known` by its run's key, whatever label or place that had.
    """

    def __init__(self, experiment: Experiment, known: Mapping[Hashable, Record]) -> None:
        self.experiment, self.config = experiment, stored_config(experiment)
        self.error: str | None = None
        self._known, self._schedule = known, Schedule(experiment)
        self._records: dict[int, Record] = {}  # by index, in the order that they finished
        self._seconds: dict[int, float] = {}  # of runs that are known, but lack their gap
        self.total = len(self._schedule.waiting)
        self._queue = Queue(self._missing(), self._schedule.waiting)
        self._pending: dict[Call, list[Task]] = {}
        self.watchers, self._lock, self._running = Watchers(), threading.Lock(), False

    def _missing(self) -> list[Task]:
        """The tasks that have become ready, less those that are known."""
        missing = []
        while tasks := self._schedule.release(self._records):
            for task in tasks:
                record = self._known.get((task.run.key, task.trial))
                if record and (record.gap or not task.gap) and _has_split(record, task):
                    own = {
                        name: getattr(task, name) for name in ("index", "label", "point", "tuned")
                    }
                    own |= {"env": task.world, "gap": record.gap if task.gap else None}
                    self._records[task.index] = record.model_copy(update=own)
                else:
                    missing.append(task)
                    self._seconds |= {task.index: record.seconds} if record else {}
        # Seed by seed, so that every curve fills in at once; trials agent by agent.
        return sorted(missing, key=lambda task: (task.trial, 0 if task.trial else task.run.seed))

    @property
    def bytes(self) -> int:
        """Roughly its memory when finished."""
        return 10_000 * self.experiment.total

    @property
    def done(self) -> int:
        """The runs finished."""
        return len(self._records)

    @property
    def finished(self) -> bool:
        """Whether nothing more will come, unless it is resumed after an error."""
        return self.done == self.total or self.error is not None

    @property
    def seconds_left(self) -> float | None:
        """At the pace of its runs so far, if one has finished."""
        left = self._queue.seconds_left
        return left and left / CORES

    @property
    def lacks_memory(self) -> bool:
        """Whether all its runs are waiting for room."""
        calls = list(self._pending)
        return bool(calls) and all(call.lacks_memory for call in calls)

    def results(self, count: int) -> Results:
        """The first `count` runs to finish, in their fixed order."""
        done = list(self._records.values())[:count]
        return Results.of(self.config, done, self.experiment.count)

    def known(self) -> dict[Hashable, Record]:
        """Its finished runs, for the next job."""
        done = list(self._records.values())
        tasks = (self.experiment.task_of(record.index, record.tuned) for record in done)
        return {(task.run.key, task.trial): r for task, r in zip(tasks, done, strict=True)}

    def watch(self) -> None:
        """Keep it going for this viewer."""
        self.watchers.watch()
        with self._lock:
            if not (self._running or self.finished):
                self._running = True
                threading.Thread(target=self._feed, name="cmdp-job", daemon=True).start()

    def _feed(self) -> None:
        queue, pending, start = self._queue, self._pending, time.monotonic()
        again: list[Task] = []
        fault, halt = None, False
        try:
            startup.compiled.wait(None if startup.ready.is_set() else 0)  # or all would compile
            while pending or (queue and self.watchers() and not halt):
                while queue and len(pending) < CORES and self.watchers() and not halt:
                    batch = queue.take()
                    needs = max(run_bytes(task.run) for task in batch)
                    pending[pool.submit(Call((_run_batch, batch), self.watchers, needs))] = batch
                finished: list[tuple[list[Task], list[Timed]]] = []
                if not pool.warm and queue and _quick(queue.waiting[0]):  # while workers start
                    batch = [queue.waiting.popleft()]
                    finished.append((batch, _run_batch(batch)))
                for call in wait(pending, 0 if finished else None, FIRST_COMPLETED).done:
                    batch = pending.pop(call)  # type: ignore[call-overload]
                    if (error := call.exception()) is None:
                        finished.append((batch, call.result()))
                    elif isinstance(error, Unwanted):
                        queue.waiting.extendleft(reversed(batch))
                    else:
                        fault, halt, again = str(error), True, again + batch
                for task, failure in (one for pair in finished for one in self._keep(*pair)):
                    fault, halt = failure.message, halt or failure.too_long
                    again.append(task)
                queue.waiting.extendleft(reversed(self._missing()))
                left = queue.seconds_left or 0
                if left > limits.PAGE_SECONDS and time.monotonic() - start > _SURE_SECONDS:
                    limit = f"the page allows {limits.PAGE_SECONDS // 60} minutes"
                    fault, halt = (
                        f"The rest takes {duration(left)} on one core; {limit}. {_REDUCE}",
                        True,
                    )
        except Exception as error:
            fault = f"A run's {describe(error)}"
        queue.waiting.extend(again)
        with self._lock:
            self.error, self._running = fault, False

    def _keep(self, batch: list[Task], outcomes: list[Timed]) -> list[tuple[Task, Failure]]:
        for task, (outcome, taken) in zip(batch, outcomes, strict=True):
            if isinstance(outcome, Record):
                seconds = self._seconds.get(task.index, outcome.seconds)
                self._records[task.index] = outcome.model_copy(update={"seconds": seconds})
                self._queue.note(task, taken)
        pairs = zip(batch, outcomes, strict=True)
        return [(task, outcome) for task, (outcome, _) in pairs if isinstance(outcome, Failure)]


def _quick(task: Task) -> bool:
    run = task.run
    every_context = task.gap or run.order == "hostile"
    return (
        small_run(run)
        and not every_context
        and run.episodes * run.env.size.horizon <= _HERE_SAMPLES
    )


def _has_split(record: Record, task: Task) -> bool:
    """Whether a known run has all that the task asks for about its causes."""
    if not (task.split and task.run.agent.oracle):
        return True
    return bool(record.unlearned) and bool(record.point or not task.point)
