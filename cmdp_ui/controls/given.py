"""The settings that were chosen, and resetting them."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import streamlit as st

from cmdp_core.common.words import exactly
from cmdp_core.links.queries import env_key, text
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_ui.controls.state import Link
from cmdp_ui.text import markdown

# An agent, the function from a setting's name to its key in the link, and its labels' prefix.
LinkedAgent = tuple[AgentSpec, Callable[[str], str], str]


def settings(
    link: Link[Any], env: EnvSpec, learners: Sequence[LinkedAgent] = (), swept: Collection[str] = ()
) -> None:
    """Show a button for each setting that was chosen, which returns it to its default."""
    owners: list[tuple[EnvSpec | AgentSpec, Callable[[str], str], str]] = [(env, env_key, "")]
    names = {}
    for owner, key_of, whose in (*owners, *learners):
        specs = env.kind.Params.specs() if owner is env else owner.specs()
        for name, value in owner.values().items():
            if name in owner.given and name not in swept:
                label = (specs[name].label or name) if name in specs else "Class"
                shown = exactly(text(value))[:12]
                names[key_of(name)] = markdown(f"{whose}{label.lower()} {shown} ✕")
    with st.container(key="given", gap="xxsmall"):
        if names:
            st.pills(
                "Chosen settings. Click one to reset it.",
                **link.choice("given", None, names, lambda key: link.hand_back([key]), "default"),
            )
