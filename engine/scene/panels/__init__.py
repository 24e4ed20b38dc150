"""The registry of panels. The one called NAME is drawn by `engine.figures.NAME.PANEL`."""

from engine.scene.panels.averaging import AveragingSettings
from engine.scene.panels.base import PanelSettings
from engine.scene.panels.bootstrap import BootstrapSettings
from engine.scene.panels.dartboard import DartboardSettings
from engine.scene.panels.growth import GrowthSettings
from engine.scene.panels.importance import ImportanceSettings
from engine.scene.panels.mosaic import MosaicSettings
from engine.scene.panels.oob import OobSettings
from engine.scene.panels.tradeoff import TradeoffSettings
from engine.scene.panels.tree import TreeSettings
from engine.scene.panels.tubes import TubesSettings
from engine.scene.panels.tuning import TuningSettings

PANELS: dict[str, type[PanelSettings]] = {
    "tubes": TubesSettings,
    "mosaic": MosaicSettings,
    "oob": OobSettings,
    "importance": ImportanceSettings,
    "tradeoff": TradeoffSettings,
    "averaging": AveragingSettings,
    "dartboard": DartboardSettings,
    "bootstrap": BootstrapSettings,
    "growth": GrowthSettings,
    "tree": TreeSettings,
    "tuning": TuningSettings,
}
