"""Keys made from content, and a store that is bounded by the size of what it holds."""

import dataclasses
import functools
import hashlib
import itertools
import sys
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel

T = TypeVar("T")

_PLAIN = frozenset({int, float, str, bool, type(None), np.float64})
_SHARED = (type, ModuleType, FunctionType)


def content_key(*parts: object) -> str:
    """A hash of all that the parts hold, but for the fields that they leave out of their repr."""
    return hashlib.sha256(repr(_content(parts)).encode()).hexdigest()


def _content(value: Any) -> Any:
    kind: Any = type(value)
    if kind in _PLAIN:
        return value
    if isinstance(value, (tuple, list)):
        return [_content(member) for member in value]
    if isinstance(value, dict):
        return {name: _content(member) for name, member in value.items()}
    if isinstance(value, np.ndarray):  # Its repr would leave out the middle of a long one.
        return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).digest()
    if (names := _field_names(kind)) is not None:
        parts = map(getattr, itertools.repeat(value), names)
        return kind, [part if type(part) in _PLAIN else _content(part) for part in parts]
    return value


@functools.cache
def _field_names(kind: type) -> list[str] | None:
    if issubclass(kind, BaseModel):
        return [name for name, field in kind.model_fields.items() if field.repr]
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind) if field.repr]
    return None


def footprint(value: object) -> int:
    """Roughly the bytes that a value keeps alive. A view of an array keeps the whole array."""
    total, seen, waiting = 0, set(), [value]
    while waiting:
        item = waiting.pop()
        if type(item) in _PLAIN:
            total += sys.getsizeof(item)
            continue
        if id(item) in seen or isinstance(item, _SHARED):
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
        elif isinstance(item, (list, tuple, set, frozenset)):
            waiting += item
        elif hasattr(item, "__dict__"):
            waiting += vars(item).values()
    return total


class Cache:
    """Forgets what was used longest ago. Safe on any thread."""

    def __init__(self, limit: int, most: int = 10_000) -> None:
        self.limit, self.most = limit, most
        self.size = 0
        self._entries: OrderedDict[object, tuple[object, int]] = OrderedDict()
        self._too_large = weakref.WeakValueDictionary[object, np.ndarray]()
        """Arrays that it cannot keep are still found, for as long as their maker holds them."""
        self._lock = threading.RLock()

    def get(self, key: object) -> Any:
        """The value under this key, or None."""
        with self._lock:
            if key not in self._entries:
                return self._too_large.get(key)
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def shared(self, key: object, make: Callable[[], T]) -> T:
        """The value under this key, or else a new and empty one that all who ask will fill."""
        with self._lock:
            if (value := self.get(key)) is None:
                self.put(key, value := make(), 0)
            return value

    def put(self, key: object, value: object, size: int | None = None) -> None:
        """Keep a value. One of no given `size` is measured, and must leave room for others."""
        most = self.limit // 2 if size is None else self.limit
        size = footprint(value) if size is None else size
        with self._lock:
            self.size -= self._entries.pop(key, (None, 0))[1]
            if size <= most:
                self._entries[key] = value, size
                self.size += size
            elif isinstance(value, np.ndarray):
                self._too_large[key] = value
            while self.size > self.limit or len(self._entries) > self.most:
                self.size -= self._entries.popitem(last=False)[1][1]

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self._too_large.clear()
            self.size = 0
