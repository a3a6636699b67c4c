"""The first frames of the home run, which play while the very first start compiles the kernels.

`python -m cmdp_ui.server.opening` writes them, and a test holds them equal to a fresh run.
"""

import gzip
import json
import math
from collections.abc import Sequence
from pathlib import Path

from cmdp_core.charts.style import Json
from cmdp_core.links.reader import HOME, Reader
from cmdp_core.player.frame_buffer import FrameBuffer, FrameKind, Received
from cmdp_core.runs.specs import RunSpec
from cmdp_ui.server.replies import Ask

FILE = Path(__file__).with_name("opening.json.gz")
EPISODES = 60


def answers(runs: Sequence[RunSpec], ask: Ask) -> bool:
    """Say whether a request opens the home run at its start, with the usual frames."""
    at_start = ask.id is None and not ask.episodes and ask.kind == FrameKind()
    usual_maps = Received(*ask.received[0]) == Received()
    return at_start and usual_maps and [run.key for run in runs] == [Reader(HOME).run().key]


def stored() -> Json:
    """Return the stored frames, in the form of `replies.reply`. This needs no kernel."""
    data: Json = json.loads(gzip.decompress(FILE.read_bytes()))
    return data


def fresh() -> Json:
    """Return what `stored` should, simulated now."""
    buffer = FrameBuffer(Reader(HOME).run())
    reply = buffer.reply(FrameKind(), buffer.schedule[:EPISODES], Received(), math.inf)
    reply["slow"] = ""  # a first run may have had to compile
    return {"crowded": False, "runs": [buffer.description], "replies": [reply]}


if __name__ == "__main__":
    FILE.write_bytes(gzip.compress(json.dumps(fresh()).encode(), mtime=0))
