"""What a study is, and what it may ask of whoever runs it."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

Block = TypeVar("Block")
Part = TypeVar("Part")
Result_co = TypeVar("Result_co", covariant=True)


class Cancelled(Exception):
    """Unwinds a study that nobody wants any more."""


class Stop:
    """A request to give up. It lives in an array so that compiled code can watch it too."""

    def __init__(self) -> None:
        self.flag = np.zeros(1, np.uint8)

    def set(self) -> None:
        self.flag[0] = 1

    def check(self) -> None:
        if self.flag[0]:
            raise Cancelled


@dataclass(frozen=True)
class Progress:
    """So many of so many `unit`, such as "repeats" or "trees"."""

    done: int
    total: int
    unit: str

    @property
    def is_telling(self) -> bool:
        """Whether the picture already looks like the finished one."""
        return self.unit == "repeats" and self.done >= 150


class Task:
    """A study's handle on its surroundings. This plain one works on the caller's thread."""

    def __init__(self) -> None:
        self.stop = Stop()

    def map(self, work: Callable[[Block], Part], blocks: Iterable[Block]) -> Iterator[Part]:
        """`work(block)` for each block, perhaps on many threads, but always yielded in order.

        Blocks should take a few milliseconds, and must not depend on the number of threads.
        """
        for block in blocks:
            self.stop.check()
            yield work(block)

    def offer(self, progress: Progress, result: Callable[[], object]) -> None:
        """Announce progress. `result` is called, at once, only if a picture is due.

        What it returns is read on other threads, so the study must not change it afterwards.
        """

    def recall(self, key: Hashable) -> Any:
        """What some earlier study asked to `remember` under this key, or None."""

    def remember(self, key: Hashable, value: object) -> None:
        """Keep work that a later study may continue from, for as long as there is room."""


class Study(Protocol[Result_co]):
    """A frozen dataclass that holds a whole request. Studies with the same repr are the same.

    One that can need much memory also has `needs`: see `engine.runtime.budget`.
    """

    def run(self, task: Task) -> Result_co:
        """The finished result. Rough ones go to `task.offer` on the way."""
