"""Runs played ahead of time, one for each setting of an offline page's sliders."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cmdp_core.charts.style import Json
from cmdp_core.common.pace import Progress, part_of
from cmdp_core.player.frame_buffer import FRAMES, OWN, FrameBuffer, FrameKind, Received
from cmdp_core.runs.specs import RunSpec

_FEW = 8  # variants that fit a file with all their frames
_BRIEF = 1 / 3  # of the usual frames


class Slider(NamedTuple):
    """What `offline.js` shows."""

    label: str
    options: Sequence[str]
    start: int


@dataclass
class Variants:
    """`runs_at` gives the run, and any rival, for a position of each slider."""

    sliders: Sequence[Slider]
    runs_at: Callable[[Sequence[int]], Sequence[RunSpec]]
    brief: bool = False  # as for a lesson: fewer frames and maps, and few heatmaps, which are large

    def play(self, contexts: Sequence[int], progress: Progress, start: Json | None = None) -> Json:
        """By the sliders' positions. The `start`, which may be made already, has all `contexts`."""
        positions = list(itertools.product(*(range(len(s.options)) for s in self.sliders)))
        first, found = tuple(slider.start for slider in self.sliders), {}
        frames = min(FRAMES, FRAMES * _FEW * (2 if self.brief else 1) // len(positions))
        for done, position in enumerate(positions):
            runs, part = self.runs_at(position), part_of(progress, done, len(positions))
            if position == first:
                variant = start or play_variant(runs, contexts, FRAMES, part, self.brief)
            else:
                variant = play_variant(runs, contexts[:1], frames, part, self.brief)
            found[",".join(map(str, position))] = variant
        return found


def play_variant(
    runs: Sequence[RunSpec],
    contexts: Sequence[int],
    frames: int,
    progress: Progress,
    brief: bool = False,
) -> Json:
    """A run and any rival, as pictures and heatmaps. The first context has the most frames."""
    buffers = [FrameBuffer(run, frames, _BRIEF if brief else 1, deep=True) for run in runs]
    tracks = [FrameKind(OWN), FrameKind(contexts[0]), FrameKind(max(contexts[0], 0), True)]
    tracks += [FrameKind(c, heat) for c in contexts if c != OWN for heat in (False, True)]
    tracks, schedule = list(dict.fromkeys(tracks)), buffers[0].schedule
    replies = [[_empty(buffer, track) for buffer in buffers] for track in tracks]
    main = {
        FrameKind(OWN),
        FrameKind(contexts[0]),
        *([] if brief else [FrameKind(max(contexts[0], 0), True)]),
    }
    for at, episode in enumerate(schedule):  # every track in turn, so that nothing is replayed
        for track, pair in zip(tracks, replies, strict=True):
            if track in main or at % 3 == 0 or episode == schedule[-1]:
                for buffer, reply in zip(buffers, pair, strict=True):
                    reply["frames"] += buffer.frames(track, [episode])
        progress(episode / schedule[-1])
    for reply, buffer in zip(replies[0], buffers, strict=True):
        rest = buffer.reply(FrameKind(OWN), [], Received(deep=True), math.inf)
        reply |= {key: rest[key] for key in ("curves", "maps", "verdict")}
    return {"runs": [buffer.description for buffer in buffers], "replies": replies}


def _empty(buffer: FrameBuffer, track: FrameKind) -> Json:
    optimal = buffer.heatmaps.optimal(track.context) if track.heat else {}
    return {"track": track._asdict(), "optimal": optimal, "frames": []}


def thin(variants: dict[str, Json]) -> bool:
    """Drop every other frame of the longest tracks. False if there is none left to drop."""
    replies = [
        reply for variant in variants.values() for pair in variant["replies"] for reply in pair
    ]
    longest = max(len(reply["frames"]) for reply in replies)
    heat = [r for r in replies if r["track"]["heat"] and len(r["frames"]) > max(2, longest / 12)]
    for reply in heat or replies:  # heatmaps are the larger, and go first
        reply["frames"] = [*reply["frames"][:-1:2], reply["frames"][-1]]
    return longest > 2
