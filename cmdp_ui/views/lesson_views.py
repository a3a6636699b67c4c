"""The three stages of a lesson."""

from functools import partial

import streamlit as st

from cmdp_core.charts.lessons import evidence_charts, factor_charts
from cmdp_core.experiments.config import Experiment
from cmdp_core.experiments.results import Results
from cmdp_core.lessons.evidence import Evidence
from cmdp_core.lessons.lesson import Lesson
from cmdp_core.links.reader import HOME
from cmdp_core.player.survey import survey, voyage
from cmdp_ui.controls.state import Link
from cmdp_ui.text import markdown
from cmdp_ui.views import component, experiment_views, mount, progress, shell
from cmdp_ui.views.player import Viewing, player

CONTROL_KEYS = ("first", "second", "third")
_QUESTION_STYLE = "font-size: clamp(0.9rem, 1.5vw, 1.2rem); line-height: 1.4"


def _predictions() -> dict[int, int]:
    """Return the choice that this viewer has made in each lesson, by its number."""
    predictions: dict[int, int] = st.session_state.setdefault("predictions", {})
    return predictions


def _passage(lesson: Lesson, text: str, style: str = "") -> str:
    """Return one of a lesson's texts as HTML, without the margin after its last paragraph."""
    return f'<div style="margin-bottom: -1rem; {style}">{lesson.as_html(text)}</div>'


def _positions(link: Link[int], lesson: Lesson) -> list[int]:
    """Return the option of each control that the link chooses, or else its first setting."""
    given = (link.options[key] for key in CONTROL_KEYS)
    pairs = zip(lesson.controls, given, strict=False)
    return [at if 0 <= at < len(control.options) else control.start for control, at in pairs]


def _pointers(lesson: Lesson, present: bool) -> None:
    """Show the lesson's links to the Algorithms page."""
    for pointer in lesson.algorithms:
        query = HOME | pointer.query | ({"present": "true"} if present else {})
        label = f":blue[{markdown(pointer.text)} →]"
        st.page_link(shell.page_path("Algorithms"), label=label, query_params=query)


def predict(link: Link[int], lesson: Lesson) -> None:
    """Show the question and its choices beside the world, or above the helm."""
    predictions, run = _predictions(), lesson.runs(_positions(link, lesson))[0]
    question = _passage(lesson, lesson.question, _QUESTION_STYLE)
    if lesson.helm:
        st.html(question)
        component.mount("helm", {"helm": voyage(run.env.build(), run.seed)})
        words = st.container(horizontal=True, vertical_alignment="bottom")
    else:
        words, picture = st.columns([4, 3], gap="medium")
        words.html(question)
        with picture:
            mount.world(f"lesson-world-{link.value}", survey(run.env.build(), 0, secret=True))
    choices, predicted = dict(enumerate(map(markdown, lesson.choices))), predictions.get(link.value)
    bound = link.choice(
        "predicted", predicted, choices, partial(predictions.__setitem__, link.value)
    )
    words.radio("Your prediction", horizontal=lesson.helm, **bound)
    words.button("Run it", type="primary", on_click=link.change, args=({"stage": "watch"},))


def watch(link: Link[int], lesson: Lesson, present: bool) -> None:
    """Show the player, with the lesson's controls in place of Live's."""
    positions = _positions(link, lesson)
    runs = lesson.runs(positions)
    run = runs[0]
    st.html(_passage(lesson, lesson.watch if present else f"{lesson.watch} {lesson.pause}"))
    with st.container(horizontal=True, vertical_alignment="bottom", key="lesson-controls"):
        for control, key, at in zip(lesson.controls, CONTROL_KEYS, positions, strict=False):
            names, label = dict(enumerate(control.options)), markdown(control.label)
            if len(names) <= 4:
                names = {place: markdown(name) for place, name in names.items()}
                bound = link.choice(key, at, names, keyword="default")
                st.segmented_control(label, required=True, wrap=True, **bound)
            else:
                st.select_slider(label, **link.choice(key, at, names, keyword="value"))
        st.button("Explain it", type="primary", on_click=link.change, args=({"stage": "explain"},))
        if not present:
            _pointers(lesson, present)
    if lesson.factors:
        mount.charts("factors", factor_charts(run), run.stamp, (1, 1, 1))
    viewing = Viewing(
        link.token,
        "present" if present else "lesson",
        context=min(link.options["context"], run.env.size.shown_contexts - 1),
        look=link.options["look"] or lesson.look,
        note=link.note,
    )
    player(f"lesson-{link.value}", runs, viewing)


def explain(link: Link[int], lesson: Lesson, present: bool) -> None:
    """Show the answer and its reason, with the claims measured afresh over many seeds."""
    predicted, answer = _predictions().get(link.value), markdown(lesson.choices[lesson.answer])
    st.html(_passage(lesson, lesson.question))
    if predicted is None or predicted == lesson.answer:
        st.success(f"{'The answer' if predicted is None else 'You were right'}: **{answer}**.")
    else:
        st.info(f"You said “{markdown(lesson.choices[predicted])}”. The answer: **{answer}**.")
    st.html(_passage(lesson, lesson.explanation))
    _pointers(lesson, present)
    for at, evidence in enumerate(lesson.evidence):
        slot, experiment = f"evidence-{at}", evidence.experiment()
        draw = partial(_draw, slot, lesson, evidence, experiment)
        progress.run_and_draw(slot, experiment, draw)


def _draw(
    slot: str, lesson: Lesson, evidence: Evidence, experiment: Experiment, results: Results
) -> None:
    if len(results.records) == experiment.count:
        title = f"{markdown(evidence.title)}, measured" if evidence.title else "Measured"
        st.markdown(f"**{title} just now.** {markdown(evidence.findings(results))}")
        for failure in evidence.failures(results):
            st.warning(markdown(failure))
    else:
        st.markdown("Measuring…")
    experiment_views.show_notes(results)
    charts = evidence_charts(lesson, evidence, results)
    mount.charts(slot, charts, results.stamp, (1, 1)[: len(charts)])
