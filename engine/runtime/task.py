"""What a study is, and what it may ask of whoever runs it."""

from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from engine.runtime.budget import Need
from engine.runtime.cache import Cache, content_key

RESULT_BYTES = 128 * 2**20
FIT_BYTES, REFIT_BYTES, MOST_FITS = 256 * 2**20, 64 * 2**20, 32

Block = TypeVar("Block")
Part = TypeVar("Part")
Result = TypeVar("Result")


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


class Partial(NamedTuple):
    """What a study yields between steps. `result` is called at once, if a picture is due."""

    progress: Progress
    result: Callable[[], object] | None = None
    """What it returns is read on other threads, so the study must not change it afterwards."""


Steps = Generator[Partial, None, Result]


def within(steps: Steps[Result], partial: Partial) -> Steps[Result]:
    """The steps of a study within a study, which yields the outer one's progress for its own."""
    try:
        while True:
            next(steps)
            yield partial
    except StopIteration as end:
        return end.value


def last_of(steps: Steps[Result]) -> Result:
    """Take all the steps."""
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


def shown_as(steps: Steps[Result], show: Callable[[Any], object] | None) -> Steps[Result]:
    """The steps of a study within a study, whose partial results the outer one makes its own."""
    try:
        while True:
            progress, result = next(steps)
            yield Partial(progress, show and result and (lambda: show(result())))  # noqa: B023
    except StopIteration as end:
        return end.value


class Study(Protocol):
    """A frozen dataclass that holds all that its numbers depend on, and is known by its content.

    One that refits to many training sets also has `repeats` and `seconds_a_repeat()`, and perhaps
    the `least_repeats` that fill its picture. Its rough results are itself with fewer repeats.
    """

    def needs(self) -> Iterable[Need]:
        """The memory that it takes, told before any work is done."""

    def run(self, task: "Task") -> Any:
        """The result, or `Steps` to it of a few milliseconds each, so that others get a turn."""


class Task:
    """A study's handle on its surroundings. This plain one works on the caller's thread."""

    keeps_fits = True
    """False where no other study will ask for what this one fits."""

    def __init__(
        self, results: Cache | None = None, fits: Cache | None = None, refits: Cache | None = None
    ) -> None:
        self.stop = Stop()
        self.fits = fits or Cache(FIT_BYTES, MOST_FITS)
        self.refits = refits or Cache(REFIT_BYTES, MOST_FITS)
        """Apart from the fits, since any drag would fill the room that a table's forest needs."""
        self._results = results or Cache(RESULT_BYTES)

    def map(self, work: Callable[[Block], Part], blocks: Iterable[Block]) -> Iterator[Part]:
        """`work(block)` for each block, perhaps on many threads, but always yielded in order.

        Blocks should take a few milliseconds, and must not depend on the number of threads.
        """
        for block in blocks:
            self.stop.check()
            yield work(block)

    def recall(self, key: object) -> Any:
        """What some earlier study asked to `remember` under this key, or None."""
        return self._results.get(content_key("part", key))

    def remember(self, key: object, value: object) -> None:
        """Keep work that a later study may continue from, for as long as there is room."""
        self._results.put(content_key("part", key), value)

    def once(self, key: object, work_out: Callable[[], Part]) -> Part:
        """What is remembered under this key, or else worked out now and remembered.

        It may wait for another study, so it is for a study's own steps and never for its blocks.
        """
        if (found := self.recall(key)) is None:
            found = work_out()
            self.stop.check()  # A kernel that was stopped returns early, with a part of the result.
            self.remember(key, found)
        return found

    def once_in_steps(self, key: object, steps: Steps[Part]) -> Steps[Part]:
        """As `once`, for slow work. All who wait for it get its partial results, and take turns."""
        if (found := self.recall(key)) is None:
            found = yield from steps
            self.stop.check()
            self.remember(key, found)
        return found

    def steps(self, study: Study) -> Steps[Any]:
        outcome = study.run(self)
        return (yield from outcome) if isinstance(outcome, Generator) else outcome

    def complete(self, study: Study) -> Any:
        """Take all of a study's steps."""
        return last_of(self.steps(study))
