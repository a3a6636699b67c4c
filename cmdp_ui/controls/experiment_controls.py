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
from cmdp_core.experiments.effects import idle_keys
from cmdp_core.experiments.grids import TUNING_SEEDS, main_setting
from cmdp_core.experiments.results import RESULTS_FILE, Results, parse_results
from cmdp_core.links.experiments import MOST_AGENTS, agent_keys
from cmdp_core.runs.agent_spec import PRESET_NAMES, AgentSpec
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.specs import EPISODES
from cmdp_ui.controls import given, widgets
from cmdp_ui.controls.state import Link
from cmdp_ui.text import markdown


def _main_controls(link: Link[Experiment]) -> None:
    """Show the choice of the worlds, the agents, and how much to run."""
    experiment = link.value
    env, agents = experiment.env, list(experiment.agents.values())
    widgets.env_picker(link, env, agents, lambda at, name, _: f"{at + 1}.{name}")
    if not experiment.sweep:
        _more_worlds(link)
    names = [agent.name for agent in agents]
    offered = {
        name: title
        for name, title in widgets.runnable(env).items()
        if all(widgets.works(name, part.env) for part in experiment.more)
    }
    offered |= {agent.name: agent.title for agent in agents}
    for group in GROUPS:
        titles = {name: title for name, title in offered.items() if group_of(AGENTS[name]) == group}
        if titles:
            now = [name for name in titles if name in names]
            bound = link.choice(group, now, titles, partial(_choose_agents, link, group), "default")
            st.pills(group, selection_mode="multi", **bound)
    *episodes, seeds = st.columns(1 if "episodes" in experiment.sweep else 2)
    if episodes:
        bound = link.bind("episodes", experiment.episodes)
        episodes[0].number_input(EPISODES.title, step=500, **bound)
    count = len(experiment.seeds)
    seeds.number_input(SEEDS.title, step=5, help=SEEDS.help, **link.bind("seeds", count))
    if not experiment.sweep and any(map(main_setting, agents)):
        help = (
            f"Each agent tries seven values of its main setting on seeds {TUNING_SEEDS[0]}–"
            f"{TUNING_SEEDS[-1]}, in each world, and runs with its best."
        )
        bound = link.bind("tune", any(experiment.grids))
        st.toggle("Tune each agent first", help=help, **bound)
    owners = [f"{at}. " if agents[1:] else "" for at in range(1, len(agents) + 1)]
    learners = zip(agents, agent_keys(len(agents)), owners, strict=True)
    swept = {key.removeprefix("env.") for key in experiment.sweep} | swept_names(experiment.sweep)
    given.settings(link, env, list(learners), swept)


def _choose_agents(link: Link[Experiment], group: str, of_group: list[str]) -> None:
    """List these agents of one group, beside those of the other groups."""
    names = [agent.name for agent in link.latest.agents.values()]
    others = [name for name in names if group_of(AGENTS[name]) != group]
    if chosen := others + of_group:  # with none there would be nothing to show
        kept = [at for at, name in enumerate(names) if name in chosen]
        _arrange(link, kept, [name for name in chosen if name not in names])


def _more_worlds(link: Link[Experiment]) -> None:
    """Show the choice of further worlds. A new one starts at its defaults."""
    experiment = link.value
    agents, now = list(experiment.agents.values()), [part.env.name for part in experiment.more]
    titles = {
        name: kind.title or name
        for name, kind in ENVIRONMENTS.items()
        if name in now or (name != experiment.env.name and widgets.fits(agents, name, {}))
    }
    titles |= {name: name for name in now if name not in titles}

    def choose(names: list[str]) -> None:
        listed = [part.env.name for part in link.latest.more]
        staying = [f"w{number}." for number, name in enumerate(listed, 2) if name in names]
        worlds = [_keys_after(prefix, link) for prefix in staying]
        worlds += [_new_world(link.latest, name) for name in names if name not in listed]
        changes = {
            f"w{number}.{key}": value
            for number, keys in enumerate(worlds, 2)
            for key, value in keys.items()
        }
        link.change(changes, lambda key: not re.match(r"w\d+\.", key))

    bound = link.choice("worlds", list(dict.fromkeys(now)), titles, choose, "default")
    st.multiselect("More worlds", placeholder="None", **bound)


def _keys_after(prefix: str, link: Link[Experiment]) -> dict[str, Any]:
    return {k.removeprefix(prefix): v for k, v in link.query.items() if k.startswith(prefix)}


def _new_world(experiment: Experiment, name: str) -> dict[str, Any]:
    """Return the keys of a further world, in which an agent at the paper's values has its own C."""
    keys: dict[str, Any] = {"env": name}
    agents = experiment.agents.values()
    for key_of, agent in zip(agent_keys(len(agents)), agents, strict=True):
        if widgets.current_preset(agent, experiment.env) == "Paper":
            values = widgets.preset_changes(agent, EnvSpec.of(name), "Paper")
            keys |= {key_of(key): value for key, value in values.items()}
    return keys


