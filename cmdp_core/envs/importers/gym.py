"""Gymnasium's toy-text environments as the contexts of one CMDP."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.common import limits
from cmdp_core.common.arrays import Floats
from cmdp_core.common.errors import InputError
from cmdp_core.envs.contexts import zipf
from cmdp_core.envs.drawing import Drawing
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.importers.assembly import assemble
from cmdp_core.envs.importers.environment import TableEnv
from cmdp_core.envs.importers.rows import Rows
from cmdp_core.envs.importers.table import Table
from cmdp_core.envs.importers.wrappers import Unwrapped, unwrap
from cmdp_core.envs.start import check_start, simplest


def from_gymnasium(
    envs: Sequence[Any],
    *,
    start_state: ArrayLike | None = None,
    name: str | None = None,
    **parameters: Any,
) -> Environment:
    """Make a world with one context for each of some Gymnasium environments.

    Args:
        envs: Environments with a transition table `P`, and equally many states and actions. After
            a transition that ends the episode, nothing more is earned.
        start_state: An index, or probabilities [S] or [C, S], in place of their own start.
        name, **parameters: As in `load_env`. A time limit shortens the horizon.

    Returns:
        The environment.

    Raises:
        InputError: If one has no table, or has a wrapper or an option that the table does not show.
    """
    table = gym_table(envs, start_state)
    horizon = TableEnv.parse(table, parameters).horizon
    ends = sorted({min(one.limit or horizon, horizon) for one in _unwrapped(envs)})
    if ends[1:]:
        raise InputError(
            f"The envs' max_episode_steps end their episodes after {ends} steps, but contexts "
            f"share one horizon. Give horizon={ends[0]}, or the same limit to all.",
            "envs",
        )
    if ends[0] < horizon:
        notice = f"The horizon is {ends[0]}, not {horizon}, since max_episode_steps ends it there."
        table = replace(table, notices=(*table.notices, notice))
    return TableEnv(table, **parameters | {"horizon": ends[0]}).named(name)


def _unwrapped(envs: Sequence[Any]) -> list[Unwrapped]:
    if not isinstance(envs, Sequence) or not envs:
        raise InputError("envs must be a list with at least one Gymnasium environment.", "envs")
    return [unwrap(env, f"envs[{at}]") for at, env in enumerate(envs)]


def gym_table(envs: Sequence[Any], start_state: ArrayLike | None = None) -> Table:
    """Return the table behind `from_gymnasium`."""
    cores = _unwrapped(envs)
    sizes = sorted({(len(core.table), len(core.table[0])) for core in cores})
    if len(sizes) > 1:
        raise InputError(f"envs must agree in (states, actions), but have {sizes}.", "envs")
    n_states, n_actions = sizes[0]
    limits.check_counts(contexts=len(cores), states=n_states, actions=n_actions)
    for at, core in enumerate(cores):
        _check_table(at, core.table, n_states, n_actions)
    start = _start(cores, n_states, start_state)

    records = [
        (context, state, action, next_state, probability, core.transform(reward), done)
        for context, core in enumerate(cores)
        for state, action in np.ndindex(n_states, n_actions)
        for probability, next_state, reward, done in core.table[state][action]
    ]
    context, state, action, next_state, probability, reward, done = np.array(records, dtype=float).T
    zeros = np.zeros(len(records))
    names = [getattr(getattr(env, "spec", None), "id", "environment") for env in envs]
    rows = Rows(
        np.stack([context, zeros, zeros, state, action]).astype(np.int64),
        next_state.astype(np.int64),
        probability,
        reward,
        [f"{at + 1}: {name}" for at, name in enumerate(names)],
        (),
        (),
        [str(state) for state in range(n_states)],
        [str(action) for action in range(n_actions)],
        done=done != 0,
    )
    if not np.isfinite(rows.reward).all():
        raise InputError("A wrapper makes some rewards NaN or infinite.", "envs")
    table = assemble(rows, zipf(len(cores), 0), start)
    first = cores[0].core
    grid: Any = np.shape(first.desc) if hasattr(first, "desc") else getattr(first, "shape", ())
    if len(grid) == 2 and grid[0] * grid[1] == len(table.states):
        return replace(table, drawing=Drawing.grid(*grid))
    return table


def _check_table(at: int, table: Any, n_states: int, n_actions: int) -> None:
    for state in range(n_states):
        try:
            valid = len(table[state]) == n_actions and all(
                0 <= p <= 2 and int(next_state) in range(n_states) and np.isfinite(reward)
                for action in range(n_actions)
                for p, next_state, reward, _ in table[state][action]
            )
        except (LookupError, TypeError, ValueError):
            valid = False
        if not valid:
            raise InputError(
                f"P[{state}] of envs[{at}] must list, for each of {n_actions} actions, tuples "
                f"(probability, next state below {n_states}, finite reward, done).",
                "envs",
            )


def _start(cores: Sequence[Unwrapped], n_states: int, given: ArrayLike | None) -> int | Floats:
    if given is not None:
        return check_start(given, n_states, len(cores))
    laws = [core.starts() if n_states > 1 else [1] for core in cores]
    if any(law is None for law in laws):
        raise InputError(
            f"The envs do not say where episodes start. Give start_state: a state from 0 to "
            f"{n_states - 1}, or a probability for each.",
            "start_state",
        )
    return simplest(np.array(laws, float))
