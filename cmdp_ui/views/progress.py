"""Showing an experiment as it runs: the estimate, progress, Stop, and its downloads."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st

from cmdp_core.common.words import duration
from cmdp_core.experiments.config import Experiment
from cmdp_core.experiments.results import RESULTS_FILE, Results, to_csv
from cmdp_ui import text
from cmdp_ui.controls import state
from cmdp_ui.server import jobs, shared

ASK_FIRST_SECONDS = 20
POLL_SECONDS = 0.3

Draw = Callable[[Results], None]


@dataclass
class _Viewing:
    """One viewer's hold on a job. It keeps the results for them, however long they look."""

    job: jobs.Job
    key: object
    stopped_at: int | None
    viewer: str = field(default_factory=lambda: uuid.uuid4().hex)

    def stop(self) -> None:
        self.stopped_at = self.job.done
        self.job.leave(self.viewer)

    def start(self) -> None:
        self.stopped_at = None


def run_and_draw(slot: str, experiment: Experiment, draw: Draw, ask_first: bool = True) -> None:
    """Run in the background, and call `draw` with the results so far."""
    try:
        jobs.check_size(experiment)
    except ValueError:
        _config_button(experiment)
        raise
    key = ("job", experiment.toml())
    seconds = experiment.seconds / jobs.CORES
    viewing: _Viewing | None = st.session_state.get(f"viewing:{slot}")
    if viewing is None or viewing.key != key:
        if viewing:
            viewing.stop()
        job = shared.get(key, lambda: jobs.Job(experiment))
        wait = ask_first and seconds > ASK_FIRST_SECONDS and not job.finished
        viewing = st.session_state[f"viewing:{slot}"] = _Viewing(job, key, 0 if wait else None)
    polling = viewing.stopped_at is None and not viewing.job.finished
    st.fragment(_view, run_every=POLL_SECONDS if polling else None)(viewing, draw, polling, seconds)


def _view(viewing: _Viewing, draw: Draw, polling: bool, seconds: float) -> None:
    state.rerun_if_changed()
    job, total = viewing.job, viewing.job.experiment.count
    active = viewing.stopped_at is None and not job.finished
    if active != polling:
        st.rerun()  # only a full run starts or ends the polling
    with text.no_traceback():
        done = job.done if viewing.stopped_at is None else viewing.stopped_at
        results = job.results(done)
        with st.container(horizontal=True, vertical_alignment="center", height=42, border=False):
            if active:
                job.watch(viewing.viewer)
                st.progress(done / total, f"{done:,} of {total:,} runs; {duration(seconds)} in all")
                st.button("Stop", on_click=viewing.stop)
            elif done < total and not job.error:
                left = duration(seconds * (1 - done / total))
                what = (
                    f"Stopped after {done:,} of {total:,} runs. The rest"
                    if done
                    else f"These {total:,} runs"
                )
                st.markdown(f"{what} will take {left}.", width="stretch")
                st.button("Resume" if done else "Start", type="primary", on_click=viewing.start)
            else:
                st.markdown(f"{done:,} runs finished.", width="stretch")
            if not active:
                downloads(results, job.experiment)
        if job.error:
            st.error(text.markdown(job.error))
        if done:
            draw(results)


def downloads(results: Results, experiment: Experiment | None = None) -> None:
    """The data, the results file, and the config that makes them."""

    def button(label: str, name: str, content: Callable[[], str | bytes]) -> None:
        st.download_button(label, content, name, on_click="ignore", disabled=not results.records)

    button("Summary (CSV)", "summary.csv", lambda: to_csv(results.summary))
    button("Curves (CSV)", "curves.csv", lambda: to_csv(results.curves))
    button("Results (JSON)", RESULTS_FILE, results.to_json)
    if experiment:
        _config_button(experiment)


def _config_button(experiment: Experiment) -> None:
    help = "Run it with: cmdp-lab run config.toml --out results"
    if experiment.env.table:
        help += f". Save your table beside it as {experiment.table_file}."
    st.download_button(
        "Config (TOML)", experiment.toml, "config.toml", help=help, on_click="ignore"
    )
