"""Folding blocks of repeats into a result, continuing from earlier work where possible."""

import itertools
from collections.abc import Callable
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from engine.arrays import Floats
from engine.runtime.task import Partial, Progress, Steps, Task


class Sums(Protocol):
    """Running sums. A result must not change when more is added."""

    def add(self, part: Any) -> None: ...

    def copy(self) -> Self: ...

    def result(self) -> Any: ...


S = TypeVar("S", bound=Sums)


class Gathered:
    """Arrays, put end to end."""

    def __init__(self, *parts: Floats) -> None:
        self._parts = parts

    def add(self, part: Floats) -> None:
        self._parts += (part,)

    def copy(self) -> "Gathered":
        return Gathered(*self._parts)

    def result(self) -> Floats:
        return np.concatenate(self._parts)


def accumulate(
    task: Task,
    lineage: object,
    fresh: Callable[[], S],
    work: Callable[[range], Any] | list[Callable[[range], Any]],
    count: int,
    size: int,
) -> Steps[S]:
    """Add `work(span)` for runs of about `size` through 0..count.

    Studies that differ only in `count` share a `lineage`. They are continued from the end of a
    whole block, so that the sums are the very ones that a fresh run would make. A list of works is
    gone through for each run, so that they all advance together.
    """
    done, earlier = task.recall(lineage) or (0, None)
    done, earlier = (done, earlier) if done <= count else (0, None)
    ends = _block_ends(size, count)
    blocks = [range(a, min(b, count)) for a, b in itertools.pairwise(ends) if a >= done]
    last_whole = ends[-1] if ends[-1] == count else ends[-2]
    works = work if isinstance(work, list) else [work]
    parts = task.map(lambda job: job[1](job[0]), list(itertools.product(blocks, works)))
    sums = earlier.copy() if earlier else fresh()  # While other threads are at the first blocks.
    for (span, latest), part in zip(itertools.product(blocks, works), parts, strict=True):
        sums.add(part)
        if latest is works[-1] and span.stop == last_whole and span.stop > 2 * size:
            task.remember(lineage, (span.stop, sums.copy()))
        yield Partial(Progress(span.stop, count, "repeats"))
    return sums


def _block_ends(size: int, count: int) -> list[int]:
    """Short blocks, for the threads to share, then longer ones, which cost less to hand round."""
    ends, longest = [0], 2 * size if size > 1 else 1
    while ends[-1] < count:
        ends.append(ends[-1] + min(max(size, ends[-1]), longest))
    return ends
