"""The kinds of data and of model, by the names that scene files use."""

from typing import Any, get_args

from engine.scene.data import Data
from engine.scene.panels import PANELS
from engine.scene.scene import AnyModel


def _by_kind(union: Any) -> dict[str, Any]:
    return {kind.model_fields["kind"].default: kind for kind in get_args(union)}


DATA_KINDS = _by_kind(Data)
MODEL_KINDS = _by_kind(AnyModel)
KINDS = {"data": DATA_KINDS, "models": MODEL_KINDS, "panels": PANELS}
"""By the first part of a dotted key."""
