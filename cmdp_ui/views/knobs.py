"""What does this do? A small curve of regret against a setting, behind a button on it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import streamlit as st

from cmdp_core.charts.causes import knob_chart
from cmdp_core.experiments import knobs
from cmdp_core.experiments.config import BOTH_BONUSES, sweepable
from cmdp_core.experiments.knobs import Stop
from cmdp_core.runs.specs import RunSpec
from cmdp_ui import text
from cmdp_ui.controls import state
from cmdp_ui.controls.bonus import BONUS, Race, bonus_stops, move_to
from cmdp_ui.server.pool import FULL
from cmdp_ui.views import component, holding, mount

_ABOUT_BONUS = (
    "An extra reward for actions that the learner has rarely tried, which makes it explore. With "
    "too little it may never find the optimal policy; with too much it goes on trying actions that "
    "it estimates to be worse. At its cap it is the same everywhere, and steers nothing."
)


@contextmanager
def explained(link: Race, key: str) -> Iterator[None]:
    """Put a "?" beside the widget of a sweep's key. Nothing is run until it is pressed."""
    with st.container(key=f"knob-{key}", gap=None):
        yield
        box = st.popover(
            "What does this do?", type="tertiary", key=f"explain-{key}", on_change=state.rerun_page
        )
        if not box.open:
            holding.let_go(f"knob-{key}")
            return
        run = link.value[0]
        spec = sweepable(run.env, [run.agent])[key]
        both = key == BOTH_BONUSES and run.agent.has_bonuses
        stops = bonus_stops(run, few=True) if both else knobs.stops(run, key)
        with box, st.container(width=440, key=f"curve-{key}"):
            st.markdown(text.markdown(_ABOUT_BONUS if both else spec.help))
            _curve(key, BONUS if both else spec.title, run, stops, partial(move_to, link))


@st.fragment
def _curve(
    key: str, title: str, run: RunSpec, stops: Sequence[Stop], go: Callable[[RunSpec], None]
) -> None:
    state.rerun_if_changed()
    with text.no_traceback():
        slot, keys = f"knob-{key}", [stop.run.key for stop in stops]
        job = holding.job(slot, ("knob", *keys), partial(knobs.knob_experiment, stops))
        job.watch()
        active, results = not job.finished, job.results(job.done)
        with st.container(key=f"poll-{slot}"):
            pause = 0.7 if results.records else 0.3
            component.poll(f"polling-{slot}", pause if active else 0, for_charts=active)
        runs = {
            label: [record.in_original_units() for record in part.records]
            for label, part in results.by_env().items()
        }
        clicked = None
        if runs:
            now = keys.index(run.key) if run.key in keys else None
            chart = knob_chart(title, [stop.label for stop in stops], now, runs)
            clicked = mount.charts(
                f"chart-{key}", [replace(chart, stamp=run.stamp)], "", clickable=True
            )
        if job.error:
            st.error(text.markdown(job.error))
        elif active:
            done = f"{job.done} of {job.experiment.count} runs"
            st.progress(job.done / job.experiment.count, FULL if job.lacks_memory else done)
        if clicked is not None and 0 <= clicked < len(stops):
            go(stops[clicked].run)
            st.rerun()
