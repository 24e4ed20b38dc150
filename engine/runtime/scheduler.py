"""Runs studies: each once however many want it, and only for as long as someone does."""

import functools
import logging
import threading
import time
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.checkpoint import checked
from engine.errors import InputError, NotApplicable
from engine.runtime.cache import Cache, content_key
from engine.runtime.pool import Pool, Queue, thread_count
from engine.runtime.task import (
    FIT_BYTES,
    MOST_FITS,
    REFIT_BYTES,
    RESULT_BYTES,
    Block,
    Part,
    Partial,
    Progress,
    Steps,
    Study,
    Task,
)

FIRST_PARTIAL, LAST_PARTIAL = 0.008, 0.4
"""Seconds of work before a study's first partial result, and between its later ones at most."""
HANDICAP = 0.05
"""Seconds for which a study that has something to show gives way to those that have nothing."""

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class State:
    """How far a study has got. One that ends without a result has a `problem`."""

    result: Any = None
    progress: Progress | None = None
    finished: bool = False
    problem: str = ""
    error: InputError | None = None
    """Set when the problem is the user's to mend."""
    crashed: bool = False

    @property
    def is_awaited(self) -> bool:
        """Whether there is nothing to show yet."""
        return self.result is None and not self.finished

    @classmethod
    def failed(cls, failure: Exception) -> "State":
        """The end of work that raised. It keeps no traceback, which would keep the data alive."""
        if isinstance(failure, NotApplicable):
            return cls(finished=True, problem=str(failure))
        if isinstance(failure, InputError):
            error = InputError(str(failure), failure.key)
            return cls(finished=True, problem=str(failure), error=error)
        if isinstance(failure, MemoryError):
            problem = "There is not enough memory for this. Try fewer rows, repeats or trees."
            return cls(finished=True, problem=problem, error=InputError(problem))
        log.error("A panel's work failed", exc_info=failure)
        cause = f"{type(failure).__name__}: {failure}"
        return cls(finished=True, problem=f"Forestscope failed here ({cause:.200}).", crashed=True)


@dataclass(frozen=True, eq=False)
class Watcher:
    """Someone who wants results. `notify` is called on any thread."""

    notify: Callable[[], None]
    partials: bool = False
    keeps_fits: bool = True


@dataclass(eq=False)
class _Claim:
    """Work that is done once: whose jobs do it, how far they are, and the sign that it is over."""

    queue: Queue
    latest: Partial = Partial(Progress(0, 1, "passes"))  # noqa: RUF009
    is_over: threading.Event = field(default_factory=threading.Event)


class Run(Task):
    """One study under way or done, and the Task that it is given. Each step is a job."""

    def __init__(self, scheduler: "Scheduler", key: Hashable, queue: Queue) -> None:
        super().__init__(scheduler.cache, scheduler.fits, scheduler.refits)
        self.key, self.queue, self._pool = key, queue, scheduler.pool
        self._under_way = scheduler.under_way
        self.state = State()
        self.began = time.perf_counter()
        self.watchers: tuple[Watcher, ...] = ()
        self._partial_due = FIRST_PARTIAL
        self._progress: Progress | None = None

    def map(self, work: Callable[[Block], Part], blocks: Iterable[Block]) -> Iterator[Part]:
        return self._pool.map(self.queue, functools.partial(checked, self.stop.check, work), blocks)

    def once(self, key: object, work_out: Callable[[], Part]) -> Part:
        """If another study is at it already, this one helps with its blocks."""
        name, claim = content_key(key), _Claim(self.queue)
        while (first := self._under_way.setdefault(name, claim)) is not claim:
            self.stop.check()
            self._pool.assist(first.queue, first.is_over)
        try:
            return super().once(key, work_out)
        finally:
            del self._under_way[name]
            claim.is_over.set()

    def once_in_steps(self, key: object, steps: Steps[Part]) -> Steps[Part]:
        name, claim = content_key(key), _Claim(self.queue)
        while (first := self._under_way.setdefault(name, claim)) is not claim:
            self._pool.assist(first.queue, first.is_over)
            yield first.latest
        own = super().once_in_steps(key, steps)
        try:
            while True:
                claim.latest = next(own)
                yield claim.latest
        except StopIteration as end:
            found: Part = end.value
        finally:
            del self._under_way[name]
            claim.is_over.set()
        # Another study may be taking this step, and may have claimed what this one wants next.
        yield claim.latest
        return found

    def schedule(self, steps: Steps[Any]) -> None:
        self._pool.submit(self.queue, functools.partial(self._step, steps), first=True)

    def _step(self, steps: Steps[Any]) -> None:
        began = time.perf_counter()
        try:
            self._progress, result = checked(self.stop.check, next, steps)
            served = self.queue.served + time.perf_counter() - began
            if result and served > self._partial_due and any(it.partials for it in self.watchers):
                # Pictures change less and less as work goes on, so they come less and less often.
                self._partial_due = served + min(served, LAST_PARTIAL)
                self.queue.handicap = HANDICAP
                self._announce(State(result(), self._progress))
            self.schedule(steps)
        except StopIteration as end:
            last = self._progress
            self._announce(
                State(end.value, last and Progress(last.total, last.total, last.unit), True)
            )
        except Exception as failure:
            steps.close()  # Others may be waiting for what it has claimed.
            if not self.stop.flag[0]:
                self._announce(State.failed(failure))
                self.stop.set()

    def _announce(self, state: State) -> None:
        # A kernel that was stopped returns early, with a result that is not whole.
        if self.stop.flag[0]:
            return
        if state.finished and self.key and not state.problem:
            self._results.put(self.key, state)
        self.state = state
        for watcher in self.watchers:
            watcher.notify()


