"""What painting needs to know of a panel in which data is painted."""

from typing import ClassVar

from engine.scene.dotted import Changes
from engine.scene.panel_settings import PanelSettings


class PaintableSettings(PanelSettings):
    """The settings of a panel that is the home of painted data with so many features."""

    painted_features: ClassVar[int]
    showing: ClassVar[dict[str, Changes]]
    """By kind of data, the values of its settings that make the painting visible."""
    roomy: ClassVar[Changes] = {}
    """The values that leave room for a brush."""

    def training_set(self) -> int:
        """The one that it draws, counted from 0."""
        return 0

    def chosen_features(self) -> tuple[str, ...]:
        """Those of a picture in two features, where they were chosen."""
        return ()
