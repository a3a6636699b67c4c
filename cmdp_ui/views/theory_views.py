"""The sections of the Theory page."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from cmdp_core.charts import theory
from cmdp_core.charts.style import agent_title
from cmdp_core.common import limits
from cmdp_core.common.pace import Progress, within
from cmdp_core.common.words import counted, number
from cmdp_core.envs.assumptions import coverage
from cmdp_core.links.study import Study
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.specs import RunSpec
from cmdp_core.theory.audit import audit
from cmdp_core.theory.bounds import THEOREMS, Problem, episodes_measured, episodes_needed
from cmdp_core.theory.checks import Audit
from cmdp_core.theory.statements import LOWER_BOUND, NOTATION, ORDERS, READINGS, STATEMENTS
from cmdp_ui import text
from cmdp_ui.controls import waiting
from cmdp_ui.controls.state import Link
from cmdp_ui.server import shared
from cmdp_ui.server.work import Work, run_bytes
from cmdp_ui.views import mount

_BADGES = {
    "holds": ":green-badge[✓ holds]",
    "violated": ":red-badge[✗ violated]",
    "not applicable": ":gray-badge[not applicable]",
}


def _runs(_: EnvSpec, study: Study) -> dict[str, RunSpec]:
    return study.runs()


def _audit(study: Study) -> Audit:
    runs = waiting.of_world(study.env, _runs, study)
    work = Work(_audit_in_time, runs, needs=max(map(run_bytes, runs.values())))
    work = shared.get(("audit", *(run.key for run in runs.values())), lambda: work)
    found: Audit = waiting.result_of(work, "Running the algorithms with the truth in view…")
    return found


def _audit_in_time(runs: dict[str, RunSpec], progress: Progress) -> Audit:
    advice = "Reduce episodes, contexts or states."
    return audit(runs, within(limits.THEORY_SECONDS, "These checks", advice, progress))


def statements(study: Study) -> None:
    """Show each statement, typeset, with its verdict and its two sides."""
    result = _audit(study)
    verdicts: list[str] = [check.verdict for check in result.checks.values()]
    counts = ", ".join(f"{v}: **{verdicts.count(v)}**" for v in _BADGES).capitalize()
    st.markdown(
        f"{counts}. A **sure** statement that fails is a bug; "
        "a **likely** one may fail in a share δ of runs."
    )
    with st.expander("The symbols, and what the theorems assume"):
        st.markdown(NOTATION)
        st.markdown(text.markdown(f"{ORDERS} On UC³RL: {READINGS[0][1]} {READINGS[0][2]}"))
    for key, statement in STATEMENTS.items():
        check = result.checks[key]
        words, picture = st.columns([6, 5], gap="medium")
        with words:
            st.markdown(
                f"**{statement.title}** :blue-badge[{statement.kind}] {_BADGES[check.verdict]}"
            )
            st.markdown(rf"$\displaystyle\small {statement.latex}$")
            st.markdown(text.with_symbols(f"{statement.meaning} {check.note}"))
            if check.obstacles:
                st.caption(text.markdown(f"Not applicable, because {'; '.join(check.obstacles)}."))
        charts = [theory.sides_chart(statement, check)] if len(check.sides) else []
        if key == "optimism":
            charts.append(theory.optimism_chart(result))
        with picture:
            mount.charts(f"sides-{key}", charts, study.stamp)


def bounds(study: Study) -> None:
    """Show the three bounds, and where each stops being vacuous."""
    result, env = _audit(study), study.env.size
    mount.charts("bounds", [theory.bounds_chart(env.horizon, result)], study.stamp)
    rows = []
    for agent, theorem in THEOREMS.items():
        check, problem = result.checks[agent], result.problems.get(agent)
        regret = number(result.regret[agent][-1]) if agent in result.regret else "–"
        bound = number(check.sides[-1, 1]) if problem else "–"
        crossing = number(episodes_needed(agent, problem, env.horizon)) if problem else "–"
        if problem and agent != "uc3rl":
            crossing += f", with this run's ridge γ = {number(problem.ridge)}"
        applies = "no: " + "; ".join(check.obstacles) if check.obstacles else "yes"
        rows.append(
            {
                "Theorem": f"{theorem} ({agent_title(agent)})",
                "Measured regret": regret,
                f"Bound at T = {study.episodes:,}": bound,
                "Vacuous until T =": crossing,
                "Applies to this run": applies,
            }
        )
    text.table(rows)
    st.caption(f"The trivial bound at this T is H·T = {env.horizon * study.episodes:,}. {ORDERS}")
    st.markdown(LOWER_BOUND)


def _coverage(env: EnvSpec) -> float | None:
    return coverage(env.build()).constant


def calculator(link: Link[Study]) -> None:
    """Show the episodes that each theorem needs for a gap ε, at first in the chosen world."""
    env = link.value.env
    size = env.size
    entered: dict[str, Any] = st.session_state.setdefault("calculator", {})
    st.markdown(
        "How many episodes until each theorem promises an average gap of at most ε? "
        "The gap is the optimal value less that of the learner's policy."
    )

    def entry(label: str, usual: Any, **more: Any) -> Any:
        key = f"{label}:{usual}"  # so that another environment brings its own sizes
        bound = link.bind(key, entered.get(key, usual), partial(entered.__setitem__, key))
        return st.number_input(label, **more, **bound)

    def integer(label: str, value: int) -> int:
        return int(entry(label, value, min_value=1, max_value=10**9))

    def real(label: str, low: float, high: float, value: float) -> float:
        limits = {"min_value": low, "max_value": high}
        return float(entry(label, value, step=value / 10, format="%.4g", **limits))

    def dimension(model: str) -> int:
        return math.prod(size.blocks.get(model, (1,)))

    constant = waiting.of_world(env, _coverage)
    with st.container(horizontal=True):
        gap = real("Gap, ε", 1e-9, 1e9, 0.1)
        sizes = zip(
            ("Horizon, H", "States per step, S", "Actions, A"),
            (size.horizon, size.states, size.actions),
            strict=True,
        )
        horizon, states, actions = (integer(*one) for one in sizes)
        candidates = integer("Class size", size.candidates or 32)
    with st.container(horizontal=True):
        delta = real("Failure probability, δ", 1e-12, 0.999, 0.05)
        first, second = (
            integer("Model I's d", dimension("linear-i")),
            integer("Model II's d", dimension("linear-ii")),
        )
        ridge, reward_ridge = (
            real(one, 1e-6, 1e3, 1.0) for one in ("Ridge, γ", "Reward ridge, γ₂")
        )
        cover = real("Coverage, C", 1.0, 1e9, min(constant or 1.0, 1e9))
    base = Problem(horizon, states, actions, candidates, delta, first, ridge, cover, reward_ridge)
    problems = {"uc3rl": base, "linear-i": base, "linear-ii": replace(base, dimension=second)}
    for column, (agent, problem) in zip(columns := st.columns(3), problems.items(), strict=True):
        needed = number(episodes_needed(agent, problem, gap))
        column.metric(
            f"{agent_title(agent)} ({THEOREMS[agent]})", f"{needed} episodes", border=True
        )
    st.caption(
        "Each figure solves the theorem's full bound, constants and logarithms included. An "
        "episode of Model II is H trajectories. The ridge starts at the papers' 1, where Bounds "
        "takes each run's own."
        + ("" if constant else " No finite C is known here, so C starts at its best case, 1.")
    )
    study = link.value
    measured = _audit(study).average_gap
    for column, agent in zip(columns, problems, strict=True):
        if agent in measured:
            first_below = episodes_measured(measured[agent], gap)
            if first_below:
                found = f"is at most ε from episode **{first_below:,}** to the run's end"
            else:
                last = number(measured[agent][-1])
                found = f"is still **{last}** after {counted(study.episodes, 'episode')}"
            column.markdown(
                f"Measured in the sidebar's world, with the bonuses “{study.preset}”: "
                f"the average gap {found}."
            )
