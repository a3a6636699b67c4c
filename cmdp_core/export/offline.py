"""A run as one HTML file that plays offline, with sliders for its bonus and its world."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from cmdp_core.charts.style import Json
from cmdp_core.common.bins import evenly
from cmdp_core.common.pace import Progress, part_of, within
from cmdp_core.experiments.knobs import bonus_stops
from cmdp_core.export import pages
from cmdp_core.export.variants import Slider, Variants, play_variant, thin
from cmdp_core.links.queries import text
from cmdp_core.player.frame_buffer import FRAMES, OWN, FrameBuffer, FrameKind
from cmdp_core.runs.specs import RunSpec

MOST_BYTES = 14_500_000
MOST_CONTEXTS = 3
SLIDER_SECONDS = 30  # of all the runs behind the sliders; past that there are fewer sliders

Change = Callable[[RunSpec], RunSpec]


def _knobs(runs: Sequence[RunSpec]) -> list[tuple[Slider, list[Change]]]:
    """Return the sliders, each with what its positions do to a run."""
    run, knobs = runs[0], []

    def knob(label: str, now: Any, stops: dict[str, Any], change: Callable[..., RunSpec]) -> None:
        def moved(value: Any) -> Change:
            return lambda one: one if value == now else change(one, value)

        start = list(stops.values()).index(now)
        knobs.append((Slider(label, list(stops), start), list(map(moved, stops.values()))))

    def numbers(now: float, *others: float) -> dict[str, Any]:
        return {text(value): value for value in sorted({now, *others})}

    if run.agent.has_bonuses:
        stops = bonus_stops(run, run.agent.preset("Paper", run.env), few=True)
        knob(
            "Bonus",
            run.agent,
            {label: run.agent if one.key == run.key else one.agent for label, one in stops},
            lambda one, agent: replace(one, agent=agent) if one.agent is run.agent else one,
        )
    spec = next((run.env.specs()[name] for name in run.env.kind.sliders), None)
    if spec and spec.kind is float and spec.low is not None:
        now = getattr(run.env.params, spec.name)
        values = numbers(now, float(spec.low), (spec.low + spec.default) / 2, spec.default)
        knob(spec.title, now, values, lambda one, value: one.changed({spec.name: value}, {}))
    else:
        knob("Seed", run.seed, numbers(run.seed, 0, 1, 2), lambda one, s: replace(one, seed=s))
    return knobs


def run_html(
    runs: Sequence[RunSpec],
    context: int = OWN,
    hide_truth: bool = False,
    look: str = "",
    progress: Progress = lambda _: None,
    seconds: float = math.inf,
    view: str = "full",
) -> str:
    """Return a page that plays a run offline, with the sliders that there is time for.

    Args:
        runs: The run, and any rival.
        context: The index of the context to start in. The page holds a few others too.
        hide_truth: Whether the optimal policy starts hidden.
        look: The panels' views to start with.
        progress: Is told the share of the work that is done.
        seconds: The time that the run alone may take.
        view: "full", "present" or "embed".

    Raises:
        TooLong: If the run alone would take longer than `seconds`.
    """
    knobs, run, count = _knobs(runs), runs[0], runs[0].env.size.shown_contexts
    spaced = evenly(count, MOST_CONTEXTS).tolist()
    watch = within(
        seconds, "This file", "Reduce the episodes, or run this:", part_of(progress, 0, 5)
    )
    FrameBuffer(run).frames(FrameKind(), [min(run.episodes, 2)])  # which compiles, and is not timed
    began = time.thread_time()
    start = play_variant(runs, [context, *spaced], FRAMES, watch)
    each = (time.thread_time() - began) / 2  # the others have fewer contexts
    while knobs and math.prod(len(changes) for _, changes in knobs) * each > SLIDER_SECONDS:
        knobs.pop()

    def runs_at(position: Sequence[int]) -> list[RunSpec]:
        changed = list(runs)
        for (_, changes), at in zip(knobs, position, strict=True):
            changed = list(map(changes[at], changed))
        return changed

    variants = Variants([slider for slider, _ in knobs], runs_at)
    data = player_data(variants, [context], lambda share: progress(0.2 + 0.8 * share), start)
    data |= {"hide": hide_truth, "look": look, "view": view}
    title = f"{run.env.title}: {' against '.join(one.agent.title for one in runs)}"
    return fitted_page(title, '<div id="player"></div>', data)


def player_data(
    variants: Variants, contexts: Sequence[int], progress: Progress, start: Json | None = None
) -> Json:
    """Return what `offline.js` needs for a player that starts in the first of `contexts`."""
    sliders = [slider._asdict() for slider in variants.sliders]
    return {
        "variants": variants.play(contexts, progress, start),
        "sliders": sliders,
        "context": contexts[0],
    }


def fitted_page(title: str, body: str, data: Json) -> str:
    """Return a page with a player, with as many frames as fit `MOST_BYTES`."""
    page = pages.page(title, body, data)
    while len(page.encode()) > MOST_BYTES and thin(data["variants"]):
        page = pages.page(title, body, data)
    return page
