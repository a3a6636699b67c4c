"""The sidebar that Compare and Sweep share."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from cmdp_core.agents.options import BONUSES
from cmdp_core.agents.registry import AGENTS, GROUPS, group_of
from cmdp_core.charts.style import agent_title
from cmdp_core.common.errors import InputError
from cmdp_core.envs.registry import ENVIRONMENTS
from cmdp_core.experiments.config import SEEDS, Experiment, sweepable, swept_names
from cmdp_core.experiments.grids import TUNING_SEEDS
from cmdp_core.experiments.results import RESULTS_FILE, Results, parse_results
from cmdp_core.links.experiments import MOST_AGENTS, agent_keys
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.specs import EPISODES
from cmdp_ui.controls import given, widgets
from cmdp_ui.controls.state import Link
from cmdp_ui.text import markdown


def _main_controls(link: Link[Experiment]) -> None:
    """The environment, the agents, and how much to run."""
    experiment = link.value
    env, agents = experiment.env, list(experiment.agents.values())
    widgets.env_picker(link, env, agents, lambda at, name, _: f"{at + 1}.{name}")
    if not experiment.sweep:
        _more_worlds(link)
    names = [agent.name for agent in agents]

    def choose(others: list[str], of_group: list[str]) -> None:
        if chosen := others + of_group:  # with none there would be nothing to show
            kept = [at for at, name in enumerate(names) if name in chosen]
            _arrange(link, kept, [name for name in chosen if name not in names])

    offered = {
        name: title
        for name, title in widgets.runnable(env).items()
        if all(widgets.works(name, part.env) for part in experiment.more)
    }
    offered |= {agent.name: agent.title for agent in agents}
    for group in GROUPS:
        titles = {name: title for name, title in offered.items() if group_of(AGENTS[name]) == group}
        others, now = [n for n in names if n not in titles], [n for n in titles if n in names]
        if titles:
            bound = link.choice(group, now, titles, partial(choose, others), "default")
            st.pills(group, selection_mode="multi", **bound)
    episodes, seeds = st.columns(2)
    if "episodes" not in experiment.sweep:
        bound = link.bind("episodes", experiment.episodes)
        episodes.number_input(EPISODES.title, step=500, **bound)
    else:
        episodes.text_input(EPISODES.title, "swept", disabled=True)
    count = len(experiment.seeds)
    seeds.number_input(SEEDS.title, step=5, help=SEEDS.help, **link.bind("seeds", count))
    if not experiment.sweep:
        help = (
            f"Each agent tries seven values of its main setting on seeds {TUNING_SEEDS[0]}–"
            f"{TUNING_SEEDS[-1]}, in each world, and runs with its best."
        )
        bound = link.bind("tune", bool(experiment.grids))
        st.toggle("Tune each agent first", help=help, **bound)
    owners = [f"{at}. " if agents[1:] else "" for at in range(1, len(agents) + 1)]
    learners = zip(agents, agent_keys(len(agents)), owners, strict=True)
    swept = {key.removeprefix("env.") for key in experiment.sweep} | swept_names(experiment.sweep)
    given.settings(link, env, list(learners), swept)


def _more_worlds(link: Link[Experiment]) -> None:
    """Further worlds, each at its defaults."""
    experiment = link.value
    agents, now = list(experiment.agents.values()), [part.env.name for part in experiment.more]
    titles = {
        name: kind.title or name
        for name, kind in ENVIRONMENTS.items()
        if name in now or (name != experiment.env.name and widgets.fits(agents, name, {}))
    }
    titles |= {name: name for name in now if name not in titles}

    def choose(names: list[str]) -> None:
        changes = {f"w{number}.env": name for number, name in enumerate(names, 2)}
        link.change(changes, lambda key: not re.match(r"w\d+\.", key))

    bound = link.choice("worlds", list(dict.fromkeys(now)), titles, choose, "default")
    st.multiselect("More worlds", placeholder="None", **bound)


def _folded_controls(link: Link[Experiment]) -> None:
    """Each agent's settings, and the environment's."""
    experiment = link.value
    labels, agents = list(experiment.agents), list(experiment.agents.values())
    with st.expander("Agent settings"):
        key = f"editing:{link.page}"
        at = min(st.session_state.get(key, 0), len(agents) - 1)
        titles = {place: f"{place + 1}. {agent.title}" for place, agent in enumerate(agents)}
        edit = partial(st.session_state.__setitem__, key)
        st.selectbox("Settings of", **link.choice("editing", at, titles, edit))
        agent, everyone = agents[at], range(len(agents))
        key_of = f"{at + 1}.{{}}".format
        swept = swept_names(experiment.sweep)
        widgets.oracle_picker(link, agent, experiment.env, key_of)
        if agent.has_bonuses and not swept & set(BONUSES):
            widgets.presets(link, agent, experiment.env, key_of)
        widgets.agent_parameters(link, agent, experiment.env, key_of, without=swept)
        label = link.query.get(key_of("label"), "")
        st.text_input(
            "Label", placeholder=agent_title(labels[at]), **link.bind(key_of("label"), label)
        )

        def duplicate() -> None:
            _arrange(link, [*everyone, at])
            edit(len(agents))

        with st.container(horizontal=True):
            st.button("Add a variant", on_click=duplicate, disabled=len(agents) >= MOST_AGENTS)
            others = [other for other in everyone if other != at]
            st.button("Remove", on_click=_arrange, args=(link, others), disabled=not others)
    with st.expander("Environment settings"):
        swept = {key.removeprefix("env.") for key in experiment.sweep}
        if "order" not in swept:
            widgets.order_picker(link, experiment.order, experiment.env)
        widgets.env_parameters(link, experiment.env, agents, without=swept)


def _arrange(link: Link[Experiment], kept: Sequence[int], added: Sequence[str] = ()) -> None:
    """List these of the present agents, with their settings, and then new ones."""
    agents, query = list(link.value.agents.values()), link.query
    changes: dict[str, Any] = {"agents": ",".join([*(agents[at].name for at in kept), *added])}
    for place, at in enumerate(kept):
        changes |= {f"{place + 1}.{k}": v for k, v in agents[at].given_values().items()}
        if at not in kept[:place] and f"{at + 1}.label" in query:
            changes[f"{place + 1}.label"] = query[f"{at + 1}.label"]
    labels, baseline = list(link.value.agents), query.get("baseline", "")
    if baseline not in labels and (number := baseline.removeprefix("#")).isdecimal():  # a place
        changes["baseline"] = (
            f"#{kept.index(int(number) - 1) + 1}" if int(number) - 1 in kept else ""
        )
    env = link.value.env
    staying = [*(agents[at] for at in kept), *(AgentSpec.of(name, env) for name in added)]
    lost = {f"sweep.{key}" for key in link.value.sweep if key not in sweepable(env, staying)}
    for key, value in query.items():  # an agent's own values in further worlds
        if found := re.fullmatch(r"(w\d+)\.(\d+)\.(.+)", key):
            places = [place for place, at in enumerate(kept, 1) if at + 1 == int(found[2])]
            changes |= {f"{found[1]}.{place}.{found[3]}": value for place in places}
    link.change(changes, lambda key: not re.match(r"(w\d+\.)?\d", key) and key not in lost)


def sidebar(
    link: Link[Experiment], first: Callable[[Link[Experiment]], None] | None = None
) -> Results | None:
    """All the controls, after the page's own. Returns opened results, which replace them."""
    with st.sidebar:
        # A container for each part. An element that moved would be there twice until the run ends.
        own, main, folded = st.container(), st.container(), st.container()
        saved = _opened_results(f"saved:{link.page}")
    if saved is None:
        for place, controls in ((own, first), (main, _main_controls), (folded, _folded_controls)):
            if controls:
                with place:
                    controls(link)
    return saved


def _opened_results(key: str) -> Results | None:
    """They stay until they are closed, also across visits to other pages."""
    state = st.session_state
    widget = f"{key}:{state.get(f'{key}:closed', 0)}"

    def receive() -> None:
        try:
            state[key] = state[widget] and parse_results(state[widget].getvalue())
        except InputError as error:
            state[key] = error

    def close() -> None:
        state[key], state[f"{key}:closed"] = None, state.get(f"{key}:closed", 0) + 1

    with st.expander("Open saved results"):
        st.file_uploader(f"The {RESULTS_FILE} of a run", "json", key=widget, on_change=receive)
    opened = state.get(key)
    if isinstance(opened, InputError) and state.get(widget):
        st.error(markdown(str(opened)))
    if not isinstance(opened, Results):
        return None
    st.button("Close the saved results", on_click=close, type="primary")
    return opened
