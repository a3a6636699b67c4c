"""Uploading a table or a log, and downloading an environment as one."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from cmdp_core.common import limits
from cmdp_core.common.errors import InputError
from cmdp_core.envs.importers import writer
from cmdp_core.envs.importers.environment import TableEnv
from cmdp_core.envs.importers.header import REQUIRED
from cmdp_core.envs.importers.log import SAMPLE
from cmdp_core.envs.importers.reader import read_table
from cmdp_core.envs.importers.table import Table
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_ui.controls.state import Link, Upload, forget_table
from cmdp_ui.server.work import Work, small_world, world_bytes
from cmdp_ui.text import markdown

_KINDS = [
    "csv",
    "tsv",
    "txt",
    "xlsx",
    "parquet",
    "jsonl",
    "ndjson",
    "json",
    "gz",
    "zip",
    "bz2",
    "xz",
]


def uploader(link: Link[Any]) -> None:
    """Draw the uploader. A file that cannot be read leaves the last good table in place."""
    sample = SAMPLE.name, SAMPLE.read_bytes()

    def load(name: str, data: bytes) -> None:
        st.session_state["upload-error"] = None
        try:  # a user's file goes to a worker, which the budget of memory binds
            work = Work(_table, data, needs=2**25 + 20 * len(data))
            table = _table(data) if (name, data) == sample else work.finish()
        except InputError as error:
            st.session_state["upload-error"] = f"{name} was not loaded. {error}"
        else:
            st.session_state["upload"] = Upload(name, table)
            forget_table(TableEnv.name)
            link.change({"env": TableEnv.name}, lambda key: False)

    def receive() -> None:
        if (file := st.session_state["table-file"]) is not None:
            load(file.name, file.getvalue())

    help = (
        f"A table has the columns {', '.join(REQUIRED)}. A log has action and reward, and usually "
        "episode, state and next_state. Both may have context, step, done and feature_…. Only you "
        "can use it."
    )
    st.file_uploader(
        "Your own table or log", _KINDS, key="table-file", help=markdown(help), on_change=receive
    )
    with st.container(horizontal=True, gap="xsmall"):
        st.button("Try a sample log", on_click=load, args=sample, width="stretch")
        st.download_button(
            "Save", sample[1], sample[0], help="Download the sample log.", on_click="ignore"
        )


def upload_error() -> None:
    """Show why the last file was refused, for as long as it is in the uploader."""
    message = st.session_state.get("upload-error")
    if message and st.session_state.get("table-file"):
        st.error(markdown(message))


def template_buttons(env: EnvSpec, fits: Mapping[bool, bool]) -> None:
    """Offer the world as a table, without and with its class. `fits` says which can be had."""
    for with_class, small in fits.items():
        st.download_button(
            "… with its candidates" if with_class else "Download as a table",
            partial(_template, env, with_class),
            f"{env.name}.csv",
            help="A template for your own."
            if small
            else "Too large for a table. Reduce its sizes.",
            on_click="ignore",
            disabled=not small,
            width="stretch",
        )


def _template(env: EnvSpec, with_class: bool) -> str:
    if small_world(env):
        return _csv(env, with_class)
    return str(Work(_csv, env, with_class, needs=world_bytes(env)).finish())


def _csv(env: EnvSpec, with_class: bool) -> str:
    return "\ufeff" + writer.to_csv(env.build(), with_class)  # the mark tells Excel it is UTF-8


def _table(data: bytes) -> Table:
    table = read_table(data, limits.UPLOAD, warn=False)
    EnvSpec.of(table).build()
    return table
