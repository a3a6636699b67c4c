"""The three stages of a lesson."""

from functools import partial

import streamlit as st

from cmdp_core.charts.lessons import evidence_charts, factor_charts
from cmdp_core.experiments.config import Experiment
from cmdp_core.experiments.results import Results
from cmdp_core.lessons.lesson import Evidence, Lesson
from cmdp_core.player.survey import survey, voyage
from cmdp_ui.controls.state import Link
from cmdp_ui.text import markdown
from cmdp_ui.views import component, mount, progress
from cmdp_ui.views.player import Viewing, player

CONTROL_KEYS = ("first", "second", "third")


def _guesses() -> dict[int, int]:
    guesses: dict[int, int] = st.session_state.setdefault("guesses", {})
    return guesses


def _text(lesson: Lesson, words: str) -> str:
    return "\n\n".join(map(markdown, words.split("\n\n"))) if lesson.own else words


def _question(lesson: Lesson) -> str:
    return _text(lesson, " ".join(lesson.question.split()))


def _positions(link: Link[int], lesson: Lesson) -> list[int]:
    given = (link.options[key] for key in CONTROL_KEYS)
    pairs = zip(lesson.controls, given, strict=False)
    return [at if 0 <= at < len(control.options) else control.start for control, at in pairs]


def predict(link: Link[int], lesson: Lesson) -> None:
    """The question and its choices, beside the world."""
    guesses, run = _guesses(), lesson.run(_positions(link, lesson))
    if lesson.helm:
        st.container(key="before-helm").markdown(f"##### {_question(lesson)}")
        component.mount("helm", {"helm": voyage(run.env.build(), run.seed)})
        words = st.container(horizontal=True, vertical_alignment="bottom")
    else:
        words, picture = st.columns([4, 3], gap="medium")
        words.markdown(f"##### {_question(lesson)}")
        with picture:
            mount.world(f"lesson-world-{link.value}", survey(run.env.build(), 0, secret=True))
    choices, guess = dict(enumerate(map(markdown, lesson.choices))), guesses.get(link.value)
    bound = link.choice("guess", guess, choices, partial(guesses.__setitem__, link.value))
    words.radio("Your prediction", horizontal=lesson.helm, **bound)
    words.button("Run it", type="primary", on_click=link.change, args=({"stage": "watch"},))


def watch(link: Link[int], lesson: Lesson, present: bool) -> None:
    """The player, under only the lesson's controls."""
    positions = _positions(link, lesson)
    run = lesson.run(positions)
    st.markdown(_text(lesson, lesson.watch if present else f"{lesson.watch} {lesson.pause}"))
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
    if lesson.factors:
        mount.charts("factors", factor_charts(run), run.stamp, (1, 1, 1))
    viewing = Viewing(
        link.token,
        "present" if present else "lesson",
        context=min(link.options["context"], run.env.size.shown_contexts - 1),
        look=link.options["look"] or lesson.look,
        note=link.note,
    )
    player(f"lesson-{link.value}", [run], viewing)


def explain(link: Link[int], lesson: Lesson) -> None:
    """The answer and its reason, with the claims measured afresh over many seeds."""
    guess, answer = _guesses().get(link.value), markdown(lesson.choices[lesson.answer])
    st.markdown(_question(lesson))
    if guess is None or guess == lesson.answer:
        st.success(f"{'The answer' if guess is None else 'You were right'}: **{answer}**.")
    else:
        st.info(f"You said “{markdown(lesson.choices[guess])}”. The answer: **{answer}**.")
    st.markdown(_text(lesson, lesson.explanation))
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
    charts = evidence_charts(lesson, experiment, results)
    mount.charts(slot, charts, results.stamp, (1, 1)[: len(charts)])