def _presets(link: Link[Experiment], at: int) -> None:
    """Show the presets of one agent's bonuses. Each world gets a preset's values for itself."""

    def choose(preset: str | None) -> None:
        experiment = link.latest
        if preset is None or at >= len(experiment.agents):  # clicked again, or removed meanwhile
            return
        label = list(experiment.agents)[at]
        worlds = ["", *(f"w{number}." for number, _ in enumerate(experiment.more, 2))]
        prefixes = [f"{world}{at + 1}." for world in worlds]
        changes: dict[str, float] = {}
        for prefix, part in zip(prefixes, experiment.parts, strict=True):
            values = widgets.preset_changes(part.agents[label], part.env, preset)
            changes |= {prefix + name: value for name, value in values.items()}
        replaced = {prefix + name for prefix in prefixes for name in PRESET_NAMES}
        link.change(changes, lambda key: key not in replaced)

    now = widgets.current_preset(list(link.value.agents.values())[at], link.value.env)
    bound = link.choice(f"{at + 1}.preset", now, ("No bonus", "Tuned", "Paper"), choose, "default")
    st.segmented_control("Bonus", width="stretch", **bound)


def _folded_controls(link: Link[Experiment]) -> None:
    """Show each agent's settings and the first world's, folded away."""
    experiment = link.value
    labels, agents = list(experiment.agents), list(experiment.agents.values())
    with st.expander("Agent settings"):
        key = f"editing:{link.page}"
        at = min(st.session_state.get(key, 0), len(agents) - 1)
        titles = {place: f"{place + 1}. {agent.title}" for place, agent in enumerate(agents)}
        edit = partial(st.session_state.__setitem__, key)
        with st.container():  # so that the settings below keep their place
            if len(agents) > 1:
                st.selectbox("Settings of", **link.choice("editing", at, titles, edit))
        agent, everyone = agents[at], range(len(agents))
        key_of = f"{at + 1}.{{}}".format
        swept = swept_names(experiment.sweep)
        if "oracle" not in swept:
            widgets.oracle_picker(link, agent, experiment.env, key_of)
        if agent.has_bonuses and not swept & set(BONUSES):
            _presets(link, at)
        widgets.agent_parameters(link, agent, experiment.env, key_of, without=swept)
        label = link.query.get(key_of("label"), "")
        st.text_input(
            "Label", placeholder=agent_title(labels[at]), **link.bind(key_of("label"), label)
        )

        def duplicate() -> None:
            _arrange(link, [*everyone, at])
            edit(len(agents))

        with st.container(horizontal=True):
            if len(agents) < MOST_AGENTS:
                st.button("Add a variant", on_click=duplicate)
            if others := [other for other in everyone if other != at]:
                st.button("Remove", on_click=_arrange, args=(link, others))
    with st.expander("World settings"):
        absent = {key.removeprefix("env.") for key in (*experiment.sweep, *idle_keys(experiment))}
        if "order" not in absent:
            widgets.order_picker(link, experiment.order, experiment.env)
        widgets.env_parameters(link, experiment.env, agents, without=absent)


def _arrange(link: Link[Experiment], kept: Sequence[int], added: Sequence[str] = ()) -> None:
    """List these of the present agents, with their settings, and then new ones."""
    experiment, query = link.latest, link.query
    agents = list(experiment.agents.values())
    kept = [at for at in kept if at < len(agents)]  # a click may be older than the list
    changes: dict[str, Any] = {"agents": ",".join([*(agents[at].name for at in kept), *added])}
    for place, at in enumerate(kept):
        changes |= {f"{place + 1}.{k}": v for k, v in agents[at].given_values().items()}
        if at not in kept[:place] and f"{at + 1}.label" in query:
            changes[f"{place + 1}.label"] = query[f"{at + 1}.label"]
    labels, baseline = list(experiment.agents), query.get("baseline", "")
    if baseline not in labels and (number := baseline.removeprefix("#")).isdecimal():  # a place
        changes["baseline"] = (
            f"#{kept.index(int(number) - 1) + 1}" if int(number) - 1 in kept else ""
        )
    env = experiment.env
    staying = [*(agents[at] for at in kept), *(AgentSpec.of(name, env) for name in added)]
    lost = {f"sweep.{key}" for key in experiment.sweep if key not in sweepable(env, staying)}
    for key, value in query.items():  # an agent's own values in further worlds
        if found := re.fullmatch(r"(w\d+)\.(\d+)\.(.+)", key):
            places = [place for place, at in enumerate(kept, 1) if at + 1 == int(found[2])]
            changes |= {f"{found[1]}.{place}.{found[3]}": value for place in places}
    link.change(changes, lambda key: not re.match(r"(w\d+\.)?\d", key) and key not in lost)


def sidebar(
    link: Link[Experiment], first: Callable[[Link[Experiment]], None] | None = None
) -> Results | None:
    """Show the controls, after the page's own. Return any opened results, which replace them."""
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
    """Offer to open saved results, and return them until they are closed, also on a later visit."""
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
