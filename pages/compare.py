"""Compare: several agents on one environment, over paired seeds."""

from functools import partial
from typing import Literal

import streamlit as st

from cmdp_core.charts.comparison import X_AXES, Y_AXES
from cmdp_core.charts.style import agent_title
from cmdp_core.envs.single_policy import single_regret
from cmdp_core.experiments.results import Results, View
from cmdp_core.experiments.stored import stored_config
from cmdp_core.links.experiments import COMPARE
from cmdp_core.links.reader import HOME
from cmdp_core.runs.order import RANDOM
from cmdp_ui.controls import experiment_controls
from cmdp_ui.controls.state import Link, option
from cmdp_ui.server.work import small_world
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
lacks_gap = saved is not None and not saved.config["gap"]
y = "gap" if experiment.gap and not lacks_gap else "regret"

heading, across, up, rival, scale = st.columns([2.3, 2, 2.7, 2, 1.5], vertical_alignment="bottom")
heading.subheader("Which is better?")
across.selectbox(
    "Across",
    help="An episode of Model II is H trajectories.",
    **link.choice("x", link.options["x"], X_AXES),
)
up.selectbox(
    "Up",
    help="Deng's gap plans for every context in every episode, so it takes longer.",
    disabled=lacks_gap,
    **link.choice("y", y, Y_AXES, lambda new: link.change({"gap": new == "gap"})),
)
rival.selectbox(
    "Baseline",
    disabled=bool(experiment.more),
    **link.choice(
        "baseline",
        list(places)[labels.index(baseline)],
        {at: agent_title(k) for at, k in places.items()},
    ),
)
scale.toggle("Log axes", **link.bind("log", link.options["log"]))

view = {"x": link.options["x"], "y": y, "log": link.options["log"], "baseline": baseline}
if saved:
    experiment_views.show_saved(saved, **view)
else:
    alone = small_world(experiment.env) and not experiment.more and experiment.order == RANDOM
    shown = View(baseline=baseline, single=single_regret(experiment.env.build()) if alone else None)
    draw = partial(experiment_views.show_comparison, **view)
    progress.run_and_draw("compare", experiment, draw, shown)
