"""The runs that one touch of a slider or a preset leads to."""

from collections.abc import Iterator
from dataclasses import replace

from cmdp_core.runs.agent_spec import PRESETS
from cmdp_core.runs.specs import RunSpec
from cmdp_ui.controls.bonus import bonus_stops
from cmdp_ui.controls.widgets import slider_step
from cmdp_ui.server.work import small_run


def neighbours(run: RunSpec, before: RunSpec | None) -> Iterator[RunSpec]:
    """Yield the runs next to `run`, the likeliest first.

    Of the world's sliders, only one counts that has moved since the run `before`.
    """
    env, agent = run.env, run.agent
    if not small_run(run):
        return
    if before and before.env.kind is env.kind:
        for name in ("horizon", *env.kind.sliders):
            spec, now, old = env.specs()[name], env.values()[name], before.env.values()[name]
            if now != old and spec.low is not None and spec.high is not None:
                onward = round(now + slider_step(spec) * (1 if now > old else -1), 10)
                yield run.changed({name: spec.kind(min(max(onward, spec.low), spec.high))}, {})
    if not agent.has_bonuses:
        return
    stops = [stop.run for stop in bonus_stops(run)]
    at = [one.key for one in stops].index(run.key)
    yield from stops[at + 1 : at + 2] + stops[max(at - 1, 0) : at]
    for preset in PRESETS:
        yield replace(run, agent=agent.with_preset(preset, env))
