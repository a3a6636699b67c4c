"""Sweep: what one or two parameters do to the regret."""

from functools import partial

import streamlit as st

from cmdp_core.links.experiments import SWEEP
from cmdp_core.links.reader import HOME
from cmdp_ui.controls import experiment_controls
from cmdp_ui.controls.state import Link
from cmdp_ui.controls.sweep_controls import sweep_controls
from cmdp_ui.views import experiment_views, progress, shell

shell.guard(__file__)

link = Link("sweep", SWEEP.read, SWEEP.query, (), HOME)
saved = experiment_controls.sidebar(link, sweep_controls)

st.subheader("What does this setting do to the regret?")
if saved:
    experiment_views.show_saved(saved)
else:
    progress.run_and_draw(
        "sweep", link.value, partial(experiment_views.show_sweep, experiment=link.value)
    )
