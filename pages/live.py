"""Live: watch an algorithm learn, alone or in a race."""

import time
from functools import partial
from typing import Literal

import streamlit as st

from cmdp_core.common import limits
from cmdp_core.links.queries import race_query
from cmdp_core.links.reader import HOME, Reader
from cmdp_core.player.frame_buffer import OWN
from cmdp_core.runs.order import order_words
from cmdp_ui.controls import run_controls
from cmdp_ui.controls.neighbours import neighbours
from cmdp_ui.controls.state import Link, option
from cmdp_ui.server import ahead
from cmdp_ui.text import markdown
from cmdp_ui.views import knobs, shell, takeaway
from cmdp_ui.views.player import Viewing, player

shell.guard(__file__)

HEAD_START = 0.1  # seconds; the browser would draw all the controls before a new run's first frame
OPTIONS = (
    option("view", "full", Literal["full", "present", "embed"]),
    option("hide_truth", False),
    option("context", OWN, low=OWN, high=limits.CONTEXTS - 1),
    option("look", ""),
    option("episode", 0, low=0, high=limits.LIVE_EPISODES),
)
# To Streamlit `embed` is no setting, but a link that has one still means the river.
start = None if st.context.is_embedded else HOME
link = Link("live", Reader.race, race_query, OPTIONS, start)
runs, hide_truth = link.value, link.options["hide_truth"]
run, view = runs[0], "embed" if st.context.is_embedded else link.options["view"]

if view != "full":
    shell.bare(larger=view == "present")

with st.container(horizontal=True, vertical_alignment="center", key="heading"):
    if view != "embed":
        names = markdown(" against ".join(one.agent.title for one in runs))
        units = run.env.units
        gist = f"Values are in {units}." if units else run.env.kind.gist or run.agent.kind.summary
        about = markdown(gist) if view == "full" and len(runs) == 1 else ""
        about = order_words(run.order) or about
        st.markdown(f"**{markdown(run.env.title)} · {names}** &nbsp;{about}", width="stretch")
        if len(runs) > 1:
            st.button("End the race", on_click=run_controls.end_race, args=(link,))
        st.toggle("Hide the truth", **link.bind("hide_truth", hide_truth))
        label, other = ("Present", "present") if view == "full" else ("Leave", "full")
        st.button(label, on_click=link.change, args=({"view": other},))

viewing = Viewing(
    link.token,
    view,
    link.options["episode"] or None,
    min(link.options["context"], run.env.size.shown_contexts - 1),
    link.options["look"],
    hide_truth,
    race_query(runs) | {k: v for k, v in link.query.items() if k in ("view", "hide_truth")},
    link.note,
    link.setter(run.env.kind.painting) if run.env.kind.painting else None,
    partial(run_controls.take_advice, link),
)
player("live", runs, viewing)

# After the player, whose first frame should not wait for the controls.
if view == "full":
    before = st.session_state.get("last-run")
    if before and before.key != run.key:
        time.sleep(HEAD_START)
    explained = partial(knobs.explained, link)
    with st.sidebar:
        run_controls.main_controls(link, explained)
        if len(runs) > 1:
            with st.expander("The rival's settings"):
                run_controls.rival_controls(link)
        # Built only when open, which shortens every other change.
        with (more := st.expander("More settings", key="more", on_change="rerun")):
            if more.open:
                run_controls.more_controls(link, explained)
        with st.expander("Take it away"):
            takeaway.buttons(runs, viewing)
    ahead.prepare(partial(neighbours, run, before))
    st.session_state["last-run"] = run
