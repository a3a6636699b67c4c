"""The bonus of a live run: one slider in the world's units, or the paper's two multipliers."""

from functools import partial
from typing import Any

import streamlit as st

from cmdp_core.agents.options import BONUSES
from cmdp_core.agents.uc3rl import UC3RL
from cmdp_core.common.words import number
from cmdp_core.experiments import knobs
from cmdp_core.experiments.knobs import Stop
from cmdp_core.links.queries import agent_key, env_key
from cmdp_core.runs.bonus_size import bonus_words, follows_data
from cmdp_core.runs.specs import RunSpec
from cmdp_ui import text
from cmdp_ui.controls import widgets
from cmdp_ui.controls.state import Link

Race = Link[list[RunSpec]]
BONUS = "Bonus"
# Half a decade apart, after 0.
_MULTIPLIERS = (0.0, *(float(f"{d}e{power}") for power in range(-7, 1) for d in (1, 3)), 10.0)


def move_to(link: Race, other: RunSpec) -> None:
    """Give the settings that another run was given, and hand back those that it was not."""

    def given(run: RunSpec) -> dict[str, Any]:
        of_agent = {agent_key(k, run.env): v for k, v in run.agent.given_values().items()}
        of_env = {env_key(name): run.env.values()[name] for name in run.env.given}
        return of_env | of_agent | {"episodes": run.episodes}

    old, new = given(link.value[0]), given(other)
    changes = {key: value for key, value in new.items() if old.get(key) != value}
    link.change(changes, lambda key: key in new or key not in old)


def bonus_stops(run: RunSpec, few: bool = False) -> list[Stop]:
    """Return the positions of the one slider."""
    return knobs.bonus_stops(run, widgets.preset_changes(run.agent, run.env, "Paper"), few)


def slider(link: Race) -> None:
    """Show one slider for both bonuses, labelled by what an untried action is worth."""
    run = link.value[0]
    runs = {stop.label: stop.run for stop in bonus_stops(run)}
    now = next(label for label, one in runs.items() if one.key == run.key)
    bound = link.choice("bonus", now, list(runs), lambda to: move_to(link, runs[to]), "value")
    st.select_slider(BONUS, **bound)


def presets_and_size(link: Race) -> None:
    """Show the presets as the slider's marks, and say how large the bonus is."""
    run = link.value[0]
    with st.container(key="marks"):
        widgets.presets(link, 0, partial(agent_key, env=run.env))
    st.caption(bonus_words(run))


def two_sliders(link: Race, explained: widgets.Around) -> None:
    """Show the two multipliers of the paper's coefficients, on a logarithmic scale."""
    run = link.value[0]
    for name in BONUSES:
        spec, value = run.agent.specs()[name], getattr(run.agent.params, name)
        values = sorted({*(x for x in _MULTIPLIERS if number(x) != number(value)), value})
        stops = {x: f"{number(x)} × paper" if x else "none" for x in values}
        with explained(f"agent.{name}"):
            st.select_slider(
                text.with_symbols(f"{spec.label}, {spec.symbol}"),
                **link.choice(agent_key(name, run.env), value, stops, keyword="value"),
            )
    alike = " Below their caps both have one shape, so only their sum matters."
    kind = run.agent.kind
    rescaled = " These are starting values, which the data rescale." if follows_data(run) else ""
    st.caption(
        "One covers the uncertainty about rewards, and the other that about transitions."
        + (alike if issubclass(kind, UC3RL) and not kind.has_own_bonus() else "")
        + rescaled
    )
