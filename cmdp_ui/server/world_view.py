"""All that the Environments page shows of a world, as data that a worker can make."""

from dataclasses import replace
from typing import NamedTuple

from cmdp_core.charts import world
from cmdp_core.charts.style import Chart, Json
from cmdp_core.envs.assumptions import assumptions
from cmdp_core.envs.importers import writer
from cmdp_core.player.survey import moves, survey
from cmdp_core.runs.env_spec import EnvSpec

LOG_STORY = "Each chance is a share of the moves in your log, and each reward a mean."


class WorldView(NamedTuple):
    """`tables` says, without and with its candidates, whether it fits into a table."""

    title: str
    story: str
    notices: tuple[str, ...]
    contexts: tuple[str, ...]
    actions: tuple[str, ...]
    picture: Json
    charts: list[Chart]
    assumptions: list[dict[str, str]]
    decoys: str
    candidates: list[Chart]
    tables: dict[bool, bool]


def world_view(spec: EnvSpec, context: int, step: int, action: int | None) -> WorldView:
    """In one context, with the moves of one action at one step."""
    env = spec.build()
    stamp = f"{spec.stamp}; context = {env.context_labels[context]}"
    picture = survey(env, context) | {"moves": moves(env, context, step, action)}
    picture["run"]["credit"] = stamp
    charts = [world.policy_chart(env, context), world.values_chart(env, context)]
    charts += [world.visits_chart(env, context)] if spec.fitted_to_log else []
    candidates = world.class_charts(env, context) if env.has_candidates else []
    boasts = getattr(env.params, "decoys", "") == "boastful"
    return WorldView(
        spec.title,
        LOG_STORY if spec.fitted_to_log else env.story,
        env.notices,
        env.context_labels,
        env.actions,
        picture,
        [replace(chart, stamp=stamp) for chart in charts],
        assumptions(env),
        env.decoys + (" Each also promises a prize where there is none." if boasts else ""),
        [replace(chart, stamp=stamp) for chart in candidates],
        {
            with_class: writer.table_rows(env, with_class) <= writer.MOST_ROWS
            for with_class in ((False, True) if env.has_candidates else (False,))
        },
    )
