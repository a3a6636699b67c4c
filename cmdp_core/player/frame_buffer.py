"""What the player in the browser is sent: a run's description, frames, maps and curves.

The browser asks for absolute episodes, so asking twice is harmless.
"""

import hashlib
import time
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from cmdp_core.charts.grids import Grid
from cmdp_core.charts.style import Json
from cmdp_core.common.bins import spread
from cmdp_core.common.cache import ByteCache
from cmdp_core.player import pictures
from cmdp_core.player.curves import Curves
from cmdp_core.player.heatmaps import Heatmaps
from cmdp_core.player.maps import GROWTH, Maps
from cmdp_core.player.panels import panels
from cmdp_core.player.scene import Scene
from cmdp_core.player.snapshots import Snapshot, Snapshots, snapshot, stacked
from cmdp_core.player.status import slowness, statuses
from cmdp_core.runs.run_history import RunHistory
from cmdp_core.runs.specs import RunSpec
from cmdp_core.runs.unlimited import unlimited_regret

FRAMES, FEWEST_FRAMES = 420, 40  # in which a run plays
LEAD = 90  # frames that the browser keeps in hand, unless the run is slow
FRAME_BYTES = 12 * 2**20  # of one track's frames; larger frames mean fewer
REPLY_BYTES = 2**20
STACK_CELLS = 50_000  # of the plans that become frames together
OWN = -1  # in place of a context: that of each episode


class FrameKind(NamedTuple):
    """A series of frames: pictures or heatmaps, for one context."""

    context: int = OWN
    heat: bool = False


class Received(NamedTuple):
    """How many points of the curves, and maps of the kind wanted, the browser has."""

    points: int = 0
    maps: int = 0
    deep: bool = False


def run_id(spec: RunSpec) -> str:
    """The name by which a browser asks for a run."""
    return hashlib.sha256(repr(spec.key).encode()).hexdigest()[:16]


