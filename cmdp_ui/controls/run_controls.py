"""The sidebar of Live: the controls of one run, and of its rival."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from cmdp_core.agents.options import BONUSES
from cmdp_core.agents.registry import AGENTS, ALGORITHMS
from cmdp_core.common.words import number
from cmdp_core.links.queries import agent_key, race_key
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.specs import EPISODES, SEED
from cmdp_ui.controls import bonus, given, widgets
from cmdp_ui.controls.bonus import Race
from cmdp_ui.server import startup
from cmdp_ui.server.shared import buffer_of
from cmdp_ui.server.work import small_run
from cmdp_ui.text import with_symbols


def main_controls(link: Race, explained: widgets.Around) -> None:
    """The controls that are always in view: the learner's, then the world's."""
    run, *rivals = link.value
    env, agent = run.env, run.agent
    key_of, runnable = partial(agent_key, env=env), widgets.runnable(env)

    def key_there(at: int, name: str, world: EnvSpec) -> str:
        return race_key(name) if at else agent_key(name, world)

    types = {
        name: runnable[name].removeprefix("Linear ") for name in ALGORITHMS if name in runnable
    }
    st.segmented_control(
        "Model type",
        width="stretch",
        help="  \n".join(
            f"**{title}**, ${AGENTS[name].equation}$. {AGENTS[name].summary}"
            for name, title in types.items()
        ),
        **link.choice(
            "agent",
            agent.name if agent.name in types else None,
            types,
            partial(_switch, link),
            "default",
        ),
    )
    if agent.has_bonuses:
        bonus.slider(link, explained)
    else:
        widgets.agent_parameters(link, agent, env, key_of, agent.oracle_specs(), explained)
    horizon, episodes = st.columns(2, gap="small")
    with horizon, explained("env.horizon"):
        st.number_input("Horizon, H", step=1, **link.bind("horizon", env.params.horizon))
    with episodes, explained("episodes"):
        st.number_input(EPISODES.title, step=500, **link.bind("episodes", run.episodes))
    if "resolution" in agent.oracle_specs():
        kind, resolution = st.columns([7, 5], gap="xsmall")
        with kind:
            widgets.oracle_picker(link, agent, env, key_of)
        others = agent.specs().keys() - {"resolution"}
        with resolution:
            widgets.agent_parameters(link, agent, env, key_of, others, explained)
    else:
        widgets.oracle_picker(link, agent, env, key_of)

    widgets.env_picker(link, env, [one.agent for one in link.value], key_there, ["context"])
    widgets.env_sliders(link, env, explained)
    race, seed = st.columns([7, 3], gap="xsmall")
    rival = rivals[0].agent.name if rivals else ""
    race.selectbox(
        "Race against",
        **link.choice("race", rival, {"": "nobody"} | runnable, partial(_race, link)),
    )
    seed.number_input(SEED.title, step=1, **link.bind("seed", run.seed))
    theirs = [(one.agent, race_key, "rival's ") for one in rivals]
    given.settings(link, env, [(agent, key_of, ""), *theirs])


def more_controls(link: Race, explained: widgets.Around) -> None:
    """All the others."""
    run = link.value[0]
    env, agent = run.env, run.agent
    st.selectbox(
        "Any learner",
        **link.choice("any-agent", agent.name, widgets.runnable(env), partial(_switch, link)),
    )
    widgets.order_picker(link, run.order, env, agent)
    key_of = partial(agent_key, env=env)
    in_view = {"resolution", *(BONUSES if agent.has_bonuses else agent.params.as_dict())}
    if agent.has_bonuses:
        bonus.two_sliders(link, explained)
    widgets.agent_parameters(link, agent, env, key_of, in_view, explained)
    if (
        startup.compiled.is_set()
        and small_run(run)
        and (coefficients := buffer_of(run).coefficients)
    ):
        listed = ", ".join(f"{symbol} = {number(value)}" for symbol, value in coefficients.items())
        st.caption(with_symbols(f"In episode 1: {listed}."))
    widgets.env_parameters(link, env, [agent], without=["horizon", *env.kind.sliders])


def rival_controls(link: Race) -> None:
    """The rival's class and parameters."""
    rival = link.value[1]
    widgets.oracle_picker(link, rival.agent, rival.env, race_key)
    if rival.agent.has_bonuses:
        widgets.presets(link, rival.agent, rival.env, race_key)
    widgets.agent_parameters(link, rival.agent, rival.env, race_key)


def _same_class(link: Race, name: str) -> dict[str, object]:
    """The learner's choices of oracle, if the agent `name` can use them."""
    env, agent = link.value[0].env, link.value[0].agent
    values = {k: v for k, v in agent.given_values().items() if k not in agent.params.as_dict()}
    return values if widgets.works(name, env, values) else {}


def _switch(link: Race, name: str | None) -> None:
    """The new agent starts from its own values of the preset in use."""
    if name is None:
        return
    env, old, values = link.value[0].env, link.value[0].agent, _same_class(link, name)
    key_of: Callable[[str], str] = partial(agent_key, env=env)
    new, preset = AgentSpec.of(name, env, values), widgets.current_preset(old, env)
    values |= widgets.preset_changes(new, env, preset)
    stale = set(map(key_of, old.values()))
    link.change(
        {"agent": name} | {key_of(k): v for k, v in values.items()}, lambda key: key not in stale
    )


def _race(link: Race, name: str) -> None:
    values = {race_key(key): value for key, value in _same_class(link, name).items()}
    link.change({"race": name} | values, lambda key: not key.startswith("race."))


def take_advice(link: Race, advice: dict[str, Any]) -> None:
    """Settings of the learner. One that is the world's own goes back to following it."""
    run = link.value[0]
    tuned = run.agent.tuned(run.env).params.as_dict()
    stale = {agent_key(name, run.env) for name in advice}
    changes = {agent_key(k, run.env): v for k, v in advice.items() if tuned.get(k) != v}
    link.change(changes, lambda key: key not in stale)


def end_race(link: Race) -> None:
    """Back to one learner."""
    _race(link, "")
