"""What the settings of every panel share."""

from typing import Any, ClassVar

from pydantic import Field

from engine.scene.settings import Settings, setting


class PanelSettings(Settings):
    """A panel's settings. The docstring is the one sentence that says what the panel shows."""

    heading: ClassVar[str]
    """What its kind is called."""
    assembled: ClassVar[str] = ""
    """What it needs of the one pass over a model's members: see `engine.stats.assembly`."""

    kind: str
    title: str = ""
    changes: dict[str, Any] = Field(default_factory=dict)
    """New values of the seed, the data or the models, by dotted key, for this panel alone."""


def repeat_count(default: int) -> Any:
    return setting(
        default, "Repeats", "How many fresh training sets each model is fitted to.",
        low=2, high=10_000, slider=(2, 10_000), log=True, main=True,
    )  # fmt: skip


def feature_choice(label: str, help: str) -> Any:
    """A feature's name; left empty, the panel chooses."""
    return setting("", label, help, picks="feature", main=True)


def class_choice() -> Any:
    return setting(
        "", "Class", "The class whose probability is drawn.",
        picks="class", task="classification",
    )  # fmt: skip


def view_reach() -> Any:
    return setting(
        0.0, "Reach", "How far the view goes past the training range, as a share of that range.",
        low=0, high=2, slider=(0, 1),
    )  # fmt: skip
