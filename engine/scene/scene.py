"""The scene: data, models and panels, and for a lesson its steps."""

import itertools
from collections import Counter
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, SerializeAsAny, create_model, field_validator

from engine.scene.adapted_models import AdaptedModel
from engine.scene.data import Data, FormulaData
from engine.scene.models import Forest, GrownModel, Model, Tree
from engine.scene.panel_settings import PanelSettings
from engine.scene.panels import PANELS
from engine.scene.settings import Settings, setting

AnyModel = GrownModel | AdaptedModel
Changes = dict[str, Any]
"""New values by dotted key, such as `{"models.0.max_depth": 3}`."""

MAX_MODELS = 24
MAX_STEPS = 200

P = TypeVar("P", bound=PanelSettings)

_panel_fields: dict[str, Any] = {name: (kind | None, None) for name, kind in PANELS.items()}
_KnownPanels = create_model("Panels", __base__=Settings, **_panel_fields)


class Step(Settings):
    """One slide of a lesson."""

    title: str = ""
    caption: str = ""
    """May hold numbers from the live result, such as `{tubes.0.variance:.2f}`."""
    question: str = ""
    """If given, it is asked first, and the plots and caption wait for the next click."""
    notes: str = ""
    changes: Changes = Field(default_factory=dict)
    """Applied to the lesson's own scene, not to the step before, so steps can be reordered."""
    controls: tuple[str, ...] = ()
    """Dotted keys of the settings worth touching."""


class Scene(Settings):
    """Everything that decides the picture."""

    format: Literal[1] = 1
    title: str = ""
    about: str = ""
    seed: int = setting(0, "Seed", "Decides every random draw.", low=0, high=2**32 - 1)
    data: Annotated[Data, Field(discriminator="kind")] = Field(default_factory=FormulaData)
    models: tuple[Annotated[AnyModel, Field(discriminator="kind")], ...] = Field(
        default_factory=lambda: (Tree(), Forest()),
        min_length=1,
        max_length=MAX_MODELS,
        validate_default=True,
    )
    panels: dict[str, SerializeAsAny[PanelSettings]] = Field(default_factory=dict)
    steps: tuple[Step, ...] = Field((), max_length=MAX_STEPS)
    shown_step: int | None = None
    """The step, counted from 1, at which the window was left."""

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
        known = _KnownPanels.model_validate(given)
        return {name: getattr(known, name) for name in given if getattr(known, name) is not None}

    def panel(self, kind: type[P]) -> P:
        """The settings of the panel of this kind, or its defaults if it is not shown."""
        return (
            next((panel for panel in self.panels.values() if type(panel) is kind), None) or kind()
        )

    def model_names(self) -> list[str]:
        """What each model is called, with repeated names numbered."""
        seen: Counter[str] = Counter()
        names = []
        for model in self.models:
            name = model.name or model.title
            seen[name] += 1
            names.append(name if seen[name] == 1 else f"{name} {seen[name]}")
        return names
