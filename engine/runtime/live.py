"""The frame loop: take the newest scene, spend one budget on all its panels, publish them
together, and refine them while nothing newer is wanted.

Public methods are for any one thread, and only leave a note. All others run on the loop's own,
so an older picture cannot follow a newer one.
"""

import contextlib
import itertools
import math
import sys
import threading
import time
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace

from engine.errors import InputError
from engine.plotting.marks import Figure, Region
from engine.plotting.theme import Look
from engine.runtime.events import Busy, Drawn, Event, Failed, Frame, Loaded
from engine.runtime.findings import Findings
from engine.runtime.first_start import COMPILING, ensure_compiled
from engine.runtime.heap import release_free_pages
from engine.runtime.instances import Instances
from engine.runtime.picture import Picture
from engine.runtime.pool import Queue
from engine.runtime.scheduler import Run, Scheduler, State, Watcher, shared_scheduler
from engine.runtime.task import Cancelled, Task
from engine.runtime.work import Work
from engine.scene.instances import compared
from engine.scene.scene import Scene

FIRST_BUDGET, LAST_BUDGET = 0.005, 0.4
"""Seconds of each core's work for a picture. Each gets four times more than the one before."""
REST = 0.1
"""Seconds without a move after which a drag's picture is refined, and a load is announced."""
DRAWING = 0.01
"""Seconds for which the workers leave the cores to the window, once it has a first picture."""
PATIENCE = 0.5
"""Seconds for which a picture waits for a model that has nothing to show."""
LARGE_CELLS = 2_000_000
"""Data larger than this needs the memory that earlier results are kept in."""


@dataclass(frozen=True, eq=False)
class _Wanted:
    generation: int
    scene: Scene
    looks: Mapping[str, Look]
    dragging: bool
    lit: Region | None
    pictures: dict[str, Picture]
    """Handed on while a panel stays on show. One that comes back must be sent again."""


@dataclass
class _Load:
    """Reading data, as a study."""

    scene: Scene
    earlier: Instances | None
    is_compiling: bool = False

    def needs(self) -> tuple[()]:
        return ()

    def run(self, task: Task) -> Instances:
        ensure_compiled(lambda: setattr(self, "is_compiling", True), in_full=False)
        self.is_compiling = False
        return Instances.load(self.scene, self.scene.panels, self.earlier)


