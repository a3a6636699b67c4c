"""Results on a page: a comparison, or a sweep."""

from dataclasses import replace
from typing import Any

import streamlit as st

from cmdp_core.charts import causes, comparison, sweeps
from cmdp_core.charts.sweep_axes import landmarks, stored_landmarks
from cmdp_core.common.errors import InputError
from cmdp_core.envs.single_policy import single_regret
from cmdp_core.experiments import statistics
from cmdp_core.experiments.config import Experiment
from cmdp_core.experiments.records import Record
from cmdp_core.experiments.results import Results
from cmdp_core.links.queries import run_query
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.order import RANDOM
from cmdp_core.runs.specs import RunConfig, RunSpec, resolve
from cmdp_ui import text
from cmdp_ui.server.work import small_world
from cmdp_ui.views import mount, progress, shell


def show_notes(results: Results) -> None:
    """Show what a reader must know to compare the agents fairly."""
    with st.container():  # so that the charts below keep their place when a note appears
        if notes := comparison.notes(results):
            st.caption("  \n".join(map(text.markdown, notes)))


def single_policy_regret(env: EnvSpec) -> float | None:
    """Return the best single policy's regret per episode, if the server can find it quickly."""
    return single_regret(env.build()) if small_world(env) else None


def show_comparison(results: Results, x: str, y: str, log: bool, baseline: str) -> None:
    """Show the curves, every seed and the table or, for several worlds, a table and curves."""
    show_notes(results)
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
    st.caption(comparison.table_caption(len(runs)))
    mount.charts("causes", causes.causes_chart(runs), results.stamp, lazy=True)


def show_sweep(results: Results, experiment: Experiment | None) -> None:
    """Show the curves or heatmaps. A click opens that point's first run in Live."""
    show_notes(results)
    marks = landmarks(experiment) if experiment else stored_landmarks(results)
    charts = sweeps.sweep_charts(results, marks)
    clickable = experiment is not None or "file" not in results.config["env"]
    clicked = mount.charts("sweep", charts, results.stamp, (1, 1)[: len(charts)], clickable)
    words = [comparison.MEANINGS["regret"], sweeps.shape_words(results)]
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
    """Show uploaded results of any shape. `view` holds the axes of a comparison."""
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
        show_comparison(_with_single_policy(results), **view)
    elif len(results.sweep) <= 2:
        show_sweep(results, None)
    else:
        st.caption("A chart shows at most two swept parameters, so here is every run.")
        st.dataframe(results.summary, hide_index=True)


def _with_single_policy(results: Results) -> Results:
    """Add the best single policy to saved results that lack it, if their world can be built."""
    config = results.config
    if results.view.single is not None or "envs" in config or config.get("order", RANDOM) != RANDOM:
        return results
    try:
        env = EnvSpec.of(config["env"].get("name"), results.records[0].env_settings)
        single = single_policy_regret(env)
    except InputError:  # a table, or a plug-in's world that is not loaded
        return results
    return replace(results, view=results.view.model_copy(update={"single": single}))
