"""An experiment from config to results, in one call."""

import logging
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from cmdp_core.common.errors import InputError
from cmdp_core.common.params import Spec
from cmdp_core.common.words import counted
from cmdp_core.experiments import workers
from cmdp_core.experiments.config import Experiment, Task
from cmdp_core.experiments.files import from_mapping, read_config
from cmdp_core.experiments.folder import Folder
from cmdp_core.experiments.records import Record
from cmdp_core.experiments.stored import stored_config
from cmdp_core.experiments.tasks import Outcome
from cmdp_core.experiments.tuning import Schedule
from cmdp_core.export.report import report_html
from cmdp_core.export.results import Results

JOBS = Spec(name="jobs", low=1, high=1024, annotation=int)


class Unfinished(InputError):
    """An experiment ended with some runs missing.

    Attributes:
        results: The runs that did finish.
    """

    def __init__(self, message: str, results: Results) -> None:
        super().__init__(message)
        self.results = results

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.results)


def run_experiment(
    config: str | Path | Mapping[str, Any] | Experiment,
    out: str | Path | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Results:
    """Run every agent of a config on every seed, in every world and at every point of a sweep.

    The results are the same for any number of processes, and on a cluster.

    Args:
        config: The path of a TOML file, or a dictionary of the same form, in which classes and
            worlds may stand for names. docs/experiments.md lists the keys.
        out: A folder for the results, which is made if need be. Each run is stored as it
            finishes, so a second call resumes an interrupted one. With None, nothing is written.
        jobs: The number of local processes, from 1 to 1,024. With 1, the runs are made in this
            process. With None, every core is used unless the runs are very quick.
        scheduler: The address of a Dask scheduler, such as "tcp://HOST:8786". Its workers then
            make the runs, and `jobs` has no effect.
        progress: A function that is called as `progress(done, total)`, with counts of runs, at
            the start and after each run.

    Returns:
        The results, as `load_results(out)` would give them. Their `summary` is a DataFrame with a
        row for each run, and `curves` has each run's cumulative regret at about 100 episodes.

    Raises:
        InputError: The config or `jobs` is not valid, or `out` cannot be used or holds another
            experiment. It is also raised if a run raises (after the others have been made), a
            worker dies or the scheduler is lost. The error's `results` then has the finished runs.
    """
    if isinstance(config, Experiment):
        experiment = config
    else:
        experiment = from_mapping(config) if isinstance(config, Mapping) else read_config(config)
        for notice in experiment.notices:
            logging.getLogger("cmdp_lab").warning(notice)
    jobs = None if jobs is None else JOBS.check(jobs)
    total, schedule = len(experiment.tasks) + len(experiment.trials), Schedule(experiment)
    folder = None if out is None else Folder(out, experiment)
    done = folder.finished() if folder else {}
    report = progress or (lambda *_: None)
    report(len(done), total)
    faults = []
    try:
        while tasks := schedule.release(done):
            for outcome in _outcomes(tasks, jobs, scheduler):
                if isinstance(outcome, Record):
                    if folder:
                        folder.add(outcome)
                    done[outcome.index] = outcome
                    report(len(done), total)
                else:
                    faults.append(outcome.message)
    except InputError as error:
        faults.insert(0, str(error))
    stored = folder.config if folder else stored_config(experiment)
    results = Results.of(stored, done.values(), experiment.count, experiment.notices)
    for warning in results.warnings:
        logging.getLogger("cmdp_lab").warning(warning)
    if faults:
        raise Unfinished(_what_is_missing(faults, results, total, folder is not None), results)
    if folder:
        folder.complete(results, report_html(results))
    return results


def _what_is_missing(faults: list[str], results: Results, total: int, stored: bool) -> str:
    """Return the first fault, how many more there were, and where the finished runs are."""
    message = faults[0].removesuffix(".") + "."
    if len(faults) > 1:
        message += f" So did {counted(len(faults) - 1, 'other run')}."
    if kept := len(results.records) + len(results.trials):
        where = "; run it again for the rest" if stored else " in this error's `results`"
        message += f" {kept:,} of {total:,} runs are kept{where}."
    return message


def _outcomes(tasks: list[Task], jobs: int | None, scheduler: str | None) -> Iterable[Outcome]:
    if scheduler:
        return workers.run_on_cluster(tasks, scheduler)
    return workers.run_locally(tasks, jobs)
