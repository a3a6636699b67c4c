"""The server's side of saving a film as a GIF. `film.js` sends its frames in parts."""

import streamlit as st
from pydantic import BaseModel, ValidationError

from cmdp_core.charts.style import Json
from cmdp_core.common.errors import InputError
from cmdp_core.player import gif
from cmdp_ui.server.work import Work

_MOST_BYTES = 200 * 2**20  # of the frames that one visitor's session holds


class Part(BaseModel):
    """Some frames of a film, as PNG files in base 64."""

    id: str
    frames: list[str]
    first: int  # how many frames came before these
    last: bool


def receive(raw: object) -> Json:
    """Keep a part, and return the answer to it: after the last, the `gif` or a `problem`."""
    frames = st.session_state.pop("film-frames", [])
    try:
        part = Part.model_validate(raw)
    except ValidationError:
        return {}
    frames = frames[: part.first] + part.frames
    if len(frames) != part.first + len(part.frames) or sum(map(len, frames)) > _MOST_BYTES:
        return {"id": part.id, "problem": gif.INCOMPLETE}
    if not part.last:
        st.session_state["film-frames"] = frames
        return {"id": part.id}
    try:
        work = Work(gif.make, frames, needs=gif.BYTES_A_FRAME * len(frames))
        return {"id": part.id, "gif": work.finish()}
    except InputError as error:
        return {"id": part.id, "problem": str(error)}
