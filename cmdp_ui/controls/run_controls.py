"""The sidebar of Live: the controls of one run, and of its rival."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import streamlit as st

from cmdp_core.agents.options import BONUSES
from cmdp_core.agents.registry import AGENTS, ALGORITHMS
from cmdp_core.common.words import number
from cmdp_core.experiments.config import BOTH_BONUSES
from cmdp_core.links.queries import agent_key, race_key
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.specs import EPISODES, SEED
from cmdp_ui.controls import bonus, given, widgets
from cmdp_ui.controls.bonus import Race
from cmdp_ui.controls.state import rerun_page
from cmdp_ui.server.shared import buffer_of, has_buffer
from cmdp_ui.text import markdown, with_symbols

HORIZONS = (*range(1, 31), 40, 50, 75, 100)  # of the slider; World settings takes any other


def sidebar(link: Race, explained: widgets.Around) -> None:
    """Show the model type, the bonus, the horizon and the world, and fold all else away."""
    main_controls(link, explained)
    folded_settings(link, explained)


def main_controls(
    link: Race, explained: widgets.Around, of_one_world: Collection[str] = ("context",)
) -> None:
    """Show the controls that stay in view. Another world drops the link's keys `of_one_world`."""
    run = link.value[0]
    env, agent = run.env, run.agent

    def key_there(at: int, name: str, world: EnvSpec) -> str:
        return race_key(name) if at else agent_key(name, world)

    _model_type(link)
    equation = f"${agent.kind.equation}$  \n" if agent.name in ALGORITHMS else ""
    st.caption(equation + markdown(agent.kind.summary))
    if agent.has_bonuses:
        with explained(BOTH_BONUSES):
            bonus.slider(link)
            bonus.presets_and_size(link)
    if _horizon_is_free(env):
        with explained("env.horizon"):
            horizon_slider(link)
    widgets.env_picker(link, env, [one.agent for one in link.value], key_there, of_one_world)


def folded_settings(link: Race, explained: widgets.Around, race: bool = True) -> None:
    """Show all other settings in closed sections, and then those that were chosen."""
    run, *rivals = link.value
    env, agent = run.env, run.agent
    sections = {"World settings": _world, "Learner settings": _learner}
    sections |= {"Race": _rival} if race else {}
    for title, controls in sections.items():
        # A section is built only while it is open, which shortens every other change.
        with (section := st.expander(title, key=title, on_change=rerun_page)):
            if section.open:
                controls(link, explained)
    theirs = [(one.agent, race_key, "rival's ") for one in rivals]
    given.settings(link, env, [(agent, partial(agent_key, env=env), ""), *theirs])


def presenter_controls(link: Race) -> None:
    """Show, in a row, what a lecturer turns while talking."""
    run = link.value[0]
    with st.container(width=290):
        _model_type(link)
    if run.agent.has_bonuses:
        with st.container(width=200):
            bonus.slider(link)
    if _horizon_is_free(run.env):
        with st.container(width=160):
            horizon_slider(link)


def _model_type(link: Race) -> None:
    env, agent = link.value[0].env, link.value[0].agent
    types = {
        name: AGENTS[name].title.removeprefix("Linear ")
        for name in ALGORITHMS
        if widgets.works(name, env)
    }
    chosen = agent.name if agent.name in types else None
    bound = link.choice("agent", chosen, types, partial(_switch, link), "default")
    st.segmented_control("Model type", width="stretch", **bound)


def _horizon_is_free(env: EnvSpec) -> bool:
    """A table with rows for each step fixes its own horizon."""
    return not (env.table and env.table.steps)


def horizon_slider(link: Race) -> None:
    """Show the horizon as a slider, unless the world fixes it."""
    if not _horizon_is_free(link.value[0].env):
        return
    horizon = link.value[0].env.params.horizon
    stops = sorted({*HORIZONS, horizon})
    st.select_slider("Horizon, H", **link.choice("horizon", horizon, stops, keyword="value"))


def hide_truth(link: Race) -> None:
    """Show the switch that hides the optimal policy, on a page that has one to hide."""
    if "hide_truth" in link.options:
        st.toggle("Hide the truth", **link.bind("hide_truth", link.options["hide_truth"]))


def _world(link: Race, explained: widgets.Around) -> None:
    run = link.value[0]
    env = run.env
    widgets.env_sliders(link, env, explained)
    widgets.order_picker(link, run.order, env, run.agent)
    if _horizon_is_free(env):
        st.number_input("Any horizon", step=1, **link.bind("horizon", env.params.horizon))
    widgets.env_parameters(link, env, [run.agent], without=["horizon", *env.kind.sliders])
    hide_truth(link)


def _learner(link: Race, explained: widgets.Around) -> None:
    run = link.value[0]
    env, agent, key_of = run.env, run.agent, partial(agent_key, env=run.env)
    learners = link.choice("any-agent", agent.name, widgets.runnable(env), partial(_switch, link))
    st.selectbox("Any learner", **learners)
    episodes, seed = st.columns([3, 2], gap="small")
    with episodes, explained("episodes"):
        st.number_input(EPISODES.title, step=500, **link.bind("episodes", run.episodes))
    seed.number_input(SEED.title, step=1, **link.bind("seed", run.seed))
    widgets.oracle_picker(link, agent, env, key_of)
    if agent.has_bonuses:
        bonus.two_sliders(link, explained)
    shown = BONUSES if agent.has_bonuses else ()
    widgets.agent_parameters(link, agent, env, key_of, shown, explained)
    coefficients = has_buffer(run) and buffer_of(run).coefficients
    if coefficients:
        listed = ", ".join(f"{symbol} = {number(value)}" for symbol, value in coefficients.items())
        st.caption(with_symbols(f"In episode 1: {listed}."))


def _rival(link: Race, explained: widgets.Around) -> None:
    run, *rivals = link.value
    offered = {"": "nobody"} | widgets.runnable(run.env)
    name = rivals[0].agent.name if rivals else ""
    st.selectbox("Race against", **link.choice("race", name, offered, partial(_race, link)))
    for rival in rivals:
        widgets.oracle_picker(link, rival.agent, rival.env, race_key)
        if rival.agent.has_bonuses:
            widgets.presets(link, 1, race_key)
        widgets.agent_parameters(link, rival.agent, rival.env, race_key)


def _same_class(link: Race, name: str) -> dict[str, object]:
    """Return the learner's choices of oracle, if the agent `name` can use them."""
    env, agent = link.value[0].env, link.value[0].agent
    values = {k: v for k, v in agent.given_values().items() if k not in agent.params.as_dict()}
    return values if widgets.works(name, env, values) else {}


def _switch(link: Race, name: str | None) -> None:
    """Change the learner. The new one starts from its own values of the preset in use."""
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


def take_advice(link: Race, side: int, advice: dict[str, Any]) -> None:
    """Give advice to the learner (side 0) or its rival. A default value is handed back, not set."""
    run = link.value[-1 if side else 0]
    key_of = race_key if side else partial(agent_key, env=run.env)
    tuned = run.agent.tuned(run.env).params.as_dict()
    stale = set(map(key_of, advice))
    changes = {key_of(name): value for name, value in advice.items() if tuned.get(name) != value}
    link.change(changes, lambda key: key not in stale)
