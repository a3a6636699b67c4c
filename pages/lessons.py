"""Lessons: a question, a prediction, a live run, and the explanation."""

from typing import Literal

import streamlit as st

from cmdp_core.common import limits
from cmdp_core.lessons.lesson import by_part, in_order
from cmdp_core.lessons.reader import lessons
from cmdp_core.links.reader import Reader
from cmdp_core.player.frame_buffer import OWN
from cmdp_ui.controls.state import Link, option
from cmdp_ui.server import startup
from cmdp_ui.text import markdown
from cmdp_ui.views import lesson_views, shell

shell.guard(__file__)

STAGES = {"predict": "Predict", "watch": "Watch", "explain": "Explain"}
BY_NUMBER = {one.number: one for one in (*startup.own_lessons(), *lessons())}
NUMBER = option("lesson", 1, low=0, high=max(BY_NUMBER))
OPTIONS = (
    option("stage", "predict", Literal["predict", "watch", "explain"]),
    option("view", "full", Literal["full", "present"]),
    option("context", OWN, low=OWN, high=limits.CONTEXTS - 1),
    option("look", ""),
    *(option(key, -1, low=-1) for key in lesson_views.CONTROL_KEYS),
)


def read_number(reader: Reader) -> int:
    """Return the number of the link's lesson, or the default if no lesson has that number."""
    number = int(reader.value(NUMBER))
    if number not in BY_NUMBER:
        reader.problems.append(f"There is no lesson = {number}.")
    return number if number in BY_NUMBER else NUMBER.default


start = {"lesson": str(next(iter(BY_NUMBER)))}
link = Link("lessons", read_number, lambda number: {"lesson": str(number)}, OPTIONS, start)
number, stage, present = link.value, link.options["stage"], link.options["view"] == "present"
lesson, ordered = BY_NUMBER[number], in_order(BY_NUMBER.values())


def open_lesson(new: int) -> None:
    """Start a lesson from its question."""
    link.change({"lesson": new}, lambda key: key == "view")


if present:
    shell.bare(larger=True, above=235)
else:
    for part, group in by_part(ordered).items():
        titles = {one.number: markdown(one.heading) for one in group}
        chosen = number if number in titles else None
        st.sidebar.radio(f"**{markdown(part)}**", **link.choice(part, chosen, titles, open_lesson))

with st.container(horizontal=True, vertical_alignment="center", key="heading"):
    st.subheader(markdown(lesson.heading), width="stretch")
    st.segmented_control(
        "Stage",
        required=True,
        label_visibility="collapsed",
        **link.choice("stage", stage, STAGES, keyword="default"),
    )
    if stage == "explain" and (later := ordered[ordered.index(lesson) + 1 :]):
        st.button("Next lesson", type="primary", on_click=open_lesson, args=(later[0].number,))
    label, other = ("Leave", "full") if present else ("Present", "present")
    st.button(label, on_click=link.change, args=({"view": other},))
if stage == "predict":
    lesson_views.predict(link, lesson)
elif stage == "watch":
    lesson_views.watch(link, lesson, present)
else:
    lesson_views.explain(link, lesson, present)
