"""The studies behind one panel, and the figure and numbers that their results make."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from engine.data.dataset import Dataset
from engine.errors import NotApplicable
from engine.plotting.marks import Figure
from engine.plotting.paintable import easel
from engine.plotting.theme import Look
from engine.runtime.budget import afford
from engine.runtime.panel import Instance, Series, View, panel_of_kind
from engine.runtime.scheduler import Run, Scheduler, State, Watcher
from engine.runtime.task import Progress, Study
from engine.scene.models import check_criterion
from engine.scene.scene import Scene


@dataclass(frozen=True, eq=False)
class Findings(Mapping[str, Any]):
    """What one panel's studies had found at one moment.

    As a mapping it gives the panel's numbers, worked out when asked for: an entry under each
    model's index as text, and a list under "extras".
    """

    name: str
    scene: Scene
    dataset: Dataset
    models: dict[int, State]
    extras: dict[str, State]

    @property
    def states(self) -> list[State]:
        return [*self.models.values(), *self.extras.values()]

    @property
    def finished(self) -> bool:
        return all(state.finished for state in self.states)

    @property
    def progress(self) -> Progress | None:
        """That of the study which is furthest behind, or when all have finished the longest."""
        going = [state for state in self.states if not state.finished] or self.states
        known = [state.progress for state in going if state.progress]
        return min(
            known, key=lambda part: (part.done / max(part.total, 1), -part.total), default=None
        )

    def figure(self, look: Look) -> Figure:
        """The panel's picture, with a note on whatever is missing from it."""
        names = self.scene.model_names()
        series = [
            Series(index, model, names[index], look.theme.model_colour(model.colour or 0), result)
            for index, model in enumerate(self.scene.models)
            if index in self.models and (result := self.models[index].result) is not None
        ]
        if not self.models:
            return Figure(note="Every model is hidden. Show one to see it here.")
        figure = easel(self.name, self.scene, self.dataset, look.theme)
        if series:
            extras = {key: state.result for key, state in self.extras.items()}
            view = View(
                self.name,
                self.scene.panels[self.name],
                self.scene,
                self.dataset,
                look,
                series,
                extras,
            )
            figure = panel_of_kind(self.scene.panels[self.name].kind).figure(view)
        notes = [figure.note, *self.problems()]
        late = [names[index] for index, state in self.models.items() if _is_awaited(state)]
        notes += [f"Still fitting {', '.join(late)}…"] if late else []
        return replace(figure, note=" ".join(filter(None, notes)))

    def problems(self) -> list[str]:
        """Why results are missing: each reason once, naming its models unless it holds for all."""
        names = self.scene.model_names()
        affected: dict[str, list[str]] = {}
        for index, state in self.models.items():
            if state.problem:
                affected.setdefault(state.problem, []).append(names[index])
        reasons = [
            problem if len(models) == len(self.models) else f"{', '.join(models)}: {problem}"
            for problem, models in affected.items()
        ]
        further = [state.problem for state in self.extras.values() if state.problem]
        return reasons + [problem for problem in dict.fromkeys(further) if problem not in affected]

    def __getitem__(self, key: str) -> Any:
        if key == "extras":
            results = [state.result for state in self.extras.values()]
            return [result.numbers() for result in results if hasattr(result, "numbers")]
        if key not in list(self):
            raise KeyError(key)
        panel, result = (
            panel_of_kind(self.scene.panels[self.name].kind),
            self.models.get(int(key), State()).result,
        )
        return dict.fromkeys(panel.keys) if result is None else panel.numbers(result)

    def __iter__(self) -> Iterator[str]:
        return iter([*map(str, range(len(self.scene.models))), "extras"])

    def __len__(self) -> int:
        return len(self.scene.models) + 1


class Work:
    """Starts one panel's studies, or joins them, and watches them until it is closed."""

    def __init__(
        self,
        scheduler: Scheduler,
        name: str,
        scene: Scene,
        dataset: Dataset,
        notify: Callable[[], None],
        *,
        rough: bool = False,
        hidden_too: bool = False,
    ) -> None:
        self.name, self.scene, self.dataset = name, scene, dataset
        self._scheduler = scheduler
        self._watcher = Watcher(notify, rough)
        self.runs: dict[int | str, Run] = {}
        """By a model's index, or by an extra study's repr."""
        self._refusals: dict[int | str, State] = {}
        wanted = [
            index for index, model in enumerate(scene.models) if hidden_too or not model.hidden
        ]
        try:
            studies = self._planned(wanted)
            afford(getattr(study, "needs", tuple)() for study in studies.values())
        except Exception as failure:
            studies, self._refusals = {}, dict.fromkeys(wanted, State.failed(failure))
        for place, study in studies.items():
            self.runs[place] = scheduler.watch(study, self._watcher)

    def findings(self) -> Findings:
        states = {place: run.state for place, run in self.runs.items()} | self._refusals
        models = {place: state for place, state in states.items() if isinstance(place, int)}
        extras = {place: state for place, state in states.items() if isinstance(place, str)}
        return Findings(self.name, self.scene, self.dataset, dict(sorted(models.items())), extras)

    def awaited(self) -> dict[int | str, Run]:
        """The runs that have nothing to show yet."""
        return {place: run for place, run in self.runs.items() if _is_awaited(run.state)}

    def close(self) -> None:
        for run in self.runs.values():
            self._scheduler.leave(run, self._watcher)

    def _planned(self, wanted: list[int]) -> dict[int | str, Study[Any]]:
        scene, dataset = self.scene, self.dataset
        panel = Instance(self.name, scene.panels[self.name], scene, dataset)
        studies: dict[int | str, Study[Any]] = {}
        for index in wanted:
            with self._attempt(index):
                if dataset.lack:
                    raise NotApplicable(dataset.lack)
                check_criterion(scene.models[index], dataset.task, f"models.{index}.criterion")
                studies[index] = panel_of_kind(self.scene.panels[self.name].kind).study(
                    panel, scene.models[index]
                )
        if studies and not any(state.error for state in self._refusals.values()):
            with self._attempt("extras"):
                studies |= {
                    repr(it): it
                    for it in panel_of_kind(self.scene.panels[self.name].kind).extras(panel)
                }
        return studies

    @contextlib.contextmanager
    def _attempt(self, place: int | str) -> Iterator[None]:
        try:
            yield
        except Exception as failure:
            self._refusals[place] = State.failed(failure)


def _is_awaited(state: State) -> bool:
    return state.result is None and not state.finished
