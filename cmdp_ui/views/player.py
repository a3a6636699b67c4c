"""The server's side of the player: it answers what the browser asks for."""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

import streamlit as st
from cachetools import LRUCache
from pydantic import ValidationError

from cmdp_core.charts.style import Json
from cmdp_core.links.queries import Query, run_query
from cmdp_core.player.description import run_id
from cmdp_core.player.frame_buffer import OWN, FrameKind
from cmdp_core.runs.specs import RunSpec
from cmdp_ui import text
from cmdp_ui.controls import state
from cmdp_ui.server import opening, replies, shared, startup, warm_up
from cmdp_ui.server.pool import FULL, pool
from cmdp_ui.server.replies import Ask
from cmdp_ui.server.turns import Turns
from cmdp_ui.server.work import Pending, Work, run_bytes, small_run
from cmdp_ui.views import component, film, luck, shell

_PATIENCE = 0.4  # seconds for which a request waits for a worker; the page's controls wait as long
_TOO_LONG = 1.0  # seconds of a reply made here, after which its run moves to a worker
_DIAGNOSIS_SLACK = 3  # seconds by which a diagnosis gives way to the frames of other viewers
_WORTH_FINISHING = 10  # seconds of a previous run
_COPIES = 4  # of a learner that a buffer holds: its start, its head, a cursor and a checkpoint
_VIEWS_WITH_TABLES = {"table", "counts", "actions"}  # words of a look, as in `look.js`
_VIEWS_WITH_ESTIMATES = {"estimate", "error"}
_COMPILING = "Starting. The very first start compiles the algorithms, which takes a while."
_turns = Turns()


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
    advise: Callable[[int, dict[str, Any]], None] | None = None  # gets a run's place and advice


@st.fragment
def player(slot: str, runs: Sequence[RunSpec], viewing: Viewing) -> None:
    """Play one run, or a race of two."""
    state.rerun_if_changed()
    with text.no_traceback():
        key, name = f"player-{slot}", "+".join(map(run_id, runs))
        ask = _valid(st.session_state.get(key, {}).get("ask"), name, runs)
        # A request from before a link was opened must not undo that link's choices.
        token, stale = st.session_state.get(f"{key}-opened", ("", None))
        if token != viewing.token:
            _, stale = st.session_state[f"{key}-opened"] = viewing.token, ask and ask.id
        ask = ask or _opening(name, runs, viewing)
        data: Json = {"slot": slot, "id": name, "options": _options(runs, viewing)}
        try:
            crowded = shared.attend(viewing.token) > shared.FEW_VIEWERS
            data |= _answer(key, runs, ask, crowded) | {"asked": ask.id}
            data["previous"] = _previous(key, runs[0], ask)
            data["luck"] = luck.band(key, runs[0] if "luck" in ask.look.split("-") else None)
        except Pending as pending:
            data |= {"waiting": str(pending), "at": time.monotonic()}
        _act(key, slot, runs[0], component.mount(key, data).get("clicked"), viewing)
        if viewing.note and ask.id not in (None, stale):
            viewing.note("context", ask.kind.context)
            viewing.note("look", ask.look)


def _act(key: str, slot: str, run: RunSpec, clicked: object, viewing: Viewing) -> None:
    """Do what the viewer has asked for in the player: paint, advice, a GIF or the box."""
    match clicked:
        case {"pattern": str(pattern)} if viewing.paint:
            viewing.paint(pattern)
            st.rerun()
        case {"side": int(side), "advice": dict(advice)} if viewing.advise:
            viewing.advise(side, advice)
            st.rerun()
        case {"episode": int(episode), "context": int(context)}:
            where = {"episode": str(episode), "context": str(context)}
            where |= {"present": "true"} if viewing.mode == "present" else {}
            st.switch_page(shell.page_path("Algorithms"), query_params=run_query(run) | where)
        case {"film": part}:
            component.mount(f"{key}-film", {"film": slot} | film.receive(part))


