"""The presets of the bonuses, as the page's callbacks apply them."""

import sys

import pytest
from streamlit.testing.v1 import AppTest

from cmdp_core.agents.registry import group_of
from cmdp_core.agents.uniform import Uniform


@pytest.fixture(autouse=True)
def main_module(monkeypatch):
    """Restore the main module. Streamlit replaces it, and processes that start later run it."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


def page_whose_run_stops_before_the_presets():
    from unittest.mock import patch

    import streamlit as st

    from cmdp_ui.controls import widgets
    from cmdp_ui.controls.state import Link

    def as_link(runs):
        return {"env": "traffic", "agent": runs[0].agent.name}

    def read():
        return Link("test", lambda reader: [reader.run()], as_link, start={"env": "traffic"})

    earlier = read()
    widgets.presets(earlier, 0, str)
    if not st.session_state.get("drawn"):
        earlier.change({"env": "traffic", "agent": "linear-i"})
        with patch("streamlit.container"):  # whose key may be used only once in a run
            read()  # the next run, which a click interrupts
    st.session_state.drawn, st.session_state.params = True, earlier.value[0].agent.given


def test_a_preset_is_that_of_the_algorithm_chosen_just_before():
    app = AppTest.from_function(page_whose_run_stops_before_the_presets, default_timeout=60).run()
    app.button_group[0].set_value("Paper").run()
    assert not app.exception and app.session_state.params == {
        "reward_bonus": 1,
        "dynamics_bonus": 1,
        "ridge": 1,
    }


def compare_whose_run_stops_before_the_sidebar():
    from unittest.mock import patch

    import streamlit as st

    from cmdp_core.links.experiments import COMPARE
    from cmdp_ui.controls import experiment_controls
    from cmdp_ui.controls.state import Link

    def read():
        start = {"env": "traffic", "agents": "uc3rl"}
        return Link("test", COMPARE.read, COMPARE.query, start=start)

    earlier = read()
    experiment_controls.sidebar(earlier)
    if not st.session_state.get("drawn"):
        earlier.change({"agents": "linear-i"})
        with patch("streamlit.container"):
            read()
    st.session_state.drawn = True
    st.session_state.agents = {one.name: one.given for one in earlier.value.agents.values()}


@pytest.mark.parametrize(
    ("label", "click", "agents"),
    [
        ("Bonus", "Paper", {"linear-i": {"reward_bonus": 1, "dynamics_bonus": 1, "ridge": 1}}),
        (group_of(Uniform), ["uniform"], {"linear-i": {}, "uniform": {}}),
    ],
)
def test_a_click_on_compare_keeps_the_agent_chosen_just_before(label, click, agents):
    app = AppTest.from_function(compare_whose_run_stops_before_the_sidebar, default_timeout=60)
    (control,) = (one for one in app.run().button_group if one.label == label)
    control.set_value(click).run()
    assert not app.exception and app.session_state.agents == agents
