"""The one component that draws every chart.

`st.plotly_chart` remounts on every change, which flickers and loses the zoom.
"""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.components.v1 import declare_component

from cmdp_core.charts.style import Chart, Json
from cmdp_core.experiments.config import swept_names
from cmdp_core.player import assets


@cache
def _script() -> str:
    return assets.script(Path(__file__).with_name("mount.js"))


def _ignore() -> None:
    """A component's value exists only if it has a callback."""


def mount(key: str, data: Json) -> Any:
    """Mount the component. `mount.js` reads `data`."""
    # Declaring the folder makes Streamlit serve plotly.js from the installed package.
    served = declare_component("plotlyjs", path=assets.plotly_folder())
    component = st.components.v2.component("cmdp_charts", js=_script(), isolate_styles=False)
    data = data | {"plotly": f"component/{served.name}/plotly.min.js"}
    encoded = json.dumps(data, allow_nan=False).encode()  # Streamlit would encode a dict twice
    return component(key=key, data=encoded, on_ask_change=_ignore, on_clicked_change=_ignore)


def charts(
    key: str, shown: Sequence[Chart], columns: Sequence[float] = (1,), clickable: bool = False
) -> int | None:
    """Still charts in columns of these widths. Returns the index of a run that was just clicked."""
    data = {"charts": [vars(c) for c in shown], "columns": list(columns), "clickable": clickable}
    query = st.query_params.to_dict()
    sweep = [key.removeprefix("sweep.") for key in query if key.startswith("sweep.")]
    overridden = {"v", *swept_names(sweep), *(key.removeprefix("env.") for key in sweep)}
    settings = ", ".join(
        f"{key} = {value}"
        for key, value in query.items()
        if key.lstrip("0123456789.") not in overridden
    )
    return _index(mount(key, data | {"credit": settings}))


def world(key: str, survey: Json) -> int | None:
    """A world with no learner. Returns the context that was just clicked."""
    return _index(mount(key, {"still": survey, "clickable": True}))


def _index(state: Any) -> int | None:
    clicked = state.get("clicked")
    return clicked if type(clicked) is int else None
