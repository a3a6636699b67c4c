"""Gymnasium's toy-text environments as the contexts of one CMDP."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cmdp_core.common.errors import InputError, shown
from cmdp_core.envs.contexts import zipf
from cmdp_core.envs.drawing import Drawing
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.importers.assembly import assemble
from cmdp_core.envs.importers.environment import TableEnv
from cmdp_core.envs.importers.rows import Rows
from cmdp_core.envs.importers.table import Table, check_counts
from cmdp_core.envs.importers.wrappers import Unwrapped, unwrap


def from_gymnasium(
    envs: Sequence[Any],
    *,
    start_state: int | None = None,
    name: str | None = None,
    **parameters: Any,
) -> Environment:
    """A CMDP with one context per environment. Each needs a transition table, `P`.

    A transition that ends the episode leads to a state that absorbs and pays nothing. Give
    `start_state` if the start is random. The other parameters are those of `load_env`.
    """
    table = gym_table(envs, start_state)
    horizon = TableEnv.parse(table, parameters).horizon
    limits = sorted({min(one.limit or horizon, horizon) for one in _unwrapped(envs)})
    if limits[1:]:
        raise InputError(
            f"The envs' max_episode_steps end their episodes after {limits} steps, but contexts "
            f"share one horizon. Give horizon={limits[0]}, or the same limit to all.",
            "envs",
        )
    if limits[0] < horizon:
        notice = (
            f"The horizon is {limits[0]}, not {horizon}, since max_episode_steps ends it there."
        )
        table = replace(table, notices=(*table.notices, notice))
    return TableEnv(table, **parameters | {"horizon": limits[0]}).named(name)


def _unwrapped(envs: Sequence[Any]) -> list[Unwrapped]:
    if not isinstance(envs, Sequence) or not envs:
        raise InputError("envs must be a list with at least one Gymnasium environment.", "envs")
    return [unwrap(env, f"envs[{at}]") for at, env in enumerate(envs)]


def gym_table(envs: Sequence[Any], start_state: int | None = None) -> Table:
    """The table behind `from_gymnasium`."""
    cores = _unwrapped(envs)
    sizes = sorted({(len(core.moves), len(core.moves[0])) for core in cores})
    if len(sizes) > 1:
        raise InputError(f"envs must agree in (states, actions), but have {sizes}.", "envs")
    n_states, n_actions = sizes[0]
    check_counts(contexts=len(cores), states=n_states, actions=n_actions)
    for at, core in enumerate(cores):
        _check_moves(at, core.moves, n_states, n_actions)
    start = _start(cores, n_states, start_state)

    records = [
        record
        for context, core in enumerate(cores)
        for record in _absorbing(context, core, n_states, n_actions, start)
    ]
    states = [str(state) for state in range(n_states)]
    if any(record[3] == n_states for record in records):
        states.append("done")
    context, state, action, arrival, probability, reward = np.array(records, dtype=float).T
    zeros = np.zeros(len(records))
    if not np.isfinite(reward).all():
        raise InputError("A wrapper makes some rewards NaN or infinite.", "envs")
    names = [getattr(getattr(env, "spec", None), "id", "environment") for env in envs]
    rows = Rows(
        np.stack([context, zeros, zeros, state, action]).astype(np.int64),
        arrival.astype(np.int64),
        probability,
        reward,
        [f"{at + 1}: {name}" for at, name in enumerate(names)],
        (),
        (),
        states,
        [str(action) for action in range(n_actions)],
    )
    table = assemble(rows, zipf(len(cores), 0), start)
    first = cores[0].core
    grid: Any = np.shape(first.desc) if hasattr(first, "desc") else getattr(first, "shape", ())
    if len(grid) == 2 and grid[0] * grid[1] == len(states):
        return replace(table, drawing=Drawing.grid(*grid))
    return table


def _check_moves(at: int, moves: Any, n_states: int, n_actions: int) -> None:
    for state in range(n_states):
        try:
            valid = len(moves[state]) == n_actions and all(
                0 <= p <= 2 and int(arrival) in range(n_states) and np.isfinite(reward)
                for action in range(n_actions)
                for p, arrival, reward, _ in moves[state][action]
            )
        except (LookupError, TypeError, ValueError):
            valid = False
        if not valid:
            raise InputError(
                f"P[{state}] of envs[{at}] must list, for each of {n_actions} actions, tuples "
                f"(probability, next state below {n_states}, finite reward, done).",
                "envs",
            )


def _start(cores: Sequence[Unwrapped], n_states: int, given: int | None) -> int:
    if given is not None:
        if isinstance(given, int | np.integer) and 0 <= given < n_states:
            return int(given)
        raise InputError(
            f"start_state = {shown(given)} is not allowed: give 0 to {n_states - 1}.", "start_state"
        )
    laws = [np.ones(n_states) if core.starts is None else core.starts for core in cores]
    starts = np.flatnonzero(np.sum(laws, axis=0))
    if len(starts) != 1:
        raise InputError(
            f"The episodes can start in {len(starts)} states, but a CMDP has one start. "
            f"Give start_state, such as start_state={starts[0] if len(starts) else 0}.",
            "start_state",
        )
    return int(starts[0])


def _absorbing(
    context: int, core: Unwrapped, n_states: int, n_actions: int, start: int
) -> list[tuple[float, ...]]:
    """(context, state, action, next state, probability, reward), with `done` made absorbing.

    A state that an episode only ever ends in absorbs. If an episode can also pass through it,
    the ending leads to an extra state instead.
    """
    moves, passed, pending = core.moves, {start}, [start]
    while pending:
        for outcomes in (moves[pending[-1]][action] for action in range(n_actions)):
            fresh = {int(s) for p, s, _, done in outcomes if p > 0 and not done} - passed
            passed |= fresh
            pending[:0] = fresh
        pending.pop()
    pairs = [(state, action) for state in range(n_states) for action in range(n_actions)]
    ends = {int(s) for state, a in pairs for p, s, _, done in moves[state][a] if p > 0 and done}
    records: list[tuple[float, ...]] = []
    for state, action in pairs:
        if state in ends and state not in passed:
            records.append((context, state, action, state, 1.0, 0.0))
            continue
        for p, arrival, reward, done in moves[state][action]:
            target = n_states if done and p > 0 and arrival in passed else arrival
            records.append((context, state, action, target, p, core.pay(reward)))
    return records
