"""Folding blocks of repeats or trees into a result, continuing from earlier work where possible."""

import itertools
from collections.abc import Callable
from typing import Any, Protocol, Self, TypeVar

from engine.runtime.task import Progress, Task


class Fold(Protocol):
    """Running sums. A result must not change when more is added."""

    def add(self, part: Any) -> None: ...

    def copy(self) -> Self: ...

    def result(self) -> Any: ...


F = TypeVar("F", bound=Fold)


def accumulate(
    task: Task,
    lineage: object,
    fresh: Callable[[], F],
    work: Callable[[range], Any] | list[Callable[[range], Any]],
    count: int,
    size: int,
    unit: str,
    first: int | None = None,
) -> F:
    """Add `work(span)` for runs of about `size` through 0..count, offering results on the way.

    Studies that differ only in `count` share a `lineage`. They are continued from the end of a
    whole block, so that the sums are the very ones that a fresh run would make. A list of works is
    gone through for each run, so that they all advance together; the `first` run may be shorter.
    """
    key = repr(lineage)
    done, earlier = task.recall(key) or (0, None)
    done, fold = (done, earlier.copy()) if earlier and done <= count else (0, fresh())
    ends = _block_ends(first or size, size, count)
    blocks = [range(a, min(b, count)) for a, b in itertools.pairwise(ends) if a >= done]
    last_whole = ends[-1] if ends[-1] == count else ends[-2]
    works = work if isinstance(work, list) else [work]
    parts = task.map(lambda job: job[1](job[0]), itertools.product(blocks, works))
    for (span, latest), part in zip(itertools.product(blocks, works), parts, strict=True):
        fold.add(part)
        if latest is not works[-1]:
            continue
        if span.stop == last_whole and span.stop > 2 * size:
            task.remember(key, (span.stop, fold.copy()))
        if span.stop < count:
            task.offer(Progress(span.stop, count, unit), fold.result)
    return fold


def _block_ends(first: int, size: int, count: int) -> list[int]:
    """Short blocks for a quick first picture, then longer ones, which cost less to hand round."""
    ends, longest = [0], 2 * size if size > 1 else 1
    while ends[-1] < count:
        ends.append(ends[-1] + min(max(first, ends[-1]), longest))
    return ends
