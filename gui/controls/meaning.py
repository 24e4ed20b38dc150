"""The line beneath a control that says what a word or a share comes to: "sqrt = 1 of 3"."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from engine.data.dataset import Dataset
from engine.learners.adapted.encoding import encoded_width
from engine.learners.rules import features_per_split, row_count, sampling_of
from engine.scene.models import CRITERIA, GrownModel, TreeRules
from engine.stops import shown, spoken
from gui.controls.control import Control


def _features(model: TreeRules, dataset: Dataset, value: Any) -> str:
    is_ours = isinstance(model, GrownModel)
    total = len(dataset.columns) if is_ours else encoded_width(dataset)
    count = features_per_split(model, dataset, total)
    unit = "" if total == len(dataset.columns) else " encoded columns"
    return "" if isinstance(value, int) and value == count else f"{count:,} of {total:,}{unit}"


def _drawn_rows(model: Any, dataset: Dataset, value: Any) -> str:
    if not (isinstance(model, TreeRules) and isinstance(value, float | None)):
        return ""
    about = "about " if dataset.split == "groups" else ""  # Groups are drawn whole.
    return about + _of_rows(sampling_of(model, dataset.training_rows)[0], dataset)


def _least_rows(model: Any, dataset: Dataset, value: Any) -> str:
    is_share = isinstance(value, float)
    return _of_rows(row_count(value, dataset.training_rows), dataset) if is_share else ""


def _of_rows(count: int, dataset: Dataset) -> str:
    return f"{count:,} of {dataset.training_rows:,} rows"


def _criterion(model: Any, dataset: Dataset, value: Any) -> str:
    return spoken(CRITERIA[dataset.task][0]) if value == "auto" else ""


def _depth(model: Any, dataset: Dataset, value: Any) -> str:
    return str(model.depth(bool(dataset.classes))) if value == "auto" else ""


_OF_MODELS: dict[str, Callable[[Any, Dataset, Any], str]] = {
    "max_features": _features,
    "max_samples": _drawn_rows,
    "subsample": _drawn_rows,
    "min_samples_leaf": _least_rows,
    "min_samples_split": _least_rows,
    "criterion": _criterion,
    "max_depth": _depth,
}


def _threshold(data: Any, dataset: Dataset) -> str:
    if dataset.threshold is None:
        return ""
    if data.class_share:
        return f"Class share sets it to {dataset.threshold:.4g}"
    return f"none = the median, {dataset.threshold:.12g}" if data.threshold is None else ""


class Meaning(QLabel):
    """It takes no room while the value speaks for itself."""

    def __init__(self, control: Control) -> None:
        super().__init__()
        self.control = control
        self._group: object = None
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setProperty("role", "muted")
        self.setMinimumWidth(1)
        self.hide()
        control.body.addWidget(self)
        control.document.changed.connect(self._follow_edit)
        control.document.loaded.connect(self._refresh)
        self._refresh()

    def _owner(self) -> Any:
        """The data or model. The model may have gone, and the control be about to follow."""
        scene, place = self.control.document.scene, self.control.key.split(".")[1]
        if not place.isdigit():
            return scene.data
        return scene.models[int(place)] if int(place) < len(scene.models) else None

    def _follow_edit(self) -> None:
        if self._owner() is not self._group:
            self._refresh()

    def _refresh(self) -> None:
        control, dataset, text = self.control, self.control.document.dataset, ""
        self._group = group = self._owner()
        if dataset and hasattr(group, control.name):
            value = getattr(group, control.name)
            if control.name == "threshold":
                text = _threshold(group, dataset)
            elif meaning := _OF_MODELS[control.name](group, dataset, value):
                text = f"{shown(value, control.setting)} = {meaning}"
        if text != self.text():
            self.setText(text)
            self.setVisible(bool(text))


def add_meaning(control: Control) -> None:
    is_models = control.key.startswith("models.") and control.name in _OF_MODELS
    if is_models or control.key == "data.threshold":
        Meaning(control)
