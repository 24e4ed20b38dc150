"""What one panel's studies have found, as a figure and as numbers."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from engine.errors import InputError, NotApplicable
from engine.plotting.framing import with_typed_axes
from engine.plotting.ghosts import with_ghosts
from engine.plotting.marks import Figure, Region
from engine.plotting.overlays import overlaid
from engine.plotting.page.maths import check_maths
from engine.plotting.paintable import bare_points
from engine.plotting.theme import Look
from engine.runtime.panel import Instance, Series, View, panel_of_kind
from engine.runtime.scheduler import State
from engine.runtime.task import Progress


@dataclass(frozen=True, eq=False)
class Findings(Mapping[str, Any]):
    """What one panel's studies had found at one moment.

    As a mapping it gives the panel's numbers, worked out when asked for: an entry under each
    model's index as text, and a list under "extras".
    """

    panel: Instance[Any]
    models: dict[int, State]
    extras: dict[str, State]
    repeats: int = 0
    most_repeats: int = 0
    ghost: "Findings | None" = None
    """Those of the panel as it was pinned."""
    curves: dict[int, list[Any]] = field(default_factory=dict, init=False)
    """By model, those that live numbers have read, so that each figure is made once."""
    _entries: dict[str, Any] = field(default_factory=dict, init=False)

    @property
    def states(self) -> list[State]:
        return [*self.models.values(), *self.extras.values()]

    @property
    def finished(self) -> bool:
        states = [*self.states, *(self.ghost.states if self.ghost else ())]
        return all(state.finished for state in states) and self.repeats == self.most_repeats

    @property
    def progress(self) -> Progress | None:
        """That of the study which is furthest behind, or when all have finished the longest."""
        if self.repeats < self.most_repeats:
            return Progress(self.repeats, self.most_repeats, "repeats")
        going = [state for state in self.states if not state.finished] or self.states
        known = [state.progress for state in going if state.progress]
        return min(
            known, key=lambda part: (part.done / max(part.total, 1), -part.total), default=None
        )

    def figure(self, look: Look, colours: list[str] | None = None) -> Figure:
        """The panel's picture, with a note on whatever is missing from it."""
        panel, names = self.panel, self.panel.scene.model_names()
        colours = colours or [look.theme.model_colour(it.colour or 0) for it in panel.scene.models]
        series = [
            Series(index, model, names[index], colours[index], result)
            for index, model in enumerate(panel.scene.models)
            if index in self.models and (result := self.models[index].result) is not None
        ]
        kind = panel_of_kind(panel.settings.kind)
        if not self.models and kind.waits_for_models:
            return Figure(note="Every model is hidden. Show one to see it here.")
        figure = bare_points(panel.name, panel.scene, panel.dataset, look.theme)
        if series or not (kind.waits_for_models or panel.dataset.lack):
            extras = {key: state.result for key, state in self.extras.items()}
            is_rough = self.repeats < self.most_repeats
            view = View(**vars(panel), look=look, series=series, extras=extras, is_rough=is_rough)
            figure = kind.figure(view)
        notes = [figure.note, *self.problems()]
        if self.ghost and self.ghost._predicted != self._predicted:
            notes.append("The pinned view predicts something else, so it leaves no ghosts.")
        elif self.ghost:
            with contextlib.suppress(NotApplicable, InputError):
                # Ghosts find their models by colour, which may be all that was changed.
                are_same = self.ghost.panel.scene.model_names() == names
                pinned = self.ghost.figure(look, colours if are_same else None)
                figure = with_ghosts(figure, pinned, look.theme)
        late = [names[index] for index, state in self.models.items() if state.is_awaited]
        notes += [f"Still fitting {', '.join(late)}…"] if late else []
        return replace(figure, note=" ".join(filter(None, notes)))

    @property
    def _predicted(self) -> tuple[str, str]:
        return self.panel.dataset.target, self.panel.dataset.task

    def dressed(self, figure: Figure, look: Look, lit: Region | None = None) -> Figure:
        """Its figure on the axes that were typed, under the marks that all panels share."""
        panel = self.panel
        for name in ("title", "x_label", "y_label"):
            if "$" in (text := getattr(panel.settings, name)):
                check_maths(text, panel.key(name))
        for annotation in panel.settings.annotations:
            check_maths(annotation.text, panel.key("annotations"))
        return overlaid(
            with_typed_axes(figure, panel.settings), panel.scene, panel.dataset, look, lit
        )

    def problems(self) -> list[str]:
        """Why results are missing: each reason once, naming its models unless it holds for all."""
        names = self.panel.scene.model_names()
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
        if key not in self._entries:
            self._entries[key] = self._entry(key)
        return self._entries[key]

    def _entry(self, key: str) -> Any:
        if key == "extras":
            results = [state.result for state in self.extras.values()]
            return [result.numbers() for result in results if hasattr(result, "numbers")]
        if key not in list(self):
            raise KeyError(key)
        panel = panel_of_kind(self.panel.settings.kind)
        result = self.models.get(int(key), State()).result
        if result is None:
            return dict.fromkeys(panel.keys)
        shown = [state.result for state in self.models.values() if state.result is not None]
        return panel.numbers(result) | panel.further(self.panel.settings, result, shown)

    def __iter__(self) -> Iterator[str]:
        return iter([*map(str, range(len(self.panel.scene.models))), "extras"])

    def __len__(self) -> int:
        return len(self.panel.scene.models) + 1
