"""Caches that all viewers share, bounded in bytes. What nobody uses is given back."""

import ctypes
import gc
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache
from typing import Any, Protocol, TypeVar

from cachetools import TTLCache

from cmdp_core.player.frame_buffer import FrameBuffer
from cmdp_core.runs.env_spec import forget_environments
from cmdp_core.runs.run_history import CHECKPOINT_BYTES
from cmdp_core.runs.specs import RunSpec
from cmdp_ui.server.pool import BUDGET

MAX_BYTES = BUDGET * 2 // 5
IDLE_SECONDS = 120
FEW_VIEWERS = 3  # past which runs keep fewer checkpoints, and browsers fetch all frames early
MANY_VIEWERS = 40  # past which new runs have fewer frames, since one interpreter plays them all


class Weighed(Protocol):
    """Something that knows roughly how much memory it holds."""

    @property
    def bytes(self) -> int: ...


Value = TypeVar("Value", bound=Weighed)

_lock = threading.Lock()
_items: TTLCache[Hashable, Any] = TTLCache(
    MAX_BYTES, IDLE_SECONDS, getsizeof=lambda item: min(item.bytes, MAX_BYTES // 2)
)
_viewers: TTLCache[str, None] = TTLCache(1000, 10)
_overruns: TTLCache[Hashable, int] = TTLCache(1000, 3600)


def attend(viewer: str) -> int:
    """Note a viewer's request. Returns how many have made one in the last ten seconds."""
    with _lock:
        _viewers[viewer] = None
        return len(_viewers)


def viewers() -> int:
    """Return how many viewers have made a request in the last ten seconds."""
    with _lock:
        return len(_viewers)


def get(key: Hashable, make: Callable[[], Value]) -> Value:
    """Return the item for a key. Every use renews it and weighs it again, since runs grow."""
    _start_janitor()
    with _lock:
        item: Value | None = _items.get(key)
    made = make() if item is None else item  # outside the lock, so that nobody else waits
    with _lock:
        kept: Value = _items.get(key, made)
        _items[key] = kept
    return kept


def buffer_of(run: RunSpec) -> FrameBuffer:
    """Return the run's buffer, which all its viewers share. One made in a crowd is smaller."""

    def make() -> FrameBuffer:
        count = viewers()
        room = CHECKPOINT_BYTES // 4 if count > FEW_VIEWERS else CHECKPOINT_BYTES
        return FrameBuffer(run, brief=count > MANY_VIEWERS, checkpoint_bytes=room)

    return get(("run", run.key), make)


def has_buffer(run: RunSpec) -> bool:
    """Say whether `buffer_of` would make nothing new."""
    with _lock:
        return ("run", run.key) in _items


def note_slow(run: RunSpec) -> None:
    """Note that one step of a run has kept the server too long."""
    with _lock:
        _overruns[run.key] = _overruns.get(run.key, 0) + 1


def found_slow(run: RunSpec) -> bool:
    """Say whether a run was slow twice. Once may have been a kernel that was compiled."""
    with _lock:
        return _overruns.get(run.key, 0) > 1


@cache
def _start_janitor() -> None:
    threading.Thread(target=_sweep, name="cmdp-janitor", daemon=True).start()


def _sweep() -> None:
    rounds_to_trim = 0
    while True:
        time.sleep(10)
        with _lock:
            expired, empty = _items.expire(), not _items
        # Sessions outlive their viewers by two minutes, so trimming goes on for a while.
        rounds_to_trim = 15 if expired else rounds_to_trim - 1
        del expired
        if rounds_to_trim > 0:
            if empty:
                forget_environments()
            gc.collect()
            with suppress(OSError, AttributeError):  # only glibc has it, and needs it
                ctypes.CDLL("libc.so.6").malloc_trim(0)
