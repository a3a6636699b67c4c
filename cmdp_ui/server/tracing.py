"""What the Algorithms page is answered with. This runs in the server or in a worker."""

import threading
from dataclasses import dataclass

from cmdp_core.boxes.episode import played_until, trace_next
from cmdp_core.boxes.trace import Choice
from cmdp_core.charts.style import Json
from cmdp_core.common.pace import Progress
from cmdp_core.runs.simulation import simulate
from cmdp_core.runs.specs import RunSpec
from cmdp_ui.server import shared
from cmdp_ui.server.work import run_bytes


class _PausedRun:
    """A run at the last episode that was traced, so that another cell of it needs no new run."""

    def __init__(self, run: RunSpec) -> None:
        self.sim, self.lock, self.bytes = simulate(run), threading.Lock(), run_bytes(run)


@dataclass
class Answer:
    """A finished trace or comparison, as the shared cache keeps it."""

    data: Json
    bytes: int = 2**20


def trace(run: RunSpec, episode: int, choice: Choice, progress: Progress = lambda _: None) -> Json:
    """Return the trace of one episode of a run."""
    paused = shared.get(("paused", run.key), lambda: _PausedRun(run))
    with paused.lock:
        if paused.sim.episode >= episode:
            paused.sim = simulate(run)
        return trace_next(played_until(paused.sim, episode, progress), choice)
