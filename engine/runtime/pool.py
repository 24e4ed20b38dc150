"""A fixed number of threads, shared fairly among the studies that are running.

All are daemons and none is ever waited for, since reading a file cannot be interrupted.
"""

import itertools
import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from engine.errors import InputError
from engine.runtime.cache import footprint
from engine.runtime.task import Cancelled

THREADS_VARIABLE = "FORESTSCOPE_THREADS"
MAX_THREADS = 256
LOOK_AHEAD_BYTES = 128 * 2**20
SPARE_THREADS = 2
SLOW_JOB = 0.03
"""Once all jobs have run for so many seconds, a spare thread lets those of another lane past."""


def thread_count() -> int:
    """The usable cores, unless the environment asks for another number."""
    asked = os.environ.get(THREADS_VARIABLE, "").strip()
    if not asked:
        usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
        return usable or os.cpu_count() or 1
    if asked not in map(str, range(1, MAX_THREADS + 1)):
        raise InputError(
            f"The number of threads (--threads or {THREADS_VARIABLE}) must be "
            f'from 1 to {MAX_THREADS}, not "{asked:.20}".'
        )
    return int(asked)


class Job:
    """A call that some thread will make."""

    def __init__(self, call: Callable[[], Any]) -> None:
        self._call = call
        self._outcome: list[Any] = []
        # A bare lock is the cheapest signal that can be waited for.
        self._unfinished = threading.Lock()
        self._unfinished.acquire()

    @property
    def done(self) -> bool:
        return not self._unfinished.locked()

    def run(self) -> None:
        try:
            self._outcome = [self._call(), None]
        except Cancelled:
            # Nobody may collect it, and its traceback would keep the study's arrays in a cycle.
            self._outcome = [None, Cancelled()]
        except BaseException as failure:
            self._outcome = [None, failure]
        self._unfinished.release()
        del self  # Or the job and its failure's traceback would keep each other alive.

    def result(self) -> Any:
        with self._unfinished:
            if self._outcome[1]:
                raise self._outcome.pop()
            return self._outcome[0]


@dataclass(eq=False)
class Queue:
    """One study's jobs."""

    lane: Hashable
    """Jobs of one lane, such as those of one kind of model, are likely to be equally slow."""
    memory_share: float = 0.0
    """Of each job. Those that run together add up to at most 1."""
    is_urgent: bool = False
    """Whether it may have a spare thread at once."""
    served: float = 0.0
    """Seconds of the threads' time that it has had."""
    handicap: float = 0.0
    """Seconds that it waits for, as if it had had them."""
    joined_at: float | None = None
    """What the least served of the others had had when it came, so that it starves none of them."""
    jobs: deque[Job] = field(default_factory=deque)

    @property
    def turn(self) -> float:
        return (self.joined_at or 0.0) + self.served + self.handicap


class Pool:
    """Workers that always take a job from the queue that has had the least of their time."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._change = threading.Condition(threading.Lock())
        self._queues: dict[Queue, None] = {}
        self._running: dict[Job, tuple[Queue, float]] = {}
        self._closed = False
        self._paused_until = 0.0
        self._watching = 0
        """Idle threads that will look again in a moment, in case the running jobs are slow."""
        for _ in range(threads + SPARE_THREADS):
            threading.Thread(target=self._serve, name="worker", daemon=True).start()

    @property
    def busy(self) -> bool:
        return bool(self._running or self._queues)

    def submit(self, queue: Queue, call: Callable[[], Any], first: bool = False) -> Job:
        job = Job(call)
        with self._change:
            if queue.joined_at is None:
                others = [*self._queues, *(other for other, _ in self._running.values())]
                queue.joined_at = min((other.turn for other in others), default=0.0)
            (queue.jobs.appendleft if first else queue.jobs.append)(job)
            self._queues[queue] = None
            # Waking a thread costs as much as a small job, so none is woken in vain.
            if len(self._running) < self.threads or queue.is_urgent or not self._watching:
                self._change.notify()
        return job

    def map(self, queue: Queue, work: Callable[[Any], Any], blocks: Iterable[Any]) -> Iterator:
        """`work(block)` for each block, in order. Called in a job, which works while it waits.

        Other threads begin at once, so the caller may do something else before it asks.
        """
        if isinstance(blocks, list) and len(blocks) == 1:
            return map(work, blocks)
        jobs = (self.submit(queue, partial(work, block)) for block in blocks)
        first = deque(itertools.islice(jobs, min(max(self.threads, 2), 8)))
        return self._results(queue, first, jobs)

    def _results(self, queue: Queue, under_way: deque[Job], jobs: Iterator[Job]) -> Iterator:
        ahead = len(under_way)
        for count in itertools.count():
            under_way += itertools.islice(jobs, max(0, ahead - len(under_way)))
            if not under_way:
                return
            while not under_way[0].done and (job := self._withdraw(queue)):
                job.run()
            part = under_way.popleft().result()
            if count == 0 and under_way:
                ahead = max(2, min(2 * self.threads, LOOK_AHEAD_BYTES // footprint(part)))
            yield part

    def assist(self, queue: Queue, done: threading.Event) -> None:
        """Take one of another queue's jobs, or else wait a moment, unless its work is `done`."""
        with self._change:
            job = self._take(queue) if queue.jobs and not done.is_set() else None
        if job:
            job.run()
        else:
            done.wait(0.002)

    def pause(self) -> None:
        """Begin only urgent jobs until `resume`, but for no longer than SLOW_JOB."""
        self._paused_until = time.perf_counter() + SLOW_JOB

    def resume(self) -> None:
        with self._change:
            self._paused_until = 0.0
            if self._queues:
                self._change.notify(self.threads)

    def close(self) -> None:
        with self._change:
            self._closed = True
            self._change.notify_all()

    def _withdraw(self, queue: Queue) -> Job | None:
        with self._change:
            return self._take(queue) if queue.jobs else None

    def _take(self, queue: Queue) -> Job:
        if len(queue.jobs) == 1:
            del self._queues[queue]
        return queue.jobs.popleft()

    def _next_queue(self) -> Queue | None:
        busy = [queue for queue, _ in self._running.values()]
        room = 1 - sum(queue.memory_share for queue in busy) if busy else math.inf
        queues = [queue for queue in self._queues if queue.memory_share <= room]
        if time.perf_counter() < self._paused_until:
            queues = [queue for queue in queues if queue.is_urgent]
        if len(busy) >= self.threads:
            if time.perf_counter() < SLOW_JOB + max(began for _, began in self._running.values()):
                queues = [queue for queue in queues if queue.is_urgent]
            queues = [queue for queue in queues if all(queue.lane != it.lane for it in busy)]
        return min(queues, key=lambda queue: (queue.turn, queue in busy), default=None)

    def _serve(self) -> None:
        while self._serve_one():
            pass

    def _serve_one(self) -> bool:
        with self._change:
            while (queue := self._next_queue()) is None:
                if self._closed:
                    return False
                is_watching = bool(self._queues)
                self._watching += is_watching
                self._change.wait(SLOW_JOB if is_watching else None)
                self._watching -= is_watching
            job, began = self._take(queue), time.perf_counter()
            self._running[job] = queue, began
        job.run()
        with self._change:
            queue.served += time.perf_counter() - began
            del self._running[job]
        return True
