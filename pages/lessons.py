"""Lessons: a question, a prediction, a live run, and the explanation."""

from typing import Literal

import streamlit as st

from cmdp_core.lessons.reader import lessons
from cmdp_ui.controls.state import Link, option
from cmdp_ui.views import lesson_views, shell

shell.guard(__file__)

STAGES = {"predict": "1 · Predict", "watch": "2 · Watch", "explain": "3 · Explain"}
NUMBER = option("lesson", 1, low=1, high=len(lessons()))
OPTIONS = (
    option("stage", "predict", Literal["predict", "watch", "explain"]),
    option("first", -1, low=-1),  # the options of the lesson's controls
    option("second", -1, low=-1),
)
link = Link(
    "lessons", lambda reader: int(reader.value(NUMBER)), lambda n: {"lesson": str(n)}, OPTIONS
)
number, stage = link.value, link.options["stage"]
lesson = lessons()[number - 1]


def open_lesson(new: int) -> None:
    """Start a lesson from its question."""
    link.change({"lesson": new}, lambda key: False)


with st.sidebar:
    controls = st.container()
    titles = {n: rf"{n}\. {one.title}" for n, one in enumerate(lessons(), 1)}
    st.radio("Lessons", **link.choice("lesson", number, titles, open_lesson))

with st.container(horizontal=True, vertical_alignment="center"):
    st.subheader(lesson.title, width="stretch")
    st.segmented_control(
        "Stage",
        required=True,
        label_visibility="collapsed",
        **link.choice("stage", stage, STAGES, keyword="default"),
    )

if stage == "predict":
    lesson_views.predict(link, lesson)
elif stage == "watch":
    lesson_views.watch(link, lesson, controls)
else:
    lesson_views.explain(link, lesson)
    if number < len(lessons()):
        controls.button("Next lesson", type="primary", on_click=open_lesson, args=(number + 1,))
