"""The two views of the Algorithms page: a box line by line, and the model types side by side."""

from collections.abc import Callable, Hashable
from typing import Any

import streamlit as st

from cmdp_core.boxes.models import PRESETS, side_by_side
from cmdp_core.boxes.trace import Choice
from cmdp_core.charts.style import Json
from cmdp_core.common.errors import InputError
from cmdp_core.runs.specs import RunSpec
from cmdp_ui import text
from cmdp_ui.controls import state, waiting
from cmdp_ui.controls.algorithm_controls import POSITION, PageLink
from cmdp_ui.server import shared, tracing, warm_up
from cmdp_ui.server.work import Work, run_bytes, small_run
from cmdp_ui.views import component

_QUICK_EPISODES = 400  # of a small run, which the server plays itself


def _computed(
    key: Hashable, run: RunSpec, episodes: int, function: Callable[..., Json], *arguments: Any
) -> Json:
    """Return `function(run, *arguments)`, which plays so many episodes, from the shared cache."""
    if small_run(run) and episodes <= _QUICK_EPISODES and warm_up.done.is_set():
        return shared.get(("here", key), lambda: tracing.Answer(function(run, *arguments))).data
    work = Work(function, run, *arguments, needs=run_bytes(run, 3), keeps=(run.key,))
    doing = "Playing the run up to this episode…"
    return dict(waiting.result_of(shared.get(("worker", key), lambda: work), doing))


def _mount(link: PageLink, name: str, key: Hashable, data: Json) -> Any:
    """Show a view, and make whatever the viewer has just chosen in it a change of the link."""
    page = {"id": str(hash(key)), "opened": link.token, "present": link.options["present"]}
    found = component.mount(name, data | page)
    if isinstance(chosen := found.get("clicked"), dict):
        link.change({key: chosen[key] for key in ("place", "action", "served") if key in chosen})
        st.rerun()
    return found


def box(link: PageLink) -> None:
    """Show the link's episode in its learner's box."""
    run, options = link.value[0], link.options
    choice = Choice(link.context, options["place"], options["action"])
    key = "trace", run.key, link.episode, choice
    with st.container():  # so that a progress bar does not move the view
        trace = _computed(key, run, link.episode, tracing.trace, link.episode, choice)
    _stepping(link, key, trace)


@st.fragment
def _stepping(link: PageLink, key: Hashable, trace: Json) -> None:
    """Show a trace, and keep the link at the line to which the viewer has stepped."""
    state.rerun_if_changed()
    with text.no_traceback():
        position = {name: link.options[name] for name in POSITION}
        asked = _mount(link, "box", key, {"trace": trace, "position": position}).get("ask")
        # The browser's last report stays in the component's state, and must count only once.
        if isinstance(asked, dict) and asked != st.session_state.get("box-position"):
            st.session_state["box-position"] = asked
            link.note_position(asked)


def models(link: PageLink) -> None:
    """Show the three model types after the contexts that the link serves."""
    run, served, played = link.value[0], link.options["served"], link.options["played"]
    key = "models", run.env.key, run.agent.given.get("oracle"), run.seed, run.episodes, played
    with st.container():
        try:
            data = _computed((key, served), run, played, side_by_side, served, played)
        except InputError as error:
            if error.field != "served":
                raise
            text.problems([str(error)], "The default is used instead.")
            data = _computed((key, PRESETS[0]), run, played, side_by_side, PRESETS[0], played)
    _mount(link, "models", (key, served), {"models": data})
