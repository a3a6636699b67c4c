"""The link and the controls of the Algorithms page."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any, Literal

import streamlit as st

from cmdp_core.agents.registry import ALGORITHMS
from cmdp_core.boxes.episode import OPENING_EPISODE, TINY
from cmdp_core.boxes.models import PLAYED, PRESETS
from cmdp_core.common import limits
from cmdp_core.common.errors import InputError
from cmdp_core.common.words import number
from cmdp_core.links.queries import agent_key, race_query
from cmdp_core.links.reader import HOME
from cmdp_core.runs.specs import RunSpec
from cmdp_ui.controls import run_controls, widgets
from cmdp_ui.controls.state import Link, option
from cmdp_ui.server.work import small_world

POSITION = {
    "line": option("line", ""),
    "round": option("round", 0, low=0),
    "step": option("step", 0, low=0),
}
OPTIONS = (
    option("view", "box", Literal["box", "models"]),
    option("present", False),
    option("episode", OPENING_EPISODE, low=1, high=limits.LIVE_EPISODES),
    option("context", -1, low=-1, high=limits.CONTEXTS - 1),
    option("place", -1, low=-1),
    option("action", -1, low=-1),
    option("served", PRESETS[0]),
    option("played", PLAYED, low=1, high=limits.LIVE_EPISODES - 1),
    *POSITION.values(),
)
OF_ONE_WORLD = ("context", "place", "action", "served")
_RIDGES = tuple(float(f"{digit}e{power}") for power in range(-6, 1) for digit in (1, 3))
_LISTED_CONTEXTS = 500


class PageLink(Link[list[RunSpec]]):
    """The page's link. Unlike Live's, it stays at its episode when a setting changes."""

    def __init__(self) -> None:
        if st.query_params and "env" not in st.query_params:  # it means the sea, and not the river
            st.query_params.update(HOME)
        super().__init__("algorithms", lambda reader: reader.race()[:1], race_query, OPTIONS, HOME)

    @property
    def episode(self) -> int:
        """The episode to show, which is one of the run's."""
        return int(min(self.options["episode"], self.value[0].episodes))

    @property
    def context(self) -> int:
        """The context to suppose, which is one of the world's, or −1 for the episode's own."""
        return int(min(self.options["context"], self.value[0].env.size.shown_contexts - 1))

    def change(self, changes: Mapping[str, Any], keep: Callable[[str], bool] | None = None) -> None:
        """Propose new values. Another learner has other lines, so its box opens anew."""

        def kept(key: str) -> bool:
            return (not keep or keep(key)) and not ("agent" in changes and key in POSITION)

        super().change({"episode": self.options["episode"], **changes}, kept)

    def note_position(self, position: Mapping[str, Any]) -> None:
        """Record the line and the turns of its loops that the browser shows."""
        for name, spec in POSITION.items():
            with suppress(InputError):
                self.note(name, spec.check(position.get(name, spec.default)))


def box_sidebar(link: PageLink) -> None:
    """Show the knobs of the run, and which of its episodes to look at."""
    run_controls.main_controls(link, lambda _: nullcontext(), OF_ONE_WORLD)
    ridge_slider(link)
    run, env = link.value[0], link.value[0].env
    st.number_input("Episode", 1, run.episodes, **link.bind("episode", link.episode))
    if env.size.shown_contexts <= _LISTED_CONTEXTS and small_world(env):
        names = {-1: "The episode's own"} | dict(enumerate(env.build().context_labels))
        st.selectbox("Context", **link.choice("context", link.context, names))
    run_controls.folded_settings(link, lambda _: nullcontext(), race=False)


def ridge_slider(link: PageLink) -> None:
    """Show the ridge, if the learner has one."""
    run = link.value[0]
    if "ridge" in run.agent.kind.Params.specs():
        ridge = run.agent.values()["ridge"]
        values = sorted({*(x for x in _RIDGES if number(x) != number(ridge)), ridge})
        stops = {value: number(value) for value in values}
        key = agent_key("ridge", run.env)
        st.select_slider("Ridge", **link.choice(key, ridge, stops, keyword="value"))


def models_sidebar(link: PageLink) -> None:
    """Show the world that the three model types share, and for how long they play."""
    run = link.value[0]
    widgets.env_picker(link, run.env, [run.agent], lambda _, *key: agent_key(*key), OF_ONE_WORLD)
    played = link.options["played"]
    stops = sorted({1, 3, 10, 30, 100, PLAYED, 1000, played})
    st.select_slider("Episodes played", **link.choice("played", played, stops, keyword="value"))
    run_controls.horizon_slider(link)
    if run.agent.name in ALGORITHMS:
        widgets.oracle_picker(link, run.agent, run.env, partial(agent_key, env=run.env))


def world_switch(link: PageLink) -> None:
    """Show the button that goes to the tiny world, or back to the sea."""
    tiny = all(link.query.get(key) == TINY[key] for key in ("env", "states", "horizon"))
    changes = HOME | {"episode": OPENING_EPISODE} if tiny else TINY
    st.button(
        "Back to the sea" if tiny else "Tiny world",
        help=None if tiny else "Two states, two actions and two steps, to check by hand.",
        on_click=link.change,
        args=(changes, lambda key: key in ("agent", "present", "line")),
    )
