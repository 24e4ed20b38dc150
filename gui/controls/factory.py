"""Which control a setting gets."""

from engine.scene.edits import setting_at
from engine.scene.settings import Setting
from gui.controls.chosen import (
    ChoiceControl,
    FeaturesControl,
    PairControl,
    PickerControl,
    SwitchControl,
)
from gui.controls.control import Control
from gui.controls.typed import (
    FormulaControl,
    ListControl,
    NumberControl,
    SliderControl,
    TextControl,
)
from gui.state.document import Document


def control_for(
    document: Document, key: str, title: str | None = None, colour: str | None = None
) -> Control:
    """A control made from the declaration at `key`. Raises InputError if there is none."""
    control = _kind(key, setting_at(document.scene, key))(document, key, title)
    if colour:
        control.set_colour(colour)
    return control


def _kind(key: str, setting: Setting) -> type[Control]:
    if setting.picks == "features":
        return FeaturesControl
    if not (setting.types or setting.words):
        return ListControl
    if setting.picks:
        return PickerControl
    if bool in setting.types:
        return SwitchControl
    if setting.types & {int, float}:
        return SliderControl if setting.slider else NumberControl
    if str in setting.types:
        return FormulaControl if key.endswith("data.formula") else TextControl
    return PairControl if key.endswith("data.task") and len(setting.words) == 2 else ChoiceControl
