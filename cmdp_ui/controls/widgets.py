"""Widgets made from the parameters' declarations."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import streamlit as st

from cmdp_core.agents.options import BONUSES
from cmdp_core.agents.registry import AGENTS, GROUPS, group_of
from cmdp_core.common.errors import InputError
from cmdp_core.common.params import Spec
from cmdp_core.common.words import comma_list
from cmdp_core.envs.importers.environment import TableEnv
from cmdp_core.envs.importers.log import FITTED
from cmdp_core.envs.registry import ENVIRONMENTS
from cmdp_core.experiments.knobs import usual_name
from cmdp_core.links.queries import env_key, order_query
from cmdp_core.oracles.registry import ORACLES
from cmdp_core.runs.agent_spec import PRESET_NAMES, AgentSpec, applicable
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.order import ORDER, Order
from cmdp_core.runs.specs import RunSpec
from cmdp_ui.controls import waiting
from cmdp_ui.controls.state import Link, upload
from cmdp_ui.text import with_symbols

Around = Callable[[str], AbstractContextManager[None]]  # a number's widget, given its sweep key


def parameter(link: Link[Any], key: str, spec: Spec, value: Any, words: Sequence[str] = ()) -> None:
    """Show the widget for one parameter. `words` narrows the choices that it offers."""
    label, help = with_symbols(spec.title), spec.help or None
    if spec.kind is bool:
        st.toggle(label, help=help, **link.bind(key, value))
    elif spec.kind is str and spec.words:
        options = {word: word for word in words or spec.words}
        options.setdefault(value, "your own")  # where any other text is allowed too
        st.selectbox(label, help=help, **link.choice(key, value, options))
    elif spec.kind is str:
        st.text_input(label, help=help, **link.bind(key, value))
    else:
        if not isinstance(value, str):
            # No bounds here: the reader refuses a value with a message that says why.
            step, shape = (1, "%d") if spec.kind is int else (abs(value) / 10 or 0.1, "%.4g")
            st.number_input(label, step=step, format=shape, help=help, **link.bind(key, value))
        for word in spec.words:

            def switch(on: bool, word: str = word) -> None:
                link.change({key: word if on else spec.number})

            bound = link.bind(f"{key}:{word}", value == word, switch)
            st.toggle(f"{word.capitalize()} {label.lower()}", help=help, **bound)


def order_picker(
    link: Link[Any], order: Order, env: EnvSpec, agent: AgentSpec | None = None
) -> None:
    """Offer the orders of contexts. A sequence from a link stays on offer until it is replaced."""
    key = "order"
    now = order if isinstance(order, str) else order_query(order, key)[key]
    options = {word: word.capitalize() for word in ORDER.words}
    options.setdefault(now, "Your sequence")
    st.selectbox(ORDER.title, help=ORDER.help, **link.choice(key, now, options))


def env_picker(
    link: Link[Any],
    env: EnvSpec,
    agents: Sequence[AgentSpec] = (),
    key_of: Callable[[int, str, EnvSpec], str] | None = None,
    forget: Collection[str] = (),
) -> None:
    """Offer the worlds that `agents` can run on.

    What they were given goes along to a new one, under `key_of(agent's place, name, env)`.
    The link's keys in `forget` are dropped.
    """
    titles = {name: kind.title or name for name, kind in ENVIRONMENTS.items()}
    offered = {n: t for n, t in titles.items() if n == env.name or fits(agents, n, {})}
    if table := upload():
        offered[TableEnv.name] = (
            f"Your {'table' if table.table.visits is None else 'log'}: {table.name}"
        )

    def choose(name: str) -> None:
        new = EnvSpec.of(table.table if table and name == TableEnv.name else name)
        old, changes = env.params.as_dict(), dict[str, Any](env=name)
        dropped = {*forget, *map(env_key, old)}
        if link.query.get(key := "order", "random") not in ORDER.words:
            dropped.add(key)
            link.remark("The sequence of contexts was for the last world, so the order is random.")
        dropped |= {f"sweep.env.{key}" for key in old if key not in new.params.as_dict()}
        for at, agent in enumerate(agents if key_of else ()):
            assert key_of
            dropped |= {key_of(at, key, env) for key in agent.values()}
            moved = _moved(link, agent, env, new)
            changes |= {key_of(at, key, new): value for key, value in moved.items()}
        link.change(changes, lambda key: key not in dropped)

    st.selectbox("World", **link.choice("env", env.name, offered, choose))
    if env.fitted_to_log:
        st.caption(FITTED)


def _moved(link: Link[Any], agent: AgentSpec, old: EnvSpec, new: EnvSpec) -> dict[str, Any]:
    """Return what an agent was given, as far as it works in another world."""
    given = agent.given_values()
    if current_preset(agent, old) == "Paper":
        given |= _preset(new, agent, "Paper")
    own = {name: value for name, value in given.items() if name in agent.kind.Params.specs()}
    tries = applicable(agent.kind, new, given), own
    kept = next((values for values in tries if works(agent.kind, new, values)), {})
    if lost := [name for name in given if name not in kept]:
        link.remark(f"{agent.title} cannot keep its {comma_list(lost)} in this world.")
    return kept


def works(agent: object, env: EnvSpec, values: Mapping[str, Any] | None = None) -> bool:
    """Say whether an agent with these values has what it needs in an environment."""
    try:
        spec = AgentSpec.of(agent, env, values)
        spec.size_in(env.size)
        if spec.fitted:
            spec.check(env.size)
    except InputError:
        return False
    return True


def runnable(env: EnvSpec) -> dict[str, str]:
    """Return the titles of the agents that have what they need in an environment."""
    kinds = sorted(AGENTS.items(), key=lambda item: GROUPS.index(group_of(item[1])))
    return {name: kind.title for name, kind in kinds if works(kind, env)}


def fits(agents: Sequence[AgentSpec], env: object, values: Mapping[str, Any]) -> bool:
    """Say whether an environment has what the agents need."""
    try:
        spec = EnvSpec.of(env, values)
        return bool(spec.size) and all(works(agent.kind, spec) for agent in agents)
    except InputError:
        return False


def oracle_picker(
    link: Link[Any], agent: AgentSpec, env: EnvSpec, key_of: Callable[[str], str]
) -> None:
    """Offer the function classes that an agent can use here, if there is a choice."""
    if agent.oracle is None:
        return
    offered = {
        name: (kind.title or name)[0].upper() + (kind.title or name)[1:]
        for name, kind in ORACLES.items()
        if name == agent.oracle.name or works(agent.kind, env, {"oracle": name})
    }

    def choose(name: str) -> None:
        shelf = f"{link.page}:{key_of('oracle')}:shelved"  # what the last class could not take
        wanted = st.session_state.get(shelf, {}) | agent.given_values() | {"oracle": name}
        values = applicable(agent.kind, env, wanted)
        values = values if works(agent.kind, env, values) else {"oracle": name}
        st.session_state[shelf] = {k: v for k, v in wanted.items() if k not in values}
        stale = set(map(key_of, agent.values()))
        link.change({key_of(key): v for key, v in values.items()}, lambda key: key not in stale)

    if len(offered) > 1:
        st.selectbox(
            "Function class",
            help=f"What the learner's model is chosen from. {agent.oracle.kind.summary}",
            **link.choice(key_of("oracle"), agent.oracle.name, offered, choose),
        )


def env_parameter(link: Link[Any], env: EnvSpec, name: str, agents: Sequence[AgentSpec]) -> None:
    """Show one parameter of the world, without the choices that `agents` cannot run on."""
    spec, value = env.kind.Params.specs()[name], getattr(env.params, name)
    source, values = env.table or env.kind, env.params.as_dict()
    words = [w for w in spec.words if w == value or fits(agents, source, values | {name: w})]
    parameter(link, env_key(name), spec, value, words)


def env_sliders(link: Link[Any], env: EnvSpec, around: Around) -> None:
    """Show the parameters that a world names as its sliders."""
    for name in env.kind.sliders:
        spec, value = env.specs()[name], getattr(env.params, name)
        if spec.kind not in (int, float) or spec.low is None or spec.high is None:
            env_parameter(link, env, name, [])
            continue
        bound = link.bind(env_key(name), value)
        with around(f"env.{name}"):
            low, high = spec.kind(spec.low), spec.kind(spec.high)
            st.slider(with_symbols(spec.title), low, high, step=slider_step(spec), **bound)


def env_parameters(
    link: Link[Any], env: EnvSpec, agents: Sequence[AgentSpec], without: Collection[str] = ()
) -> None:
    """Show the world's parameters, apart from those in `without`."""
    for name in env.specs():
        if name not in without:
            env_parameter(link, env, name, agents)


