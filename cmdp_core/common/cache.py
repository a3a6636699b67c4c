"""Memory: weighing objects, sharing them among checkpoints, and a cache bounded in bytes."""

import gc
import sys
import threading
from collections.abc import Hashable
from types import FunctionType, ModuleType
from typing import Any, Generic, Self, TypeVar

import numpy as np

Value = TypeVar("Value")


def weigh(thing: Any, skip: tuple[type, ...] = (), seen: set[int] | None = None) -> int:
    """Return roughly the bytes that `thing` holds, without code or objects of the `skip` types.

    Objects whose ids are in `seen` count as nothing, and the others are added to it.
    """
    seen = set() if seen is None else seen
    pending, total, ignored = [thing], 0, (type, ModuleType, FunctionType, *skip)
    while pending:
        item = pending.pop()
        if id(item) in seen or isinstance(item, ignored):
            continue
        seen.add(id(item))
        if isinstance(item, np.ndarray):
            total += 128 + item.nbytes
            pending.extend(item.flat if item.dtype == object else ())
        else:
            total += sys.getsizeof(item)
            pending.extend(gc.get_referents(item))
    return total


class Unchanging:
    """A base for objects that never change, so that checkpoints can share them."""

    __slots__ = ()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


class ByteCache(Generic[Value]):
    """A cache of bounded size that drops its oldest entry first.

    `get(key)` returns a value or None. It takes no lock, since every episode calls it many times.
    """

    def __init__(self, max_bytes: int, max_entries: int | None = None) -> None:
        self._limits = max_bytes, max_entries
        self._values: dict[Hashable, Value] = {}
        self._sizes: dict[Hashable, int] = {}
        self._lock = threading.Lock()
        self.bytes = 0
        self.get = self._values.get

    def put(self, key: Hashable, value: Value, size: int) -> Value:
        """Store and return `value`, which holds `size` bytes. The newest entry always stays."""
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
        """Drop every entry."""
        with self._lock:
            self._values.clear()
            self._sizes.clear()
            self.bytes = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._limits
