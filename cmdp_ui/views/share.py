"""Sharing a run from Live: as a link, a film, a file that plays offline, code or a lesson."""

from collections.abc import Sequence
from functools import partial
from urllib.parse import urlencode

import streamlit as st

from cmdp_core.common import limits
from cmdp_core.common.errors import InputError
from cmdp_core.common.pace import TooLong
from cmdp_core.export.code import run_code
from cmdp_core.export.offline import MOST_BYTES, run_html
from cmdp_core.lessons.starter import starter_lesson
from cmdp_core.runs.specs import RunSpec
from cmdp_ui import text
from cmdp_ui.controls.state import rerun_page, upload
from cmdp_ui.server import shared
from cmdp_ui.server.work import Pending, Work, run_bytes
from cmdp_ui.views import component
from cmdp_ui.views.player import Viewing

_DIALOG = "share-dialog"  # the one that is open, until it is dismissed


def menu(slot: str, runs: Sequence[RunSpec], viewing: Viewing) -> None:
    """Show the button Share. Its link and its film are those of the player in `slot`."""

    def choose(dialog: str) -> None:
        st.session_state[_DIALOG] = dialog
        rerun_page()

    # A late request of the player still says that the menu is open, and runs the page again.
    if chosen := st.session_state.get(_DIALOG):
        st.session_state["share"] = False
    with (sheet := st.popover("Share", key="share", on_change=rerun_page)):
        if sheet.open:
            component.mount("share-player", {"share": slot})
            st.button("Save as one HTML file", on_click=choose, args=("file",), width="stretch")
            st.button("Show the code", on_click=choose, args=("code",), width="stretch")
            _lesson(runs, viewing)
            st.caption("To embed a run in a course page, add `&embed=true` to its link.")
    match chosen:
        case "file":
            _file(runs, viewing)
        case "code":
            _code(runs[0])


def _lesson(runs: Sequence[RunSpec], viewing: Viewing) -> None:
    table = upload() if runs[0].env.table else None
    beside = f" Keep {text.markdown(table.name)} beside it." if table else ""
    st.download_button(
        "Start a lesson from this run",
        partial(starter_lesson, runs, viewing.look, table.name if table else ""),
        "lesson.toml",
        help=f"A file to edit, for `cmdp-lab app --lesson lesson.toml`.{beside}",
        on_click="ignore",
        width="stretch",
    )


def _dismiss() -> None:
    st.session_state[_DIALOG] = None
    rerun_page()


@st.dialog("The code of this run", width="medium", on_dismiss=_dismiss)
def _code(run: RunSpec) -> None:
    table = upload()
    st.code(run_code(run, table.name if table else ""), language="python")


@st.dialog("One file that plays offline", width="medium", on_dismiss=_dismiss)
def _file(runs: Sequence[RunSpec], viewing: Viewing) -> None:
    settings = viewing.context, viewing.hide_truth, viewing.look
    in_time = partial(run_html, seconds=limits.EXPORT_SECONDS)
    work = Work(in_time, runs, *settings, needs=sum(run_bytes(run, 4) for run in runs))
    work.bytes = MOST_BYTES
    work = shared.get(("export", *(run.key for run in runs), *settings), lambda: work)
    try:
        html = work.result(0.1, "Playing the runs behind its sliders…")
    except Pending as pending:
        st.progress(work.share, str(pending))
        component.poll("exporting", 0.5)
    except TooLong as error:
        st.warning(text.markdown(str(error)))
        table = " --table TABLE" if runs[0].env.table else ""
        command = f'cmdp-lab export "{urlencode(viewing.query)}" --out run.html{table}'
        st.code(command, None, wrap_lines=True)
    except InputError as error:
        st.error(text.markdown(str(error)))
    else:
        label = f"Download ({len(html) / 1e6:.1f} MB)"
        st.download_button(label, html, "run.html", type="primary", on_click="ignore")
