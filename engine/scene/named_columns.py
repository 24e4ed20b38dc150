"""The upgrade from format 1 that keeps the columns which a scene names as they were read then."""

import copy
import re
from collections.abc import Iterator
from typing import Any

_FEATURE_KEY = re.compile(r"panels\.\w+\.(?:feature|across|up)")
_PROBE_KEY = re.compile(r"panels\.\w+\.probe(?:_[ab])?(?:\.\d+)?")
_CLASS_KEY = re.compile(r"panels\.\w+\.(?:shown_class)")
_CAPTION_FEATURE = re.compile(r"\{importance\.\d+\.\w+\.([^{}:]+)")


def with_named_columns_verbatim(raw: dict[str, Any]) -> dict[str, Any]:
    """Newer guesses could leave such a column out, or change the type of a probe's value."""
    raw = copy.deepcopy(raw)
    steps = raw["steps"] if isinstance(raw.get("steps"), list) else []
    steps = [step for step in steps if isinstance(step, dict)]
    changes = [step["changes"] for step in steps if isinstance(step.get("changes"), dict)]
    settings = [pair for group in (raw, *changes) for pair in _flattened(group)]
    names = {name for key, value in settings for name in _columns_named(key, value)}
    names.update(*(_CAPTION_FEATURE.findall(str(step.get("caption"))) for step in steps))
    if not names:
        return raw
    listed = ["*"] if "*" in names else sorted(names)
    for group in (raw, *changes):
        data = group.get("data")
        if isinstance(data, dict) and _is_table(data):
            data.setdefault("verbatim", listed)
        elif group.get("data.kind") == "table":
            group.setdefault("data.verbatim", listed)
    return raw


def _is_table(data: dict[str, Any]) -> bool:
    return data.get("kind") == "table" or not {"path", "pasted", "bundled"}.isdisjoint(data)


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