class FrameBuffer:
    """A history with its frames. `reply` takes the history's lock."""

    def __init__(
        self, spec: RunSpec, frames: int = FRAMES, budget: float = 1, deep: bool = False
    ) -> None:
        """A `budget` below 1 is its share of the usual frames, maps and checkpoints."""
        self.env = env = spec.env.build()
        self.scene, self.grid = Scene(env), Grid(env)
        self.maps = Maps(self.scene, GROWTH ** min(1 / budget, 3), deep)
        self.heatmaps = Heatmaps(self.grid)
        self.history = history = RunHistory(spec, self.maps.watch, budget)
        self.curves, self.id = Curves(history), run_id(spec)
        self._frame_bytes = pictures.frame_bytes(self.scene), self.heatmaps.frame_bytes
        count = max(FEWEST_FRAMES, min(int(frames * budget), FRAME_BYTES // max(self._frame_bytes)))
        self.schedule: list[int] = spread(spec.episodes, count).tolist()
        self._frames: ByteCache[Json] = ByteCache(FRAME_BYTES)
        start = history.before(1)
        assert start is not None
        context = start.sim.context_of(1)
        first, said = start.sim.plan(context), start.sim.agent.explain_plan(context, 1)
        self.coefficients = said.coefficients
        self._bonus_top = float(np.add(*first.bonus).max()) if first.bonus else 0.0
        # What its plans hold, so that the player speaks of nothing else.
        self._has = {"model": bool(first.model), "bonus": bool(first.bonus)}
        self._has["counts"] = said.counts is not None
        self._map = self.maps.describe(start.sim)

    @property
    def bytes(self) -> int:
        """Roughly its memory."""
        maps = 25 * len(self.maps.made + self.maps.deep) * len(self.maps.ids)
        return self.history.bytes + self._frames.bytes + maps + 8 * self.env.size.stored + 100_000

    @cached_property
    def description(self) -> Json:
        """All that does not change while the run plays."""
        spec, units = self.history.spec, self.env.units
        return {
            "id": self.id,
            "title": spec.agent.title,
            "credit": f"{spec.stamp}. Values are in {units}" if units else spec.stamp,
            "episodes": spec.episodes,
            "schedule": self.schedule,
            "lead": LEAD,
            "contexts": list(enumerate(self.env.context_labels)),
            "scene": self.scene.describe(),
            "map": self._map,
            "paintable": bool(spec.env.kind.painting),
            "rollsIn": self.history.rolls_in,
            "has": self._has,
            "bonusTop": self._bonus_top,
            "panels": panels(self.history, self._has, self._bonus_top),
        }

    def reply(
        self,
        track: FrameKind,
        episodes: Sequence[int],
        held: Received,
        seconds: float,
        paused: int | None = None,
        finish: bool = False,
    ) -> Json:
        """Frames of `episodes`, as many as fit the time, and the curves and maps not yet held.

        A pause gets the exact map of its episode. With `finish`, any time that is left goes into
        the rest of the run.
        """
        history, exact = self.history, None
        with history.lock:
            deadline = time.thread_time() + seconds
            most = max(1, REPLY_BYTES // self._frame_bytes[track.heat])
            frames = self.frames(track, episodes[:most], deadline)
            if (
                paused
                and history.extend(paused, deadline)
                and (moment := history.before(paused, deadline))
            ):
                exact = self.maps.make(moment.sim)
            if finish and time.thread_time() < deadline:
                self.frames(
                    track, self.schedule[bisect_right(self.schedule, history.reached) :], deadline
                )
            maps = self.maps.deepen(history, deadline + seconds) if held.deep else self.maps.made
            return {
                "track": track._asdict(),
                "optimal": self.heatmaps.optimal(track.context) if track.heat else {},
                "frames": frames,
                "curves": self.curves.since(held.points),
                "maps": {
                    "first": held.maps,
                    "made": maps[held.maps :],
                    "deep": held.deep,
                    "all": len(self.maps.made),
                    "rare": self.maps.rare,
                },
                "exact": exact,
                "reached": history.reached,
                "slow": (slow := slowness(history)),
                "more": finish and not slow and history.reached < history.spec.episodes,
                "verdict": self._verdict if history.reached == history.spec.episodes else None,
            }

    @cached_property
    def _verdict(self) -> Json | None:
        spec = self.history.spec
        if spec.agent.oracle is None:
            return None
        floor = unlimited_regret(spec)
        return asdict(self.history.diagnosis) | {
            "unlimited": floor and self.env.reward_scale * floor
        }

    def rest_of_curves(self, points: int, seconds: float) -> Json:
        """For a browser that has moved on, and still draws this run as the previous one."""
        with (history := self.history).lock:
            finished = history.extend(history.spec.episodes, time.thread_time() + seconds)
            return {"id": self.id, "curves": self.curves.since(points), "more": not finished}

    def frames(
        self, track: FrameKind, episodes: Sequence[int], deadline: float = np.inf
    ) -> list[Json]:
        """The frames of `episodes`, up to where the clock passes `deadline`."""
        found = {episode: self._frames.get((track, episode)) for episode in episodes}
        shots = self._shots(track, [e for e, frame in found.items() if not frame], deadline)
        while batch := list(islice(shots, max(1, STACK_CELLS // self.env.size.cells))):
            for frame in self._develop(track, stacked(self.env, batch)):
                key, size = (track, frame["episode"]), self._frame_bytes[track.heat]
                found[frame["episode"]] = self._frames.put(key, frame, size)
        return [frame for frame in found.values() if frame]

    def _develop(self, track: FrameKind, shots: Snapshots) -> list[Json]:
        if track.heat:
            parts = self.heatmaps.develop(track.context, shots)
        else:
            parts = pictures.pictures(self.scene, shots)
        episodes = [shot.episode for shot in shots.each]
        lines, tips = (
            statuses(shots, self.history.rolls_in),
            self.curves.tips(np.array(episodes)),
        )
        return [
            part | {"episode": episode, "status": status, "tip": tip}
            for part, episode, status, tip in zip(parts, episodes, lines, tips, strict=True)
        ]

    def _shots(
        self, track: FrameKind, episodes: Sequence[int], deadline: float
    ) -> Iterator[Snapshot]:
        history = self.history
        for number in episodes:
            moment = history.before(number, deadline)
            if moment is None:
                return
            own = moment.sim.context_of(number)
            context = own if track.context == OWN else self.env.contexts[track.context]
            walking = not track.heat and (context is own or np.array_equal(context, own))
            shot = snapshot(moment.sim, context, walking)
            if track.heat:
                counts = shot.said.counts
                sums = (
                    history.tally(moment, context)[0] if counts is None else self.grid.total(counts)
                )
                shot = shot._replace(sums=sums.copy())
            yield shot
            if time.thread_time() > deadline:
                return
