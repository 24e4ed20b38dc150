"""How a panel joins its study to its figure."""

import importlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from engine.arrays import Ints
from engine.data.dataset import Dataset
from engine.data.selection import selected_places
from engine.data.slices import class_index
from engine.plotting.marks import Figure
from engine.plotting.theme import Look
from engine.runtime.cache import content_key
from engine.runtime.task import Study
from engine.scene.models import Model
from engine.scene.panel_settings import PanelSettings
from engine.scene.scene import Scene

S = TypeVar("S", bound=PanelSettings)
R = TypeVar("R")


@dataclass(frozen=True)
class Series(Generic[R]):
    """One model's result. `index` is the model's place in the scene."""

    index: int
    model: Model
    name: str
    colour: str
    result: R


@dataclass(frozen=True)
class Instance(Generic[S]):
    """One of a scene's panels. `scene` and `dataset` are as its own `changes` make them."""

    name: str
    settings: S
    scene: Scene
    dataset: Dataset

    def key(self, setting: str) -> str:
        """The dotted key of one of its settings."""
        return f"panels.{self.name}.{setting}"

    def selected(self) -> Ints:
        """The selected rows' places among the training and then the held-out rows."""
        return selected_places(self.dataset, self.scene.selection)

    def channel(self) -> int:
        """The output that it draws. Raises InputError if it names a class that the data lacks."""
        name = getattr(self.settings, "shown_class", "")
        return class_index(self.dataset, name, self.key("shown_class"))


@dataclass(frozen=True)
class View(Instance[S], Generic[S, R]):
    """All that a figure is made from."""

    look: Look
    series: list[Series[R]]
    """The shown models that have a result so far: at least one, if the panel waits for that."""
    extras: Mapping[str, Any]
    """Results of the panel's further studies, by their keys."""
    is_rough: bool
    """Whether more repeats are to come."""

    def extra(self, study: Study) -> Any:
        """The result so far of one of the panel's further studies, or None."""
        return self.extras.get(content_key(study))


@dataclass(frozen=True)
class Panel(Generic[S, R]):
    """`study` and a study's `run` may raise NotApplicable, which the panel then says."""

    study: Callable[[Instance[S], Model], Study]
    """The work for one model. It returns at once; the work is done by `run`."""
    figure: Callable[[View[S, R]], Figure]
    numbers: Callable[[R], dict[str, Any]]
    """One model's entry in the report. Arrays and NaN are fine; "notes" holds sentences."""
    keys: tuple[str, ...]
    """The keys of that entry, reported as null for a model to which the panel does not apply."""
    extras: Callable[[Instance[S]], Iterable[Study]] = lambda panel: ()
    """Further studies that the figure uses. Their results' `numbers()`, if any, are reported."""
    statistic: Callable[[S, Dataset], Any] | None = None
    """Where its study is a `StagedFit`: what it sums in the one pass over a model's members."""
    further: Callable[[S, R, Sequence[R]], dict[str, Any]] = lambda settings, result, shown: {}
    """More of a model's entry, which depends on visual settings or on all the shown results."""
    waits_for_models: bool = True
    """False if its figure has something to show before any model has a result."""


def panel_of_kind(kind: str) -> Panel[Any, Any]:
    """Imported when first used, to keep start-up short."""
    return importlib.import_module(f"engine.panels.{kind}.figure").PANEL
