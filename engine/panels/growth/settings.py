"""Settings of the growth panel."""

import re
from typing import Literal

from pydantic import field_validator

from engine.scene.models import MAX_TREES
from engine.scene.panel_settings import class_choice, feature_choice, view_reach
from engine.scene.settings import Number, setting
from engine.scene.slicing import SlicedSettings

_MOST_STAGES = 6


class GrowthSettings(SlicedSettings):
    """An ensemble put together tree by tree: what each is fitted to, and what they add up to."""

    heading = "Growth"
    played = "stage"
    kind: Literal["growth"] = "growth"
    stage: int = Number(1, MAX_TREES, slider=(1, 300), log=True, main=True).setting(
        3, "Trees so far", "How many trees have been added. A smaller model stops at its last."
    )
    stages: str = setting(
        "",
        "Compare stages",
        "Show the ensemble at these sizes instead, such as 5, 50, 2000.",
        main=True,
    )
    view: Literal["auto", "line", "surface"] = setting(
        "auto",
        "Show",
        'Along one feature, or over two; "auto" takes two if there are two.',
        main=True,
    )
    across: str = feature_choice("Across", "The feature on the horizontal axis.")
    up: str = feature_choice("Up", "The feature on a surface's vertical axis.")
    points: bool = setting(True, "Points", "Draw the training points.", visual=True)
    truth: bool = setting(True, "Truth", "Draw the true function or boundary.", visual=True)
    shown_class: str = class_choice()
    reach: float = view_reach()

    @field_validator("stages")
    @classmethod
    def _check_stages(cls, text: str) -> str:
        _sizes(text)
        return text

    @property
    def compared(self) -> list[int]:
        return _sizes(self.stages)


def _sizes(text: str) -> list[int]:
    """No size starts with a zero, so the comma in 2,000 does not part two of them."""
    words = re.sub(r"[][,;]", " ", re.sub(r"(?<=\d),(?=0\d\d\b)", "", text)).split()
    if len(words) > _MOST_STAGES or not all(
        re.fullmatch(r"\d{1,5}", word) and 1 <= int(word) <= MAX_TREES for word in words
    ):
        raise ValueError(
            f"must be up to {_MOST_STAGES} whole numbers from 1 to {MAX_TREES:,}, such as "
            f"5, 50, 2000, not {text!r:.60}"
        )
    return sorted(set(map(int, words)))
