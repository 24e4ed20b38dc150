"""The studies behind one panel, run with more and more repeats."""

import contextlib
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from engine.errors import InputError, NotApplicable
from engine.rounding import by_ratio
from engine.runtime.budget import afford
from engine.runtime.cache import content_key
from engine.runtime.findings import Findings
from engine.runtime.instances import Instances
from engine.runtime.panel import Instance, panel_of_kind
from engine.runtime.pool import Queue
from engine.runtime.scheduler import Run, Scheduler, State, Watcher
from engine.scene.models import check_criterion

ROUGH_REPEATS = (
    2,
    3,
    4,
    6,
    9,
    12,
    16,
    25,
    36,
    50,
    70,
    *map(int, by_ratio(100, 8000, (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8))),
)
"""Always the same few, so that the results of a model which an edit leaves alone are found."""
WORTH_A_FULL_PICTURE = 0.06
"""Seconds of work for which a first picture waits, so as to have its `least_repeats`."""

Place = int | str
"""A model's index, or a further study's key."""


class _Planned(NamedTuple):
    study: Any
    key: str
    """Its repeats apart."""
    repeats: int
    seconds_a_repeat: float

    def key_at(self, repeats: int) -> Hashable:
        return self.key, min(repeats, self.repeats)


class Work:
    """Plans a panel's studies at once. `advance` starts or joins them, until it is closed.

    The panel as it was pinned gets the same repeats, since a tube with more would look wider.
    """

    def __init__(
        self,
        scheduler: Scheduler,
        panel: Instance[Any],
        pinned: Instance[Any] | None = None,
        *,
        misfit: InputError | None = None,
        hidden_too: bool = False,
    ) -> None:
        self.panel, self._scheduler = panel, scheduler
        self.planned: dict[Place, _Planned] = {}
        self.runs: dict[Place, Run] = {}
        self.repeats = self._finished_repeats = 0
        self._finished: dict[Place, Run] = {}
        self._refusals: dict[Place, State] = {}
        self._watcher = Watcher(lambda: None)
        wanted = [
            at for at, model in enumerate(panel.scene.models) if hidden_too or not model.hidden
        ]
        try:
            if misfit:
                raise NotApplicable(f"This panel's own changes do not fit the scene. {misfit}")
            self._memory_share = self._plan(wanted)
        except Exception as failure:
            self.planned, self._refusals = {}, dict.fromkeys(wanted, State.failed(failure))
        self.ghost = Work(scheduler, pinned) if pinned else None
        self.most_repeats = max((it.repeats for it in self.planned.values()), default=0)

    @classmethod
    def of(cls, scheduler: Scheduler, loaded: Instances, name: str) -> "Work":
        panel, pinned = loaded.panels[name], loaded.pinned.get(name)
        return cls(scheduler, panel, pinned, misfit=loaded.misfits.get(name))

    def repeats_within(self, seconds: float) -> int:
        """The most repeats that so much more work gives, or else the next that cost the least."""
        plans = [it for work in self._both for it in work.planned.values() if it.repeats]

        def cost(repeats: int) -> float:
            left = (it for it in plans if not self._scheduler.has_finished(it.key_at(repeats)))
            return (repeats - self.repeats) * sum(it.seconds_a_repeat for it in left)

        most = self.most_repeats
        costs = {
            count: cost(count) for count in (*ROUGH_REPEATS, most) if self.repeats < count <= most
        }
        least = min(most, max((getattr(it.study, "least_repeats", 0) for it in plans), default=0))
        within = [count for count in costs if costs[count] <= seconds]
        within += [least] if costs.get(least, 1) <= WORTH_A_FULL_PICTURE else []
        return max(within, default=min(costs, key=costs.__getitem__, default=most))

    def advance(self, repeats: int, watcher: Watcher) -> None:
        """Go on to this many repeats. What the last number gave stays until all have them."""
        self._finished, self._finished_repeats = self._repeated, self.repeats
        self.repeats, self._watcher = repeats, watcher
        for place, plan in self.planned.items():
            if plan.repeats or place not in self.runs:
                study = (
                    replace(plan.study, repeats=min(repeats, plan.repeats))
                    if plan.repeats
                    else plan.study
                )
                queue = Queue(type(getattr(study, "model", study)).__name__, self._memory_share)
                self.runs[place] = self._scheduler.watch(
                    study, plan.key_at(repeats), watcher, queue
                )
        if self.ghost:
            self.ghost.advance(repeats, watcher)

    @property
    def can_advance(self) -> bool:
        return self.repeats < self.most_repeats and self._has_its_repeats

    def awaited(self) -> Iterator[Run]:
        """The runs that have nothing to show yet."""
        for work in self._both:
            yield from (
                run for run in (work.runs | work._finished).values() if run.state.is_awaited
            )

    @property
    def is_idle(self) -> bool:
        return all(run.state.finished for work in self._both for run in work.runs.values())

    def findings(self) -> Findings:
        is_even = self._has_its_repeats
        ghost = self.ghost._findings(is_even, None) if self.ghost else None
        return self._findings(is_even, ghost)

    def close(self) -> None:
        for work in self._both:
            for run in work.runs.values():
                self._scheduler.leave(run, self._watcher)

    @property
    def _both(self) -> "list[Work]":
        return [self, self.ghost] if self.ghost else [self]

    @property
    def _repeated(self) -> dict[Place, Run]:
        return {place: run for place, run in self.runs.items() if self.planned[place].repeats}

    @property
    def _has_its_repeats(self) -> bool:
        return all(run.state.finished for work in self._both for run in work._repeated.values())

    def _findings(self, is_even: bool, ghost: Findings | None) -> Findings:
        runs = self.runs if is_even else self.runs | self._finished
        repeats = self.repeats if is_even else self._finished_repeats
        states = {place: run.state for place, run in runs.items()} | self._refusals
        models = {place: state for place, state in states.items() if isinstance(place, int)}
        extras = {place: state for place, state in states.items() if isinstance(place, str)}
        return Findings(
            self.panel, dict(sorted(models.items())), extras, repeats, self.most_repeats, ghost
        )

    def _plan(self, wanted: list[int]) -> float:
        """Gives the share of the memory that each of its jobs takes."""
        panel, kind = self.panel, panel_of_kind(self.panel.settings.kind)
        studies: dict[Place, Any] = {}
        for index in wanted:
            with self._attempt(index):
                if panel.dataset.lack:
                    raise NotApplicable(panel.dataset.lack)
                model = panel.scene.models[index]
                check_criterion(model, panel.dataset.task, f"models.{index}.criterion")
                studies[index] = kind.study(panel, model)
        if studies and not any(state.error for state in self._refusals.values()):
            with self._attempt("extras"):
                studies |= {content_key(study): study for study in kind.extras(panel)}
        memory_share = afford(study.needs() for study in studies.values())
        for place, study in studies.items():
            with self._attempt(place):
                if repeats := getattr(study, "repeats", 0):
                    key, seconds = content_key(replace(study, repeats=0)), study.seconds_a_repeat()
                else:
                    key, seconds = content_key(study), 0.0
                self.planned[place] = _Planned(study, key, repeats, seconds)
        return memory_share

    @contextlib.contextmanager
    def _attempt(self, place: Place) -> Iterator[None]:
        try:
            yield
        except Exception as failure:
            self._refusals[place] = State.failed(failure)
