"""Lets slow work that is handed no `Stop`, such as drawing a million rows, be cancelled."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

Result = TypeVar("Result")

_check = ContextVar[Callable[[], None]]("check", default=lambda: None)


def checkpoint() -> None:
    """Raises if the job that this thread is doing has been cancelled."""
    _check.get()()


def checked(check: Callable[[], None], work: Callable[..., Result], *arguments: Any) -> Result:
    """`work(*arguments)`, with a `check` before it and at each of its checkpoints."""
    check()
    outer = _check.set(check)
    try:
        return work(*arguments)
    finally:
        _check.reset(outer)
