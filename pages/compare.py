"""Compare: several agents on one environment, over paired seeds."""

from functools import partial
from typing import Literal

import streamlit as st

from cmdp_core.charts.comparison import X_AXES, Y_AXES
from cmdp_core.charts.style import agent_title
from cmdp_core.experiments.results import Results, View
from cmdp_core.experiments.stored import stored_config
from cmdp_core.links.experiments import COMPARE
from cmdp_core.links.reader import HOME
from cmdp_core.runs.order import RANDOM
from cmdp_ui.controls import experiment_controls
from cmdp_ui.controls.state import Link, option
from cmdp_ui.views import experiment_views, progress, shell

shell.guard(__file__)

OPTIONS = (
    option("x", "episodes", Literal["episodes", "trajectories", "steps"]),
    option("log", True),
    option("baseline", ""),
)
link = Link("compare", COMPARE.read, COMPARE.query, OPTIONS, HOME)
experiment = link.value
saved = experiment_controls.sidebar(link)

labels = saved.labels if saved else list(experiment.agents)
# A link names the baseline by its label or its place. The place outlasts a change of its settings.
places = {f"#{at}" if str(at) in labels else str(at): label for at, label in enumerate(labels, 1)}
given, usual = link.options["baseline"], saved or Results(stored_config(experiment), [])
by_place = {f"{sign}{at}": label for at, label in enumerate(labels, 1) for sign in ("", "#")}
baseline = given if given in labels else by_place.get(given, usual.baseline)
y = "gap" if experiment.gap and (not saved or saved.config["gap"]) else "regret"
if saved:
    several_worlds = "envs" in saved.config
    rolls_in = any(record.trajectories > 1 for record in saved.records)
else:
    several_worlds = bool(experiment.more)
    rolls_in = any(one.kind.rolls_in for one in experiment.agents.values())
x = link.options["x"]
x_axes = {k: title for k, title in X_AXES.items() if k != "trajectories" or rolls_in or k == x}

with st.container(horizontal=True, vertical_alignment="bottom"):
    st.subheader("Which is better?", width="stretch")
    if not (saved and saved.sweep):  # whose charts have axes of their own
        st.selectbox(
            "Horizontal axis",
            help="A trajectory is one pass through the world. An episode of Model II has H.",
            width=180,
            **link.choice("x", x, x_axes),
        )
        if not saved or saved.config["gap"]:
            st.selectbox(
                "Vertical axis",
                help="Regret is the expected reward lost beside the optimal policy, in the "
                "contexts that came. The gap averages that loss over all contexts, and takes "
                "longer to compute.",
                width=240,
                **link.choice("y", y, Y_AXES, lambda new: link.change({"gap": new == "gap"})),
            )
        if len(labels) > 1 and not several_worlds:
            titles = {place: agent_title(label) for place, label in places.items()}
            st.selectbox(
                "Baseline",
                help="The agent that the table compares the others with.",
                width=180,
                **link.choice("baseline", list(places)[labels.index(baseline)], titles),
            )
        st.toggle("Log axes", **link.bind("log", link.options["log"]))

view = {"x": x, "y": y, "log": link.options["log"], "baseline": baseline}
if saved:
    experiment_views.show_saved(saved, **view)
else:
    comparable = not several_worlds and experiment.order == RANDOM
    single = experiment_views.single_policy_regret(experiment.env) if comparable else None
    draw = partial(experiment_views.show_comparison, **view)
    progress.run_and_draw("compare", experiment, draw, View(baseline=baseline, single=single))
