"""The way in for a user's table or log. Only a call imports pandas, which takes long."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cmdp_core.common import limits
from cmdp_core.common.text import AdjustedWarning, read_bytes
from cmdp_core.envs.importers.table import Table

if TYPE_CHECKING:
    import pandas as pd


def read_table(
    source: "str | Path | bytes | pd.DataFrame",
    most: limits.FileLimit = limits.STORED_FILE,
    *,
    log: bool = False,
    strict: bool = True,
    warn: bool = True,
) -> Table:
    """Return the CMDP in a table, or the one fitted to a log.

    Args:
        source: A file's path or content, or a DataFrame.
        most: The limits on the file.
        log: Whether it must be a log.
        strict: Whether a label that looks misspelt is refused.
        warn: Whether what was left out or guessed also gets a warning, beside its notice.
    """
    import pandas as pd

    from cmdp_core.envs.importers.kinds import read_sheets
    from cmdp_core.envs.importers.sources import file_sheets, frame_sheet

    if isinstance(source, pd.DataFrame):
        file, sheets = None, [frame_sheet(source)]
    else:
        file = source if isinstance(source, bytes) else read_bytes(source, most.bytes)
        sheets = file_sheets(file, most)
    table, changes = read_sheets(sheets, log, strict)
    if changes and warn:
        warnings.warn(" ".join(changes), AdjustedWarning, stacklevel=3)
    return replace(table, file=file)
