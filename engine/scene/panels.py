"""The kinds of panel. Each is a folder of `engine.panels`, of which a scene knows the settings."""

import importlib

from engine.scene.panel_settings import PanelSettings

QUESTIONS = {
    "How much does it vary?": ("tubes", "mosaic", "tradeoff", "averaging", "dartboard"),
    "How good is it?": ("errors", "rows", "oob", "tuning"),
    "What drives it?": ("importance", "effects", "explain", "neighbours"),
    "How is it built?": ("splits", "tree", "bootstrap", "growth"),
}
"""The kinds, under the question that they answer."""


def _settings_of(kind: str) -> type[PanelSettings]:
    module = importlib.import_module(f"engine.panels.{kind}.settings")
    return getattr(module, f"{kind.title()}Settings")


PANELS = {kind: _settings_of(kind) for kinds in QUESTIONS.values() for kind in kinds}
