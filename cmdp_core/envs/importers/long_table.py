"""From the cells of a table, with a row for each transition, to a CMDP."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cmdp_core.common import limits
from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.common.errors import InputError, not_known, shown
from cmdp_core.envs.contexts import zipf
from cmdp_core.envs.importers.assembly import assemble, check_sums
from cmdp_core.envs.importers.cells import Cells
from cmdp_core.envs.importers.rows import CONTEXT, STATE, Rows, check_terminals, lookalikes
from cmdp_core.envs.importers.table import Table
from cmdp_core.envs.start import simplest

TRUTH_NAMES = ("", "truth", "true")


def table_of(cells: Cells, strict: bool) -> Table:
    """Return the CMDP. Unless `strict`, a terminal state that looks misspelt is only noted."""
    rows = _rows(cells)

    def called(context: int) -> str:
        return rows.place([context])

    probabilities = _context_probabilities(cells, rows.where[CONTEXT], called)
    vectors = [cells.per_group(name, rows.where[CONTEXT], called) for name in cells.features]
    start, bounds = _start(cells, rows), (cells.setting("reward_low"), cells.setting("reward_high"))
    twins = [notice for labels in rows.labels for notice in lookalikes(labels)]
    cells.changes += check_terminals(rows, strict)
    try:
        table = assemble(rows, probabilities, start, [*cells.changes, *cells.notes, *twins])
    except InputError as error:
        raise InputError(" ".join([str(error), *twins]), error.field) from None
    return replace(table, vectors=np.transpose(vectors) if vectors else None, bounds=bounds)


def _rows(cells: Cells) -> Rows:
    contexts, context = cells.labels("context")
    actions, action = cells.labels("action")
    states, state = cells.labels("state")
    states, next_state = cells.labels("next_state", known=states)
    candidates, candidate = _candidates(cells)
    steps, step = _steps(cells)
    limits.check_counts(
        contexts=len(contexts),
        states=len(states),
        actions=len(actions),
        candidates=len(candidates),
        steps=len(steps),
    )
    where = np.stack([context, candidate, step, state, action])
    probabilities, rewards = cells.numbers("probability", low=0), cells.numbers("reward")
    labels = contexts, candidates, steps, states, actions
    return Rows(
        where, next_state, probabilities, rewards, *labels, cells.place, cells.flags("done")
    )


def _candidates(cells: Cells) -> tuple[list[str], Ints]:
    if "candidate" not in cells:
        return [], np.zeros(len(cells), np.int64)
    labels, index = cells.labels("candidate", [""])
    used = labels if 0 in index else labels[1:]
    truths = (label for name in TRUTH_NAMES for label in used if label.lower() == name)
    order = list(dict.fromkeys([next(truths, used[0]), *used]))
    places = {label: at for at, label in enumerate(order)}
    labels, index = order, np.array([places.get(label, 0) for label in labels])[index]
    cells.notes.append(
        f"The class has the table's {len(labels):,} candidate(s); the truth is {shown(labels[0])}."
    )
    return labels, index


def _steps(cells: Cells) -> tuple[list[str], Ints]:
    if "step" not in cells:
        return [], np.zeros(len(cells), np.int64)
    values = cells.numbers("step", low=0)
    steps = np.unique(values)
    expected = np.arange(len(steps)) + (steps[0] > 0)
    if (gaps := steps != expected).any():
        problem = f"comes where step {expected[gaps][0]:g} should: steps count from 0 or 1"
        cells.refuse("step", values == steps[gaps][0], f"{problem}, without gaps")
    return [f"{step:g}" for step in steps], np.searchsorted(steps, values)


def _context_probabilities(cells: Cells, context: Ints, called: Callable[[int], str]) -> Floats:
    name = "context_probability"
    if name not in cells:
        return zipf(context.max() + 1, 0)
    weights = cells.per_group(name, context, called, low=0)
    cells.notes += check_sums(weights.sum(keepdims=True), lambda _: f"The contexts' {name}", name)
    return np.asarray(weights / weights.sum())


def _start_probabilities(cells: Cells, rows: Rows) -> int | Floats:
    """Return the start. A context with no probabilities takes those that all others share."""
    name, shape = "start_probability", (len(rows.contexts), len(rows.states))
    limits.require("The start", shape[0] * shape[1], limits.FITTED, "the contexts or states")
    values, found = cells.numbers(name, low=0, blanks=True), np.zeros(shape)
    given = rows.where[:, ~np.isnan(values)]
    found[given[CONTEXT], given[STATE]] = values[~np.isnan(values)]
    differs = abs(found[rows.where[CONTEXT], rows.where[STATE]] - values) > 1e-9
    cells.refuse(name, differs, "differs from that in another row of its state")
    if len(shared := np.unique(found[np.unique(given[CONTEXT])], axis=0)) == 1:
        found[:] = shared
    sums = found.sum(axis=1)
    cells.notes += check_sums(sums, lambda at: f"The states' {name} in {rows.place([at])}", name)
    return simplest(found)


def _start(cells: Cells, rows: Rows) -> int | Floats:
    """Return the state that `start_state` names, the probabilities given, or the first state."""
    states = list(rows.states)
    if "start_probability" in cells and "start_state" in cells:
        raise InputError("Give start_state or start_probability, and not both.", "start_state")
    if "start_state" not in cells:
        return _start_probabilities(cells, rows) if "start_probability" in cells else 0
    labels, index = cells.labels("start_state", known=[*states, ""])
    given = index != len(states)
    start = int(index[given][0])
    if start > len(states):
        place = cells.place(int(given.argmax()))
        raise InputError(f"{place}: {not_known('start_state', labels[start], states)}")
    problem = f"differs from {shown(states[start])} above. To change it, change the whole column"
    cells.refuse("start_state", given & (index != start), problem)
    return start
