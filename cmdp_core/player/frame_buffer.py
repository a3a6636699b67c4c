"""What the player in the browser is sent: a run's description, frames, maps and curves.

The browser asks for absolute episodes, so asking twice is harmless.
"""

import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from cmdp_core.charts.grids import Grid
from cmdp_core.charts.style import Json
from cmdp_core.common.bins import spread
from cmdp_core.common.cache import ByteCache
from cmdp_core.common.pace import Progress
from cmdp_core.player.curves import Curves
from cmdp_core.player.description import describe_run, remark, run_id
from cmdp_core.player.maps import GROWTH, Maps
from cmdp_core.player.pictures import picture_bytes, pictures
from cmdp_core.player.scene import Scene
from cmdp_core.player.snapshots import Snapshot, Snapshots, snapshot, stacked
from cmdp_core.player.status import slowness, statuses
from cmdp_core.player.tables import describe_tables, table_bytes, tables
from cmdp_core.runs.run_history import CHECKPOINT_BYTES, RunHistory
from cmdp_core.runs.specs import RunSpec
from cmdp_core.runs.unlimited import unlimited_regret

FRAMES, FEWEST_FRAMES = 420, 40  # in which a run plays
FRAME_BYTES = 16 * 2**20  # of the frames of one kind; larger frames mean fewer
REPLY_BYTES = 2**20
STACK_CELLS = 50_000  # of the plans that become frames together
OWN = -1  # in place of a context: each episode's own


class FrameKind(NamedTuple):
    """Which context a series of frames shows, and whether they add tables of step against state."""

    context: int = OWN
    tables: bool = False


class Received(NamedTuple):
    """How many points of the curves, and how many maps of the kind wanted, the browser has."""

    points: int = 0
    maps: int = 0
    with_estimates: bool = False


