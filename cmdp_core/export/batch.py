"""An experiment from config to results, in one call."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cmdp_core.common.params import Spec
from cmdp_core.experiments import workers
from cmdp_core.experiments.config import Experiment
from cmdp_core.experiments.files import from_mapping, read_config
from cmdp_core.experiments.folder import Folder
from cmdp_core.experiments.results import Results

JOBS = Spec(name="jobs", low=1, high=1024, annotation=int)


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
    `progress(done, total)` is called as runs finish.
    """
    if isinstance(config, Experiment):
        experiment = config
    else:
        experiment = from_mapping(config) if isinstance(config, Mapping) else read_config(config)
    jobs = None if jobs is None else JOBS.check(jobs)
    tasks = experiment.tasks
    folder = None if out is None else Folder(out, experiment)
    done = folder.finished() if folder else {}
    report = progress or (lambda *_: None)
    report(len(done), len(tasks))
    if pending := [task for task in tasks if task.index not in done]:
        arriving = (
            workers.run_on_cluster(pending, scheduler)
            if scheduler
            else workers.run_locally(pending, jobs)
        )
        for record in arriving:
            if folder:
                folder.add(record)
            done[record.index] = record
            report(len(done), len(tasks))
    results = Results(experiment.resolved(), [done[index] for index in sorted(done)])
    if folder:
        from cmdp_core.export.report import report_html

        results = replace(results, config=folder.config)
        folder.complete(results, report_html(results))
    return results