def agent_parameters(
    link: Link[Any],
    agent: AgentSpec,
    env: EnvSpec,
    key_of: Callable[[str], str],
    without: Collection[str] = (),
    around: Around | None = None,
) -> None:
    """Show an agent's parameters and its oracle's, without the choices that cannot work."""
    values = agent.values()
    for name, spec in agent.specs().items():
        if name in without or name in agent.kind.idle_parameters(agent.params, agent.fitted):
            continue
        words = [w for w in spec.words if works(agent.kind, env, agent.arguments() | {name: w})]
        if around and spec.kind in (int, float):
            with around(f"agent.{name}"):  # which shows the help
                parameter(link, key_of(name), replace(spec, help=""), values[name], words)
        elif spec.kind is not str or len(words) != 1:
            parameter(link, key_of(name), spec, values[name], words)


def _preset(env: EnvSpec, agent: AgentSpec, name: str) -> dict[str, float]:
    """Return a preset's values. The paper's C takes work to find, which a worker does."""
    if name == "Paper" and "coverage" in agent.kind.Params.specs():
        return dict(
            waiting.of_world(env, _paper_preset, AgentSpec(agent.kind, agent.kind.Params()))
        )
    return agent.preset(name, env)


def _paper_preset(env: EnvSpec, agent: AgentSpec) -> dict[str, float]:
    return agent.preset("Paper", env)


