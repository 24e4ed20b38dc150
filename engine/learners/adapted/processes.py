"""Runs other libraries' code in processes of their own.

On a thread, that code would hold the interpreter's lock against the window, change the warning
filters of the whole program, and run to the end of a long fit that nobody wants any more.
"""

import atexit
import contextlib
import importlib
import math
import os
import pickle
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import IO, Any, TypeVar

from engine.errors import NotApplicable
from engine.runtime.library_threads import ONE_THREAD_EACH
from engine.runtime.task import Cancelled, Stop

T = TypeVar("T")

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
_places = threading.Semaphore(MAX_PROCESSES)


@atexit.register
def _close_idle() -> None:
    """End the processes that have no work. Busy ones end themselves when this one does."""
    with contextlib.suppress(IndexError):
        while True:
            _idle.pop().close()


class _Call(threading.Thread):
    """Sees one call through, even after its caller has gone, and then frees its place."""

    last_abandoned = -math.inf

    def __init__(self, module: str, stop: Stop, request: tuple[Any, ...]) -> None:
        super().__init__(name="library call", daemon=True)
        self._modules = {module, request[0].__module__}
        self._wanted, self._request = stop, request
        self._busy: _Process | None = None
        self._lock = threading.Lock()
        self.outcome: Future[Any] = Future()

    def run(self) -> None:
        try:
            self.outcome.set_result(self._answer())
        except Exception as error:
            self.outcome.set_exception(error)
        finally:
            _places.release()

    def abandon(self) -> None:
        _Call.last_abandoned = time.monotonic()
        timer = threading.Timer(GRACE_SECONDS, self._interrupt)
        timer.daemon = True
        timer.start()
        self.outcome.add_done_callback(lambda _: timer.cancel())

    def _interrupt(self) -> None:
        with self._lock:
            if self._busy:
                self._busy.kill()

    def _answer(self) -> Any:
        try:
            process = _idle.pop()
        except IndexError:
            process = _Process()
        try:
            # Imports are never interrupted, or during a drag no process would ever be ready.
            for module in self._modules - process.modules:
                process.ask(_load, module)
                process.modules.add(module)
            self._busy = process
            self._wanted.check()
            return process.ask(*self._request)
        finally:
            with self._lock:
                self._busy = None
            if process.alive:
                _idle.append(process)
            else:
                process.close()


def call(module: str, stop: Stop, function: Callable[..., T], *arguments: object) -> T:
    """`function(*arguments)` in a process that has imported `module`. A stop acts at once."""
    stop.check()
    while not _idle and time.monotonic() < _Call.last_abandoned + TURN_SECONDS:
        time.sleep(POLL_SECONDS)
        stop.check()
    while not _places.acquire(timeout=POLL_SECONDS):
        stop.check()
    pending = _Call(module, stop, (function, *arguments))
    pending.start()
    while not wait([pending.outcome], POLL_SECONDS).done:
        if stop.flag[0]:
            pending.abandon()
            raise Cancelled
    return pending.outcome.result()


def _load(module: str) -> None:
    try:
        importlib.import_module(module)
    except (ImportError, OSError, ValueError) as error:
        raise NotApplicable(f"{module} is installed but cannot be loaded: {error}") from None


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
