"""The threads that do the work, shared fairly among the studies that are running.

All are daemons and none is ever waited for, since a library's fit cannot be interrupted.
"""

import itertools
import os
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from engine.errors import InputError
from engine.runtime.cache import footprint
from engine.runtime.task import Stop

THREADS_VARIABLE = "FORESTSCOPE_THREADS"
MAX_THREADS = 256
LOOK_AHEAD_BYTES = 128 * 2**20
PATIENCE = 0.03
"""Seconds after which a block counts as slow."""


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


_Inbox = queue.SimpleQueue[Callable[[], None] | None]


class Helpers:
    """Gives each call a thread at once, reusing idle ones: starting one costs a frame dearly."""

    def __init__(self) -> None:
        self._inboxes: list[_Inbox] = []
        # A stack, since the thread that worked last still has its memory at hand.
        self._idle: list[_Inbox] = []
        self._lock = threading.Lock()

    @property
    def busy(self) -> bool:
        return len(self._idle) < len(self._inboxes)

    def call(self, function: Callable[[], None]) -> None:
        with self._lock:
            if self._idle:
                inbox = self._idle.pop()
            else:
                inbox = queue.SimpleQueue()
                self._inboxes.append(inbox)
                threading.Thread(
                    target=self._serve, args=[inbox], name="study", daemon=True
                ).start()
        inbox.put(function)

    def close(self) -> None:
        for inbox in list(self._inboxes):
            inbox.put(None)

    def _serve(self, inbox: _Inbox) -> None:
        while function := inbox.get():
            function()
            del function
            with self._lock:
                self._idle.append(inbox)


@dataclass(eq=False)
class Client:
    """One study's account with the pool. Studies of one `lane` are likely to be equally slow."""

    stop: Stop
    lane: Hashable
    served: float = 0.0
    last_seconds: float = 0.0
    refining: bool = False
    """It has something to show already, and far to go."""
    waiting: "deque[_Block]" = field(default_factory=deque)


class _Block:
    def __init__(self, work: Callable[[Any], Any], argument: Any) -> None:
        self._work, self._argument = work, argument
        self.part: Any = None
        self.failure: BaseException | None = None
        # A bare lock is the cheapest signal that can be waited for with a time limit.
        self.unfinished = threading.Lock()
        self.unfinished.acquire()

    def run(self, client: Client) -> None:
        began = time.perf_counter()
        try:
            client.stop.check()
            self.part = self._work(self._argument)
        except BaseException as failure:
            self.failure = failure
        client.last_seconds = time.perf_counter() - began
        client.served += client.last_seconds
        self.unfinished.release()


class Pool:
    """Workers that always take a block from the study that has had the least of their time."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._change = threading.Condition(threading.Lock())
        self._clients: dict[Client, None] = {}
        self._began: dict[_Block, float] = {}
        self._overtaking: set[Hashable] = set()
        self._closed = False
        self._yielding_until = 0.0
        for _ in range(threads):
            threading.Thread(target=self._serve, name="worker", daemon=True).start()

    @property
    def busy(self) -> bool:
        return bool(self._began)

    def map(self, client: Client, work: Callable[[Any], Any], blocks: Iterable[Any]) -> Iterator:
        """`work(block)` for each block, in order, with only a few under way at a time."""
        remaining = iter(blocks)
        under_way: deque[_Block] = deque()
        ahead = min(max(self.threads, 2), 8)
        try:
            for count in itertools.count():
                for argument in itertools.islice(remaining, max(0, ahead - len(under_way))):
                    under_way.append(self._submit(client, _Block(work, argument)))
                if not under_way:
                    return
                part = self._wait(client, under_way[0])
                under_way.popleft()
                if count == 0:
                    ahead = max(2, min(2 * self.threads, LOOK_AHEAD_BYTES // footprint(part)))
                yield part
        finally:
            for block in under_way:
                self._withdraw(client, block)

    def make_way(self, seconds: float) -> None:
        """For a moment, keep two cores for drawing and for first pictures, not for refining."""
        self._yielding_until = time.perf_counter() + seconds

    def close(self) -> None:
        with self._change:
            self._closed = True
            self._change.notify_all()

    def _submit(self, client: Client, block: _Block) -> _Block:
        with self._change:
            client.waiting.append(block)
            self._clients[client] = None
            self._change.notify()
        return block

    def _withdraw(self, client: Client, block: _Block) -> bool:
        """Take a block back, if no worker has begun it."""
        with self._change:
            if block not in client.waiting:
                return False
            client.waiting.remove(block)
            if not client.waiting:
                del self._clients[client]
            return True

    def _wait(self, client: Client, block: _Block) -> Any:
        while True:
            client.stop.check()
            self._overtake(client, block)
            if block.unfinished.acquire(timeout=PATIENCE):
                break
        failure, block.failure = block.failure, None
        if failure is None:
            return block.part
        try:
            raise failure
        finally:
            del failure  # Or this frame and the traceback would keep each other alive.

    def _overtake(self, client: Client, block: _Block) -> None:
        """While slow blocks hold every worker, a quick study does its own, one to a lane."""
        with self._change:
            if (
                client.last_seconds > PATIENCE
                or client.lane in self._overtaking
                or len(self._began) < self.threads
                or time.perf_counter() - max(self._began.values()) < PATIENCE
            ):
                return
            self._overtaking.add(client.lane)
        if self._withdraw(client, block):
            block.run(client)
        self._overtaking.discard(client.lane)

    def _next_client(self) -> Client | None:
        is_scarce = self.threads - len(self._began) <= 2
        yielding = is_scarce and time.perf_counter() < self._yielding_until
        eligible = (client for client in self._clients if not (yielding and client.refining))
        return min(eligible, key=lambda client: client.served, default=None)

    def _serve(self) -> None:
        while self._serve_one():
            pass

    def _serve_one(self) -> bool:
        with self._change:
            while (client := self._next_client()) is None and not self._closed:
                pause = self._yielding_until - time.perf_counter()
                self._change.wait(max(pause, 0) if self._clients else None)
            if client is None or self._closed:
                return False
            block = client.waiting.popleft()
            if not client.waiting:
                del self._clients[client]
            # A deposit, so that the next worker prefers a study that has nothing under way.
            client.served += 1e-6
            self._began[block] = time.perf_counter()
        block.run(client)
        with self._change:
            del self._began[block]
        return True
