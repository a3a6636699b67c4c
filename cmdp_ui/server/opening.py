"""The first frames of the home run, which play while a server is still starting.

`python -m cmdp_ui.server.opening` writes them, and a test holds them equal to a fresh run.
"""

import gzip
import json
import math
from pathlib import Path
from typing import Any

FILE = Path(__file__).with_name("opening.json.gz")
EPISODES = 60


def stored() -> dict[str, Any]:
    """Return the stored frames as `mount.js` takes them. This needs neither Numba nor NumPy."""
    data: dict[str, Any] = json.loads(gzip.decompress(FILE.read_bytes()))
    return data


def fresh() -> dict[str, Any]:
    """Return what `stored` should, simulated now."""
    from cmdp_core.links.reader import HOME, Reader
    from cmdp_core.player.frame_buffer import OWN, FrameBuffer, FrameKind, Received

    buffer = FrameBuffer(Reader(HOME).run())
    reply = buffer.reply(FrameKind(), buffer.schedule[:EPISODES], Received(), math.inf)
    reply["slow"] = ""  # a first run may have had to compile
    start = {"token": "opening", "episode": None, "context": OWN, "look": ""}
    return {
        "slot": "live",
        "id": buffer.id,
        "opening": True,
        "runs": [buffer.description],
        "asked": None,
        "replies": [reply],
        "options": {"mode": "full", "hideTruth": False, "start": start},
    }


if __name__ == "__main__":
    FILE.write_bytes(gzip.compress(json.dumps(fresh()).encode(), mtime=0))
