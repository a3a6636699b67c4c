"""Theory: the papers' statements checked on a run, their bounds, and our readings."""

from functools import partial
from typing import Literal

import streamlit as st

from cmdp_core.links.queries import agent_key
from cmdp_core.links.study import SWITCHES, Study
from cmdp_core.runs.agent_spec import PRESETS
from cmdp_core.runs.specs import EPISODES, SEED
from cmdp_core.theory.statements import READINGS
from cmdp_ui import text
from cmdp_ui.controls import given, widgets
from cmdp_ui.controls.state import Link, option
from cmdp_ui.views import shell, theory_views

shell.guard(__file__)

TABS = {
    "statements": "Statements",
    "bounds": "Bounds",
    "calculator": "Calculator",
    "readings": "Slips in the papers",
}
OPTIONS = (option("tab", "statements", Literal["statements", "bounds", "calculator", "readings"]),)
# Here every statement applies: p_min > 0, and H > 10.
link = Link("theory", Study.read, Study.query, OPTIONS, {"env": "traffic", "horizon": "12"})
study, tab = link.value, link.options["tab"]

with st.sidebar:
    widgets.env_picker(link, study.env, [study.learner], lambda _, name, new: agent_key(name, new))
    key_of = partial(agent_key, env=study.env)
    widgets.oracle_picker(link, study.learner, study.env, key_of)
    st.radio("Bonuses", horizontal=True, **link.choice("preset", study.preset, PRESETS))
    for spec, value in (
        (Study.COUNTERFACTUAL, study.counterfactual),
        (EPISODES, study.episodes),
        (SEED, study.seed),
    ):
        if spec is not Study.COUNTERFACTUAL or not study.learner.fitted:
            widgets.parameter(link, spec.name, spec, value)
    given.settings(link, study.env, [(study.learner, key_of, "")])
    with st.expander("More settings"):
        widgets.order_picker(link, study.order, study.env)
        for name, spec in SWITCHES.items():  # of the linear models, where those can run
            if study.env.size.blocks and (name != "rewards" or study.learner.fitted):
                widgets.parameter(link, key_of(name), spec, study.switches.get(name, spec.default))
        widgets.agent_parameters(link, study.learner, study.env, key_of)
        widgets.env_parameters(link, study.env, [])

st.segmented_control(
    "Section",
    required=True,
    label_visibility="collapsed",
    **link.choice("tab", tab, TABS, keyword="default"),
)
if study.env.units:
    st.caption(
        "The theorems need rewards from 0 to 1, so this page is on that scale, not in yours."
    )
if tab == "statements":
    theory_views.statements(study)
elif tab == "bounds":
    theory_views.bounds(study)
elif tab == "calculator":
    theory_views.calculator(link)
else:
    headings = ("Where", "What the paper prints", "Our reading")
    text.table([dict(zip(headings, reading, strict=True)) for reading in READINGS])
