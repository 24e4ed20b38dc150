"""The scene: data, models and panels, and for a lesson its steps."""

import functools
import itertools
import operator
import re
from typing import Annotated, Any

from pydantic import Field, SerializeAsAny, TypeAdapter, field_validator

from engine.markup import outline_text
from engine.scene.adapted_models import AdaptedModel
from engine.scene.data import Data, FormulaData
from engine.scene.dotted import Changes as Changes
from engine.scene.layout import Node, Split, automatic
from engine.scene.migration import FORMAT
from engine.scene.models import Forest, GrownModel, Model, Tree
from engine.scene.panel_settings import PanelSettings
from engine.scene.panels import PANELS
from engine.scene.selection import Selection
from engine.scene.settings import Number, SettingError, Settings, setting
from engine.scene.step import Step
from engine.wording import tidied

AnyModel = GrownModel | AdaptedModel

MAX_MODELS = 24
MAX_PANELS = 30
MAX_STEPS = 200
PICTURE = ("seed", "data", "models", "panels")
"""The parts of a scene that decide what is drawn, and so all that a pinned view has."""

_PANEL_NAME = re.compile(r"\w[\w-]{0,39}")
"""Names go into dotted keys and captions."""
_AnyPanel: Any = functools.reduce(operator.or_, PANELS.values())
_PANELS_BY_NAME = TypeAdapter(dict[str, Annotated[_AnyPanel, Field(discriminator="kind")]])


class Scene(Settings):
    """Everything that decides the picture."""

    format: int = FORMAT
    title: str = ""
    about: str = ""
    seed: int = Number(0, 2**32 - 1).setting(0, "Seed", "Decides every random draw.")
    data: Annotated[Data, Field(discriminator="kind")] = Field(default_factory=FormulaData)
    models: tuple[Annotated[AnyModel, Field(discriminator="kind")], ...] = Field(
        default_factory=lambda: (Tree(), Forest()),
        min_length=1,
        max_length=MAX_MODELS,
        validate_default=True,
    )
    panels: dict[str, SerializeAsAny[PanelSettings]] = Field(default_factory=dict)
    layout: Split | None = None
    """With none, the panels go in rows that suit the room."""
    maximised: str = ""
    """The panel that has all the room, if one has."""
    lettered: bool = setting(False, "Letter the panels", "Heads them (a), (b) in reading order.")
    selection: Selection = ""
    pinned: "Scene | None" = None
    """The view that is drawn as ghosts. Edits and files give it as changes to this one."""
    steps: tuple[Step, ...] = Field((), max_length=MAX_STEPS)
    shown_step: int | None = None
    """The step, counted from 1, at which the window was left."""
    removed_models: tuple[int, ...] = ()
    """The places from which models have been removed, in turn, since that step was shown."""

    @field_validator("models")
    @classmethod
    def _give_colours(cls, models: tuple[Model, ...]) -> tuple[Model, ...]:
        """Fix each model's colour now, so that removing another does not change it."""
        taken = {model.colour for model in models}
        free = (colour for colour in itertools.count() if colour not in taken)
        return tuple(
            model.model_copy(update={"colour": next(free)}) if model.colour is None else model
            for model in models
        )

    @field_validator("panels", mode="before")
    @classmethod
    def _read_panels(cls, given: Any) -> dict[str, PanelSettings]:
        """A panel's kind is its name, unless it is given."""
        if isinstance(given, dict):
            given = {
                name: {"kind": name} | panel if isinstance(panel, dict) else panel
                for name, panel in given.items()
                if panel is not None
            }
            if len(given) > MAX_PANELS:
                raise ValueError(f"must list at most {MAX_PANELS} panels")
            for name in itertools.filterfalse(_PANEL_NAME.fullmatch, map(str, given)):
                raise SettingError(name, "must be named with up to 40 letters, digits, _ or -")
        return _PANELS_BY_NAME.validate_python(given)

    def panel_title(self, name: str) -> str:
        """What a panel is called in menus and messages, in plain text."""
        return outline_text(self.panel_markup(name))

    def panel_markup(self, name: str) -> str:
        """A panel's own title as it was typed, or else its kind, numbered if that repeats."""
        panel = self.panels[name]
        alike = [other for other, settings in self.panels.items() if settings.kind == panel.kind]
        place = alike.index(name) + 1
        return tidied(panel.title) or (panel.heading if place == 1 else f"{panel.heading} {place}")

    def shown_layout(self, aspect: float) -> "Node | None":
        """How the panels on show lie in a room `aspect` times as wide as it is high."""
        return self.maximised or self.layout or automatic(list(self.panels), aspect)

    def model_names(self) -> list[str]:
        """What each model is called, with repeated names numbered."""
        given = [model.name or model.title for model in self.models]
        names: list[str] = []
        for name in given:
            numbered = (f"{name} {number}" for number in itertools.count(2))
            free = (it for it in numbered if it not in names and it not in given)
            names.append(next(free) if name in names else name)
        return names
