"""The checks and completions that make rows a valid CMDP."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from cmdp_core.common import limits
from cmdp_core.common.arrays import Flags, Floats
from cmdp_core.common.errors import InputError, shown
from cmdp_core.common.text import some_of
from cmdp_core.envs.importers.rows import CONTEXT, STATE, STEP, SUM_TOLERANCE, Rows, check_spelling
from cmdp_core.envs.importers.table import LEAST, UNAVAILABLE, Entries, Table
from cmdp_core.envs.start import NOTICE as START_NOTICE
from cmdp_core.envs.start import fresh_name

LOG_HINT = " If the file is a log, add a column episode."

PROHIBITIVE = 1e8  # a loss this many times all other rewards means "not allowed"


def assemble(
    rows: Rows, context_probabilities: Floats, start: int | Floats, notices: Sequence[str] = ()
) -> Table:
    """Check rows, find their terminal states and unavailable actions, and return their table.

    `start` is a state, or the probabilities [context, state] of the first state.
    """
    notes, steps, random_start = list(notices), len(rows.steps), not isinstance(start, int)
    size = math.prod(rows.shape)
    limits.require("The table", size, limits.STORED, "its contexts, candidates, steps or states")
    rows, terminal = _with_endings(rows, start)
    if not isinstance(start, int):
        rows, start = _with_start(rows, start), len(rows.states)
        terminal = np.pad(terminal, ((0, 0), (0, 1)))
        notes.append(START_NOTICE.format(rows.states[start]))
    never_left = np.bincount(rows.where[STATE], minlength=len(rows.states)) == 0
    if names := list(map(shown, compress(rows.states, never_left & ~terminal.any(axis=0)))):
        notes.append(f"Terminal, because no row starts there: {some_of(names)}.")
    terminal |= never_left

    pair = np.asarray(np.ravel_multi_index(tuple(rows.where), rows.shape))
    drawing = (rows.where[STATE] == start) & random_start
    possible = rows.probability > 0
    usable = ~np.isin(pair, pair[_prohibitive(rows.reward) & possible & ~drawing])
    given = np.zeros(rows.shape, bool)
    given.flat[pair[usable]] = True
    needed = _needed(rows, start) & ~terminal[:, None, None]
    absent = ~given & needed[..., None]
    absent[..., start, :] &= not random_start
    _, index = np.unique(pair, return_inverse=True)
    sums = np.where(usable, np.bincount(index, rows.probability)[index], 1)
    if absent.any() or (abs(sums - 1) > SUM_TOLERANCE).any():
        check_spelling(rows)
    notes += check_sums(sums, rows.probabilities_of, "file", LOG_HINT if rows.origin else "")
    _check_absent(rows, absent, notes)

    kept = np.flatnonzero(usable & possible)
    kept = kept[np.argsort(pair[kept], kind="stable")]
    entries = Entries(pair, rows.next_state, rows.probability, rows.reward).some(kept)
    means = entries.some(~drawing[kept]).mean_rewards()
    if not len(means):
        raise InputError("Every state of the table is terminal.", "file")
    return Table(
        shape=rows.shape,
        entries=entries,
        contexts=tuple(rows.contexts),
        context_probabilities=context_probabilities,
        states=tuple(rows.states),
        actions=tuple(rows.actions),
        start_state=start,
        added_steps=int(random_start),
        terminal=terminal,
        unavailable=absent.max(axis=(0, 1, 2)),
        mean_range=(means.min(), means.max()),
        notices=tuple(notes),
        has_class=bool(rows.candidates),
        steps=steps or None,
    )


def check_sums(sums: Floats, whose: Callable[[int], str], field: str, hint: str = "") -> list[str]:
    """Refuse sums of probabilities that are far from 1. Return a notice if some are only near it.

    `whose` names the probabilities behind one of the sums, as the subject of a sentence.
    """
    wrong, inexact = abs(sums - 1) > SUM_TOLERANCE, abs(sums - 1) > 1e-9
    if not inexact.any():
        return []
    at = int(wrong.argmax() if wrong.any() else inexact.argmax())
    found = f"{whose(at)} sum to {sums[at]:.6g}"
    if wrong.any():
        raise InputError(f"{found}; they must sum to 1, within 2%.{hint}", field)
    return [f"{found}. Normalised every such sum within 2% of 1."]


def _with_endings(rows: Rows, start: int | Floats) -> tuple[Rows, Flags]:
    """Lead each row that is `done` to a terminal state, and return those as [context, state].

    A state that episodes only ever end in becomes terminal. If they can also pass through it, the
    ending leads to an added state.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order

    (n_contexts, *_, n_states, _), possible = rows.shape, rows.probability > 0
    done, terminal = possible & rows.done, np.zeros((n_contexts, n_states), bool)
    if not done.any():
        return rows, terminal
    first = np.arange(n_states) == start if isinstance(start, int) else start
    firsts, on = np.flatnonzero(np.broadcast_to(first, terminal.shape)), possible & ~done
    source, target = rows.where[CONTEXT] * n_states + np.stack([rows.where[STATE], rows.next_state])
    links = np.append(source[on], 0 * firsts - 1), np.append(target[on], firsts)
    nodes, ends = np.unique(links, return_inverse=True)  # the root, −1, comes first
    graph = csr_array((np.ones(len(links[0])), tuple(ends.reshape(2, -1))), (len(nodes),) * 2)
    passed = np.isin(target, nodes[breadth_first_order(graph, 0, return_predecessors=False)])
    terminal.flat[target[done & ~passed]] = True
    keep, diverted = ~terminal.flat[source], done & passed
    if (diverted & keep).any():
        states = [*rows.states, fresh_name("done", rows.states)]
        next_state = np.where(diverted, n_states, rows.next_state)
        rows = replace(rows, states=states, next_state=next_state)
        terminal = np.pad(terminal, ((0, 0), (0, 1)), constant_values=True)
    return rows.some(np.flatnonzero(keep)), terminal


