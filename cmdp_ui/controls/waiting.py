"""Waiting on a page for work that a worker does."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from cmdp_core.common.cache import weigh
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_ui.server import shared
from cmdp_ui.server.work import Pending, Work, small_world, world_bytes

_REDRAW_SECONDS = 0.3


def result_of(work: Work, doing: str) -> Any:
    """Wait for a result under a progress bar. A change on the page ends the wait and the work."""
    bar = st.empty()
    while True:
        try:
            found = work.result(_REDRAW_SECONDS, doing)
        except Pending as pending:
            bar.progress(work.share, str(pending))
        else:
            bar.empty()
            work.bytes = weigh(found)
            return found


def of_world(env: EnvSpec, function: Callable[..., Any], *arguments: Any) -> Any:
    """Return `function(env, *arguments)`, which a worker computes if the world is large."""
    if small_world(env):
        return function(env, *arguments)
    work = Work(function, env, *arguments, needs=world_bytes(env))
    key = function.__qualname__, env.key, repr(arguments)
    return result_of(shared.get(key, lambda: work), "This world is large, so it takes a moment.")
