"""What the player in the browser is sent: a run's description, frames, maps and curves.

The browser asks for absolute episodes, so asking twice is harmless.
"""

import hashlib
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from cmdp_core.charts.grids import Grid
from cmdp_core.charts.style import Json, agent_colour
from cmdp_core.common.bins import spread
from cmdp_core.common.cache import ByteCache
from cmdp_core.mdp.sampling import Samples
from cmdp_core.player import pictures
from cmdp_core.player.curves import Curves
from cmdp_core.player.heatmaps import Heatmaps
from cmdp_core.player.maps import GROWTH, Maps
from cmdp_core.player.panels import panels
from cmdp_core.player.scene import Scene
from cmdp_core.player.status import statuses
from cmdp_core.player.stills import Still, stacked, still
from cmdp_core.runs.specs import RunSpec
from cmdp_core.runs.tape import Tape

FRAMES, FEWEST_FRAMES = 420, 40  # in which a run plays
LEAD = 90  # frames that the browser keeps in hand
QUICK_SECONDS = 0.5  # a longer run could fall behind late on, so it gets all the lead there is
FRAME_BYTES = 12 * 2**20  # of one track's frames; larger frames mean fewer
REPLY_BYTES = 2**20
STACK_CELLS = 50_000  # of the plans that become frames together
OWN = -1  # in place of a context: that of each episode


class Track(NamedTuple):
    """A series of frames: pictures or heatmaps, for one context."""

    context: int = OWN
    heat: bool = False


class Held(NamedTuple):
    """How many points of the curves, and maps of the kind wanted, the browser has."""

    points: int = 0
    maps: int = 0
    deep: bool = False


