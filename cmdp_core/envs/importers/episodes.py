"""Where the episodes of some rows start and end, as states of the CMDP."""

from dataclasses import replace

import numpy as np

from cmdp_core.common.arrays import Flags, Floats, Ints
from cmdp_core.envs.importers.rows import Rows
from cmdp_core.envs.start import fresh_name


def with_endings(rows: Rows, done: Flags, start: int | Floats) -> Rows:
    """A move that is `done` leads to a state that absorbs and pays nothing.

    A state that episodes only ever end in becomes such a one. If they can also pass through it,
    the ending leads to an added state.
    """
    (n_contexts, *_, n_states, _), done = rows.shape, done & (rows.probability > 0)
    if not done.any():
        return rows
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order

    count, offset = n_contexts * n_states, rows.where[0] * n_states
    source, target, on = offset + rows.where[3], offset + rows.next_state, rows.probability > 0
    on &= ~done
    chances = np.arange(n_states) == start if isinstance(start, int) else start
    firsts = np.flatnonzero(np.broadcast_to(chances, (n_contexts, n_states)))
    links = np.append(source[on], 0 * firsts + count), np.append(target[on], firsts)
    graph = csr_array((np.ones(len(links[0])), links), (count + 1, count + 1))
    passed, absorbs = np.zeros((2, count + 1), bool)
    passed[breadth_first_order(graph, count, return_predecessors=False)] = True
    absorbs[target[done]] = ~passed[target[done]]
    keep, diverted = ~absorbs[source], done & passed[target]
    context, state = np.divmod(np.flatnonzero(absorbs), n_states)
    if (diverted & keep).any():
        states = [*rows.states, fresh_name("done", rows.states)]
        rows = replace(
            rows, states=states, next_state=np.where(diverted, n_states, rows.next_state)
        )
        context = np.append(context, np.arange(n_contexts))
        state = np.append(state, np.full(n_contexts, n_states))
    where, which = every_action(rows, context, state, rows.shape[2])
    return rows.edited(keep, where, state[which], np.ones(len(which)))


def with_start(rows: Rows, chances: Floats) -> Rows:
    """With the state of `envs/start.py` last, and its step first. `chances` is [context, state]."""
    context, first = np.nonzero(chances)
    where, which = every_action(rows, context, 0 * context + len(rows.states), 1)
    rows = replace(rows, states=[*rows.states, fresh_name("start", rows.states)])
    if rows.steps:
        later = rows.where + np.array([[0], [0], [1], [0], [0]])
        rows = replace(rows, where=later, steps=["start", *rows.steps])
    keep = np.ones(len(rows.reward), bool)
    return rows.edited(keep, where, first[which], chances[context, first][which])


def every_action(rows: Rows, context: Ints, state: Ints, steps: int) -> tuple[Ints, Ints]:
    """The places of some (context, state) under every candidate, step and action; and which."""
    shape = len(state), rows.shape[1], steps, rows.shape[4]
    which, candidate, step, action = np.indices(shape).reshape(4, -1)
    return np.stack([context[which], candidate, step, state[which], action]), which
