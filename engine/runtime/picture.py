"""One live panel's picture, made again only as far as something has changed."""

from typing import Any

from engine.errors import InputError
from engine.plotting.covering import covering
from engine.plotting.marks import Figure, Region
from engine.plotting.theme import Look
from engine.plotting.transforms import held
from engine.runtime.events import step_of
from engine.runtime.findings import Findings
from engine.runtime.scheduler import State
from engine.scene.scene import Scene


class Picture:
    def __init__(self) -> None:
        self.figure = self._plain = self._held = Figure()
        self._sources: tuple[Any, ...] = ()
        self._held_sources: tuple[Any, ...] = ()
        self._overlay_sources: tuple[Any, ...] = ()
        self._sent: tuple[Any, ...] = ()
        self._anchor: Figure | None = None
        """What was on show when the drag began, whose axes hold still."""

    def plain(self, found: Findings, look: Look) -> Figure:
        """The figure on its own axes, with no overlays. Raises whatever prevents it."""
        if error := next((state.error for state in found.states if state.error), None):
            raise error.with_traceback(None)
        if (sources := (_sources(found), look)) != self._sources:
            self._plain, self._sources = found.figure(look), sources
        return self._plain

    def draw(
        self,
        found: Findings,
        look: Look,
        dragging: bool,
        lit: Region | None,
        compared: list[Figure],
    ) -> InputError | None:
        """Bring `figure` up to date, on axes that also have room for the `compared` figures.

        It tells of any failure. Bad input is also given back.
        """
        has_plots = any(self._held.layout.plots())
        self._anchor = (self._anchor or (self._held if has_plots else None)) if dragging else None
        try:
            plain = self.plain(found, look)
            if (sources := (plain, compared, self._anchor)) != self._held_sources:
                shared, self._held_sources = covering(plain, compared), sources
                self._held = held(shared, self._anchor) if self._anchor else shared
            if (overlays := (self._held, found.panel.scene, lit)) != self._overlay_sources:
                self.figure, self._overlay_sources = found.dressed(self._held, look, lit), overlays
        except Exception as raised:
            failure, self._sources, self._overlay_sources = State.failed(raised), (), ()
            # Bad input leaves the last good picture, and is explained beside its control.
            if not (failure.error and has_plots):
                self.figure = Figure(note=failure.problem)
            return failure.error
        return None

    def is_news(self, finished: bool, scene: Scene) -> bool:
        """Whether to send it. A new step's caption waits for numbers, even of the same picture."""
        earlier, self._sent = self._sent, (self.figure, finished, step_of(scene))
        return self._sent != earlier


def _sources(found: Findings) -> tuple[Any, ...]:
    """All that the plain figure is made from. States are compared by identity."""
    panel, scene = found.panel, found.panel.scene
    states = [state.problem or state for state in found.states]
    models = [(index, scene.models[index]) for index in found.models]
    unzoomed = panel.settings.model_copy(update={"zoom": {}, "annotations": ()})
    settings = (scene.data, scene.seed, models, scene.model_names(), scene.selection, unzoomed)
    return (states, panel.dataset.fingerprint, settings, found.ghost and _sources(found.ghost))
