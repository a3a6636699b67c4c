"""The limits on sizes and times that several modules share. docs/performance.md lists them."""

from typing import NamedTuple

from cmdp_core.common.errors import InputError

HORIZON = 1_000
STATES = 10_000
ACTIONS = 64
CONTEXTS = 10_000
CANDIDATES = 4_096
EPISODES = 10_000_000
SEED = 2**32 - 1
RUNS = 100_000  # in one experiment

# Products, counted in numbers of 8 bytes.
PLAN = 2_000_000  # horizon × states × actions
STORED = 40_000_000  # an environment's class, a learner's tables, or one dense view
DENSE = 200_000_000  # a user's array, of which only the possible moves are kept
FITTED = 8_000_000  # one estimate of a fitted class, which a fit holds several times over

FILE_BYTES = 30 * 2**20
TABLE_ROWS, LOG_ROWS = 500_000, 5_000_000

# The app shares one server among its viewers, so it allows less.
LIVE_EPISODES = 200_000
PAGE_RUNS = 5_000
PAGE_RUN_SECONDS = 20  # of one run of a comparison or sweep
PAGE_SECONDS = 900  # of all its runs, on one core
EXPORT_SECONDS = 60
THEORY_SECONDS = 30


def require(what: str, count: int, limit: int, reduce: str) -> None:
    """Refuse a product of sizes past its limit, before anything is allocated."""
    if count > limit:
        raise InputError(
            f"{what} would take {count:,} numbers, past the limit of {limit:,}. Reduce {reduce}.",
            "size",
        )


class FileLimit(NamedTuple):
    """The most bytes that a table or a log may unpack to, and the most cells that it may have."""

    bytes: int
    cells: int

    def check_cells(self, count: int) -> None:
        """Refuse a file with too many cells, before they are read."""
        if count > self.cells:
            raise InputError(
                f"The file has more than {self.cells:,} cells. Leave out some rows or columns.",
                "file",
            )


UPLOAD = FileLimit(FILE_BYTES, 6_000_000)
STORED_FILE = FileLimit(FILE_BYTES, 30_000_000)  # of a config, a lesson or `load_env`
LOG_FILE = FileLimit(400 * 2**20, 100_000_000)  # of `from_log`


def check_rows(count: int, log: bool) -> None:
    """Refuse a table or a log that has no rows, or too many."""
    if not count:
        raise InputError("The file has a header but no rows.", "file")
    if log and count > LOG_ROWS:
        raise InputError(f"The log has more than {LOG_ROWS:,} rows. Leave some out.", "file")
    if not log and count > TABLE_ROWS:
        raise InputError(
            f"The table has more than {TABLE_ROWS:,} rows. Leave out rows of probability 0, or "
            "reduce its contexts, candidates or steps.",
            "file",
        )


def check_counts(**counts: int) -> None:
    """Refuse a user's world with too many contexts, states, actions, candidates or steps."""
    most = {"contexts": CONTEXTS, "states": STATES, "actions": ACTIONS, "candidates": CANDIDATES}
    for name, count in counts.items():
        if count > (limit := most.get(name, HORIZON)):
            raise InputError(f"There are more than {limit:,} {name}. Reduce them.", "file")
