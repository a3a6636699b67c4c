"""All that the Environments page shows of a world, as data that a worker can make."""

from dataclasses import replace
from typing import NamedTuple

from cmdp_core.charts import world
from cmdp_core.charts.style import Chart, Json
from cmdp_core.envs.assumptions import assumptions
from cmdp_core.envs.importers import writer
from cmdp_core.player.survey import survey, transitions
from cmdp_core.runs.env_spec import EnvSpec

NO_ARROWS, OPTIMAL = -2, -1  # in place of an action's index
LOG_STORY = "Its transition probabilities and rewards are estimated from your log."


class WorldView(NamedTuple):
    """The texts, picture and charts of one world.

    `tables` says whether it fits into a table, without its candidates (False) and with them.
    """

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


def world_view(spec: EnvSpec, context: int, step: int, action: int) -> WorldView:
    """Describe a world in one context, with arrows for the transitions at one step.

    `action` is the index of the action whose transitions are drawn, `OPTIMAL` or `NO_ARROWS`.
    """
    env = spec.build()
    stamp = f"{spec.stamp}; context = {env.context_labels[context]}"
    picture = survey(env, context)
    if action != NO_ARROWS:
        picture["transitions"] = transitions(
            env, context, step, None if action == OPTIMAL else action
        )
        picture["run"]["scene"]["signs"] = []  # such as the wind's, which are arrows too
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
        env.decoys + (" Each also predicts a large reward where there is none." if boasts else ""),
        [replace(chart, stamp=stamp) for chart in candidates],
        {
            with_class: writer.table_rows(env, with_class) <= writer.MOST_ROWS
            for with_class in ((False, True) if env.has_candidates else (False,))
        },
    )
