"""Charts and pictures of worlds on a page."""

from collections.abc import Sequence
from typing import Any

from cmdp_core.charts.style import Chart, Json
from cmdp_ui.views.component import mount


def charts(
    key: str,
    shown: Sequence[Chart],
    stamp: str,
    columns: Sequence[float] = (1,),
    clickable: bool = False,
    lazy: bool = False,
) -> int | None:
    """Show charts in columns of these widths, and return the index of any point just clicked.

    `stamp` has the settings that they show. `lazy` ones are drawn once they are scrolled to.
    """
    data = {"charts": [vars(c) for c in shown], "columns": list(columns), "clickable": clickable}
    return _index(mount(key, data | {"credit": stamp, "lazy": lazy}))


def world(key: str, survey: Json) -> int | None:
    """Show a world with no learner, and return any context that was just clicked."""
    return _index(mount(key, {"survey": survey, "clickable": True}))


def _index(state: Any) -> int | None:
    clicked = state.get("clicked")
    return clicked if type(clicked) is int else None
