"""The presets of the bonuses, as the page's callbacks apply them."""

import sys

from streamlit.testing.v1 import AppTest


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


def test_a_preset_is_that_of_the_algorithm_chosen_just_before(monkeypatch):
    # Streamlit replaces the main module, which processes that start later would run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    app = AppTest.from_function(page_whose_run_stops_before_the_presets, default_timeout=60).run()
    app.button_group[0].set_value("Paper").run()
    assert not app.exception and app.session_state.params == {
        "reward_bonus": 1,
        "dynamics_bonus": 1,
        "ridge": 1,
    }
