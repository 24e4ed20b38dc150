"""A scene's finished results, for reports and exports."""

import threading
from collections.abc import Iterable
from typing import Any

from engine.errors import InputError, NotApplicable
from engine.plotting.covering import covering
from engine.plotting.marks import Figure
from engine.plotting.theme import Look
from engine.runtime.findings import Findings
from engine.runtime.first_start import ensure_compiled
from engine.runtime.instances import Instances
from engine.runtime.report import report
from engine.runtime.scheduler import Scheduler, Watcher, shared_scheduler
from engine.runtime.task import Stop
from engine.runtime.work import Work
from engine.scene.edits import changed
from engine.scene.instances import compared
from engine.scene.messages import suggestion
from engine.scene.panels import PANELS
from engine.scene.scene import Scene


class Outcome:
    """The results of some panels. Making one waits for them; `stop` raises Cancelled."""

    def __init__(self, scene: Scene, names: list[str], stop: Stop, scheduler: Scheduler) -> None:
        self.scene, self.names = scene, names
        self._loaded = Instances.load(scene, names)
        self.dataset = self._loaded.dataset
        for name, misfit in self._loaded.misfits.items():
            raise InputError(f"{scene.panel_title(name)}: {misfit}", misfit.key)
        ensure_compiled()
        self._stop, self._scheduler = stop, scheduler
        self._works: list[Work] = []
        self.numbers = self._finish([Work.of(scheduler, self._loaded, name) for name in names])
        """By panel, as `LiveNumbers` takes them."""

    @property
    def crashed(self) -> bool:
        """Whether a bug cost any of the results."""
        return any(state.crashed for work in self._works for state in work.findings().states)

    def figure(self, name: str, look: Look) -> Figure:
        """A panel's picture, on the same axes as those that it is compared with."""
        shown = () if self.scene.maximised else self.names
        others = (
            self._plain(other, look) for other in compared(self.scene, name, shown) if other != name
        )
        return self.numbers[name].dressed(covering(self._plain(name, look), others), look)

    def report(self) -> dict[str, Any]:
        """The numbers of every model, hidden ones too, in the plain types of JSON."""
        panels = self._loaded.panels.values()
        if not any(model.hidden for panel in panels for model in panel.scene.models):
            return report(self.dataset, self.numbers)
        works = [Work(self._scheduler, panel, hidden_too=True) for panel in panels]
        return report(self.dataset, self._finish(works))

    def _plain(self, name: str, look: Look) -> Figure:
        try:
            return self.numbers[name].figure(look)
        except NotApplicable as reason:
            return Figure(note=str(reason))

    def _finish(self, works: list[Work]) -> dict[str, Findings]:
        news = threading.Event()
        studies = {plan.key for work in works for plan in work.planned.values()}
        watcher = Watcher(news.set, keeps_fits=len(studies) > len(self.scene.models))
        self._works += works
        try:
            for work in works:
                work.advance(work.most_repeats, watcher)
            while True:
                news.clear()
                self._stop.check()
                findings = {work.panel.name: work.findings() for work in works}
                states = [state for found in findings.values() for state in found.states]
                if error := next((state.error for state in states if state.error), None):
                    raise InputError(str(error), error.key)
                if all(found.finished for found in findings.values()):
                    return findings
                news.wait(0.05)
        finally:
            for work in works:
                work.close()


def finished(
    scene: Scene,
    names: Iterable[str] | None = None,
    stop: Stop | None = None,
    scheduler: Scheduler | None = None,
) -> Outcome:
    """Work out the named panels, or all those shown, on all cores, reusing what is cached."""
    names = list(scene.panels if names is None else names)
    for name in names:
        if name not in (known := {**scene.panels, **PANELS}):
            raise InputError(f'There is no panel "{name:.60}". {suggestion(name, known)}')
    if added := [name for name in names if name not in scene.panels]:
        scene = changed(scene, {f"panels.{name}": {} for name in added})
    return Outcome(scene, names, stop or Stop(), scheduler or shared_scheduler())
