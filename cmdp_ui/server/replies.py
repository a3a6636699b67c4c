"""What the player is answered with. This runs in the server or in a worker, wherever the run is."""

from collections.abc import Sequence

from pydantic import BaseModel, Field, NonNegativeInt

from cmdp_core.charts.style import Json
from cmdp_core.player.frame_buffer import FrameKind, Received
from cmdp_core.runs.specs import RunSpec
from cmdp_ui.server import ahead, shared

MOST_UNASKED = 30  # frames that open a run in a crowd, if somebody has played that far already
CROWD_FRAMES = 8  # that open a run in a crowd: six seconds of playing, and eight episodes
FIRST_SECONDS, EARLY_SECONDS, LATER_SECONDS = 0.03, 0.08, 0.2  # of simulation per reply


class Ask(BaseModel):
    """A request from `player.js`. One with no `id` stands for a browser that lacks the runs."""

    id: int | None = None
    run: str
    kind: FrameKind
    look: str = Field(default="", pattern=r"^[a-z0-9-]{0,200}$")
    episodes: list[int]
    slack: float = Field(default=0, ge=0, le=3600)  # seconds of playing that the browser has left
    paused: int | None = None
    diagnose: bool = False  # whether the player is waiting for the diagnosis
    received: list[tuple[NonNegativeInt, NonNegativeInt, bool]]  # as `Received`, for each run
    previous: tuple[str, NonNegativeInt] | None = None  # a run that it has only so many points of


def reply(runs: Sequence[RunSpec], ask: Ask, crowded: bool) -> Json:
    """Return the `replies` of the runs' buffers and, to open them, their descriptions as `runs`."""
    buffers, episodes = [shared.buffer_of(run) for run in runs], ask.episodes
    under_way = ask.received[0][0] >= MOST_UNASKED
    found: Json = {"crowded": crowded}
    seconds = LATER_SECONDS if under_way else EARLY_SECONDS
    if ask.id is None:
        found["runs"], seconds = [buffer.description for buffer in buffers], FIRST_SECONDS
        count = ahead.FIRST_FRAMES  # a small message is on the screen sooner
        if crowded:  # whose next request may have to wait
            count = max(CROWD_FRAMES, min(buffers[0].history.reached, MOST_UNASKED))
        episodes = episodes or buffers[0].schedule[:count]
    # A whole line for the next run to recall. It makes each frame a replay, so not in a crowd.
    finish = not crowded and ask.id is not None
    diagnose, seconds_each = finish or ask.diagnose, seconds / len(buffers)
    found["replies"] = [
        buffer.reply(
            ask.kind, episodes, Received(*received), seconds_each, ask.paused, finish, diagnose
        )
        for buffer, received in zip(buffers, ask.received, strict=True)
    ]
    if ask.id is None and not ask.episodes:  # the next request brings the other maps
        for one in found["replies"]:
            del one["maps"]["made"][len(episodes) :]
    return found
