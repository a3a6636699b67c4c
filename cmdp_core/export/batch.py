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
from cmdp_core.experiments.results import Record
from cmdp_core.experiments.stored import stored_config
from cmdp_core.experiments.tasks import Outcome
from cmdp_core.experiments.tuning import Schedule
from cmdp_core.export.report import report_html
from cmdp_core.export.results import Results

JOBS = Spec(name="jobs", low=1, high=1024, annotation=int)


class Unfinished(InputError):
    """Some runs are missing. `results` has the others."""

    def __init__(self, faults: list[str], results: Results, total: int, stored: bool) -> None:
        message = faults[0].removesuffix(".") + "."
        if faults[1:]:
            message += f" So did {counted(len(faults) - 1, 'other run')}."
        if kept := len(results.records) + len(results.trials):
            where = "; run it again for the rest" if stored else " in this error's `results`"
            message += f" {kept:,} of {total:,} runs are kept{where}."
        super().__init__(message)
        self.results = results


def run_experiment(
    config: str | Path | Mapping[str, Any] | Experiment,
    out: str | Path | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Results:
    """Run a config: a TOML file, or a dictionary of the same form.

    With `out`, finished runs are kept there, and a second call resumes. `jobs` is the number of
    local processes (default: every core), unless `scheduler` names a Dask cluster.
    `progress(done, total)` is called as runs finish. If some raise, the others are still made,
    and the error that follows has them as `results`.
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
        raise Unfinished(faults, results, total, folder is not None)
    if folder:
        folder.complete(results, report_html(results))
    return results


def _outcomes(tasks: list[Task], jobs: int | None, scheduler: str | None) -> Iterable[Outcome]:
    if scheduler:
        return workers.run_on_cluster(tasks, scheduler)
    return workers.run_locally(tasks, jobs)