class Scheduler:
    """One pool, the finished results, and the fitted models."""

    def __init__(self, threads: int) -> None:
        # Once glibc has freed a block this large, it keeps smaller ones for reuse instead of
        # handing them back to the system, whose fresh pages cost more than the sums done in them.
        np.empty(16 * 2**20, np.uint8)
        self.pool = Pool(threads)
        self.cache, self.fits = Cache(RESULT_BYTES), Cache(FIT_BYTES, MOST_FITS)
        self.refits = Cache(REFIT_BYTES, MOST_FITS)
        self.under_way: dict[str, _Claim] = {}
        # A finished run is shared while anyone holds it, even if it is too big for the cache.
        self._runs = weakref.WeakValueDictionary[Hashable, Run]()
        self._lock = threading.Lock()

    @property
    def busy(self) -> bool:
        """Whether any thread is still at work, perhaps on something cancelled."""
        return self.pool.busy

    def has_finished(self, key: Hashable) -> bool:
        run = self._runs.get(key)
        return run.state.finished if run else self.cache.get(key) is not None

    def watch(self, study: Study, key: Hashable, watcher: Watcher, queue: Queue) -> Run:
        """The run with this key, begun now unless it is under way or remembered. None is no key."""
        with self._lock:
            if run := self._runs.get(key):
                run.watchers += (watcher,)
                return run
            run = Run(self, key, queue)
            run.watchers, run.keeps_fits = (watcher,), watcher.keeps_fits
            run.state = self.cache.get(key) or run.state
            if key:
                self._runs[key] = run
        if not run.state.finished:
            run.schedule(run.steps(study))
        return run

    def leave(self, run: Run, watcher: Watcher) -> None:
        """Undo one `watch`. The last to leave cancels the run, and does not wait for it."""
        with self._lock:
            # One watcher may have come several times: for two panels, or before and after an edit.
            place = run.watchers.index(watcher)
            run.watchers = run.watchers[:place] + run.watchers[place + 1 :]
            if not run.watchers and not run.state.finished:
                run.stop.set()
                run.queue.lane = None  # Its successor may now pass a block that is slow to stop.
                if self._runs.get(run.key) is run:
                    del self._runs[run.key]

    def forget(self) -> None:
        for cache in (self.cache, self.fits, self.refits):
            cache.clear()

    def close(self) -> None:
        """Cancel everything and let the threads go."""
        with self._lock:
            for run in self._runs.values():
                run.stop.set()
        self.pool.close()


_sharing = threading.Lock()


def shared_scheduler() -> Scheduler:
    """The scheduler that the window and its exports share, so that they share their results."""
    with _sharing:
        return _shared()


@functools.cache
def _shared() -> Scheduler:
    return Scheduler(thread_count())
