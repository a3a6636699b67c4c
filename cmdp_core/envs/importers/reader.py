"""The way in for a user's table or log. Only a call imports pandas, which takes long."""

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING

from cmdp_core.common import limits
from cmdp_core.common.text import AdjustedWarning
from cmdp_core.envs.importers.table import Table

if TYPE_CHECKING:
    import pandas as pd


def read_table(
    source: "bytes | pd.DataFrame",
    most: limits.FileLimit = limits.STORED_FILE,
    *,
    log: bool = False,
    strict: bool = True,
    warn: bool = True,
) -> Table:
    """Return the CMDP in a table, or the one fitted to a log.

    Args:
        source: A file's content, or a DataFrame.
        most: The limits on the file.
        log: Whether it must be a log.
        strict: Whether a label that looks misspelt is refused.
        warn: Whether what was left out or guessed also gets a warning, beside its notice.
    """
    from cmdp_core.envs.importers.kinds import read_grids
    from cmdp_core.envs.importers.sources import file_grids, frame_grid

    grids = file_grids(source, most) if isinstance(source, bytes) else [frame_grid(source)]
    table, changes = read_grids(grids, log, strict)
    if changes and warn:
        warnings.warn(" ".join(changes), AdjustedWarning, stacklevel=3)
    return replace(table, file=source if isinstance(source, bytes) else None)
