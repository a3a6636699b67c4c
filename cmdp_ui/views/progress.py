"""Showing an experiment as it runs: the estimate, progress, Stop, and its downloads."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import streamlit as st

from cmdp_core.common.words import counted, duration
from cmdp_core.experiments.config import Experiment
from cmdp_core.experiments.grids import checked_grid, settings
from cmdp_core.experiments.results import RESULTS_FILE, Results, View, to_csv
from cmdp_core.experiments.stored import stored_toml, table_files
from cmdp_ui import text
from cmdp_ui.controls import state
from cmdp_ui.server import jobs
from cmdp_ui.server.pool import CORES, FULL
from cmdp_ui.views import component, holding

Draw = Callable[[Results], None]


@dataclass
class _Viewing:
    """A job, and whether this viewer has stopped it."""

    job: jobs.Job
    stopped_at: int | None  # if they stopped it, which holds for their next experiment too

    def stop(self) -> None:
        self.stopped_at = self.job.done
        self.job.watchers.leave()

    def start(self) -> None:
        self.stopped_at, self.job.error = None, None


def run_and_draw(slot: str, experiment: Experiment, draw: Draw, view: View | None = None) -> None:
    """Run in the background, and call `draw` with the results so far."""
    try:
        jobs.check_size(experiment)
    except ValueError:
        _config_button(experiment)
        raise
    job = holding.job(slot, stored_toml(experiment), lambda: experiment)
    viewing: _Viewing | None = st.session_state.get(f"viewing:{slot}")
    if viewing is None or viewing.job is not job:
        stopped = viewing and viewing.stopped_at is not None
        viewing = st.session_state[f"viewing:{slot}"] = _Viewing(job, job.done if stopped else None)
    _view(slot, viewing, draw, view or View())


@st.fragment
def _view(slot: str, viewing: _Viewing, draw: Draw, view: View) -> None:
    state.rerun_if_changed()
    with text.no_traceback():
        job, total = viewing.job, viewing.job.total
        active = viewing.stopped_at is None and not job.finished
        done = job.done if viewing.stopped_at is None else viewing.stopped_at
        results, seconds = replace(job.results(done), view=view), job.seconds_left
        with st.container(horizontal=True, vertical_alignment="center", key=f"progress-{slot}"):
            if active:
                job.watch()
                left = "" if seconds is None else f"; {duration(seconds)} to go"
                st.progress(
                    done / total, FULL if job.lacks_memory else f"{done:,} of {total:,} runs{left}"
                )
                st.button("Stop", key=f"stop-{slot}", on_click=viewing.stop)
            elif done < total:
                what = f"Stopped after {done:,} of {total:,} runs, with {results.shortfall}."
                left = "" if seconds is None else f" The rest will take {duration(seconds)}."
                st.markdown(
                    what + left if done else f"None of {total:,} runs is made.", width="stretch"
                )
                label = "Resume" if done or job.error else "Start"
                st.button(label, type="primary", key=f"start-{slot}", on_click=viewing.start)
            else:
                offer = _time_to_tune(results, job.experiment) if slot == "compare" else ""
                st.markdown(f"{counted(done, 'run')} finished.{offer}", width="stretch")
            if not active:
                downloads(slot, results, job.experiment)
        with st.container(key=f"problems-{slot}"):
            if job.error:
                st.error(text.markdown(job.error))
        with st.container(key=f"poll-{slot}"):
            pause = min(max((seconds or 0) / 3, 0.2), 2)  # redrawing takes a core
            component.poll(f"polling-{slot}", pause if active else 0, for_charts=active)
        if results.records:
            draw(results)


def _time_to_tune(results: Results, experiment: Experiment) -> str:
    """Say how long tuning would take, judging by the runs that it would repeat."""
    if experiment.grids or experiment.sweep:
        return ""
    agents = {(part.world, k): one for part in experiment.parts for k, one in part.agents.items()}
    tries = {key: len(settings(one, checked_grid(True, one))) for key, one in agents.items()}
    seconds = sum(tries[r.env, r.label] * r.seconds for r in results.records)
    seconds *= len(experiment.tuning_seeds) / len(experiment.seeds) / CORES
    return f" Tuning would add {duration(seconds)}." if seconds else ""


def downloads(slot: str, results: Results, experiment: Experiment | None = None) -> None:
    """Offer the data, the results file and, given the `experiment`, its config for download."""

    def button(label: str, name: str, content: Callable[[], str | bytes]) -> None:
        st.download_button(label, content, name, key=slot + name, on_click="ignore")

    if results.records:
        button("Summary (CSV)", "summary.csv", lambda: to_csv(results.summary))
        button("Curves (CSV)", "curves.csv", lambda: "".join(results.curves_csv()))
        button("Results (JSON)", RESULTS_FILE, results.to_json)
    if results.trials:
        button("Tuning (CSV)", "tuning.csv", lambda: to_csv(results.tuning))
    if experiment:
        _config_button(experiment, slot)


def _config_button(experiment: Experiment, slot: str = "") -> None:
    help = "Run it with: `cmdp-lab run config.toml --out results`"
    for name in table_files(experiment):
        help += f". Save your table beside it as {name}."
    st.download_button(
        "Config (TOML)",
        partial(stored_toml, experiment),
        "config.toml",
        key=f"{slot}-config",
        help=help,
        on_click="ignore",
    )
