"""Results on a page: a comparison, or a sweep."""

from dataclasses import replace
from typing import Any

import streamlit as st

from cmdp_core.charts import causes, comparison, sweeps
from cmdp_core.experiments import statistics
from cmdp_core.experiments.config import Experiment
from cmdp_core.experiments.records import Record
from cmdp_core.experiments.results import Results
from cmdp_core.links.queries import run_query
from cmdp_core.runs.order import RANDOM
from cmdp_core.runs.specs import RunConfig, RunSpec, resolve
from cmdp_ui import text
from cmdp_ui.views import mount, progress, shell


def show_comparison(results: Results, x: str, y: str, log: bool, baseline: str) -> None:
    """Curves, every seed, and the table. Several worlds get a table of their own, and curves."""
    if notes := [*comparison.order_notes(results), *results.warnings]:
        st.caption("  \n".join(map(text.markdown, notes)))
    if "envs" in results.config:
        text.table(comparison.worlds_table(results))
        st.caption(comparison.WORLDS_CAPTION)
        charts = [
            replace(
                comparison.curves_chart(statistics.groups(part)[()], x, y, log),
                title=world,
                stamp=part.stamp,
            )
            for world, part in results.by_env().items()
        ]
        mount.charts("worlds", charts, "", (1, 1))
        bars = [
            replace(chart, title=f"{chart.title}: {world}", stamp=part.stamp)
            for world, part in results.by_env().items()
            for chart in causes.causes_chart(statistics.groups(part)[()])
        ]
        mount.charts("causes", bars, "", (1, 1), lazy=True)
        return
    (runs,) = statistics.groups(results).values()
    curves = comparison.curves_chart(runs, x, y, log, results.view.single)
    mount.charts("comparison", [curves, comparison.seeds_chart(runs, log)], results.stamp, (8, 5))
    text.table(comparison.standings_table(runs, baseline))
    st.caption(comparison.TABLE_CAPTION)
    mount.charts("causes", causes.causes_chart(runs), results.stamp, lazy=True)


def show_sweep(results: Results, experiment: Experiment | None) -> None:
    """The curve or heatmaps. A click opens that point's first run in Live."""
    marks = sweeps.landmarks(experiment) if experiment else sweeps.stored_landmarks(results)
    charts = sweeps.sweep_charts(results, marks)
    clickable = experiment is not None or "file" not in results.config["env"]
    clicked = mount.charts("sweep", charts, results.stamp, (1, 1)[: len(charts)], clickable)
    words = [*comparison.order_notes(results), *results.warnings, sweeps.shape_words(results)]
    words += ["Click a point to watch its first seed in Live."] if clickable else []
    st.caption(text.markdown(" ".join(words)))
    if exponents := sweeps.exponents_table(results):
        text.table(exponents)
        st.caption(sweeps.EXPONENTS_CAPTION)
    if clicked is not None and clickable:
        record = next(record for record in results.records if record.index == clicked)
        run = experiment.task_of(clicked, record.tuned).run if experiment else _run(results, record)
        st.switch_page(shell.page_path("Live"), query_params=run_query(run))


def _run(results: Results, record: Record) -> RunSpec:
    """Return a saved run with the very settings that it had, whatever the defaults are now."""
    order = record.point.get("order", results.config.get("order", RANDOM))
    settings = record.env_settings, record.agent_settings
    world = results.config["env"]["name"]
    return resolve(RunConfig(world, record.agent, *settings, record.at[-1], record.seed, order))


def show_saved(results: Results, **view: Any) -> None:
    """Uploaded results of any shape. `view` holds the axes of a comparison."""
    with st.container(horizontal=True, vertical_alignment="center"):
        partial = f" They are unfinished: {results.shortfall}." if results.shortfall else ""
        st.markdown(f"{len(results.records):,} saved runs.{partial}", width="stretch")
        progress.downloads("saved", results)
    if results.sweep and "envs" in results.config:
        worlds = results.by_env()
        results = worlds[st.selectbox("World", list(worlds))]
    st.caption(text.markdown(f"They were run with {results.stamp}."))
    if not results.sweep:
        view = {"x": "episodes", "y": "regret", "log": True, **view}
        view.setdefault("baseline", results.baseline)
        show_comparison(results, **view)
    elif len(results.sweep) <= 2:
        show_sweep(results, None)
    else:
        st.caption("A chart shows at most two swept parameters, so here is every run.")
        st.dataframe(results.summary, hide_index=True)
