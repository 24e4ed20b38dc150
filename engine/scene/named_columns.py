"""The upgrades from format 1 that keep the columns and the row which a scene names as they were."""

import copy
import re
from collections.abc import Iterator
from typing import Any

from engine.scene.dotted import steps_in

_SOURCES = {"path", "pasted", "bundled"}
_FEATURE_KEY = re.compile(r"panels\.\w+\.(?:feature|across|up)")
_PROBE_KEY = re.compile(r"panels\.\w+\.probe(?:_[ab])?(?:\.\d+)?")
_CLASS_KEY = re.compile(r"panels\.\w+\.(?:shown_class)")
_CAPTION_FEATURE = re.compile(r"\{importance\.\d+\.\w+\.([^{}:]+)")


def with_named_columns_verbatim(raw: dict[str, Any]) -> dict[str, Any]:
    """Newer guesses could leave such a column out, or change the type of a probe's value."""
    raw = copy.deepcopy(raw)
    settings = [pair for group in _groups(raw) for pair in _flattened(group)]
    names = {name for key, value in settings for name in _columns_named(key, value)}
    names.update(*(_CAPTION_FEATURE.findall(str(step.get("caption"))) for step in steps_in(raw)))
    if names:
        _give_every_table(raw, "verbatim", ["*"] if "*" in names else sorted(names))
    return raw


def with_the_same_row_followed(raw: dict[str, Any]) -> dict[str, Any]:
    """The tree panel's `row` counted the training rows, of a split that was always random."""
    raw = copy.deepcopy(raw)
    if sum(map(_count_training_rows, _groups(raw))):
        _give_every_table(raw, "split", "random")
    return raw


def _count_training_rows(group: dict[str, Any], prefix: str = "") -> int:
    """Say so beside each `row` that is set, and return how many are."""
    found = 0
    for key, value in list(group.items()):
        if isinstance(value, dict):
            found += _count_training_rows(value, f"{prefix}{key}.")
        elif f"{prefix}{key}" == "panels.tree.row" and value not in (None, "none"):
            group.setdefault(key.removesuffix("row") + "counts_held_out", False)
            found += 1
    return found


def _groups(raw: dict[str, Any]) -> list[dict[str, Any]]:
    """The scene, and each step's changes."""
    return [raw, *(it["changes"] for it in steps_in(raw) if isinstance(it.get("changes"), dict))]


def _give_every_table(raw: dict[str, Any], name: str, value: Any) -> None:
    for group in _groups(raw):
        data = group.get("data")
        if isinstance(data, dict) and (data.get("kind") == "table" or data.keys() & _SOURCES):
            data.setdefault(name, value)
        elif group.get("data.kind") == "table":
            group.setdefault(f"data.{name}", value)


def _flattened(group: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in group.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _columns_named(key: str, value: Any) -> list[str]:
    """A class or a probe's bare value does not say which column it is of, so it stands for all."""
    if value and _FEATURE_KEY.fullmatch(key):
        return [str(value)]
    if _PROBE_KEY.fullmatch(key):
        entries = value if isinstance(value, list | tuple) else str(value).split(",")
        return [str(entry).rpartition("=")[0].strip() or "*" for entry in entries]
    return ["*"] if value and _CLASS_KEY.fullmatch(key) else []
