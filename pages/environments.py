"""Environments: each world's story, transitions, optimal policy, class and assumptions."""

import streamlit as st

from cmdp_core.links.queries import env_query
from cmdp_core.links.reader import HOME, Reader
from cmdp_ui import text
from cmdp_ui.controls import given, uploads, waiting, widgets
from cmdp_ui.controls.state import Link, option
from cmdp_ui.server.world_view import NO_ARROWS, OPTIMAL, WorldView, world_view
from cmdp_ui.views import mount, shell

shell.guard(__file__)

OPTIONS = (
    option("context", 0, low=0),
    option("step", 1, low=1),
    option("action", NO_ARROWS, low=NO_ARROWS),
)
link = Link("environments", Reader.env, env_query, OPTIONS, HOME)
env, size = link.value, link.value.size
context = min(link.options["context"], size.shown_contexts - 1)
step = min(link.options["step"], size.horizon)
action = min(link.options["action"], size.actions - 1)

with st.sidebar:
    widgets.env_picker(link, env, forget=[one.name for one in OPTIONS])
    with st.expander("Settings"):
        widgets.env_parameters(link, env, [])
    given.settings(link, env)
    uploads.uploader(link)

with st.container(gap="xsmall"):
    uploads.upload_error()
    view: WorldView = waiting.of_world(env, world_view, context, step - 1, action)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(text.markdown(view.title), width="stretch")
        query = env_query(env) | ({"context": str(context)} if context else {})
        st.page_link(shell.page_path("Live"), label="**Open in Live →**", query_params=query)
    st.markdown(text.markdown(view.story))
    if env.units:
        st.caption(f"Values are in {env.units}.")
    if size.known_successors:
        st.caption("Learners with a fitted class are told which next states each action can have.")
    if view.notices:
        st.info("  \n".join(map(text.markdown, view.notices)))
with st.sidebar:
    uploads.template_buttons(env, view.tables)

if (clicked := mount.world("picture", view.picture)) is not None:
    link.change({"context": clicked})
    st.rerun()
first, second, third = st.columns([2, 2, 1])
first.selectbox("Context", **link.choice("context", context, dict(enumerate(view.contexts))))
arrows = {NO_ARROWS: "none", OPTIMAL: "those of the optimal policy"}
arrows |= {at: f"those of the action “{name}”" for at, name in enumerate(view.actions)}
second.selectbox("Transitions to draw", **link.choice("action", action, arrows))
if action != NO_ARROWS:
    third.selectbox("At step", **link.choice("step", step, range(1, size.horizon + 1)))
mount.charts("world", view.charts, "", (3, 2))

st.markdown("#### The papers' assumptions")
text.table(view.assumptions)

if view.candidates:
    st.markdown("#### How the candidate models differ")
    st.markdown(text.markdown(view.decoys))
    mount.charts("class", view.candidates, "", (1, 1))
