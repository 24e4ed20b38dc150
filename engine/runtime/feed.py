"""One live panel: which request it is working on, and when it has a picture worth showing."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from engine.data.dataset import Dataset
from engine.errors import InputError
from engine.plotting.marks import Figure, Region
from engine.plotting.overlays import overlaid
from engine.plotting.theme import Look
from engine.plotting.transforms import held, with_ghosts
from engine.runtime.scheduler import Scheduler, State
from engine.runtime.task import Progress
from engine.runtime.work import Findings, Work
from engine.scene.scene import Scene

SETTLE = 0.01
"""Seconds of work that go into a first picture, unless it is finished sooner."""
LAST_STRETCH = 0.08
"""The same when the work is nearly done, so that a mosaic is not drawn with tiles missing."""
DRAWING = 0.05
"""Seconds for which a picture is given a core to be drawn on."""
GRACE = 0.2
"""Seconds for which a picture waits for a model that has nothing to show yet."""
SHORT_GRACE = 0.03
"""The same during a drag, for a model that missed the last two pictures."""


@dataclass(frozen=True, eq=False)
class Request:
    generation: int
    scene: Scene
    looks: Mapping[str, Look]
    dragging: bool
    made: float


@dataclass(frozen=True, eq=False)
class Frame:
    """A panel's picture, `seconds` after its work began. `numbers` are for `fill_caption`."""

    generation: int
    panel: str
    figure: Figure
    progress: Progress | None
    finished: bool
    seconds: float
    numbers: Findings

    def is_of_step(self, scene: Scene) -> bool:
        """Whether its numbers belong to the lesson's step that this scene is at."""
        return _slide(self.numbers.scene) == _slide(scene)


@dataclass(frozen=True)
class Failed:
    """The scene cannot be shown as it is. The last good pictures stay."""

    generation: int
    error: InputError


