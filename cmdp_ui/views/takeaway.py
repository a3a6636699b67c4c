"""Taking a run away from Live: as a file that plays offline, or as code."""

from collections.abc import Sequence
from urllib.parse import urlencode

import streamlit as st

from cmdp_core.common import limits
from cmdp_core.common.words import duration
from cmdp_core.export.code import run_code
from cmdp_core.export.offline import export_seconds
from cmdp_core.runs.specs import RunSpec
from cmdp_ui import text
from cmdp_ui.controls.state import upload
from cmdp_ui.server import shared
from cmdp_ui.server.exports import Export
from cmdp_ui.views import component
from cmdp_ui.views.player import Viewing


def buttons(runs: Sequence[RunSpec], viewing: Viewing) -> None:
    """Each opens a dialog, which is made after any value still being typed has arrived."""
    if st.button("Save as one HTML file", help="It plays with no server.", width="stretch"):
        _file(runs, viewing)
    if st.button("Show the code", width="stretch"):
        _code(runs[0])
    st.caption("To embed a run in a course page, add `&embed=true` to its link.")


@st.dialog("The code of this run", width="medium")
def _code(run: RunSpec) -> None:
    table = upload()
    st.code(run_code(run, table.name if table else ""), language="python")


@st.dialog("One file that plays offline", width="medium")
def _file(runs: Sequence[RunSpec], viewing: Viewing) -> None:
    if (seconds := export_seconds(runs)) > limits.EXPORT_SECONDS:
        st.warning(
            f"This file would take {duration(seconds)}, and the page allows "
            f"{limits.EXPORT_SECONDS} seconds. Reduce the episodes, or run this:"
        )
        table = " --table TABLE" * (runs[0].env.table is not None)
        st.code(
            f'cmdp-lab export "{urlencode(viewing.query)}" --out run.html{table}',
            None,
            wrap_lines=True,
        )
        return
    settings = viewing.context, viewing.hide_truth, viewing.look
    export = shared.get(
        ("export", *(run.key for run in runs), *settings), lambda: Export(runs, *settings)
    )
    export.start()
    if export.error:
        st.error(text.markdown(export.error))
    elif (html := export.html) is None:
        st.progress(export.share, "Playing the runs behind its sliders…")
        component.poll("exporting", 0.5)
    else:
        label = f"Download ({len(html) / 1e6:.1f} MB)"
        st.download_button(label, html, "run.html", type="primary", on_click="ignore")
