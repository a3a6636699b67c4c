"""Charts and still pictures on a page."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from cmdp_core.charts.style import Chart, Json
from cmdp_core.experiments.config import swept_names
from cmdp_ui.views.component import mount


def charts(
    key: str,
    shown: Sequence[Chart],
    columns: Sequence[float] = (1,),
    clickable: bool = False,
    lazy: bool = False,
) -> int | None:
    """Still charts in columns of these widths. Returns the index of a run that was just clicked.

    `lazy` ones are drawn once they are scrolled to.
    """
    data = {"charts": [vars(c) for c in shown], "columns": list(columns), "clickable": clickable}
    query = st.query_params.to_dict()
    sweep = [key.removeprefix("sweep.") for key in query if key.startswith("sweep.")]
    overridden = {"v", *swept_names(sweep), *(key.removeprefix("env.") for key in sweep)}
    settings = ", ".join(
        f"{key} = {value}"
        for key, value in query.items()
        if key.lstrip("0123456789.") not in overridden
    )
    return _index(mount(key, data | {"credit": settings, "lazy": lazy}))


def world(key: str, survey: Json) -> int | None:
    """A world with no learner. Returns the context that was just clicked."""
    return _index(mount(key, {"still": survey, "clickable": True}))


def _index(state: Any) -> int | None:
    clicked = state.get("clicked")
    return clicked if type(clicked) is int else None