class Live:
    """`deliver` is called with each Event, on the loop's thread."""

    def __init__(
        self, deliver: Callable[[Event], None], scheduler: Scheduler | None = None
    ) -> None:
        # The window waits this long for the interpreter each time it meets a thread in Python.
        sys.setswitchinterval(0.0005)
        self._deliver, self._scheduler = deliver, scheduler or shared_scheduler()
        self._generations = itertools.count(1)
        self._news, self._delivering = threading.Event(), threading.RLock()
        self._watcher = Watcher(self._notice, partials=True)
        self._closed = False
        self._wanted: _Wanted | None = None
        self._settled: _Wanted | None = None
        self._upcoming: Scene | None = None

        self._good: Instances | None = None
        self._works: dict[str, Work] = {}
        self._late: set[Hashable] = set()
        """The lanes that missed the last picture, and are not waited for again."""
        self._lacking: list[Run] = []
        """The runs that a first picture is waiting for."""
        threading.Thread(target=self._loop, name="live", daemon=True).start()

    def show(self, scene: Scene, looks: Mapping[str, Look], dragging: bool = False) -> int:
        """Work towards pictures of the panels in `looks`. Gives the generation of their events."""
        lit, earlier = (self._wanted.lit, self._wanted.pictures) if self._wanted else (None, {})
        pictures = {name: earlier.get(name) or Picture() for name in looks}
        generation = next(self._generations)
        self._wanted = _Wanted(generation, scene, dict(looks), dragging, lit, pictures)
        self._news.set()
        return generation

    def expect(self) -> None:
        """A scene may be on its way. Working ahead would only slow the thread that brings it."""
        if self.settled:
            self._scheduler.pool.pause()

    def light(self, region: Region | None) -> None:
        """Shade a region of the feature space in every plot that shows its features."""
        self._wanted = self._wanted and replace(self._wanted, lit=region)
        self._news.set()

    def prepare(self, scene: Scene) -> None:
        """Work out a scene that is likely to be shown next, once this one is finished."""
        self._upcoming = scene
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

    def _notice(self) -> None:
        """On the worker that has news, which would be deep in its next block before we woke."""
        if (runs := self._lacking) and not any(run.state.is_awaited for run in runs):
            self._scheduler.pool.pause()
        self._news.set()

    def _loop(self) -> None:
        while not self._closed:
            wanted = self._wanted
            try:
                if wanted:
                    self._serve(wanted)
                self._wait(wanted, lambda: False)
            except Cancelled:
                pass
        self._plan([])

    def _serve(self, wanted: _Wanted) -> None:
        """Raises Cancelled once something newer is wanted."""
        try:
            # Work that is about to go stale would keep taking the interpreter from its successor.
            self._scheduler.pool.pause()
            self._load(wanted)
            # If the data is bad, the last good scene still follows the theme and the window.
            self._refine(wanted)
        except Cancelled:
            raise
        except Exception as failure:
            self._send(Failed(wanted.generation, InputError(State.failed(failure).problem)))
        if not wanted.dragging:
            release_free_pages()
        self._settled = wanted
        if not wanted.dragging:  # The next move would cancel it, and wait for its blocks.
            self._work_ahead(wanted)

    def _load(self, wanted: _Wanted) -> None:
        earlier = self._good
        if not earlier or earlier.scene is not wanted.scene:
            state = self._loaded(wanted, wanted.scene)
            if not state.result:
                self._send(Failed(wanted.generation, state.error or InputError(state.problem)))
                return
            self._good = state.result
        assert self._good is not None
        dataset = self._good.dataset
        is_new = not earlier or earlier.dataset.fingerprint != dataset.fingerprint
        if is_new and dataset.rows * len(dataset.columns) > LARGE_CELLS:
            self._scheduler.forget()
        self._send(Loaded(wanted.generation, dataset))

    def _loaded(self, wanted: _Wanted, scene: Scene) -> State:
        """Load on the pool, so that a newer request need not wait for a slow file."""
        load, name = _Load(scene, self._good), getattr(scene.data, "source_name", "")
        # The fits that it would wait for are those that it is about to make stale.
        run = self._scheduler.watch(load, None, self._watcher, Queue(name, is_urgent=True))
        is_wanted = scene is wanted.scene
        try:
            while not self._wait(wanted, lambda: run.state.finished, 2 * REST, patient=is_wanted):
                if is_wanted:
                    self._plan([])
                    message = f"Reading {name}…" if name else "Getting ready…"
                    self._send(Busy(wanted.generation, COMPILING if load.is_compiling else message))
            return run.state
        finally:
            self._scheduler.leave(run, self._watcher)

    def _refine(self, wanted: _Wanted) -> None:
        """Publish a first picture, and then better ones until all are finished."""
        began, shown = time.perf_counter(), self._good.panels if self._good else {}
        new_runs = self._plan([name for name in wanted.looks if name in shown])
        self._lacking = [run for work in self._works.values() for run in work.awaited()]
        self._scheduler.pool.resume()
        try:
            self._await_first_picture(wanted, new_runs)
        finally:
            self._lacking = []
        self._scheduler.pool.pause()
        works, budget = self._works.values(), 4 * FIRST_BUDGET
        is_finished = self._publish(wanted, began)
        self._wait(wanted, lambda: is_finished, DRAWING)
        self._scheduler.pool.resume()
        if is_finished:
            return
        self._wait(wanted, lambda: not wanted.dragging, REST)
        while True:
            # First, so that the workers are on the next picture while this one is drawn.
            self._advance([work for work in works if work.can_advance], budget)
            if self._publish(wanted, began):
                return
            self._wait(wanted, lambda: all(work.is_idle for work in works), 1.5 * budget)
            budget = min(4 * budget, LAST_BUDGET)

    def _plan(self, names: list[str]) -> list[Run]:
        """Work on these panels of the good scene, and on no others. Gives the runs that began."""
        earlier, good, now = self._works, self._good, time.perf_counter()
        self._works = {}
        for name in names:
            assert good is not None
            is_same = name in earlier and earlier[name].panel is good.panels[name]
            self._works[name] = (
                earlier.pop(name) if is_same else Work.of(self._scheduler, good, name)
            )
        fresh = [work for work in self._works.values() if not work.runs]
        # Before the earlier works are closed, so that the studies which they share carry on.
        self._advance(fresh, FIRST_BUDGET)
        for work in earlier.values():
            work.close()
        return [run for work in fresh for run in work.runs.values() if run.began > now]

    def _advance(self, works: list[Work], budget: float) -> None:
        """Share the budget among the panels that repeat. One core is left to draw."""
        cores = max(1, self._scheduler.pool.threads - 1)
        share = budget * cores / max(1, sum(work.most_repeats > 0 for work in works))
        for work in works:
            work.advance(work.repeats_within(share), self._watcher)

    def _await_first_picture(self, wanted: _Wanted, new_runs: list[Run]) -> None:
        def awaited() -> list[Run]:
            return [run for work in self._works.values() for run in work.awaited()]

        def has_news() -> bool:
            return not new_runs or not all(run.state.is_awaited for run in new_runs)

        def is_whole() -> bool:
            return all(run.queue.lane in self._late for run in awaited())

        if wanted.dragging:
            # With nothing new in it, a picture would only let the drag cancel this work too.
            self._wait(wanted, has_news, patient=True)
        begun = max((run.began for run in awaited()), default=0.0)
        self._wait(wanted, is_whole, begun + PATIENCE - time.perf_counter(), patient=True)
        self._late = {run.queue.lane for run in awaited()} if wanted.dragging else set()

    def _publish(self, wanted: _Wanted, began: float) -> bool:
        """Send the panels that have changed. Tells whether all are finished."""
        found = {name: work.findings() for name, work in self._works.items()}
        frames, errors = [], []
        for name, findings in found.items():
            picture, others = wanted.pictures[name], _compared_with(name, found, wanted)
            look = wanted.looks[name]
            if error := picture.draw(findings, look, wanted.dragging, wanted.lit, others):
                errors.append(error)
                self._works.pop(name).close()
            finished, seconds = findings.finished or bool(error), time.perf_counter() - began
            if picture.is_news(finished, findings.panel.scene):
                frames.append(Frame(wanted.generation, picture.figure, finished, seconds, findings))
        if frames:
            self._send(Drawn(wanted.generation, tuple(frames)))
        if errors:
            self._send(Failed(wanted.generation, errors[0]))
        return all(found[name].finished for name in self._works)

    def _work_ahead(self, wanted: _Wanted) -> None:
        """Fill the cache for the upcoming scene, until something newer is wanted."""
        while True:
            self._wait(wanted, lambda: self._upcoming is not None)
            scene, works = self._upcoming, list[Work]()
            assert scene is not None
            try:
                if loaded := self._loaded(wanted, scene).result:
                    works += [Work.of(self._scheduler, loaded, name) for name in scene.panels]
                for work in works:
                    work.advance(work.most_repeats, self._watcher)
                self._wait(wanted, lambda: all(work.is_idle for work in works))  # noqa: B023
            finally:
                for work in works:
                    work.close()
            self._upcoming = None if self._upcoming is scene else self._upcoming

    def _wait(
        self,
        wanted: _Wanted | None,
        ready: Callable[[], bool],
        seconds: float = math.inf,
        patient: bool = False,
    ) -> bool:
        """Whether it is `ready` in time. Raises Cancelled once something newer is wanted, though
        a `patient` wait outlasts the moves of a drag, which would otherwise never get a picture.
        """
        end = time.perf_counter() + seconds
        while True:
            self._news.clear()
            newest = self._wanted
            if self._closed or not (newest is wanted or (patient and newest and newest.dragging)):
                raise Cancelled
            if (is_ready := ready()) or (left := end - time.perf_counter()) <= 0:
                return is_ready
            self._news.wait(None if left == math.inf else left)

    def _send(self, event: Event) -> None:
        with self._delivering:
            if not self._closed:
                self._deliver(event)


def _compared_with(name: str, found: Mapping[str, Findings], wanted: _Wanted) -> list[Figure]:
    """The figures whose axes a panel shares."""
    figures = []
    for other in compared(found[name].panel.scene, name, found):
        with contextlib.suppress(Exception):  # Its own panel tells of that.
            if other != name:
                figures.append(wanted.pictures[other].plain(found[other], wanted.looks[other]))
    return figures
