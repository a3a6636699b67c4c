"""Environments: each world's story, moves, optimal policy, class and assumptions."""

import streamlit as st

from cmdp_core.charts import world
from cmdp_core.envs.assumptions import assumptions
from cmdp_core.links.queries import env_query, following
from cmdp_core.links.reader import HOME, Reader
from cmdp_core.player.survey import survey
from cmdp_ui import text
from cmdp_ui.controls import uploads, widgets
from cmdp_ui.controls.state import Link, option
from cmdp_ui.views import mount, shell

shell.guard(__file__)

OPTIONS = (option("context", 0, low=0), option("step", 1, low=1), option("action", -1, low=-1))
link = Link("environments", Reader.env, env_query, OPTIONS, HOME, lambda env: following(env, []))
spec, env = link.value, link.value.build()
context = min(link.options["context"], len(env.contexts) - 1)
step = min(link.options["step"], env.horizon)
action = min(link.options["action"], env.n_actions - 1)

with st.sidebar:
    widgets.env_picker(link, spec, forget=[one.name for one in OPTIONS])
    with st.expander("Settings"):
        widgets.env_parameters(link, spec, [])
    uploads.uploader(link)
    uploads.template_buttons(env)

with st.container(gap="xsmall"):
    uploads.upload_error()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(text.markdown(env.title), width="stretch")
        query = env_query(spec) | ({"context": str(context)} if context else {})
        st.page_link(shell.page_path("Live"), label="**Open in Live →**", query_params=query)
    st.markdown(text.markdown(env.story))
    if env.units:
        st.caption(f"Values are in {env.units}.")
    if env.size.moves:
        st.caption("Learners with a fitted class are told where each move can lead.")
    if env.notices:
        st.info("  \n".join(map(text.markdown, env.notices)))

if (clicked := mount.world("picture", survey(env, context))) is not None:
    link.change({"context": clicked})
    st.rerun()
first, second, third = st.columns([2, 2, 1])
first.selectbox("Context", **link.choice("context", context, dict(enumerate(env.context_labels))))
movers = {-1: "the optimal policy"} | {at: f"always {name}" for at, name in enumerate(env.actions)}
second.selectbox("Draw the moves of", **link.choice("action", action, movers))
third.selectbox("At step", **link.choice("step", step, range(1, env.horizon + 1)))
moves = world.moves_chart(env, context, step - 1, None if action < 0 else action)
mount.charts("world", [moves, world.policy_chart(env, context)], (3, 2))

values, table = st.columns(2, gap="medium")
with values:
    mount.charts("values", [world.values_chart(env, context)])
with table:
    st.markdown("#### The papers' assumptions")
    text.table(assumptions(env))

if env.listed:
    st.markdown("#### How the candidates differ")
    boasts = " Each also promises a prize where there is none." * (
        link.query.get("decoys") == "boastful"
    )
    st.markdown(text.markdown(env.decoys + boasts))
    mount.charts("class", world.class_charts(env, context), (1, 1))
