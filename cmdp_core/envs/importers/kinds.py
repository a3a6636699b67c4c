"""Whether a file holds a table or a log, and which of its sheets belong to it."""

from dataclasses import replace

import numpy as np

from cmdp_core.common import limits
from cmdp_core.common.errors import InputError, shown
from cmdp_core.common.text import some_of
from cmdp_core.common.words import counted
from cmdp_core.envs.importers.assembly import LOG_HINT
from cmdp_core.envs.importers.cells import Cells
from cmdp_core.envs.importers.cleaning import clean_log
from cmdp_core.envs.importers.header import FEATURE, REQUIRED, check_header, columns_in
from cmdp_core.envs.importers.log import fit_log
from cmdp_core.envs.importers.long_table import table_of
from cmdp_core.envs.importers.sheet import Sheet
from cmdp_core.envs.importers.table import Table


def read_sheets(sheets: list[Sheet], log: bool, strict: bool) -> tuple[Table, list[str]]:
    """Return a table, or the world fitted to a log, and what was left out or guessed.

    Unless it must be a `log`, it is a table if it has probabilities of its transitions.
    """
    best = max(sheets, key=lambda one: (one.known > 2 and not one.hidden, one.known))
    if best.known < 2:
        raise InputError(
            f"No header found. A table needs: {', '.join(REQUIRED)}. A log needs action and "
            "reward, and usually has episode, state and next_state.",
            "file",
        )
    names, as_table = columns_in(best.header), None
    if not log and "probability" in names and names & {"state", "next_state"}:
        try:
            return _finished(_cells(sheets, best, False), strict)
        except InputError as error:
            if "episode" not in names:  # beside which it may be that of the logged action
                raise
            as_table = str(error).removesuffix(LOG_HINT)
    cells = _cells(sheets, best, True)
    if as_table:
        cells.changes.append(f"Read the file as a log, since it is no valid table. {as_table}")
    if not log and "next_state" in names and "episode" not in names and cells.changes:
        keys = np.stack([cells.codes(name) for name in ("context", *REQUIRED[:3])], axis=1)
        if len(np.unique(keys, axis=0)) == len(keys):  # so it may be a table with a slip
            raise InputError(
                "The header lacks the column 'probability' of a table, or 'episode' of a log.",
                "file",
            )
    return _finished(cells, strict)


def _cells(sheets: list[Sheet], best: Sheet, log: bool) -> Cells:
    """Return the cells of every visible sheet that has the main columns of the best one."""
    names = columns_in(best.header) & set(REQUIRED) - {"probability" if log else ""}
    needed = ["state"] * ("next_state" in names) + ["action", "reward"] if log else REQUIRED
    read, others = [], []
    for sheet in sheets:
        if sheet is best or (not sheet.hidden and names <= columns_in(sheet.header)):
            check_header(sheet.header, log, needed)
            read.append(sheet)
        elif rows := len(sheet.cells):
            why = "hidden" if sheet.hidden else "no header"
            others.append(f"{shown(sheet.name)} ({why}, {counted(rows, 'row')})")
    cells = Cells(read, log)
    if others:
        cells.changes.insert(0, f"Did not read the sheet(s) {some_of(others, 10)}.")
    if read[1:]:
        cells.notes.append(f"Read the sheets {some_of([shown(one.name) for one in read])}.")
    return cells


def _finished(cells: Cells, strict: bool) -> tuple[Table, list[str]]:
    horizon = cells.setting("horizon")
    if horizon is not None and horizon not in range(1, limits.HORIZON + 1):
        problem = f"is not a whole number from 1 to {limits.HORIZON:,}"
        cells.refuse("horizon", ~cells.blank("horizon"), problem)
    axes = [name.removeprefix(FEATURE) for name in cells.features]
    if cells.log:
        clean = clean_log(cells, strict)
        longest = int(clean.transitions.step.max()) + 1
        if not horizon and longest > limits.HORIZON:
            cells.changes.append(
                f"An episode has {longest:,} steps, past the limit of {limits.HORIZON:,}. All are "
                "in the fit. The horizon is the limit, unless horizon= or a column horizon sets it."
            )
        table: Table = fit_log(clean, axes, [*cells.changes, *cells.notes])
        horizon = horizon or min(longest, limits.HORIZON)
    else:
        table = table_of(cells, strict)
    table = replace(table, axes=axes, costs=cells.costs, horizon=int(horizon) if horizon else None)
    return table, cells.changes
