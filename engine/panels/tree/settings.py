"""Settings of the tree panel."""

import re
from typing import Literal

from pydantic import field_validator

from engine.scene.limits import MOST_LEVELS
from engine.scene.models import MAX_TREES
from engine.scene.panel_settings import class_choice
from engine.scene.probes import FollowingSettings, Probe
from engine.scene.settings import Number, setting


class TreeSettings(FollowingSettings):
    """One tree's questions and answers, the path that a point takes, and what all the trees say."""

    heading = "Tree diagram"
    kind: Literal["tree"] = "tree"
    tree: int = Number(1, MAX_TREES, slider=(1, 100), main=True).setting(
        1, "Tree", "Which tree of the ensemble is drawn. A smaller model stops at its last."
    )
    model: int | None = Number(1, 100, slider=(1, 6)).setting(
        None, "Model", "Whose tree is drawn, counted from 1; otherwise the first ensemble."
    )
    levels: int = Number(1, MOST_LEVELS, slider=(1, MOST_LEVELS), main=True, visual=True).setting(
        MOST_LEVELS, "Levels", "The most levels of questions to unfold, if they fit."
    )
    branch: str = setting(
        "", "Branch", "Start from the node that these answers lead to: y for yes, n for no."
    )
    diagram: bool = setting(True, "Diagram", "Draw the tree.")
    impurity: bool = setting(
        True,
        "Impurity",
        "Write each node's impurity in its box, where that hides no node.",
        visual=True,
    )
    answers: bool = setting(
        True, "Answers", "Draw a point's path, and every tree's answer for it.", main=True
    )
    first_splits: bool = setting(
        False,
        "First splits",
        "Draw which feature each tree splits on first.",
        main=True,
        visual=True,
    )
    counts_held_out: bool = setting(
        True,
        "Count held-out rows",
        "Row is a place among all the rows, not the training rows alone.",
    )
    shown_class: str = class_choice()

    @field_validator("branch")
    @classmethod
    def _check_branch(cls, text: str) -> str:
        if not re.fullmatch("[yn]*", text):
            raise ValueError(f'must be answers such as "yny", y for yes and n for no: {text!r:.60}')
        return text

    def probes(self) -> tuple[Probe, ...]:
        return super().probes() if self.answers else ()
