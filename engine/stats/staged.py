"""One model fitted to the training rows, and examined after each member, or stage.

Whatever is a sum over members, as the error curve and the importances are, is a `Statistic`. One
pass serves those of all panels, so a forest too large to keep is still grown only once.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Protocol

from engine.data.dataset import Dataset
from engine.learners.learner import Learner, Members
from engine.runtime.budget import MAX_BYTES, Need
from engine.runtime.panel import Instance, panel_of_kind
from engine.runtime.task import Partial, Progress, Steps, Task
from engine.scene.models import Model
from engine.stats import memory
from engine.stats.fitted import FittedModel

StagedResults = dict[type, Any]
"""Each statistic's result, by its class."""

_STAND_INS = object(), object()
"""For the data and the learner in remembered sums, which must not keep those alive."""


class RunningSums(ABC):
    """A statistic of the members so far."""

    @abstractmethod
    def examine(self, members: Members) -> Any:
        """Their part of the sums. Safe on any thread."""

    @abstractmethod
    def add(self, part: Any) -> None:
        """Parts come in the members' order."""

    def finish(self, task: Task, fitted: FittedModel) -> Iterator[Progress]:
        """Any steps that are left once all the members are in."""
        return iter(())

    @abstractmethod
    def result(self) -> Any: ...


class Statistic(Protocol):
    """A frozen dataclass, which a panel makes from its settings in `Panel.statistic`."""

    def need(self, dataset: Dataset) -> Need: ...

    def sums(self, dataset: Dataset, learner: Learner, seed: int) -> RunningSums: ...


@dataclass(frozen=True)
class StagedFit:
    dataset: Dataset
    model: Model
    seed: int
    statistics: tuple[Statistic, ...]
    repeat: int = 0
    """Other repeats give the members other randomness, on the same rows."""

    @classmethod
    def of(cls, panel: Instance[Any], model: Model) -> "StagedFit":
        """The same for all of a scene's panels: the first of each kind speaks, or else this one.

        One whose sums are too large for memory is refused by itself, and spoils no other.
        """
        panels = [*reversed(panel.scene.panels.values()), panel.settings]
        wanted = {
            kind: statistic(settings, panel.dataset)
            for kind, settings in sorted({settings.kind: settings for settings in panels}.items())
            if (statistic := panel_of_kind(kind).statistic)
        }
        statistics = tuple(
            it
            for kind, it in wanted.items()
            if kind == panel.settings.kind or it.need(panel.dataset).size <= MAX_BYTES
        )
        return cls(panel.dataset, model, panel.scene.seed, statistics)

    def needs(self) -> Iterator[Need]:
        yield from memory.fitting(self.dataset, self.model, self.dataset.training_rows)
        yield from (statistic.need(self.dataset) for statistic in self.statistics)

    def run(self, task: Task) -> Steps[StagedResults]:
        fitted = FittedModel(task, self.dataset, self.model, self.seed, self.repeat)
        learner, owners = fitted.learner, (self.dataset, fitted.learner)
        # A large average goes on from the last whole chunk of a smaller one.
        last_whole = learner.size - learner.size % fitted.chunk
        goes_on = learner.combines == "average" and last_whole > 2 * fitted.chunk
        lineage = replace(self, model=self.model.resized(0)) if goes_on else None
        done, kept = (lineage and task.recall(lineage)) or (0, None)
        if kept and done <= learner.size:
            sums = _copied(kept, _STAND_INS, owners)
        else:
            done, sums = 0, [it.sums(self.dataset, learner, self.seed) for it in self.statistics]

        def examine(members: Members) -> tuple[int, list[Any]]:
            return members.span.stop, [running.examine(members) for running in sums]

        def results() -> StagedResults:
            return {type(it): its.result() for it, its in zip(self.statistics, sums, strict=True)}

        for end, parts in fitted.ask(examine, range(done, learner.size)):
            for running, part in zip(sums, parts, strict=True):
                running.add(part)
            if goes_on and end == last_whole:
                task.remember(lineage, (end, _copied(sums, owners, _STAND_INS)))
            is_last = end == learner.size  # The finished results would only repeat its work.
            yield Partial(Progress(end, learner.size, "trees"), None if is_last else results)
        for running in sums:
            yield from (Partial(progress, results) for progress in running.finish(task, fitted))
        return results()


def _copied(
    sums: list[RunningSums], old: tuple[object, ...], new: tuple[object, ...]
) -> list[RunningSums]:
    """A copy that refers to the `new` objects in place of the `old`."""
    return copy.deepcopy(sums, dict(zip(map(id, old), new, strict=True)))
