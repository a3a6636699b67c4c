"""Taking a run away: as one HTML file that plays offline, or as Python."""

import html
from typing import Any

import numpy as np

from cmdp_core.experiments.specs import RunSpec
from cmdp_core.plots import pages
from cmdp_core.plots.reel import SECONDS, Reel

MOST_BYTES = 7_900_000
MOST_CONTEXTS = 4


def run_html(spec: RunSpec, context: int = 0, hide_truth: bool = False) -> str:
    """The player with its frames, for `context` and up to three others, in under 8 MB."""
    reel, count = Reel(spec), len(spec.env.build().contexts)
    spaced = np.linspace(0, count - 1, min(count, MOST_CONTEXTS)).round().astype(int).tolist()
    spaced.remove(min(spaced, key=lambda other: abs(other - context)))
    contexts, schedule = [context, *spaced], reel.schedule
    frames = {(c, frame["episode"]): frame for c in contexts for frame in reel.frames(c, schedule)}
    values = spec.env.params.as_dict() | spec.agent.params.as_dict()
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


def run_code(spec: RunSpec, table_file: str = "table.csv") -> str:
    """Python that reproduces a run, with every parameter spelled out."""

    def arguments(*first: str, **values: Any) -> str:
        parts = [*first, *(f"{name}={value!r}" for name, value in values.items())]
        return "".join(f"    {part},\n" for part in parts)

    def reference(kind: type[Any], imports: list[str]) -> str:
        if kind.__module__.startswith("cmdp_core."):
            return repr(kind.name)
        imports.append(f"from {vars(kind).get('module', kind.__module__)} import {kind.__name__}\n")
        return kind.__name__

    imports: list[str] = []
    maker = "load_env" if spec.env.table else "make_env"
    source = repr(table_file) if spec.env.table else reference(spec.env.kind, imports)
    values = {"episodes": spec.episodes, "seed": spec.seed} | spec.agent.params.as_dict()
    call = arguments("env", reference(spec.agent.kind, imports), **values)
    return (
        f"from cmdp_core import {maker}, run\n{''.join(imports)}\n"
        f"env = {maker}(\n{arguments(source, **spec.env.params.as_dict())})\n"
        f"result = run(\n{call})\n"
        'print(result["cumulative_regret"].iloc[-1])\n'
    )
