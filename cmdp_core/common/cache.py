"""A cache of per-context arrays, bounded in bytes."""

import threading
from collections.abc import Hashable
from typing import Any, Generic, TypeVar

import numpy as np

Value = TypeVar("Value")


def weigh(thing: Any, skip: tuple[type, ...] = ()) -> int:
    """Roughly the bytes held by `thing`, without the objects of the types in `skip`."""
    seen: set[int] = set()
    pending, total = [thing], 0
    while pending:
        item = pending.pop()
        if id(item) in seen or isinstance(item, (type, *skip)):
            continue
        seen.add(id(item))
        total += 64
        if isinstance(item, np.ndarray):
            total += item.nbytes
        elif isinstance(item, str | bytes):
            total += len(item)
        elif isinstance(item, dict):
            pending.extend(list(item.values()))
        elif isinstance(item, list | tuple):
            pending.extend(item)
        elif hasattr(item, "__dict__"):
            pending.extend(list(vars(item).values()))
    return total


class ByteCache(Generic[Value]):
    """Drops the oldest entry first. Reads take no lock, since every episode makes several."""

    def __init__(self, max_bytes: int, max_entries: int | None = None) -> None:
        self._limits = max_bytes, max_entries
        self._values: dict[Hashable, Value] = {}
        self._sizes: dict[Hashable, int] = {}
        self._lock = threading.Lock()
        self.bytes = 0
        self.get = self._values.get

    def put(self, key: Hashable, value: Value, size: int) -> Value:
        """Store and return `value`. The newest entry stays, whatever its size."""
        max_bytes, max_entries = self._limits
        with self._lock:
            self.bytes += size - self._sizes.get(key, 0)
            self._values[key], self._sizes[key] = value, size
            while len(self._values) > 1 and (
                self.bytes > max_bytes or len(self._values) > (max_entries or len(self._values))
            ):
                oldest = next(iter(self._values))
                del self._values[oldest]
                self.bytes -= self._sizes.pop(oldest)
        return value

    def clear(self) -> None:
        """Drop everything."""
        with self._lock:
            self._values.clear()
            self._sizes.clear()
            self.bytes = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._limits