def _options(runs: Sequence[RunSpec], viewing: Viewing) -> Json:
    return {
        "mode": viewing.mode,
        "fills": viewing.mode == "embed",
        "hideTruth": viewing.hide_truth,
        "upload": runs[0].env.table is not None,
        "painting": viewing.paint is not None,
        "advising": viewing.advise is not None,
        "inspecting": viewing.mode != "embed",
        "path": "./",
        "query": urlencode(viewing.query),
        "start": {name: getattr(viewing, name) for name in ("token", "episode", "context", "look")},
    }


def _played_here(runs: Sequence[RunSpec]) -> bool:
    return all(small_run(run) and not shared.found_slow(run) for run in runs)


def _in_a_worker(runs: Sequence[RunSpec], ask: Ask) -> Work:
    needs, keys = sum(run_bytes(run, _COPIES) for run in runs), tuple(run.key for run in runs)
    crowded = True  # since all viewers share the workers
    return Work(replies.reply, runs, ask, crowded, needs=needs, keeps=keys)


def _answer(key: str, runs: Sequence[RunSpec], ask: Ask, crowded: bool) -> Json:
    """Answer a request. A worker's answer may be to an earlier one, and another then follows."""
    # The first page does not wait for the kernels, so that its controls come first.
    if not warm_up.done.wait(_PATIENCE if startup.page_drawn.is_set() else 0):
        if warm_up.compiling.is_set() and opening.answers(runs, ask):
            return opening.stored()
        raise Pending(_COMPILING if warm_up.compiling.is_set() else "")
    asked, work = st.session_state.pop(f"{key}-work", (None, None))
    if work and asked != (ask.run, ask.id is None):
        work = work.leave()
    if not work and _played_here(runs):
        if ask.id is None and not all(map(shared.has_buffer, runs)) and pool.room() < 0:
            raise Pending(FULL)
        start = time.thread_time()
        slack = _DIAGNOSIS_SLACK if ask.diagnose else ask.slack
        with nullcontext() if ask.id is None else _turns.take(slack):
            found = replies.reply(runs, ask, crowded)
        if time.thread_time() - start > _TOO_LONG:
            shared.note_slow(runs[0])
        return found
    work = work or _in_a_worker(runs, ask)
    try:
        return dict(work.result(_PATIENCE, "Preparing a large run…" if ask.id is None else ""))
    except Pending:
        st.session_state[f"{key}-work"] = (ask.run, ask.id is None), work
        raise


def _previous(key: str, run: RunSpec, ask: Ask) -> Json | None:
    """Return more of the run before, if the viewer left it unfinished and it is cheap to finish."""
    seen = st.session_state.setdefault(f"{key}-seen", LRUCache(4))
    seen[run_id(run)] = run
    if not ask.previous:
        return None
    name, points = ask.previous
    if name in seen and shared.viewers() <= shared.FEW_VIEWERS and _played_here([seen[name]]):
        buffer = shared.buffer_of(seen[name])
        if buffer.history.seconds_left < _WORTH_FINISHING:
            return buffer.rest_of_curves(points, replies.EARLY_SECONDS)
    return {"id": name, "curves": None, "more": False}


def _opening(name: str, runs: Sequence[RunSpec], viewing: Viewing) -> Ask:
    """Return the request that a browser which lacks these runs would make first."""
    words = set(viewing.look.split("-"))
    return Ask(
        run=name,
        kind=FrameKind(viewing.context, tables=bool(words & _VIEWS_WITH_TABLES)),
        episodes=[min(viewing.episode, runs[0].episodes)] if viewing.episode else [],
        received=[(0, 0, bool(words & _VIEWS_WITH_ESTIMATES))] * len(runs),
    )


def _valid(raw: Any, name: str, runs: Sequence[RunSpec]) -> Ask | None:
    """Return the browser's request, if it is about these runs."""
    try:
        ask = Ask.model_validate(raw)
    except ValidationError:
        return None
    asked = [*ask.episodes, 1 if ask.paused is None else ask.paused]
    contexts = range(OWN, runs[0].env.size.shown_contexts)
    valid = ask.run == name and len(ask.received) == len(runs) and ask.kind.context in contexts
    return ask if valid and all(1 <= n <= runs[0].episodes for n in asked) else None
