"""Live: watch one algorithm learn."""

from functools import partial
from typing import Literal

import streamlit as st

from cmdp_core.common import limits
from cmdp_core.export.code import run_code
from cmdp_core.export.offline import run_html
from cmdp_core.links.queries import run_following, run_query
from cmdp_core.links.reader import HOME, Reader
from cmdp_ui.controls import run_controls
from cmdp_ui.controls.state import Link, option, upload
from cmdp_ui.text import markdown
from cmdp_ui.views import shell
from cmdp_ui.views.player import player

shell.guard(__file__)

OPTIONS = (
    option("view", "full", Literal["full", "present", "embed"]),
    option("hide_truth", False),
    option("context", 0, low=0, high=limits.CONTEXTS - 1),
    option("episode", 0, low=0, high=limits.LIVE_EPISODES),
)
# To Streamlit `embed` is no setting, but a link that has one still means the river.
start = None if st.context.is_embedded else HOME
link = Link("live", Reader.run, run_query, OPTIONS, start, run_following)
run, hide_truth = link.value, link.options["hide_truth"]
view = "embed" if st.context.is_embedded else link.options["view"]
last_context = len(run.env.build().contexts) - 1
context = min(link.options["context"], last_context)


@st.dialog("The code of this run", width="medium")
def show_code() -> None:
    """Python that gives the same regret."""
    table = upload()
    st.code(run_code(run, table.name if table else ""), language="python")


if view != "full":
    shell.bare(larger=view == "present")

with st.container(horizontal=True, vertical_alignment="center", wrap=False):
    if view != "embed":
        where = markdown(run.env.kind.title)
        about = f"on {where}" if view == "present" else markdown(run.agent.kind.summary)
        st.markdown(f"**{markdown(run.agent.title)}** &nbsp;{about}", width="stretch")
        st.toggle("Hide the truth", **link.bind("hide_truth", hide_truth))
        label, other = ("Present", "present") if view == "full" else ("Leave", "full")
        st.button(label, on_click=link.change, args=({"view": other},))

player(
    "live",
    run,
    token=link.token,
    mode=view,
    episode=link.options["episode"] or None,
    context=context,
    hide_truth=hide_truth,
    link_options={k: v for k, v in link.query.items() if k in ("view", "hide_truth")},
    on_context=partial(link.note, "context"),
)

# After the player, whose first frame should not wait for the controls.
if view == "full":
    with st.sidebar:
        run_controls.main_controls(link)
        # Built only when open, which shortens every other change.
        with (more := st.expander("More settings", key="more", on_change="rerun")):
            if more.open:
                run_controls.more_controls(link)
        with st.expander("Take it away"):
            chosen = partial(link.current, "context")
            st.download_button(
                "Download as one HTML file",
                lambda: run_html(run, min(int(chosen()), last_context), hide_truth),
                "run.html",
                help="The same player, with no server and no network.",
                on_click="ignore",
                width="stretch",
            )
            if st.button("Show the code", width="stretch"):
                show_code()
            st.caption("To embed a run in a course page, add `&embed=true` to its link.")
