"""A run as one HTML file that plays offline."""

import html

import numpy as np

from cmdp_core.export import pages
from cmdp_core.player.reel import SECONDS, Reel
from cmdp_core.runs.specs import RunSpec

MOST_BYTES = 7_900_000
MOST_CONTEXTS = 4


def run_html(spec: RunSpec, context: int = 0, hide_truth: bool = False) -> str:
    """The player with its frames, for `context` and up to three others, in under 8 MB."""
    reel, count = Reel(spec), len(spec.env.build().contexts)
    spaced = np.linspace(0, count - 1, min(count, MOST_CONTEXTS)).round().astype(int).tolist()
    spaced.remove(min(spaced, key=lambda other: abs(other - context)))
    contexts, schedule = [context, *spaced], reel.schedule
    frames = {(c, frame["episode"]): frame for c in contexts for frame in reel.frames(c, schedule)}
    values = spec.env.params.as_dict() | spec.agent.values()
    values |= {"env_seed": spec.env.params.seed, "seed": spec.seed, "episodes": spec.episodes}
    settings = ", ".join(f"{name} = {value}" for name, value in values.items())
    body = f'<div id="player"></div><p>{html.escape(f"{spec.agent.kind.summary} {settings}.")}</p>'
    while True:
        description = reel.description | {
            "schedule": schedule,
            "rate": max(3, len(schedule) / SECONDS),
            "contexts": [(at, reel.env.context_labels[at]) for at in sorted(contexts)],
        }
        replies = [
            {"context": c, "optimal": reel.optimal(c), "frames": [frames[c, e] for e in schedule]}
            for c in contexts
        ]
        replies[0]["curves"] = reel.curves(0)
        data = {"run": description, "replies": replies, "context": context, "hide": hide_truth}
        title = f"{spec.agent.title} on {spec.env.kind.title or spec.env.name}"
        text = pages.page(title, body, data)
        if len(text.encode()) <= MOST_BYTES or len(schedule) <= 2:
            return text
        if len(schedule) <= 100 and len(contexts) > 1:
            contexts = contexts[: len(contexts) // 2]
        else:
            schedule = [*schedule[:-1:2], schedule[-1]]
