"""Runs other libraries' code in processes of their own.

On a thread, that code would hold the interpreter's lock against the window, change the warning
filters of the whole program, and run to the end of a long fit that nobody wants any more.
"""

import atexit
import contextlib
import gc
import importlib
import math
import os
import pickle
import subprocess
import sys
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import IO, Any, TypeVar

from engine.errors import NotApplicable
from engine.runtime.library_threads import ONE_THREAD_EACH
from engine.runtime.task import Cancelled, Stop

T = TypeVar("T")
Modules = frozenset[str]

MAX_PROCESSES = min((os.cpu_count() or 1) + 1, 4)
"""One to spare, so that a quick model can get past slow ones."""
POLL_SECONDS = 0.004
GRACE_SECONDS = 0.7
"""How long cancelled work may run on before its process is ended: a new one is slow to start."""
TURN_SECONDS = 0.1
"""For the same reason, how long a call waits for the process of one that was cancelled."""

_START = f"from {__name__} import serve; serve()"


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


class _Process:
    """A Python process that calls the functions that it is sent, one at a time."""

    def __init__(self) -> None:
        settings = ONE_THREAD_EACH | {"PYTHONPATH": os.pathsep.join(sys.path)}
        self.child = subprocess.Popen(
            [sys.executable, "-P", "-W", "ignore", "-c", _START],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | settings,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.modules: set[str] = set()
        self.alive = True

    def ask(self, function: Callable[..., T], *arguments: object) -> T:
        assert self.child.stdin and self.child.stdout
        try:
            _send(self.child.stdin, (function, arguments))
            error, value = pickle.load(self.child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
            raise NotApplicable(
                "The library that fits this model stopped, most likely for lack of memory. "
                "Use fewer rows or a smaller model."
            ) from None
        if error:
            raise error
        return value

    def kill(self) -> None:
        self.alive = False
        self.child.kill()

    def close(self) -> None:
        self.kill()
        with contextlib.suppress(OSError), self.child:
            pass


_idle: list[_Process] = []
_calls: set["_Call"] = set()
"""One for each process that is not idle."""
_waiting = Counter[Modules]()
_freed = threading.Condition()
"""Guards those three."""


@atexit.register
def _close_idle() -> None:
    """End the processes that have no work. Busy ones end themselves when this one does."""
    with _freed:
        while _idle:
            _idle.pop().close()


class _Call(threading.Thread):
    """Sees one request through, even after its caller has gone, and then frees its process."""

    last_abandoned = -math.inf

    def __init__(self, process: _Process, *request: Any, loads: Modules = frozenset()) -> None:
        super().__init__(name="library call", daemon=True)
        self._process, self._request, self.loads = process, request, loads
        self.outcome: Future[Any] = Future()
        self.start()
        _calls.add(self)

    def run(self) -> None:
        try:
            settle = partial(self.outcome.set_result, self._process.ask(*self._request))
            self._process.modules |= self.loads
        except Exception as error:
            settle = partial(self.outcome.set_exception, error)
        with _freed:
            _calls.remove(self)
            if self._process.alive:
                _idle.append(self._process)
            else:
                self._process.close()
            settle()
            _freed.notify_all()

    def abandon(self) -> None:
        _Call.last_abandoned = time.monotonic()
        timer = threading.Timer(GRACE_SECONDS, self._interrupt)
        timer.daemon = True
        timer.start()
        self.outcome.add_done_callback(lambda _: timer.cancel())

    def _interrupt(self) -> None:
        with _freed:
            if self in _calls:
                self._process.kill()


def call(module: str, stop: Stop, function: Callable[..., T], *arguments: object) -> T:
    """`function(*arguments)` in a process that has imported `module`. A stop acts at once."""
    modules = frozenset({module, function.__module__})
    with _freed:
        _waiting[modules] += 1
        try:
            pending = _Call(_first_ready(modules, stop), function, *arguments)
        finally:
            _waiting[modules] -= 1
    while not wait([pending.outcome], POLL_SECONDS).done:
        if stop.flag[0]:
            pending.abandon()
            raise Cancelled
    answer: T = pending.outcome.result()
    return answer


def _first_ready(modules: Modules, stop: Stop) -> _Process:
    """A busy process often comes free long before another has loaded, so no call waits for its own.

    Loading is never interrupted, or during a drag no process would ever be ready.
    """
    loading = None
    while True:
        stop.check()
        if ready := [it for it in _idle if modules <= it.modules]:
            _idle.remove(ready[-1])
            return ready[-1]
        if loading and loading.outcome.done():
            loading.outcome.result()  # Raises if the library cannot be loaded.
        is_turn = time.monotonic() >= _Call.last_abandoned + TURN_SECONDS
        has_room = _idle or (is_turn and len(_calls) < MAX_PROCESSES)
        if has_room and sum(it.loads == modules for it in _calls) < _waiting[modules]:
            loading = _Call(_idle.pop() if _idle else _Process(), _load, modules, loads=modules)
        _freed.wait(POLL_SECONDS)


def _load(modules: Modules) -> None:
    gc.disable()  # Loading makes many lasting objects and little garbage.
    try:
        for module in modules:
            importlib.import_module(module)
    except (ImportError, OSError, ValueError) as error:
        raise NotApplicable(f"{module} is installed but cannot be loaded: {error}") from None
    finally:
        gc.freeze()
        gc.enable()


def serve() -> None:
    """The other end of a `_Process`. It listens while it works, so it goes when its parent does."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever a library prints must not get into the replies.
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)

    def reply(function: Callable[..., object], arguments: tuple[object, ...]) -> None:
        try:
            _send(replies, (None, function(*arguments)))
        except NotApplicable as refusal:
            _send(replies, (refusal, None))
        except MemoryError:
            os._exit(1)
        except Exception:
            # As text, so that the parent need not import the library to read it.
            _send(replies, (RuntimeError(traceback.format_exc()), None))

    worker = ThreadPoolExecutor(1)
    try:
        while True:
            worker.submit(reply, *pickle.load(requests))
    finally:
        os._exit(0)
