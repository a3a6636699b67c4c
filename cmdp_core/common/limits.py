"""The limits on sizes and times that several modules share. docs/performance.md lists them."""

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
TABLE_ROWS = 500_000
LOG_ROWS, LOG_BYTES = 5_000_000, 400 * 2**20  # an upload or a config stays within FILE_BYTES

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
