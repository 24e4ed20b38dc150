"""What the frame loop tells the window. Each event has the generation of its request."""

from dataclasses import dataclass

from engine.data.dataset import Dataset
from engine.errors import InputError
from engine.plotting.marks import Figure
from engine.runtime.findings import Findings
from engine.runtime.task import Progress
from engine.scene.scene import Scene


def step_of(scene: Scene) -> object:
    return scene.shown_step and (scene.title, scene.shown_step)


@dataclass(frozen=True, eq=False)
class Frame:
    """A panel's picture, `seconds` after it was asked for. `numbers` are for `LiveNumbers`."""

    generation: int
    figure: Figure
    finished: bool
    seconds: float
    numbers: Findings

    @property
    def panel(self) -> str:
        return self.numbers.panel.name

    @property
    def progress(self) -> Progress | None:
        return self.numbers.progress

    def is_of_step(self, scene: Scene) -> bool:
        """Whether its numbers belong to the lesson's step that this scene is at."""
        return step_of(self.numbers.panel.scene) == step_of(scene)


@dataclass(frozen=True)
class Drawn:
    """The panels that have changed, to be shown together."""

    generation: int
    frames: tuple[Frame, ...]


@dataclass(frozen=True)
class Loaded:
    """The scene's data is good. It comes before the pictures."""

    generation: int
    dataset: Dataset


@dataclass(frozen=True)
class Failed:
    """The scene cannot be shown as it is. The last good pictures stay."""

    generation: int
    error: InputError


@dataclass(frozen=True)
class Busy:
    """Pictures will be a while."""

    generation: int
    message: str


Event = Drawn | Loaded | Failed | Busy
