"""Runs played ahead of time, one for each setting of an offline page's sliders."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cmdp_core.charts.style import Json
from cmdp_core.player.reel import FRAMES, OWN, Held, Reel, Track
from cmdp_core.runs.specs import RunSpec

Progress = Callable[[float], None]  # is told the share that is done

_FEW = 8  # variants that fit a file with all their frames
_BATCH = 20  # frames between two reports of progress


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

    def play(self, contexts: Sequence[int], progress: Progress) -> dict[str, Json]:
        """By the sliders' positions. Only the starting variant has all of `contexts`."""
        positions = list(itertools.product(*(range(len(s.options)) for s in self.sliders)))
        start, found = tuple(slider.start for slider in self.sliders), {}
        for done, position in enumerate(positions):
            frames = FRAMES if position == start else FRAMES * _FEW // max(len(positions), _FEW)
            reels = [Reel(run, frames) for run in self.runs_at(position)]
            tracks = [Track(OWN), Track(contexts[0]), Track(max(contexts[0], 0), True)]
            if position == start:
                tracks += [Track(c, heat) for c in contexts if c != OWN for heat in (False, True)]
            tracks, schedule = list(dict.fromkeys(tracks)), reels[0].schedule
            replies = [[_empty(reel, track) for reel in reels] for track in tracks]
            for first in range(0, len(schedule), _BATCH):
                batch = schedule[first : first + _BATCH]
                for (track, pair), side in itertools.product(
                    zip(tracks, replies, strict=True), range(len(reels))
                ):
                    every = 1 if track == Track(contexts[0]) or track == Track(OWN) else 3
                    wanted = sorted({*batch[::every], batch[-1]})
                    pair[side]["frames"] += reels[side].frames(track, wanted)
                progress((done + batch[-1] / schedule[-1]) / len(positions))
            for reply, reel in zip(replies[0], reels, strict=True):
                whole = reel.reply(Track(OWN), [], Held(deep=True), math.inf)
                reply |= {"curves": whole["curves"], "maps": whole["maps"]}
            key = ",".join(map(str, position))
            found[key] = {"runs": [reel.description for reel in reels], "replies": replies}
        return found


def _empty(reel: Reel, track: Track) -> Json:
    optimal = reel.heatmaps.optimal(track.context) if track.heat else {}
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
