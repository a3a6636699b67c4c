"""Which settings follow the world, and handing back those that were given."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import streamlit as st

from cmdp_core.agents.options import BONUSES
from cmdp_core.common.words import comma_list, exactly
from cmdp_core.links.queries import env_key, text
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_ui.controls.state import Link
from cmdp_ui.text import markdown

Learner = tuple[AgentSpec, Callable[[str], str], str]  # with its keys, and what starts its names

# The settings whose value differs from one world to the next, as the caption names them.
_FOLLOWERS = {"horizon": "horizon", "oracle": "class", "resolution": "resolution", "ridge": "ridge"}
_FOLLOWERS |= dict.fromkeys(BONUSES, "bonus")


def settings(
    link: Link[Any], env: EnvSpec, learners: Sequence[Learner] = (), swept: Collection[str] = ()
) -> None:
    """A caption for what follows, and a button for each setting that was given."""
    names, free, specs = {}, dict[str, None](), env.kind.Params.specs()
    owners = [(env.values(), env.given, specs, env_key, "")]
    owners += [(one.values(), one.given, one.specs(), *rest) for one, *rest in learners]  # type: ignore[misc]
    for values, given, specs, key_of, owner in owners:
        for name in (name for name in values if name not in swept):
            if name in given:
                label = specs[name].label or name if name in specs else "Class"
                shown = exactly(text(values[name]))[:12]
                names[key_of(name)] = markdown(f"{owner}{label.lower()} {shown} ✕")
            elif name in _FOLLOWERS:
                free[_FOLLOWERS[name]] = None
    with st.container(key="given", gap="xxsmall"):
        if free:
            st.caption(f"The world sets the {comma_list(list(free))}.")
        if names:
            st.pills(
                "You set these. Click one to hand it back.",
                **link.choice("given", None, names, lambda key: link.hand_back([key]), "default"),
            )
