"""The three stages of a lesson."""

from dataclasses import replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cmdp_core.charts import comparison, sweeps, world
from cmdp_core.common.words import number
from cmdp_core.experiments import statistics
from cmdp_core.experiments.results import Results
from cmdp_core.lessons.reader import Lesson
from cmdp_core.runs.specs import RunSpec
from cmdp_ui.controls.state import Link
from cmdp_ui.views import mount, progress
from cmdp_ui.views.player import Viewing, player

_KEYS = ("first", "second")


def _guesses() -> dict[int, int]:
    guesses: dict[int, int] = st.session_state.setdefault("guesses", {})
    return guesses


def _positions(link: Link[int], lesson: Lesson) -> list[int]:
    given = (link.options[key] for key in _KEYS)
    pairs = zip(lesson.controls, given, strict=False)
    return [at if 0 <= at < len(control.options) else control.start for control, at in pairs]


def _run(link: Link[int], lesson: Lesson) -> RunSpec:
    pairs = zip(lesson.controls, _positions(link, lesson), strict=True)
    return lesson.run({control.label: list(control.options)[at] for control, at in pairs})


def predict(link: Link[int], lesson: Lesson) -> None:
    """The question and its choices, over a drawing of the world."""
    guesses = _guesses()
    st.markdown(f"##### {' '.join(lesson.question.split())}")
    choices, guess = dict(enumerate(lesson.choices)), guesses.get(link.value)
    remember = partial(guesses.__setitem__, link.value)
    st.radio("Your prediction", **link.choice("guess", guess, choices, remember))
    st.button("Run it", type="primary", on_click=link.change, args=({"stage": "watch"},))
    mount.charts("lesson-world", [world.moves_chart(_run(link, lesson).env.build(), 0, 0, None)])


def watch(link: Link[int], lesson: Lesson, controls: DeltaGenerator) -> None:
    """The player, with only the lesson's controls."""
    with controls:
        for control, key, at in zip(lesson.controls, _KEYS, _positions(link, lesson), strict=False):
            names = dict(enumerate(control.options))
            if len(names) <= 3:
                st.radio(control.label, **link.choice(key, at, names))
            else:
                st.select_slider(control.label, **link.choice(key, at, names, keyword="value"))
        st.button("Explain it", type="primary", on_click=link.change, args=({"stage": "explain"},))
        st.divider()
    st.markdown(lesson.watch)
    player(f"lesson-{link.value}", [_run(link, lesson)], Viewing(link.token, "lesson"))


def explain(link: Link[int], lesson: Lesson) -> None:
    """The answer and its reason, with the claims measured afresh over many seeds."""
    guess, answer = _guesses().get(link.value), lesson.choices[lesson.answer]
    st.markdown(" ".join(lesson.question.split()))
    if guess is None or guess == lesson.answer:
        st.success(f"{'The answer' if guess is None else 'You were right'}: **{answer}**.")
    else:
        st.info(f"You said “{lesson.choices[guess]}”. The answer: **{answer}**.")
    st.markdown(lesson.explanation)
    experiment = lesson.experiment()

    def draw(results: Results) -> None:
        if results.sweep:
            charts = sweeps.sweep_charts(results, sweeps.landmarks(experiment))
        else:
            runs, y = statistics.groups(results)[()], "gap" if experiment.gap else "regret"
            charts = [
                comparison.curves_chart(runs, x, y, log=experiment.gap) for x in lesson.x_axes
            ]
            charts += [comparison.seeds_chart(runs)] * (len(charts) == 1)
        complete = len(results.records) == experiment.count
        claims = [c.text.format(ratio=number(c.ratio(results))) for c in lesson.claims if complete]
        st.markdown(f"**Measured just now.** {' '.join(claims)}" if complete else "Measuring…")
        charts = [replace(chart, height=240) for chart in charts]
        mount.charts("evidence", charts, (1, 1)[: len(charts)])

    progress.run_and_draw(experiment, draw, ask_first=False)
