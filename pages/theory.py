"""Theory: the papers' statements checked on a run, their bounds, and our readings."""

from typing import Literal

import streamlit as st

from cmdp_core.experiments.specs import EPISODES, PRESETS, SEED
from cmdp_core.theory.statements import READINGS
from cmdp_core.theory.study import Study
from cmdp_ui import shell, text, theory_views, widgets
from cmdp_ui.state import Link, option

shell.guard(__file__)

TABS = {
    "statements": "Statements",
    "bounds": "Bounds",
    "calculator": "Calculator",
    "readings": "Where the papers disagree",
}
OPTIONS = (option("tab", "statements", Literal["statements", "bounds", "calculator", "readings"]),)
link = Link("theory", Study.read, Study.query, OPTIONS)
study, tab = link.value, link.options["tab"]

with st.sidebar:
    widgets.env_picker(link, study.env, [], lambda key: True)
    st.radio("Bonuses", PRESETS, horizontal=True, **link.field("preset", study.preset))
    for spec, value in (
        (Study.COUNTERFACTUAL, study.counterfactual),
        (EPISODES, study.episodes),
        (SEED, study.seed),
    ):
        widgets.parameter(link, spec.name, spec, value)
    with st.expander("Environment settings"):
        widgets.env_parameters(link, study.env, [])

st.segmented_control(
    "Section",
    TABS,
    format_func=TABS.__getitem__,
    required=True,
    label_visibility="collapsed",
    **link.option("tab"),
)
if tab == "statements":
    theory_views.statements(study)
elif tab == "bounds":
    theory_views.bounds(study)
elif tab == "calculator":
    theory_views.calculator(study)
else:
    headings = ("Where", "What the paper prints", "Our reading")
    text.table([dict(zip(headings, reading, strict=True)) for reading in READINGS])
