"""Sweep: what one or two parameters do to the regret."""

from functools import partial

import streamlit as st

from cmdp_core.experiments.config import BOTH_BONUSES
from cmdp_core.experiments.links import experiment_query
from cmdp_ui import experiment_controls, experiment_views, progress, shell
from cmdp_ui.state import Link
from cmdp_ui.sweep_controls import BONUS_VALUES, sweep_controls

shell.guard(__file__)

SWEEP = {BOTH_BONUSES: ",".join(map(str, BONUS_VALUES))}
link = Link("sweep", lambda reader: reader.experiment("uc3rl", SWEEP), experiment_query)

with st.sidebar:
    sweep_controls(link)
    experiment_controls.main_controls(link)
    experiment_controls.folded_controls(link)
    saved = experiment_controls.opened_results()

st.subheader("What does this knob do?")
if saved:
    experiment_views.show_saved(saved)
else:
    progress.run_and_draw(link.value, partial(experiment_views.show_sweep, experiment=link.value))