def current_preset(agent: AgentSpec, env: EnvSpec) -> str | None:
    """Return the preset that the agent's parameters match, if any."""
    if not agent.has_bonuses:
        return None
    level = {1: "Paper", 0: "No bonus"}.get(agent.values()[BONUSES[0]], "Tuned")
    others = {name: value for name, value in agent.given.items() if name not in PRESET_NAMES}
    under_preset = AgentSpec.of(agent.kind, env, others | _preset(env, agent, level))
    return level if under_preset.key == agent.key else None


def preset_changes(agent: AgentSpec, env: EnvSpec, name: str | None) -> dict[str, float]:
    """Return the values that a preset gives, if the agent has presets."""
    return _preset(env, agent, name) if name and agent.has_bonuses else {}


def presets(link: Link[list[RunSpec]], at: int, key_of: Callable[[str], str]) -> None:
    """Offer the three presets of the bonuses, for one of a page's runs."""
    agent, env = link.value[at].agent, link.value[at].env

    def choose(name: str | None) -> None:
        # The click may come before this control has been drawn anew for another algorithm.
        if name and at < len(link.latest):
            run = link.latest[at]
            changes = preset_changes(run.agent, run.env, name)
            values = {key_of(key): value for key, value in changes.items()}
            link.change(values, lambda key: key not in set(map(key_of, PRESET_NAMES)))

    marks = {"No bonus": "No bonus", "Tuned": usual_name(env).capitalize(), "Paper": "Paper"}
    st.segmented_control(
        "Bonus preset",
        width="stretch",
        label_visibility="collapsed",
        **link.choice(key_of("preset"), current_preset(agent, env), marks, choose, "default"),
    )


def slider_step(spec: Spec) -> Any:
    """Return the step of the slider for one of a world's parameters."""
    return spec.kind(spec.step or (1 if spec.kind is int else 0.05))
