"""Keeps pictures up to date with a changing scene, off the caller's thread.

The public methods only leave a note and return. One conducting thread reads the notes, plans the
work and makes every figure, so events are delivered in order and little needs a lock.
"""

import functools
import itertools
import logging
import math
import sys
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from engine.data.dataset import Dataset
from engine.data.load import load_dataset
from engine.errors import InputError
from engine.plotting.marks import Region
from engine.plotting.theme import Look
from engine.runtime.feed import Failed, Feed, Frame, Request
from engine.runtime.first_start import COMPILING, ensure_compiled
from engine.runtime.scheduler import Scheduler, State, shared_scheduler
from engine.runtime.work import Work
from engine.scene.scene import Scene

__all__ = ["Busy", "Event", "Failed", "Frame", "Live", "Loaded"]

SLOW_LOAD = 0.25
"""Seconds after which loading data is worth a message."""
LARGE_CELLS = 2_000_000
"""Data larger than this needs the memory that earlier results are kept in."""


@dataclass(frozen=True)
class Loaded:
    """The data of this generation is good. It comes before the generation's frames."""

    generation: int
    dataset: Dataset


@dataclass(frozen=True)
class Busy:
    """Pictures will be a while."""

    generation: int
    message: str


Event = Frame | Loaded | Failed | Busy


@dataclass(eq=False)
class _Load:
    """A dataset on its way, on a thread of its own."""

    request: Request
    outcome: Dataset | InputError | None = None
    compiling: bool = False
    announced: str = ""

    def serves(self, scene: Scene) -> bool:
        # By identity: edits elsewhere keep the object, while opening a file again rereads it.
        return self.request.scene.data is scene.data and self.request.scene.seed == scene.seed