class FrameBuffer:
    """A run's history, with the frames that have been made of it."""

    def __init__(
        self,
        spec: RunSpec,
        frames: int = FRAMES,
        brief: bool = False,
        with_estimates: bool = False,
        checkpoint_bytes: int = CHECKPOINT_BYTES,
    ) -> None:
        """Prepare a run, and plan its first episode.

        Args:
            spec: The run.
            frames: In how many frames the run plays, at most.
            brief: Whether it has only a third of those frames, and of the maps of contexts.
            with_estimates: Whether every map of contexts has the learner's estimates at once.
            checkpoint_bytes: The memory for checkpoints. With less, going back takes longer.
        """
        self.env = env = spec.env.build()
        self.scene, self.grid = Scene(env), Grid(env)
        fewer = 3 if brief else 1
        self.maps = Maps(self.scene, GROWTH**fewer, with_estimates)
        self.history = history = RunHistory(spec, self.maps.watch, checkpoint_bytes)
        self.curves, self.id = Curves(history), run_id(spec)
        affordable = FRAME_BYTES // self._frame_bytes(FrameKind(tables=True))
        count = max(FEWEST_FRAMES, min(frames // fewer, affordable))
        self.schedule: list[int] = spread(spec.episodes, count).tolist()
        self._stacked = max(1, STACK_CELLS // env.size.cells)
        self._frames: ByteCache[Json] = ByteCache(FRAME_BYTES)

        start = history.before(1)
        assert start is not None
        first = snapshot(start.sim, start.sim.context_of(1), sampled=False)
        self.coefficients = first.explanation.coefficients
        self.description: Json = describe_run(history, first.plan, first.explanation) | {
            "schedule": self.schedule,
            "scene": self.scene.describe(),
            "table": describe_tables(self.grid),
            "map": self.maps.describe(start.sim),
            "remark": remark(history, self.maps.best_value),
        }

    @property
    def bytes(self) -> int:
        """Roughly the memory that the buffer holds."""
        maps = 25 * len(self.maps.made + self.maps.with_estimates) * len(self.maps.ids)
        return self.history.bytes + self._frames.bytes + maps + 8 * self.env.size.stored + 100_000

    def reply(
        self,
        kind: FrameKind,
        episodes: Sequence[int],
        received: Received,
        seconds: float,
        paused: int | None = None,
        finish: bool = False,
        diagnose: bool = True,
    ) -> Json:
        """Answer a request of the browser. This takes the history's lock.

        Args:
            kind: The kind of frames wanted.
            episodes: The episodes wanted, of which the reply has as many as there is time for.
            received: The curves and maps that the browser has. The reply has the rest.
            seconds: The processor time that the reply may take.
            paused: An episode at which the player stands, which gets its exact map.
            finish: Whether any time that is left goes into the rest of the run.
            diagnose: Whether a run that is over gets its diagnosis, which may play other seeds.
        """
        history, last = self.history, self.history.spec.episodes
        with history.lock:
            deadline = time.thread_time() + seconds
            most = max(1, REPLY_BYTES // self._frame_bytes(kind))
            frames = self.frames(kind, episodes[:most], deadline)
            exact = self._exact_map(paused, deadline) if paused else None
            if finish and time.thread_time() < deadline:
                unplayed = self.schedule[bisect_right(self.schedule, history.reached) :]
                self.frames(kind, unplayed, deadline)
            maps, slow = self.maps.made, slowness(history)
            if received.with_estimates:
                maps = self.maps.add_estimates(history, deadline + seconds)
            return {
                "kind": kind._asdict(),
                "frames": frames,
                "curves": self.curves.since(received.points),
                "maps": {
                    "first": received.maps,
                    "made": maps[received.maps :],
                    "withEstimates": received.with_estimates,
                    "all": len(self.maps.made),
                    "rare": self.maps.rare,
                },
                "exact": exact,
                "reached": history.reached,
                "slow": slow,
                "more": finish and not slow and history.reached < last,
                "diagnosis": self._diagnosis if diagnose and history.reached == last else None,
            }

    def rest_of_curves(self, points: int, seconds: float) -> Json:
        """Extend the curves for a browser that still draws this run as the previous one."""
        with (history := self.history).lock:
            finished = history.extend(history.spec.episodes, time.thread_time() + seconds)
            return {"id": self.id, "curves": self.curves.since(points), "more": not finished}

    def frames(
        self, kind: FrameKind, episodes: Sequence[int], deadline: float = np.inf
    ) -> list[Json]:
        """Return the frames of `episodes`, up to where the clock passes `deadline`."""
        found = {episode: self._frames.get((kind, episode)) for episode in episodes}
        missing = [episode for episode, frame in found.items() if not frame]
        shots, size = self._snapshots(kind, missing, deadline), self._frame_bytes(kind)
        while batch := list(islice(shots, self._stacked)):
            for frame in self._make_frames(kind, stacked(self.env, batch)):
                found[frame["episode"]] = self._frames.put((kind, frame["episode"]), frame, size)
        return [frame for frame in found.values() if frame]

    def frames_of_kinds(
        self, wanted: Mapping[FrameKind, Collection[int]], progress: Progress
    ) -> dict[FrameKind, list[Json]]:
        """Return the frames of each kind's episodes, from one pass through the run."""
        found: dict[FrameKind, list[Json]] = {kind: [] for kind in wanted}
        episodes = sorted(set().union(*wanted.values()))
        for first in range(0, len(episodes), self._stacked):
            shots: dict[FrameKind, list[Snapshot]] = defaultdict(list)
            for episode in episodes[first : first + self._stacked]:
                for kind in (kind for kind in wanted if episode in wanted[kind]):
                    shots[kind] += self._snapshots(kind, [episode], np.inf)
                progress(episode / episodes[-1])
            for kind, batch in shots.items():
                found[kind] += self._make_frames(kind, stacked(self.env, batch))
        return found

    def _has_tables(self, kind: FrameKind) -> bool:
        """A world with no layout of its own is shown as tables from the start."""
        return kind.tables or self.env.drawing.automatic

    def _frame_bytes(self, kind: FrameKind) -> int:
        return picture_bytes(self.scene) + self._has_tables(kind) * table_bytes(self.grid)

    def _exact_map(self, episode: int, deadline: float) -> Json | None:
        if not self.history.extend(episode, deadline):
            return None
        if episode == self.history.spec.episodes:
            return self.maps.made[-1]
        checkpoint = self.history.before(episode, deadline)
        return self.maps.make(checkpoint.sim) if checkpoint else None

    @cached_property
    def _diagnosis(self) -> Json:
        spec = self.history.spec
        floor = unlimited_regret(spec)
        return asdict(self.history.diagnosis) | {
            "unlimited": floor and self.env.reward_scale * floor
        }

    def _make_frames(self, kind: FrameKind, shots: Snapshots) -> list[Json]:
        frames, episodes = pictures(self.scene, shots), [shot.episode for shot in shots.each]
        extras: dict[str, Sequence[object]] = {
            "episode": episodes,
            "status": statuses(shots, self.history.rolls_in),
            "curveEnds": self.curves.ends(np.array(episodes)),
        }
        if self._has_tables(kind):
            extras["tables"] = tables(self.grid, shots)
        return [
            frame | {name: values[at] for name, values in extras.items()}
            for at, frame in enumerate(frames)
        ]

    def _snapshots(
        self, kind: FrameKind, episodes: Sequence[int], deadline: float
    ) -> Iterator[Snapshot]:
        for episode in episodes:
            checkpoint = self.history.before(episode, deadline)
            if checkpoint is None:
                return
            own = checkpoint.sim.context_of(episode)
            context = own if kind.context == OWN else self.env.contexts[kind.context]
            shot = snapshot(checkpoint.sim, context, context is own or np.array_equal(context, own))
            if self._has_tables(kind):
                counterfactual = shot.explanation.counts
                if counterfactual is None:
                    counts = self.history.tally(checkpoint, context)[0]
                else:
                    counts = self.grid.total(counterfactual)
                shot = shot._replace(counts=counts.copy())
            yield shot
            if time.thread_time() > deadline:
                return
