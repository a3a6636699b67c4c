"""The server's side of the player: it answers what the browser asks for."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

import streamlit as st
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from cmdp_core.links.queries import Query
from cmdp_core.player.reel import OWN, QUICK_SECONDS, Held, Reel, Track
from cmdp_core.runs.specs import RunSpec
from cmdp_ui import text
from cmdp_ui.controls import state
from cmdp_ui.server import ahead, shared
from cmdp_ui.views import component, inside

MOST_UNASKED = 30  # frames, if somebody has played that far already
QUEUED_FRAMES = 8  # that open a run behind a queue: six seconds of playing, and eight episodes
FIRST_SECONDS, EARLY_SECONDS, LATER_SECONDS = 0.03, 0.08, 0.2  # of simulation per reply
FEW_VIEWERS = 3


class Ask(BaseModel):
    """A request from `player.js`."""

    id: int | None = None
    run: str
    track: Track
    context: int  # the viewer's choice, which heatmaps may have to replace
    look: str = Field(default="", pattern=r"^[a-z0-9-]{0,200}$")
    episodes: list[int]
    slack: float = Field(default=0, ge=0, le=3600)  # seconds of playing that the browser has left
    paused: int | None = None
    held: list[tuple[NonNegativeInt, NonNegativeInt, bool]]


@dataclass(frozen=True)
class Viewing:
    """How a page shows its runs. A new `token` brings `episode`, `context` and `look`."""

    token: str
    mode: str
    episode: int | None = None  # paused there, if given
    context: int = OWN
    look: str = ""
    hide_truth: bool = False
    query: Query = field(default_factory=dict)  # of the link to copy, on Live
    note: Callable[[str, Any], None] | None = None  # is told the context and the look
    paint: Callable[[str], None] | None = None


@st.fragment
def player(slot: str, runs: Sequence[RunSpec], viewing: Viewing) -> None:
    """Play one run, or a race of two."""
    state.rerun_if_changed()
    with text.no_traceback():
        reels, key = [shared.reel_of(run) for run in runs], f"player-{slot}"
        name, raw = "+".join(reel.id for reel in reels), st.session_state.get(key, {}).get("ask")
        data: dict[str, Any] = {"slot": slot, "id": name}
        ask = _valid(raw, name, reels)
        # A request from before a link was opened must not undo that link's choices.
        token, stale = st.session_state.get(f"{key}-opened", ("", None))
        if token != viewing.token:
            _, stale = st.session_state[f"{key}-opened"] = viewing.token, ask and ask.id
        if ask is None:
            data["runs"] = [reel.description for reel in reels]
            ask = _opening(name, reels, viewing)
        seconds = EARLY_SECONDS if ask.held[0][0] < MOST_UNASKED else LATER_SECONDS
        seconds = (FIRST_SECONDS if ask.id is None else seconds) / len(reels)
        # A whole line for the next run to recall. It makes each frame a replay, so not in a crowd.
        finish = ask.held[0][0] >= MOST_UNASKED and runs[0].seconds < QUICK_SECONDS
        finish &= shared.attend(viewing.token, name) <= FEW_VIEWERS
        with nullcontext() if ask.id is None else shared.turns.take(ask.slack):
            replies = [
                reel.reply(ask.track, ask.episodes, Held(*held), seconds, ask.paused, finish)
                for reel, held in zip(reels, ask.held, strict=True)
            ]
        data["reply"] = {"id": ask.id, "replies": replies}
        start = {name: getattr(viewing, name) for name in ("token", "episode", "context", "look")}
        data["options"] = {
            "mode": viewing.mode,
            "hideTruth": viewing.hide_truth,
            "upload": runs[0].env.table is not None,
            "painting": viewing.paint is not None,
            "path": "./",
            "query": urlencode(viewing.query),
            "start": start,
        }
        painting = component.mount(key, data).get("clicked")
        if viewing.paint and isinstance(painting, str):
            viewing.paint(painting)
            st.rerun()
        if viewing.note and ask.id not in (None, stale):
            viewing.note("context", ask.context)
            viewing.note("look", ask.look)
        if viewing.mode not in ("embed", "present"):
            if ask.paused and replies[0]["exact"]:
                inside.show(reels[0], ask.paused, show_truth=not viewing.hide_truth)
            else:
                st.caption("Pause to look inside an episode here.")


def _opening(name: str, reels: Sequence[Reel], viewing: Viewing) -> Ask:
    """What a browser that does not know these runs will want first."""
    heat, last = "heat1" in viewing.look and viewing.mode != "present", reels[0].tape.spec.episodes
    least = QUEUED_FRAMES if len(shared.turns) else ahead.FIRST_FRAMES
    count = max(least, min(reels[0].tape.reached, MOST_UNASKED))
    return Ask(
        run=name,
        track=Track(max(viewing.context, 0) if heat else viewing.context, heat),
        context=viewing.context,
        episodes=[min(viewing.episode, last)] if viewing.episode else reels[0].schedule[:count],
        held=[(0, 0, "map2" in viewing.look)] * len(reels),
    )


def _valid(raw: Any, name: str, reels: Sequence[Reel]) -> Ask | None:
    """The request, if it is about these runs."""
    try:
        ask = Ask.model_validate(raw)
    except ValidationError:
        return None
    asked = [*ask.episodes, 1 if ask.paused is None else ask.paused]
    contexts = range(OWN + ask.track.heat, len(reels[0].env.contexts))
    valid = ask.run == name and len(ask.held) == len(reels) and ask.track.context in contexts
    return ask if valid and all(1 <= n <= reels[0].tape.spec.episodes for n in asked) else None