class Feed:
    """Used by one thread alone, which calls `take` and `advance` whenever there is news."""

    def __init__(self, name: str, scheduler: Scheduler, notify: Callable[[], None]) -> None:
        self.name = name
        self._scheduler, self._notify = scheduler, notify
        self.request: Request | None = None
        self.pictured = self.finished = self._was_finished = False
        self.due = math.inf
        """When to call `advance` again, even with no news."""
        self._work: Work | None = None
        self._begun: set[int | str] = set()
        """The places whose studies are new in this work."""
        self._missed: dict[int | str, int] = {}
        """How many pictures in a row each place has been too late for."""
        self._taken = self._next_picture = 0.0
        self._sources: tuple[Any, ...] = ()
        self._plain: Figure | None = None
        self._steady: Figure | None = None
        self._anchor: Figure | None = None
        self._pinned: Figure | None = None
        self._dressing: tuple[Any, ...] = ()
        self._dressed = self._shown = Figure()
        self._overlay_sources: tuple[Any, ...] = ()
        self._slide: object = None

    def take(self, request: Request, dataset: Dataset) -> None:
        """Turn to a request, unless a drag would then never let this panel show anything."""
        if request is self.request or (request.dragging and self._work and not self.pictured):
            return
        earlier = self._work
        if not (earlier and earlier.scene is request.scene and earlier.dataset is dataset):
            # Begun before the earlier work is closed, so that the studies they share carry on.
            self._work = Work(
                self._scheduler, self.name, request.scene, dataset, self._notify, rough=True
            )
            shared = earlier.runs.values() if earlier else ()
            self._begun = {place for place, run in self._work.runs.items() if run not in shared}
            if earlier:
                earlier.close()
        self._anchor = (self._anchor or self._steady) if request.dragging else None
        self.request, self.pictured, self.finished = request, False, False
        self._taken = time.perf_counter()

    def pin(self, on: bool) -> None:
        self._pinned = self._steady if on else None

    def pause(self) -> None:
        """Cancel the work, and keep the picture."""
        if self._work:
            self._work.close()
        self._work = self.request = None
        self.due = math.inf

    def hide(self) -> None:
        """Cancel the work. When the panel is shown again, it will need its picture again."""
        self.pause()
        self._sources = self._dressing = self._overlay_sources = ()
        self._plain = self._steady = self._anchor = None
        self._dressed = self._shown = Figure()

    def advance(self, lit: Region | None) -> list[Frame | Failed]:
        """Whatever is now worth delivering."""
        self.due = math.inf
        if self._work is None or self.request is None:
            return []
        request, look = self.request, self.request.looks[self.name]
        # Asked before the findings are read, so that these hold at least as much.
        ready = self._ready_at(self._work, request)
        findings = self._work.findings()
        sources = _sources(findings, look)
        if error := next((state.error for state in findings.states if state.error), None):
            return self._refuse(error, request, findings)
        if sources != self._sources:
            if not findings.finished and time.perf_counter() < ready:
                self.due = ready
                return []
            if (failure := self._draw(findings, look)) and failure.error:
                return self._refuse(failure.error, request, findings)
            self._sources = sources
        self.pictured, self.finished = True, findings.finished
        # A new step's caption waits for numbers, even where the picture stays the same.
        is_new = self._dress(findings, look, lit) or self._slide != _slide(request.scene)
        return [self._frame(request, findings)] if is_new else []

    def _ready_at(self, work: Work, request: Request) -> float:
        """The time from which an unfinished picture is better than none."""
        awaited = work.awaited()
        if request.dragging and self._plain and self._begun and self._begun <= awaited.keys():
            # With nothing new in it, a picture would only let the drag cancel this work too.
            return math.inf
        if self._plain and all(run.state.result is None for run in work.runs.values()):
            # Only a note could be drawn, so the old picture stays for longer.
            return request.made + 3 * GRACE
        nearly = all(run.state.nearly_done or run.state.finished for run in work.runs.values())
        first = self._taken + (LAST_STRETCH if nearly else SETTLE)
        times = [self._next_picture if self.pictured else first]
        for place, run in awaited.items():
            hurried = request.dragging and self._missed.get(place, 0) >= 2
            times.append(run.began + (SHORT_GRACE if hurried else GRACE))
        return max(times)

    def _draw(self, findings: Findings, look: Look) -> State | None:
        """Make the plain figure. Gives the failure, if there is one."""
        self._scheduler.pool.make_way(DRAWING)
        began, failure = time.thread_time(), None
        try:
            self._plain = findings.figure(look)
        except Exception as raised:
            failure = State.failed(raised)
            if not failure.error:
                self._plain = Figure(note=failure.problem)
        now, spent = time.perf_counter(), time.thread_time() - began
        self._next_picture = now + max(0.1, min((now - self._taken) / 2, 0.4), 10 * spent)
        late = self._work.awaited() if self._work else {}
        self._missed = {place: self._missed.get(place, 0) + 1 for place in late}
        return failure

    def _dress(self, findings: Findings, look: Look, lit: Region | None) -> bool:
        """Add ghosts, held axes and overlays to the plain figure. Tells whether it has changed."""
        assert self._plain is not None
        dressing = (self._plain, self._pinned, self._anchor)
        if dressing != self._dressing:
            self._dressing, figure = dressing, self._plain
            if self._pinned:
                figure = with_ghosts(figure, self._pinned, look.theme)
            self._dressed = held(figure, self._anchor) if self._anchor else figure
            if any(self._plain.layout.plots()):
                self._steady = held(self._plain, self._dressed)
        overlay_sources = (self._dressed, self._work, lit)
        if overlay_sources == self._overlay_sources:
            return False
        self._overlay_sources, earlier = overlay_sources, self._shown
        try:
            self._shown = overlaid(self._dressed, findings.scene, findings.dataset, look, lit)
        except Exception as raised:
            self._shown = Figure(note=State.failed(raised).problem)
        return self._shown is not earlier

    def _refuse(self, error: InputError, request: Request, found: Findings) -> list[Frame | Failed]:
        self.pause()
        self.request, self.pictured, self.finished = request, True, True
        events: list[Frame | Failed] = [Failed(request.generation, error)]
        if self._steady is None or not self._was_finished:
            self._shown = self._steady or Figure(note=str(error))
            events.insert(0, self._frame(request, found))
        self._sources = ()
        return events

    def _frame(self, request: Request, findings: Findings) -> Frame:
        seconds = time.perf_counter() - self._taken
        self._was_finished, self._slide = self.finished, _slide(request.scene)
        return Frame(
            request.generation, self.name, self._shown,
            findings.progress, self.finished, seconds, findings,
        )  # fmt: skip


def _slide(scene: Scene) -> object:
    return scene.shown_step and (scene.title, scene.shown_step)


def _sources(findings: Findings, look: Look) -> tuple[Any, ...]:
    """All that the plain figure is made from. States are compared by identity."""
    scene = findings.scene
    states = [state.problem or state for state in findings.states]
    models = [(index, scene.models[index]) for index in findings.models]
    settings = (scene.data, scene.seed, models, scene.model_names(), scene.panels[findings.name])
    return (states, findings.dataset.fingerprint, look, settings)
