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


class Slider(NamedTuple):
    """A slider of an offline page, with the names of its positions."""

    label: str
    options: Sequence[str]
    start: int


def variant_name(position: Sequence[int]) -> str:
    """Return the name by which `offline.js` looks for a position's variant, such as "0-2"."""
    return "-".join(map(str, position))


@dataclass
class Variants:
    """The runs behind some sliders. `runs_at` gives the run and any rival for their positions."""

    sliders: Sequence[Slider]
    runs_at: Callable[[Sequence[int]], Sequence[RunSpec]]

    def play(self, contexts: Sequence[int], progress: Progress, start: Json | None = None) -> Json:
        """Play every variant, and return them by `variant_name`.

        The variant at the sliders' start has all `contexts`, and may be given as `start`.
        The others have only the first.
        """
        positions = list(itertools.product(*(range(len(s.options)) for s in self.sliders)))
        first, found = tuple(slider.start for slider in self.sliders), {}
        frames = min(FRAMES, FRAMES * _FEW // len(positions))
        for done, position in enumerate(positions):
            runs, part = self.runs_at(position), part_of(progress, done, len(positions))
            if position == first:
                variant = start or play_variant(runs, contexts, FRAMES, part)
            else:
                variant = play_variant(runs, contexts[:1], frames, part)
            found[variant_name(position)] = variant
        return found


def play_variant(
    runs: Sequence[RunSpec],
    contexts: Sequence[int],
    frames: int,
    progress: Progress,
    brief: bool = False,
) -> Json:
    """Play a run and any rival, and return all the replies that a player could ask for.

    Tables, and all contexts but the first, get every third frame. A `brief` variant has only a
    third of the frames and maps.
    """
    buffers = [
        FrameBuffer(run, frames, brief, with_estimates=True, checkpoint_bytes=0) for run in runs
    ]
    schedule = buffers[0].schedule
    sparse = {*schedule[::3], schedule[-1]}
    wanted = {kind: set(schedule) for kind in (FrameKind(OWN), FrameKind(contexts[0]))}
    for context, tables in itertools.product(contexts, (False, True)):
        wanted.setdefault(FrameKind(context, tables), sparse)
    replies: dict[FrameKind, list[Json]] = {kind: [] for kind in wanted}
    for at, buffer in enumerate(buffers):
        for kind, made in buffer.frames_of_kinds(wanted, part_of(progress, at, len(runs))).items():
            replies[kind].append({"kind": kind._asdict(), "frames": made})
    for reply, buffer in zip(replies[FrameKind(OWN)], buffers, strict=True):
        rest = buffer.reply(FrameKind(OWN), [], Received(with_estimates=True), math.inf)
        reply |= {key: rest[key] for key in ("curves", "maps", "diagnosis")}
    return {"runs": [buffer.description for buffer in buffers], "replies": list(replies.values())}


def thin(variants: dict[str, Json]) -> bool:
    """Drop every other frame of the largest replies, and say whether any were left to drop."""
    replies = [
        reply for variant in variants.values() for pair in variant["replies"] for reply in pair
    ]
    longest = max(len(reply["frames"]) for reply in replies)
    with_tables = [
        reply
        for reply in replies
        if reply["kind"]["tables"] and len(reply["frames"]) > max(2, longest / 12)
    ]
    for reply in with_tables or replies:
        reply["frames"] = [*reply["frames"][:-1:2], reply["frames"][-1]]
    return longest > 2
