"""The panel under a paused player: what happened inside that episode."""

import html
import re

import streamlit as st

from cmdp_core.charts import inside, style
from cmdp_core.player.narration import narrate
from cmdp_core.player.reel import Reel
from cmdp_ui.views import mount


def show(reel: Reel, number: int, show_truth: bool) -> None:
    """Rebuild episode `number`, and explain it."""
    tape, env = reel.tape, reel.env
    with tape.lock:
        moment = tape.before(number)
        assert moment is not None
        sim = moment.sim.copy()
        visits = tape.tally(moment, sim.context_of(number))[1].copy()
    episode, colour = sim.step(), style.agent_colour(tape.spec.agent.name)
    said = episode.explanation

    st.subheader(f"Inside episode {number:,}")
    story, decision = st.columns(2, gap="medium")
    steps = narrate(env, tape.agent, episode, show_truth)
    items = "".join(f"<li><b>{heading}.</b> {html.escape(words)}</li>" for heading, words in steps)
    items = re.sub(r"β_(\w)", r"β<sub>\1</sub>", items)
    story.html(f'<ol class="cl-steps">{items}</ol>')
    with decision:
        left, right = st.columns(2)
        step = left.selectbox(
            "Step", range(env.horizon), format_func=lambda h: str(h + 1), key=f"step-{env.horizon}"
        )
        state = right.selectbox(
            "State",
            [-1, *reel.grid.states.middle.tolist()],
            format_func=lambda s: "where it was" if s < 0 else env.states[s],
            key=f"state-{hash(env.states)}",
        )
        if episode.plan.model is not None:
            where = int(episode.samples.states[step]) if state < 0 else state
            mount.charts("why", [inside.why_chart(env, episode, step, where)], lazy=True)

    charts = inside.walk_charts(env, episode, colour)
    charts += inside.oracle_charts(env, episode, step, show_truth)
    if said.counts is not None:
        charts += inside.count_charts(env, episode, visits * (not env.space.continuous), colour)
    if said.spectrum:
        charts.append(inside.spectrum_chart(episode, step, colour))
    mount.charts("inside", charts, (1, 1), lazy=True)
