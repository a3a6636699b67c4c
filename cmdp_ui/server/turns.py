"""Viewers simulate in turn, the most urgent first.

Threads share one interpreter, so all at once would be no faster, and would starve a page that is
being opened.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

LONGEST_TURN = 1.0  # seconds, after which the next goes ahead beside a slow episode


class Turns:
    """A lock that goes to the waiter with the earliest deadline."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: dict[threading.Event, float] = {}  # with their deadlines
        self._holder: threading.Event | None = None
        self._since = 0.0

    def __len__(self) -> int:
        """How many are waiting."""
        return len(self._waiting)

    @contextmanager
    def take(self, slack: float) -> Iterator[None]:
        """Wait for a turn, whose result is needed in `slack` seconds."""
        mine = threading.Event()
        with self._lock:
            self._waiting[mine] = time.monotonic() + slack
        while not mine.is_set():
            with self._lock:
                if self._holder is None or time.monotonic() - self._since >= LONGEST_TURN:
                    self._hand_on()
            mine.wait(LONGEST_TURN)
        try:
            yield
        finally:
            with self._lock:
                if self._holder is mine:
                    self._hand_on()

    def _hand_on(self) -> None:
        self._holder = min(self._waiting, key=self._waiting.__getitem__, default=None)
        if self._holder:
            self._since = time.monotonic()
            del self._waiting[self._holder]
            self._holder.set()