def _with_start(rows: Rows, probabilities: Floats) -> Rows:
    """Add the state of `envs/start.py` last, and its step first. One action stands for all."""
    candidate, context, first = np.nonzero([probabilities] * rows.shape[1])
    where = np.stack([context, candidate, 0 * first, 0 * first + len(rows.states), 0 * first])
    later = rows.where + np.array([[0], [0], [bool(rows.steps)], [0], [0]])
    return replace(
        rows,
        where=np.hstack([later, where]),
        next_state=np.append(rows.next_state, first),
        probability=np.append(rows.probability, probabilities[context, first]),
        reward=np.append(rows.reward, np.full(len(first), LEAST)),
        steps=["start", *rows.steps] if rows.steps else (),
        states=[*rows.states, fresh_name("start", rows.states)],
    )


def _prohibitive(rewards: Floats) -> Flags:
    """Find minus infinity, and losses so large that they can only stand for it."""
    losses = np.unique(-rewards[rewards < 0])
    below = np.maximum(np.append(0, losses[:-1]), rewards.max(initial=0))
    huge = losses >= np.where(below > 0, PROHIBITIVE * np.clip(below, 1, 1e100), 1e15)
    return np.asarray(-rewards >= (losses[huge][0] if huge.any() else np.inf))


def _needed(rows: Rows, start: int) -> Flags:
    """Return [context, candidate, step, state]: whether a state has rows or can be reached."""
    reached = np.full(rows.shape[:4], not rows.steps)
    reached[:, :, 0, start] = True
    by_step = np.argsort(rows.where[STEP])
    ends = np.searchsorted(rows.where[STEP, by_step], np.arange(1, len(rows.steps)))
    for step, now in enumerate(np.split(by_step, ends)[:-1]):
        now = now[reached[tuple(rows.where[:4, now])] & (rows.probability[now] > 0)]
        reached[(*rows.where[:2, now], step + 1, rows.next_state[now])] = True
    reached[tuple(rows.where[:4])] = True
    return reached


def _check_absent(rows: Rows, absent: Flags, notes: list[str]) -> None:
    def first(flags: Flags) -> Sequence[int]:
        return list(map(int, np.unravel_index(flags.argmax(), flags.shape)))

    if (stuck := absent.min(axis=-1)).any():
        raise InputError(
            f"{rows.first_row(first(stuck))}No action is available in {rows.place(first(stuck))}. "
            "Give it a row whose reward is not prohibitive.",
            "file",
        )
    if (differs := absent != absent[:, :1]).any():
        raise InputError(
            f"{rows.first_row(first(differs)[:4])}The candidates must have the same actions as the "
            f"truth, and differ at {rows.place(first(differs))}.",
            "file",
        )
    pairs, texts = np.argwhere(absent.any(axis=(0, 1, 2))), []
    for s, a in pairs[:5].tolist():
        where = "" if absent[..., s, a].all() else rows.place(first(absent[..., s, a]))
        text = f"{shown(rows.actions[a])} in {shown(rows.states[s])}"
        texts.append(f"{text} (such as for {where})" if where else text)
    if texts:
        why = "for want of a row or by a prohibitive reward"
        notes.append(UNAVAILABLE.format(why, some_of(texts, count=len(pairs))))
