"""Runs studies: each once however many want it, and only for as long as someone does."""

import functools
import logging
import threading
import time
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.errors import InputError, NotApplicable
from engine.runtime.cache import Cache
from engine.runtime.pool import Client, Helpers, Pool, thread_count
from engine.runtime.task import Block, Cancelled, Part, Progress, Study, Task

CACHE_BYTES = 128 * 2**20
NEARLY_DONE = 0.02
"""Seconds of work left, on one core."""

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
    nearly_done: bool = False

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
    """Someone who wants a result, and perhaps `rough` ones. `notify` is called on any thread."""

    notify: Callable[[], None]
    rough: bool


class Run(Task):
    """One study under way or done, and the Task that it is given."""

    def __init__(self, scheduler: "Scheduler", study: Study[Any], key: str) -> None:
        super().__init__()
        self.key = key
        self.state = State()
        self.began = time.perf_counter()
        self.watchers: tuple[Watcher, ...] = ()
        self._scheduler = scheduler
        self._client = Client(self.stop, f"{type(study)} {type(getattr(study, 'model', None))}")
        self._next_offer = 0.0
        self._progress: Progress | None = None

    def map(self, work: Callable[[Block], Part], blocks: Iterable[Block]) -> Iterator[Part]:
        return self._scheduler.pool.map(self._client, work, blocks)

    def offer(self, progress: Progress, result: Callable[[], object]) -> None:
        self.stop.check()
        self._progress, now = progress, time.perf_counter()
        if now < self._next_offer or not any(watcher.rough for watcher in self.watchers):
            return
        spent = time.thread_time()
        rough = result()
        spent = time.thread_time() - spent
        # Pictures change less and less as work goes on, so they come less and less often.
        pause = max(0.004, min((now - self.began) / 2, 0.4), 10 * spent)
        self._next_offer = time.perf_counter() + pause
        left = self._client.served * (progress.total / max(progress.done, 1) - 1)
        self._client.refining = left > NEARLY_DONE or progress.is_telling
        self._announce(State(rough, progress, nearly_done=not self._client.refining))

    def recall(self, key: Hashable) -> Any:
        return self._scheduler.cache.get(f"part {key!r}")

    def remember(self, key: Hashable, value: object) -> None:
        self._scheduler.cache.put(f"part {key!r}", value)

    def drive(self, study: Study[Any]) -> None:
        """Run the study to its end, on the caller's thread."""
        try:
            self.stop.check()
            result = study.run(self)
            # A kernel that was stopped returns early, with a result that is not whole.
            self.stop.check()
        except Cancelled:
            return
        except Exception as failure:
            if not self.stop.flag[0]:
                self._announce(State.failed(failure))
            return
        state = State(result, self._completed(), finished=True)
        self._scheduler.cache.put(self.key, state)
        self._announce(state)

    def _completed(self) -> Progress | None:
        last = self._progress
        return last and Progress(last.total, last.total, last.unit)

    def _announce(self, state: State) -> None:
        self.state = state
        for watcher in self.watchers:
            watcher.notify()


class Scheduler:
    """One pool, one cache, and a thread to drive each running study."""

    def __init__(self, threads: int, cache_bytes: int = CACHE_BYTES) -> None:
        # Once glibc has freed a block this large, it keeps smaller ones for reuse instead of
        # handing them back to the system, whose fresh pages cost more than the sums done in them.
        np.empty(16 * 2**20, np.uint8)
        self.pool = Pool(threads)
        self.helpers = Helpers()
        self.cache = Cache(cache_bytes)
        # A finished run is shared while anyone holds it, even if it is too big for the cache.
        self._runs: weakref.WeakValueDictionary[str, Run] = weakref.WeakValueDictionary()
        self._lock = threading.Lock()

    @property
    def busy(self) -> bool:
        """Whether any thread is still at work, perhaps on something cancelled."""
        return self.pool.busy or self.helpers.busy

    def watch(self, study: Study[Any], watcher: Watcher) -> Run:
        """The run of this study, begun now unless it is under way or remembered."""
        key = repr(study)
        with self._lock:
            run = self._runs.get(key)
            is_new = run is None
            if run is None:
                run = self._runs[key] = Run(self, study, key)
                run.state = self.cache.get(key) or run.state
            run.watchers += (watcher,)
        if is_new and not run.state.finished:
            self.helpers.call(functools.partial(run.drive, study))
        return run

    def leave(self, run: Run, watcher: Watcher) -> None:
        """Stop watching. The last to leave cancels the run, and does not wait for it."""
        with self._lock:
            run.watchers = tuple(other for other in run.watchers if other is not watcher)
            if not run.watchers and not run.state.finished and self._runs.get(run.key) is run:
                run.stop.set()
                del self._runs[run.key]

    def close(self) -> None:
        """Cancel everything and let the threads go."""
        with self._lock:
            for run in self._runs.values():
                run.stop.set()
        self.pool.close()
        self.helpers.close()


_sharing = threading.Lock()


def shared_scheduler() -> Scheduler:
    """The scheduler that the window and its exports share, so that they share their results."""
    with _sharing:
        return _shared()


@functools.cache
def _shared() -> Scheduler:
    return Scheduler(thread_count())
