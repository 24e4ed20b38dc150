"""Settings of the splits panel."""

from typing import Literal

from engine.scene.limits import MAX_ROWS
from engine.scene.models import MAX_TREES
from engine.scene.panel_settings import PanelSettings, class_choice, feature_choice
from engine.scene.settings import Number, setting


class SplitsSettings(PanelSettings):
    """How a tree grows: the gain of every cut that a node could make, and the one that it takes."""

    heading = "Splits"
    played = "node"
    kind: Literal["splits"] = "splits"
    node: int = Number(1, 2 * MAX_ROWS, slider=(1, 31), main=True).setting(
        1, "Node", "Counted from the root, 1: the splits in turn, and then the leaves."
    )
    tree: int = Number(1, MAX_TREES, slider=(1, 100), main=True).setting(
        1, "Tree", "Which tree of the ensemble is opened. A smaller model stops at its last."
    )
    model: int | None = Number(1, 100, slider=(1, 6), visual=True).setting(
        None, "Model", "Whose tree is drawn, counted from 1; otherwise the first that has one."
    )
    feature: str = feature_choice("Feature", "The feature to cut; otherwise the node's own choice.")
    threshold: float | None = setting(
        None, "Threshold", "A cut of your own, to compare with the tree's. Drag it.", visual=True
    )
    view: Literal["auto", "split", "tree", "both"] = setting(
        "auto",
        "Show",
        'The node\'s split, or the tree so far; "auto" takes both where they fit.',
        main=True,
        visual=True,
    )
    across: str = setting(
        "", "Across", "The horizontal feature of the cuts so far.", picks="feature", visual=True
    )
    up: str = setting(
        "", "Up", "The vertical feature of the cuts so far.", picks="feature", visual=True
    )
    shown_class: str = class_choice()
