"""The one component that draws every chart.

`st.plotly_chart` remounts on every change, which flickers and loses the zoom.
"""

import time
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from pydantic_core import to_json
from streamlit.components.v1 import declare_component

from cmdp_core.player import assets

# A component's script is sent with each of its messages, so theirs only hands over to ours.
_RELAY = """export default (given) => {
  window.cmdpMount ? window.cmdpMount(given) : (window.cmdpEarly ??= []).push(given);
}"""


@cache
def _script() -> str:
    return assets.script(Path(__file__).with_name("mount.js"))


def install() -> None:
    """Send `mount.js`, which the browser keeps from one run of a page to the next."""
    with st.container(key="script"):
        script = st.components.v2.component("cmdp_script", js=_script())
        script(key="cmdp-script", on_rerun_change=_ignore)


def _ignore() -> None:
    """Do nothing. A component's value exists only if it has a callback."""


def mount(key: str, data: dict[str, Any]) -> Any:
    """Mount the component. `mount.js` reads `data`."""
    # Declaring the folder makes Streamlit serve plotly.js from the installed package.
    served = declare_component("plotlyjs", path=assets.plotly_folder())
    component = st.components.v2.component("cmdp_charts", js=_RELAY, isolate_styles=False)
    data = data | {"plotly": f"component/{served.name}/plotly.min.js"}
    encoded = to_json(data, inf_nan_mode="null")  # Streamlit would encode a dict twice, and slowly
    return component(key=key, data=encoded, on_ask_change=_ignore, on_clicked_change=_ignore)


def poll(key: str, seconds: float, for_charts: bool = False) -> None:
    """Have the fragment run once more after this long, unless it is 0.

    `run_every` cannot stop when the work is done, or before the viewer leaves the page. If the
    wait is `for_charts`, the browser uses it to load Plotly.
    """
    mount(key, {"poll": seconds, "forCharts": for_charts, "at": time.monotonic()})