class Live:
    """`deliver` is called with each Event, on the conducting thread."""

    def __init__(
        self, deliver: Callable[[Event], None], scheduler: Scheduler | None = None
    ) -> None:
        # The window waits this long for the interpreter each time it meets a thread in Python.
        sys.setswitchinterval(0.0005)
        self._deliver = deliver
        self._scheduler = scheduler or shared_scheduler()
        self._generations = itertools.count(1)
        self._news, self._delivering = threading.Event(), threading.RLock()
        self._closed = self._pin_wanted = self._pinned = False
        self._lit: Region | None = None
        self._wanted: Request | None = None
        self._next: Request | None = None

        self._answered: Request | None = None
        self._settled: Request | None = None
        self._good: tuple[Request, Dataset] | None = None
        self._load: _Load | None = None
        self._next_load: _Load | None = None
        self._feeds: dict[str, Feed] = {}
        self._ahead: list[Work] = []
        threading.Thread(target=self._conduct, name="live", daemon=True).start()

    def show(self, scene: Scene, looks: Mapping[str, Look], dragging: bool = False) -> int:
        """Work towards pictures of the panels in `looks`. Gives the generation of their events."""
        generation = next(self._generations)
        self._wanted = Request(generation, scene, dict(looks), dragging, time.perf_counter())
        self._news.set()
        return generation

    def prepare(self, scene: Scene) -> None:
        """Work out a scene that is likely to be shown next, once this one has had a start."""
        self._next = Request(0, scene, {}, False, time.perf_counter())
        self._news.set()

    def pin(self, on: bool) -> None:
        """Keep the present pictures as ghosts in later ones, or let them go."""
        self._pin_wanted = on
        self._news.set()

    def light(self, region: Region | None) -> None:
        """Shade a region of the feature space in every plot that shows its features."""
        self._lit = region
        self._news.set()

    @property
    def settled(self) -> bool:
        """Whether everything that the newest request will bring has been delivered."""
        return self._settled is self._wanted

    def close(self) -> None:
        """Cancel all work, without waiting for it. Nothing is delivered after this returns."""
        with self._delivering:
            self._closed = True
        self._news.set()

    def _conduct(self) -> None:
        due = math.inf
        while True:
            self._news.wait(None if due == math.inf else max(0.0, due - time.perf_counter()))
            self._news.clear()
            if self._closed:
                break
            try:
                due = self._turn(self._wanted) if self._wanted else math.inf
            except Exception:
                logging.getLogger(__name__).exception("A picture was lost")
                due = math.inf
        for feed in self._feeds.values():
            feed.pause()
        self._look_ahead([])

    def _turn(self, wanted: Request) -> float:
        """Act on all that is new. Gives the time at which to look again, even with no news."""
        due = self._find_data(wanted)
        if self._pinned != self._pin_wanted:
            self._pinned = self._pin_wanted
            for feed in self._feeds.values():
                feed.pin(self._pinned)
        if self._good is None or not (wanted.dragging or self._answered is wanted):
            if self._answered is wanted:
                self._settled = wanted
            return due
        request, dataset = self._good
        feeds = self._shown_feeds(request)
        for feed in feeds:
            feed.take(request, dataset)
        for feed in feeds:
            if self._wanted is not wanted and not (self._wanted and self._wanted.dragging):
                return due
            events = feed.advance(self._lit)
            if feed.request is not request and feed.pictured:
                # First, so that the workers are on the next picture while this one is drawn.
                feed.take(request, dataset)
                self._news.set()
            for event in events:
                self._send(event)
        if self._answered is wanted and all(feed.finished for feed in feeds):
            self._settled = wanted
        if self._settled is wanted or time.perf_counter() > wanted.made + 1:
            self._prepare_next()
        return min([due, *(feed.due for feed in feeds)])

    def _shown_feeds(self, request: Request) -> list[Feed]:
        """A feed for each panel on show. The others stop work, but keep what they have pinned."""
        shown = [name for name in request.looks if name in request.scene.panels]
        for name, feed in self._feeds.items():
            if name not in shown:
                feed.hide()
        for name in shown:
            if name not in self._feeds:
                self._feeds[name] = Feed(name, self._scheduler, self._news.set)
        return [self._feeds[name] for name in shown]

    def _find_data(self, wanted: Request) -> float:
        """Get the newest request its data. Gives the time at which a slow load is announced."""
        if self._answered is wanted:
            return math.inf
        load = self._load
        if load and load.outcome is not None and load.serves(wanted.scene):
            self._answer(wanted, load.outcome)
            return math.inf
        if load and load.outcome is not None and wanted.dragging:
            # Already out of date, but the best there is until the drag pauses.
            answered = self._answered.generation if self._answered else 0
            if answered < load.request.generation:
                self._answer(load.request, load.outcome)
        if (
            load is None
            or load.outcome is not None
            or _origin(load.request.scene) != _origin(wanted.scene)
        ):
            load = self._load = self._start_load(wanted)
        if time.perf_counter() < load.request.made + SLOW_LOAD and not load.compiling:
            return load.request.made + SLOW_LOAD
        name = getattr(wanted.scene.data, "source_name", "")
        message = COMPILING if load.compiling else f"Reading {name}…" if name else "Getting ready…"
        if load.announced != message:
            load.announced = message
            self._send(Busy(wanted.generation, message))
            for feed in () if wanted.dragging else self._feeds.values():
                feed.pause()
        return math.inf

    def _answer(self, request: Request, outcome: Dataset | InputError) -> None:
        self._answered = request
        if isinstance(outcome, Dataset):
            is_new = self._good is None or self._good[1].fingerprint != outcome.fingerprint
            if is_new and outcome.rows * len(outcome.columns) > LARGE_CELLS:
                self._scheduler.cache.clear()
            self._good = request, outcome
            self._send(Loaded(request.generation, outcome))
            return
        self._send(Failed(request.generation, outcome))
        if self._good:
            # The last good scene stays on show, so it still follows the theme and the window.
            good, dataset = self._good
            self._good = replace(good, looks=request.looks, dragging=request.dragging), dataset

    def _start_load(self, request: Request) -> _Load:
        load = _Load(request)
        self._scheduler.helpers.call(functools.partial(self._fetch, load))
        return load

    def _fetch(self, load: _Load) -> None:
        def announce() -> None:
            load.compiling = True
            self._news.set()

        try:
            ensure_compiled(announce)
            load.compiling = False
            load.outcome = load_dataset(load.request.scene.data, load.request.scene.seed)
        except Exception as failure:
            state = State.failed(failure)
            load.outcome = state.error or InputError(state.problem)
        self._news.set()

    def _prepare_next(self) -> None:
        upcoming, load = self._next, self._next_load
        if upcoming is None:
            return
        if load is None or load.request is not upcoming:
            self._next_load = self._start_load(upcoming)
        elif isinstance(dataset := load.outcome, Dataset):
            load.outcome, scene = None, upcoming.scene
            self._look_ahead(
                [Work(self._scheduler, name, scene, dataset, lambda: None) for name in scene.panels]
            )

    def _look_ahead(self, works: list[Work]) -> None:
        for work in self._ahead:
            work.close()
        self._ahead = works

    def _send(self, event: Event) -> None:
        with self._delivering:
            if not self._closed:
                self._deliver(event)


def _origin(scene: Scene) -> str:
    """The file that a scene's data is read from, if any. One load at a time is made from each."""
    return getattr(scene.data, "path", "")
