"""What the settings of every panel share."""

from typing import Any, ClassVar, Literal

from pydantic import Field, field_validator

from engine.scene.annotations import MAX_ANNOTATIONS, Annotation
from engine.scene.dotted import Changes, with_dotted_keys
from engine.scene.settings import Number, Settings, setting

Zoom = dict[str, tuple[float, float]]
"""For each zoomed axis, the stretch in view as shares of the whole, from 0 to 1."""
MeasureName = Literal["error", "score", "mse", "rmse", "brier", "log_loss", "auc", "balanced_error"]
LegendPlace = Literal[
    "above", "below", "beside", "top_left", "top_right", "bottom_left", "bottom_right", "none"
]
NotePlace = Literal["under", "foot", "none"]

USUAL_REPEATS = 1000


def _axis_range(side: str) -> Any:
    help = f"Where the main {side} axis starts and ends. Left empty, it fits the picture."
    return setting((), f"Range of {side}", help, visual=True)


def _axis_label(side: str) -> Any:
    return setting("", f"Label of {side}", f"Replaces the main {side} axis's label.", visual=True)


class PanelSettings(Settings):
    """A panel's settings. The docstring is the one sentence that says what the panel shows."""

    heading: ClassVar[str]
    """What its kind is called."""
    played: ClassVar[str] = ""
    """The setting that a movie of it would most likely play."""

    kind: str
    title: str = setting("", "Title", "Shown in place of the name of its kind.", visual=True)
    changes: Changes = Field(default_factory=dict)
    """New values of the seed, the data or the models, by dotted key, for this panel alone."""
    x_range: tuple[float, ...] = _axis_range("x")
    y_range: tuple[float, ...] = _axis_range("y")
    x_label: str = _axis_label("x")
    y_label: str = _axis_label("y")
    legend: LegendPlace = setting(
        "above", "Legend", "Where it goes. The corners are inside the plots.", visual=True
    )
    footnote: NotePlace = setting(
        "under",
        "Footnote",
        "Under the panel, or gathered with others at the foot of an exported page.",
        visual=True,
    )
    zoom: Zoom = Field(default_factory=dict, repr=False)
    """Shares, unlike ranges, still suit an axis when its feature or its data changes."""
    annotations: tuple[Annotation, ...] = Field(default=(), repr=False, max_length=MAX_ANNOTATIONS)

    @field_validator("x_range", "y_range")
    @classmethod
    def _check_range(cls, ends: tuple[float, ...]) -> tuple[float, ...]:
        if ends and not (len(ends) == 2 and ends[0] < ends[1]):
            raise ValueError("must be two numbers with the lower first, such as [0, 10]")
        return ends

    @field_validator("zoom")
    @classmethod
    def _check_zoom(cls, zoom: Zoom) -> Zoom:
        if not all(0 <= low <= high - 1e-6 and high <= 1 for low, high in zoom.values()):
            raise ValueError("must give each axis two shares from 0 to 1, with the lower first")
        return zoom

    @field_validator("changes")
    @classmethod
    def _read_changes(cls, changes: Changes) -> Changes:
        return with_dotted_keys(changes)


def repeat_count(default: int | str) -> Any:
    auto = f" Auto is {USUAL_REPEATS:,}, or on a table as few as 50." * (default == "auto")
    return Number(2, 10_000, slider=(2, 10_000), log=True, main=True).setting(
        default, "Repeats", "How many fresh training sets each model is fitted to." + auto
    )


def feature_choice(label: str, help: str) -> Any:
    """A feature's name; left empty, the panel chooses."""
    return setting("", label, help, picks="feature", main=True)


def measure_choice() -> Any:
    help = '"error" is squared error, its root or the error rate; "score" is R² or accuracy.'
    return setting("error", "Measure", help, main=True)


def class_choice() -> Any:
    return setting(
        "", "Class", "The class whose probability is drawn.", picks="class", task="classification"
    )


def view_reach() -> Any:
    return Number(0, 2, slider=(0, 1)).setting(
        0.0, "Reach", "How far the view goes past the training range, as a share of that range."
    )
