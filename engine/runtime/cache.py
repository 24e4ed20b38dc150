"""A store of results that is bounded by their size in bytes."""

import sys
import threading
from collections import OrderedDict
from types import FunctionType, ModuleType
from typing import Any

import numpy as np


def footprint(value: object) -> int:
    """Roughly the bytes that a value keeps alive. A view of an array keeps the whole array."""
    total, seen, waiting = 0, set(), [value]
    while waiting:
        item = waiting.pop()
        if id(item) in seen or isinstance(item, type | ModuleType | FunctionType):
            continue
        seen.add(id(item))
        total += sys.getsizeof(item)
        if isinstance(item, np.ndarray):
            if isinstance(item.base, np.ndarray):
                waiting.append(item.base)
            elif not item.flags.owndata:
                total += item.nbytes
        elif isinstance(item, dict):
            waiting += item.values()
        elif isinstance(item, list | tuple | set | frozenset):
            waiting += item
        elif hasattr(item, "__dict__"):
            waiting += vars(item).values()
    return total


class Cache:
    """Forgets what was used longest ago. Safe on any thread."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.size = 0
        self._entries: OrderedDict[str, tuple[object, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: str) -> Any:
        """The value under this key, or None."""
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: str, value: object) -> None:
        """Keep a value, unless it would crowd out most of the others."""
        size = footprint(value) + len(key)
        with self._lock:
            self.size -= self._entries.pop(key, (None, 0))[1]
            if size <= self.limit // 2:
                self._entries[key] = value, size
                self.size += size
            while self.size > self.limit:
                self.size -= self._entries.popitem(last=False)[1][1]

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self.size = 0
