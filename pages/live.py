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
from cmdp_ui.views import knobs, share, shell
from cmdp_ui.views.player import Viewing, player

shell.guard(__file__)

SLOT = "live"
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
runs = link.value
run, view = runs[0], "embed" if st.context.is_embedded else link.options["view"]
viewing = Viewing(
    link.token,
    view,
    episode=link.options["episode"] or None,
    context=min(link.options["context"], run.env.size.shown_contexts - 1),
    look=link.options["look"],
    hide_truth=link.options["hide_truth"],
    query=race_query(runs) | {k: v for k, v in link.query.items() if k in ("view", "hide_truth")},
    note=link.note,
    paint=link.setter(run.env.kind.painting) if run.env.kind.painting else None,
    advise=partial(run_controls.take_advice, link),
)


def about_run() -> str:
    """Return one line on the order of contexts, or else on the world."""
    if run.env.units:
        return order_words(run.order) or f"Values are in {run.env.units}."
    return order_words(run.order) or run.env.kind.gist or run.agent.kind.summary


if view != "full":
    shell.bare(larger=view == "present", above=100)

with st.container(horizontal=True, vertical_alignment="center", key="heading"):
    names = " against ".join(one.agent.title for one in runs)
    title = f"**{markdown(run.env.title)} · {markdown(names)}**"
    if view == "full":
        st.markdown(f"{title} &nbsp;{markdown(about_run())}", width="stretch")
        share.menu(SLOT, runs, viewing)
        st.button("Present", on_click=link.change, args=({"view": "present"},))
    elif view == "present":
        st.markdown(title, width="stretch")
        run_controls.presenter_controls(link)
        run_controls.hide_truth(link)
        st.button("Leave", on_click=link.change, args=({"view": "full"},))

player(SLOT, runs, viewing)

# After the player, whose first frame should not wait for the sidebar.
before = st.session_state.get("last-run")
if view == "full":
    if before and before.key != run.key:
        time.sleep(HEAD_START)
    with st.sidebar:
        run_controls.sidebar(link, partial(knobs.explained, link))
if view != "embed":
    ahead.prepare(partial(neighbours, run, before))
    st.session_state["last-run"] = run
