"""One live panel: which request it is working on, and when it has a picture worth showing."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from engine.data.dataset import Dataset
from engine.errors import InputError
from engine.figures.marks import Figure, Region
from engine.figures.overlays import overlaid
from engine.figures.panel import Look
from engine.figures.rework import held, with_ghosts
from engine.scene.scene import Scene
from engine.scheduler import Scheduler, State
from engine.task import Progress
from engine.work import Findings, Work

SETTLE = 0.012
"""Seconds for which a rough first picture waits, in case the finished one is about to come."""
GRACE = 0.2
"""Seconds for which a picture waits for a model that has nothing to show yet."""
SHORT_GRACE = 0.03
"""The same during a drag, for a model that missed the last picture too."""


@dataclass(frozen=True, eq=False)
class Request:
    generation: int
    scene: Scene
    looks: Mapping[str, Look]
    dragging: bool
    made: float


@dataclass(frozen=True, eq=False)
class Frame:
    """A panel's picture, `seconds` after it was asked for. `numbers` are for `fill_caption`."""

    generation: int
    panel: str
    figure: Figure
    progress: Progress | None
    finished: bool
    seconds: float
    numbers: Mapping[str, Any]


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
        self._late: set[int | str] = set()
        self._next_picture = 0.0
        self._sources: tuple[Any, ...] = ()
        self._plain: Figure | None = None
        self._steady: Figure | None = None
        self._anchor: Figure | None = None
        self._pinned: Figure | None = None
        self._dressing: tuple[Any, ...] = ()
        self._dressed = self._shown = Figure()
        self._overlay_sources: tuple[Any, ...] = ()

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
            if earlier:
                earlier.close()
        self._anchor = (self._anchor or self._steady) if request.dragging else None
        self.request, self.pictured, self.finished = request, False, False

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
        return [self._frame(request, findings)] if self._dress(findings, look, lit) else []

    def _ready_at(self, work: Work, request: Request) -> float:
        """The time from which an unfinished picture is better than none."""
        awaited = work.awaited()
        if self._plain and all(work.runs[place].state.result is None for place in work.runs):
            # Only a note could be drawn, so the old picture stays for longer.
            return request.made + 3 * GRACE
        times = [self._next_picture if self.pictured else request.made + SETTLE]
        for place, run in awaited.items():
            hurried = request.dragging and place in self._late
            times.append(run.began + (SHORT_GRACE if hurried else GRACE))
        return max(times)

    def _draw(self, findings: Findings, look: Look) -> State | None:
        """Make the plain figure. Gives the failure, if there is one."""
        began, failure = time.thread_time(), None
        try:
            self._plain = findings.figure(look)
        except Exception as raised:
            failure = State.failed(raised)
            if not failure.error:
                self._plain = Figure(note=failure.problem)
        self._next_picture = time.perf_counter() + max(0.08, 10 * (time.thread_time() - began))
        self._late = set(self._work.awaited()) if self._work else set()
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
        seconds = time.perf_counter() - request.made
        self._was_finished = self.finished
        return Frame(
            request.generation, self.name, self._shown,
            findings.progress, self.finished, seconds, findings,
        )  # fmt: skip


def _sources(findings: Findings, look: Look) -> tuple[Any, ...]:
    """All that the plain figure is made from. States are compared by identity."""
    scene = findings.scene
    states = [state.problem or state for state in findings.states]
    models = [(index, scene.models[index]) for index in findings.models]
    settings = (scene.data, scene.seed, models, scene.model_names(), scene.panels[findings.name])
    return (states, findings.dataset.fingerprint, look, settings)
