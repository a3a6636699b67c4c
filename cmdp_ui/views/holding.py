"""A viewer's hold on a job, which keeps its results for them however long they look."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

import streamlit as st

from cmdp_core.common import limits
from cmdp_core.experiments.config import Experiment
from cmdp_core.experiments.results import Record
from cmdp_ui.server import shared
from cmdp_ui.server.jobs import Job


@dataclass
class _Hold:
    job: Job
    key: Hashable
    known: dict[Hashable, Record]  # from their earlier jobs in this slot


def job(slot: str, key: Hashable, experiment: Callable[[], Experiment]) -> Job:
    """Return the job with this key. The slot's previous job stops, and hands on its runs."""
    hold: _Hold | None = st.session_state.get(f"job:{slot}")
    if hold is None or hold.key != key:
        known = {}
        if hold:
            hold.job.watchers.leave()
            latest = {k: r for k, r in hold.job.known().items() if r.gap or k not in hold.known}
            known = dict(list((hold.known | latest).items())[-limits.PAGE_RUNS :])
        hold = _Hold(shared.get(("job", key), lambda: Job(experiment(), known)), key, known)
        st.session_state[f"job:{slot}"] = hold
    return hold.job


def let_go(slot: str) -> None:
    """Stop waiting for the slot's job, on behalf of this viewer."""
    if hold := st.session_state.get(f"job:{slot}"):
        hold.job.watchers.leave()
