"""The kinds of panel. Each is a folder of `engine.panels`, of which a scene knows the settings."""

import importlib

from engine.scene.panel_settings import PanelSettings

_KINDS = (
    "tubes",
    "mosaic",
    "oob",
    "importance",
    "tradeoff",
    "averaging",
    "dartboard",
    "bootstrap",
    "growth",
    "tree",
    "splits",
    "tuning",
    "neighbours",
    "errors",
    "explain",
    "effects",
    "rows",
)


def _settings_of(kind: str) -> type[PanelSettings]:
    module = importlib.import_module(f"engine.panels.{kind}.settings")
    return getattr(module, f"{kind.title()}Settings")


PANELS = {kind: _settings_of(kind) for kind in _KINDS}
