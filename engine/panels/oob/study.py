"""The error curves of one model with further seeds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from engine.runtime.budget import Need
from engine.runtime.task import Partial, Progress, Steps, Task, within
from engine.scene.models import Model
from engine.stats.error_curve import ErrorCurves, Scoring
from engine.stats.staged import StagedFit


@dataclass(frozen=True)
class Reseeded:
    fit: StagedFit
    count: int

    def needs(self) -> Iterator[Need]:
        return self.fit.needs()

    @property
    def model(self) -> Model:
        return self.fit.model

    def run(self, task: Task) -> Steps[list[ErrorCurves]]:
        curves: list[ErrorCurves] = []
        task.keeps_fits = False
        for repeat in range(1, self.count + 1):
            progress = Progress(repeat, self.count + 1, "seeds")
            steps = replace(self.fit, repeat=repeat).run(task)
            staged = yield from within(steps, Partial(progress, curves.copy))
            curves.append(staged[Scoring])
        yield Partial(Progress(self.count + 1, self.count + 1, "seeds"))
        return curves
