"""Other seeds of a live run, as a band behind its curve."""

import numpy as np

from cmdp_core.charts.style import Json
from cmdp_core.common.words import counted
from cmdp_core.experiments.config import Experiment
from cmdp_core.runs.specs import RunSpec
from cmdp_ui.server.pool import FULL
from cmdp_ui.views import holding

SEEDS = 10


def band(slot: str, run: RunSpec | None) -> Json | None:
    """Return the least and most total regret of the seeds finished so far. No run stops them."""
    if run is None:
        holding.let_go(slot)
        return None
    seeds = run.seeds(1 + SEEDS)[1:]
    job = holding.job(
        slot,
        ("luck", run.key),
        lambda: Experiment(run.env, {"run": run.agent}, run.episodes, seeds, order=run.order),
    )
    job.watch()
    more, records = not job.finished, job.results(job.done).records
    curves = np.array([record.in_original_units().regret for record in records])
    waiting = "" if records else "Playing other seeds…"
    return {
        "name": counted(len(records), "other seed"),
        "x": records[0].at if records else [],
        "low": curves.min(axis=0).tolist() if records else [],
        "high": curves.max(axis=0).tolist() if records else [],
        "more": more,
        "notice": job.error or (FULL if job.lacks_memory else waiting),
    }
