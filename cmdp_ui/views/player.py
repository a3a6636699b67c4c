"""The server's side of the player: it answers what the browser asks for."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

import streamlit as st
from pydantic import BaseModel, Field, ValidationError

from cmdp_core.links.queries import Query, run_query
from cmdp_core.player.reel import QUICK_SECONDS, Reel
from cmdp_core.runs.specs import RunSpec
from cmdp_ui import text
from cmdp_ui.controls import state
from cmdp_ui.server import shared
from cmdp_ui.views import inside, mount

# Frames sent unasked. A new visitor gets more, since a whole class may be arriving with them.
FIRST_FRAMES, WELCOME_FRAMES = 12, 90
FIRST_SECONDS, LATER_SECONDS = 0.05, 0.2  # of simulation per reply
FEW_VIEWERS = 8


class Ask(BaseModel):
    """A request from `player.js`."""

    id: int | None = None
    run: str
    context: int = Field(ge=0)
    episodes: list[int]
    paused: int | None = None
    points: int = Field(default=0, ge=0)


@st.fragment
def player(
    slot: str,
    run: RunSpec,
    *,
    token: str,
    mode: str,
    episode: int | None = None,
    context: int = 0,
    hide_truth: bool = False,
    link_options: Query | None = None,
    on_context: Callable[[int], None] | None = None,
) -> None:
    """Play `run`. A new `token` moves it to `episode` and `context`, paused if there is one."""
    state.rerun_if_changed()
    with text.no_traceback():
        reel, key = shared.reel_of(run), f"player-{slot}"
        raw = st.session_state.get(key, {}).get("ask")
        ask, count = _valid(raw, reel), FIRST_FRAMES if raw else WELCOME_FRAMES
        data: dict[str, Any] = {"slot": slot, "id": reel.id}
        if ask is None:
            data["run"] = reel.description
            first = [min(episode, run.episodes)] if episode else reel.schedule[:count]
            ask = Ask(run=reel.id, context=context, episodes=first)
        seconds = FIRST_SECONDS if raw and ask.id is None else LATER_SECONDS
        # A whole line for the next run to recall. It makes each frame a replay, so not in a crowd.
        finish = bool(ask.points) and run.seconds < QUICK_SECONDS
        finish &= shared.attend(token) <= FEW_VIEWERS
        reply = reel.reply(ask.context, ask.episodes, ask.points, seconds, finish)
        data["reply"] = reply | {"id": ask.id}
        data["options"] = {
            "mode": mode,
            "hideTruth": hide_truth,
            "upload": run.env.table is not None,
            "path": "./",
            "query": urlencode(run_query(run) | (link_options or {})),
            "start": {"token": token, "episode": episode, "context": context},
        }
        mount.mount(key, data)
        if on_context:
            on_context(ask.context)
        if mode != "embed":
            if ask.paused and ask.paused <= reel.tape.reached:
                inside.show(reel, ask.paused, show_truth=not hide_truth)
            else:
                st.caption("Pause to look inside an episode here.")


def _valid(raw: Any, reel: Reel) -> Ask | None:
    """The request, if it is about this run."""
    try:
        ask = Ask.model_validate(raw)
    except ValidationError:
        return None
    asked = [*ask.episodes, 1 if ask.paused is None else ask.paused]
    inside_run = all(1 <= episode <= reel.tape.spec.episodes for episode in asked)
    return (
        ask if ask.run == reel.id and ask.context < len(reel.env.contexts) and inside_run else None
    )
