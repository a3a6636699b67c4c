"""The panel under a paused player: what happened inside that episode."""

import html
import re
from collections.abc import Callable

import streamlit as st

from cmdp_core.player.inside import Inside
from cmdp_core.runs.specs import RunSpec
from cmdp_ui.text import markdown
from cmdp_ui.views import mount


def show(run: RunSpec, number: int, look: Callable[[int, int], Inside], supposed: bool) -> None:
    """Explain episode `number`. `look` is given the step and the state that the viewer has chosen.

    A `supposed` context is one that the viewer has put in place of the episode's own.
    """
    size, chosen = run.env.size, st.session_state
    step_key, state_key = f"step-{size.horizon}", f"state-{run.env.name}-{size.states}"
    found = look(chosen.get(step_key, 0), chosen.get(state_key, -1))
    stamp = f"Episode {number:,}, {found.context}, of {run.stamp}"

    suppose = f", supposing {markdown(found.context)}" if supposed else ""
    st.subheader(f"Inside episode {number:,}{suppose}")
    story, decision = st.columns(2, gap="medium")
    items = "".join(
        f"<li><b>{html.escape(heading)}.</b> {html.escape(words)}</li>"
        for heading, words in found.steps
    )
    items = re.sub(r"β_(\w)", r"β<sub>\1</sub>", items)
    story.html(f'<ol class="cl-steps">{items}</ol>')
    if found.why:
        with decision:
            left, right = st.columns(2)
            left.selectbox(
                "Step", range(size.horizon), format_func=lambda h: str(h + 1), key=step_key
            )
            names = {-1: "where it was"} | found.states
            right.selectbox("State", list(names), format_func=names.__getitem__, key=state_key)
            mount.charts("why", [found.why], stamp, lazy=True)
    mount.charts("inside", found.charts, stamp, (1, 1), lazy=True)