class Reel:
    """A tape with its frames. `reply` takes the tape's lock."""

    def __init__(self, spec: RunSpec, frames: int = FRAMES, thrift: float = 1) -> None:
        """With a `thrift` above 1 it makes fewer frames and maps, and keeps fewer checkpoints."""
        self.env = env = spec.env.build()
        self.scene, self.grid = Scene(env), Grid(env)
        self.maps, self.heatmaps = Maps(self.scene, GROWTH ** min(thrift, 3)), Heatmaps(self.grid)
        self.tape = tape = Tape(spec, self.maps.watch, thrift)
        self.curves = Curves(tape)
        self.id = hashlib.sha256(repr(spec.key).encode()).hexdigest()[:16]
        self._frame_bytes = pictures.frame_bytes(self.scene), self.heatmaps.frame_bytes
        count = max(FEWEST_FRAMES, min(int(frames / thrift), FRAME_BYTES // max(self._frame_bytes)))
        self.schedule: list[int] = spread(spec.episodes, count).tolist()
        self._frames: ByteCache[Json] = ByteCache(FRAME_BYTES)
        start = tape.before(1)
        assert start is not None
        self._start = start.sim.copy()
        self._first, said = self._start.explain(env.contexts[0])
        self.coefficients, self._counterfactual = said.coefficients, said.counts is not None

    @property
    def bytes(self) -> int:
        """Roughly its memory."""
        maps = 25 * len(self.maps.made + self.maps.deep) * len(self.maps.ids)
        return self.tape.bytes + self._frames.bytes + maps + 8 * self.env.size.stored + 100_000

    @cached_property
    def description(self) -> Json:
        """All that does not change while the run plays."""
        spec, first = self.tape.spec, self._first
        with self.tape.lock:
            return {
                "id": self.id,
                "title": spec.agent.title,
                "colour": agent_colour(spec.agent.name),
                "credit": credit(spec),
                "episodes": spec.episodes,
                "schedule": self.schedule,
                "lead": LEAD if spec.seconds < QUICK_SECONDS else FRAMES,
                "contexts": list(enumerate(self.env.context_labels)),
                "scene": self.scene.describe(),
                "map": self.maps.describe(self._start),
                "paintable": "pattern" in spec.env.kind.sliders,
                "rollsIn": bool(spec.agent.kind.rolls_in),
                "bonusTop": float((first.bonus.reward + first.bonus.dynamics).max()),
                "panels": panels(self.tape, first, self._counterfactual),
            }

    def reply(
        self,
        track: Track,
        episodes: Sequence[int],
        held: Held,
        seconds: float,
        paused: int | None = None,
        finish: bool = False,
    ) -> Json:
        """Frames of `episodes`, as many as fit the time, and the curves and maps not yet held.

        A pause gets the exact map of its episode. With `finish`, any time that is left goes into
        the rest of the curves.
        """
        tape, exact = self.tape, None
        with tape.lock:
            deadline = time.thread_time() + seconds
            most = max(1, REPLY_BYTES // self._frame_bytes[track.heat])
            frames = self.frames(track, episodes[:most], deadline)
            if (
                paused
                and tape.extend(paused, deadline)
                and (moment := tape.before(paused, deadline))
            ):
                exact = self.maps.make(moment.sim)
            if finish:
                tape.extend(tape.spec.episodes, deadline)
            maps = self.maps.deepen(tape, deadline + seconds) if held.deep else self.maps.made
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
                },
                "exact": exact,
                "reached": tape.reached,
            }

    def frames(self, track: Track, episodes: Sequence[int], deadline: float = np.inf) -> list[Json]:
        """The frames of `episodes`, up to where the clock passes `deadline`."""
        found = {episode: self._frames.get((track, episode)) for episode in episodes}
        shots = self._shots(track, [e for e, frame in found.items() if not frame], deadline)
        while batch := list(islice(shots, max(1, STACK_CELLS // self.env.size.cells))):
            stack, parts = stacked([one for one, _ in batch]), [part for _, part in batch]
            if track.heat:
                parts = self.heatmaps.develop(track.context, stack)
            lines, tips = statuses(stack, self.tape.agent.rolls_in), self.curves.tips(stack.episode)
            for episode, part, status, tip in zip(
                stack.episode.tolist(), parts, lines, tips, strict=True
            ):
                frame = part | {"episode": episode, "status": status, "tip": tip}
                found[episode] = self._frames.put(
                    (track, episode), frame, self._frame_bytes[track.heat]
                )
        return [frame for frame in found.values() if frame]

    def _shots(
        self, track: Track, episodes: Sequence[int], deadline: float
    ) -> Iterator[tuple[Still, Json]]:
        tape = self.tape
        for number in episodes:
            moment = tape.before(number, deadline)
            if moment is None:
                return
            own = moment.sim.context_of(number)
            context = own if track.context == OWN else self.env.contexts[track.context]
            walks: tuple[Samples, ...] = ()
            if track.heat or not np.array_equal(context, own):
                plan, said = moment.sim.explain(context)
            else:
                episode = moment.sim.preview()
                plan, said, walks = episode.plan, episode.explanation, episode.trajectories
            sums = np.zeros(0)
            if track.heat:
                counts = said.counts
                sums = tape.tally(moment, context)[0] if counts is None else self.grid.total(counts)
            shot = still(number, plan, said, self.env.truth(context).mdp, sums)
            yield (
                shot,
                {}
                if track.heat
                else pictures.picture(self.scene, context, plan, shot.occupancy, walks),
            )
            if time.thread_time() > deadline:
                return


def credit(spec: RunSpec) -> str:
    """Which world, learner and settings a saved picture shows."""
    values = spec.env.params.as_dict() | spec.agent.values()
    values |= {"env_seed": spec.env.params.seed, "seed": spec.seed, "episodes": spec.episodes}
    units = spec.env.build().units
    settings = ", ".join(f"{name} = {value}" for name, value in values.items())
    return (
        f"{spec.agent.title} on {spec.env.kind.title or spec.env.name}: {settings}"
        + f". Values are in {units}" * bool(units)
    )
