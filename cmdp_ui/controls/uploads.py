"""Uploading a table, and downloading an environment as one."""

from typing import Any

import streamlit as st

from cmdp_core.common.errors import InputError
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.importers import writer
from cmdp_core.envs.importers.environment import TableEnv
from cmdp_core.envs.importers.header import OPTIONAL, REQUIRED
from cmdp_core.envs.importers.reader import read_table
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_ui.controls.state import Link, Upload
from cmdp_ui.text import markdown


def uploader(link: Link[Any]) -> None:
    """A file that cannot be read leaves the last good table in place."""

    def receive() -> None:
        file, state = st.session_state["table-file"], st.session_state
        state["upload-error"] = None
        if file is None:
            return
        try:
            table = read_table(file.getvalue())
            EnvSpec.of(table).build()
        except InputError as error:
            state["upload-error"] = f"{file.name} was not loaded. {error}"
        else:
            state["upload"] = Upload(file.name, table)
            link.change({"env": TableEnv.name}, lambda key: False)

    optional = ", ".join([*OPTIONAL, "feature_…"])
    help = f"Columns: {', '.join(REQUIRED)}; optionally {optional}. Only you can use it."
    kinds = ["csv", "tsv", "txt", "xlsx"]
    st.file_uploader(
        "Your own CMDP", kinds, key="table-file", help=markdown(help), on_change=receive
    )


def upload_error() -> None:
    """Why the last file was refused, for as long as it is in the uploader."""
    message = st.session_state.get("upload-error")
    if message and st.session_state.get("table-file"):
        st.error(markdown(message))


def template_buttons(env: Environment) -> None:
    """The environment as a table, with or without its class."""
    for label, with_class in (("Download as a table", False), ("… with its candidates", True)):
        if with_class and not env.listed:
            continue
        large = writer.table_rows(env, with_class) > writer.MOST_ROWS

        def content(with_class: bool = with_class) -> str:
            return "\ufeff" + writer.to_csv(env, with_class)  # the mark tells Excel it is UTF-8

        help = "Too large for a table. Reduce its sizes." if large else "A template for your own."
        st.download_button(
            label,
            content,
            f"{env.name}.csv",
            help=help,
            on_click="ignore",
            disabled=large,
            width="stretch",
        )
