"""An attribute that is worked out when it is first read, by one thread."""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class lazy(Generic[Value]):
    """As `functools.cached_property`, with a lock for each instance.

    That has one for all instances in Python 3.11, so a small sample would wait for a large one,
    and none in later versions, so each thread would draw the large one.
    """

    def __init__(self, work_out: Callable[[Any], Value]) -> None:
        self._work_out, self.__doc__ = work_out, work_out.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        known, name = vars(instance), self._work_out.__name__
        with known.setdefault(f"{name} lock", threading.Lock()):
            try:
                if name not in known:
                    known[name] = self._work_out(instance)
            finally:
                known.pop(f"{name} lock", None)  # It could be neither copied nor pickled.
        value: Value = known[name]
        return value
