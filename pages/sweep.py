"""Sweep: what one or two parameters do to the regret."""

from functools import partial

import streamlit as st

from cmdp_core.experiments.config import BOTH_BONUSES
from cmdp_core.links.queries import experiment_query
from cmdp_core.links.reader import HOME
from cmdp_ui.controls import experiment_controls
from cmdp_ui.controls.state import Link
from cmdp_ui.controls.sweep_controls import BONUS_VALUES, sweep_controls
from cmdp_ui.views import experiment_views, progress, shell

shell.guard(__file__)

SWEEPS = {BOTH_BONUSES: ",".join(map(str, BONUS_VALUES)), "episodes": "250,500,1000,2000"}
START = HOME | {
    f"sweep.{BOTH_BONUSES}": "0,1e-6,4e-6,1.5e-5,4e-5,1e-4,4e-4,2e-3,1e-2,0.1,1",
    "seeds": "5",
}
link = Link(
    "sweep",
    lambda reader: reader.experiment("uc3rl", SWEEPS),
    experiment_query,
    (),
    START,
)
saved = experiment_controls.sidebar(link, sweep_controls)

st.subheader("What does this knob do?")
if saved:
    experiment_views.show_saved(saved)
else:
    progress.run_and_draw(
        "sweep", link.value, partial(experiment_views.show_sweep, experiment=link.value)
    )
