"""Algorithms: each box line by line on a real episode, and the three model types side by side."""

import streamlit as st

from cmdp_ui.controls import algorithm_controls as controls
from cmdp_ui.controls import run_controls
from cmdp_ui.text import markdown
from cmdp_ui.views import algorithms, shell

shell.guard(__file__)

VIEWS = {"box": "Line by line", "models": "Three side by side"}
link = controls.PageLink()
view, present = link.options["view"], link.options["present"]

if present:
    shell.bare(larger=True, above=100)

with st.container(horizontal=True, vertical_alignment="center", key="heading"):
    if not present:
        st.segmented_control(
            "View",
            required=True,
            label_visibility="collapsed",
            **link.choice("view", view, VIEWS, keyword="default"),
        )
    st.markdown(f"**{markdown(link.value[0].env.title)}**", width="stretch")
    if view == "box":
        if present:
            run_controls.presenter_controls(link)
            with st.container(width=140):
                controls.ridge_slider(link)
        controls.world_switch(link)
    label = "Leave" if present else "Present"
    st.button(label, on_click=link.change, args=({"present": not present},))

# The sidebar comes first, so that it can be used while a long run is played.
if not present:
    with st.sidebar:
        (controls.box_sidebar if view == "box" else controls.models_sidebar)(link)
(algorithms.box if view == "box" else algorithms.models)(link)
