"""A run as one HTML file that plays offline, with sliders for its bonus and its world."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cmdp_core.agents.options import BONUSES, rounded
from cmdp_core.charts.style import Json
from cmdp_core.export import pages
from cmdp_core.export.variants import Progress, Slider, Variants, thin
from cmdp_core.player.reel import FRAMES, OWN
from cmdp_core.runs.specs import RunSpec

MOST_BYTES = 14_500_000
MOST_CONTEXTS = 3
SLIDER_SECONDS = 30  # of all the runs behind the sliders; past that there are fewer sliders

Change = Callable[[RunSpec], RunSpec]


def _one_seconds(runs: Sequence[RunSpec]) -> float:
    return sum(
        2.5 * run.seconds + min(run.episodes, FRAMES) * 1e-7 * (run.env.size.cells + 6000)
        for run in runs
    )


def _knobs(runs: Sequence[RunSpec]) -> list[tuple[Slider, list[Change]]]:
    """The sliders that there is time for, each with what its positions do to a run."""
    run, knobs = runs[0], []

    def knob(
        label: str,
        now: Any,
        values: set[Any],
        change: Callable[[RunSpec, Any], RunSpec],
        words: Callable[[Any], str],
    ) -> None:
        stops = sorted({now, *values})

        def moved(value: Any) -> Change:
            return lambda one: one if value == now else change(one, value)

        changes = list(map(moved, stops))
        knobs.append((Slider(label, list(map(words, stops)), stops.index(now)), changes))

    if run.agent.has_bonuses:
        now, tuned = (getattr(a.params, BONUSES[1]) for a in (run.agent, run.agent.tuned(run.env)))
        knob(
            "Bonus, times the paper's",
            now,
            {0.0, rounded(tuned / 4), tuned, rounded(tuned * 4), 1.0},
            lambda one, m: (
                replace(one, agent=one.agent.changed(dict.fromkeys(BONUSES, m)))
                if one.agent is run.agent
                else one
            ),
            lambda m: f"{m:g}".replace("e-0", "e-"),
        )
    spec = next((run.env.specs()[name] for name in run.env.kind.sliders), None)
    if spec and spec.kind is float and spec.low is not None:
        knob(
            spec.title,
            getattr(run.env.params, spec.name),
            {float(spec.low), (spec.low + spec.default) / 2, spec.default},
            lambda one, value: replace(one, env=one.env.changed({spec.name: value})),
            "{:g}".format,
        )
    else:
        knob("Seed", run.seed, {0, 1, 2}, lambda one, seed: replace(one, seed=seed), str)
    while (
        knobs
        and np.prod([len(changes) for _, changes in knobs]) * _one_seconds(runs) > SLIDER_SECONDS
    ):
        knobs.pop()
    return knobs


def export_seconds(runs: Sequence[RunSpec]) -> float:
    """Roughly how long `run_html` takes."""
    return float(np.prod([len(changes) for _, changes in _knobs(runs)]) + 1) * _one_seconds(runs)


def run_html(
    runs: Sequence[RunSpec],
    context: int = OWN,
    hide_truth: bool = False,
    look: str = "",
    progress: Progress = lambda _: None,
) -> str:
    """The player with a run and any rival, in `context` and a few others."""
    knobs, run = _knobs(runs), runs[0]

    def runs_at(position: Sequence[int]) -> list[RunSpec]:
        changed = list(runs)
        for (_, changes), at in zip(knobs, position, strict=True):
            changed = list(map(changes[at], changed))
        return changed

    count = len(run.env.build().contexts)
    spaced = np.linspace(0, count - 1, min(count, MOST_CONTEXTS)).round().astype(int).tolist()
    variants = Variants([slider for slider, _ in knobs], runs_at)
    data = player_data(variants, [context, *spaced], progress) | {"hide": hide_truth, "look": look}
    title = (
        f"{run.env.kind.title or run.env.name}: {' against '.join(one.agent.title for one in runs)}"
    )
    return fitted_page(title, '<div id="player"></div>', data)


def player_data(variants: Variants, contexts: Sequence[int], progress: Progress) -> Json:
    """What `offline.js` needs for a player that starts in the first of `contexts`."""
    sliders = [slider._asdict() for slider in variants.sliders]
    return {
        "variants": variants.play(contexts, progress),
        "sliders": sliders,
        "context": contexts[0],
    }


def fitted_page(title: str, body: str, data: Json) -> str:
    """A page with a player, with as many frames as fit its limit."""
    while len((text := pages.page(title, body, data)).encode()) > MOST_BYTES and thin(
        data["variants"]
    ):
        pass
    return text
