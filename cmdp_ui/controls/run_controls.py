"""The sidebar of Live: the controls of one run."""

from functools import partial

import streamlit as st

from cmdp_core.agents.registry import AGENTS, ALGORITHMS
from cmdp_core.common.words import duration, number
from cmdp_core.links.queries import agent_key
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.specs import EPISODES, SEED, RunSpec
from cmdp_ui.controls import widgets
from cmdp_ui.controls.state import Link
from cmdp_ui.server.shared import reel_of
from cmdp_ui.text import with_symbols

_MODEL_TYPES = {"uc3rl": "General · UC³RL"}
_LONG_SECONDS = 20  # a run slower than its playback


def main_controls(link: Link[RunSpec]) -> None:
    """The few controls that are always in view."""
    run = link.value
    env, agent = run.env, run.agent
    key_of = partial(agent_key, env=env)
    types = {
        name: _MODEL_TYPES.get(name, title)
        for name, title in widgets.runnable(env).items()
        if name in (*ALGORITHMS, agent.name)
    }
    st.radio(
        "Model type",
        captions=[f"${AGENTS[name].equation}$" if AGENTS[name].equation else "" for name in types],
        **link.choice("agent", agent.name, types, partial(_switch_agent, link)),
    )
    widgets.env_picker(link, env, [agent], lambda _, name, new: agent_key(name, new), ["context"])
    widgets.oracle_picker(link, agent, env, key_of)
    horizon, episodes, seed = st.columns([1.05, 1.2, 0.8], gap="xsmall")
    with horizon:
        st.number_input("Horizon, H", step=1, **link.bind("horizon", env.params.horizon))
    with episodes:
        st.number_input(EPISODES.title, step=500, **link.bind("episodes", run.episodes))
    with seed:
        st.number_input(SEED.title, step=1, **link.bind("seed", run.seed))
    if agent.has_bonuses:
        widgets.presets(link, agent, env, key_of)
        widgets.bonus_sliders(link, agent, key_of)
    if coefficients := reel_of(run).coefficients:
        listed = ", ".join(f"{symbol} = {number(value)}" for symbol, value in coefficients.items())
        st.caption(with_symbols(f"In episode 1: {listed}."))
    if run.seconds > _LONG_SECONDS:
        st.info(f"Simulating all of this run takes {duration(run.seconds)}.")


def more_controls(link: Link[RunSpec]) -> None:
    """All the others."""
    run = link.value
    st.selectbox(
        "Any learner",
        **link.choice(
            "any-agent", run.agent.name, widgets.runnable(run.env), partial(_switch_agent, link)
        ),
    )
    widgets.agent_parameters(link, run.agent, run.env, partial(agent_key, env=run.env))
    widgets.env_parameters(link, run.env, [run.agent], without=["horizon"])


def _switch_agent(link: Link[RunSpec], name: str) -> None:
    """The new agent keeps the oracle if it can, and starts from its values of the preset in use."""
    env, old = link.value.env, link.value.agent
    values = {k: v for k, v in old.chosen(env).items() if k not in old.params.as_dict()}
    values = values if widgets.works(name, env, values) else {}
    new, preset = AgentSpec.of(name, env, values), widgets.current_preset(old, env)
    values |= new.preset(preset, env) if preset and new.has_bonuses else {}
    stale = {agent_key(parameter, env) for parameter in old.values()}
    changes = {agent_key(parameter, env): value for parameter, value in values.items()}
    link.change({"agent": name, **changes}, lambda key: key not in stale)
