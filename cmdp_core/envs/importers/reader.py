"""From a file to a table: its rows, its contexts, and what it says about itself."""

from dataclasses import replace

import numpy as np

from cmdp_core.common import limits
from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.common.errors import InputError, not_known, shown
from cmdp_core.envs.contexts import zipf
from cmdp_core.envs.importers.assembly import assemble
from cmdp_core.envs.importers.cells import Cells
from cmdp_core.envs.importers.episodes import with_endings
from cmdp_core.envs.importers.header import FEATURE
from cmdp_core.envs.importers.log import fit_log
from cmdp_core.envs.importers.rows import SUM_TOLERANCE, Rows, check_terminals
from cmdp_core.envs.importers.sheet import read_sheet
from cmdp_core.envs.importers.table import Table, check_counts
from cmdp_core.envs.start import simplest

TRUTH_NAMES = ("", "truth", "true")


def read_table(data: bytes, log: bool = False, strict: bool = True) -> Table:
    """The CMDP in the bytes of a CSV, TSV or xlsx file: a table's, or one fitted to a log.

    Unless `strict`, a terminal state that looks misspelt gets only a notice.
    """
    cells = Cells(read_sheet(data, log))
    table = fit_log(cells) if cells.sheet.log else _table(cells, strict)
    axes = [name.removeprefix(FEATURE) for name in cells.features]
    return replace(table, axes=axes, costs=cells.sheet.costs, file=data)


def _table(cells: Cells, strict: bool) -> Table:
    rows = _rows(cells)
    named = [f"context {shown(label)}" for label in rows.contexts]
    chances = _context_probabilities(cells, rows.where[0], named)
    vectors = [cells.per_group(name, rows.where[0], named) for name in cells.features]
    start, horizon = _start(cells, rows), _horizon(cells)
    bounds = cells.setting("reward_low"), cells.setting("reward_high")
    twins, rows = rows.lookalikes(), with_endings(rows, cells.flags("done"), start)
    notices = [*cells.notices, *twins, *check_terminals(rows, strict)]
    try:
        table = assemble(rows, chances, start, notices, bounds)
    except InputError as error:
        raise InputError(" ".join([str(error), *twins]), error.field) from None
    return replace(table, vectors=np.transpose(vectors) if vectors else None, horizon=horizon)


def _rows(cells: Cells) -> Rows:
    contexts, context = cells.labels("context")
    actions, action = cells.labels("action")
    states, state = cells.labels("state")
    states, next_state = cells.labels("next_state", known=states)
    candidates, candidate = _candidates(cells)
    steps, step = _steps(cells)
    check_counts(
        contexts=len(contexts),
        states=len(states),
        actions=len(actions),
        candidates=len(candidates),
        steps=len(steps),
    )
    where = np.stack([context, candidate, step, state, action])
    chances, rewards = cells.numbers("probability", low=0), cells.numbers("reward")
    return Rows(
        where,
        next_state,
        chances,
        rewards,
        contexts,
        candidates,
        steps,
        states,
        actions,
        cells.place,
    )


def _candidates(cells: Cells) -> tuple[list[str], Ints]:
    if "candidate" not in cells:
        return [], np.zeros(len(cells), np.int64)
    labels, _ = cells.labels("candidate", blanks=True)
    truth = [label for name in TRUTH_NAMES for label in labels if label.lower() == name][:1]
    labels, index = cells.labels("candidate", known=truth, blanks=True)
    cells.notices.append(
        f"The class has the table's {len(labels):,} candidate(s); the truth is {shown(labels[0])}."
    )
    return labels, index


def _steps(cells: Cells) -> tuple[list[str], Ints]:
    if "step" not in cells:
        return [], np.zeros(len(cells), np.int64)
    values = cells.numbers("step", low=0)
    steps = np.unique(values)
    expected = np.arange(len(steps)) + (steps[0] > 0)
    for wrong, right in np.stack([steps, expected], axis=1)[steps != expected][:1]:
        raise cells.error(
            "step",
            int(np.argmax(values == wrong)),
            f"comes where step {right:g} should: steps count from 0 or 1, without gaps",
        )
    return [f"{step:g}" for step in steps], np.searchsorted(steps, values)


def _context_probabilities(cells: Cells, context: Ints, named: list[str]) -> Floats:
    name = "context_probability"
    if name not in cells:
        return zipf(len(named), 0)
    weights = cells.per_group(name, context, named, low=0)
    total = weights.sum()
    if abs(total - 1) > SUM_TOLERANCE:
        raise InputError(
            f"The contexts' {name} sum to {total:.6g}; they must sum to 1, within 2%.", name
        )
    if abs(total - 1) > 1e-9:
        cells.notices.append(f"Normalised the context probabilities, which sum to {total:.6g}.")
    return np.asarray(weights / total)


def _start_chances(cells: Cells, rows: Rows) -> int | Floats:
    """Each is in some row of its state. A context with none takes those that all others share."""
    name, n_states = "start_probability", len(rows.states)
    values = cells.numbers(name, low=0, blanks=True)
    given = np.flatnonzero(~np.isnan(values))
    place, chances = (
        (rows.where[0, given], rows.where[3, given]),
        np.zeros((rows.shape[0], n_states)),
    )
    chances[place] = values[given]
    for row in given[abs(chances[place] - values[given]) > 1e-9][:1]:
        raise cells.error(name, row, "differs from that in another row of its state")
    if len(shared := np.unique(chances[np.unique(place[0])], axis=0)) == 1:
        chances[:] = shared
    for context in np.flatnonzero(abs(chances.sum(axis=1) - 1) > SUM_TOLERANCE)[:1]:
        raise InputError(
            f"The states' {name} in {rows.place([context])} sum to {chances[context].sum():.6g}; "
            "they must sum to 1, within 2%.",
            name,
        )
    return simplest(chances)


def _start(cells: Cells, rows: Rows) -> int | Floats:
    """The state that `start_state` names, or the chances given, or else the first state."""
    states = list(rows.states)
    if "start_probability" in cells and "start_state" in cells:
        raise InputError("Give start_state or start_probability, and not both.", "start_state")
    if "start_state" not in cells:
        return _start_chances(cells, rows) if "start_probability" in cells else 0
    labels, index = cells.labels("start_state", known=[*states, ""], blanks=True)
    given = np.flatnonzero(index != len(states))
    start = int(index[given[0]])
    if start > len(states):
        raise InputError(
            f"{cells.place(given[0])}: {not_known('start_state', labels[start], states)}"
        )
    for row in given[index[given] != start][:1]:
        raise cells.error("start_state", row, f"differs from {shown(states[start])} above")
    return start


def _horizon(cells: Cells) -> int | None:
    horizon = cells.setting("horizon")
    if horizon is not None and horizon not in range(1, limits.HORIZON + 1):
        raise InputError(
            f"The table's horizon is {horizon:g}; give a whole number up to {limits.HORIZON:,}.",
            "horizon",
        )
    return None if horizon is None else int(horizon)
