"""Viewers simulate in turn, the most urgent first.

Threads share one interpreter, so all at once would be slower, and would starve a page that is
being opened. Only runs with short steps take turns here; the others are in workers.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Turns:
    """A lock that goes to the waiter with the earliest deadline."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: dict[threading.Event, float] = {}  # with their deadlines
        self._holder: threading.Event | None = None

    def __len__(self) -> int:
        """Return the number of threads that are waiting for a turn."""
        return len(self._waiting)

    @contextmanager
    def take(self, slack: float) -> Iterator[None]:
        """Wait for a turn, whose result is needed in `slack` seconds."""
        mine = threading.Event()
        with self._lock:
            self._waiting[mine] = time.monotonic() + slack
            if self._holder is None:
                self._hand_on()
        mine.wait()
        try:
            yield
        finally:
            with self._lock:
                self._hand_on()

    def _hand_on(self) -> None:
        self._holder = min(self._waiting, key=self._waiting.__getitem__, default=None)
        if self._holder:
            del self._waiting[self._holder]
            self._holder.set()
