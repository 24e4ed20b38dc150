"""Sets of changes by dotted key, as steps, panels and the pinned view hold them."""

import re
from collections.abc import Sequence
from typing import Any

Changes = dict[str, Any]
"""New values by dotted key, such as `{"models.0.max_depth": 3}`."""

PANEL_CHANGE = re.compile(r"seed|data(\.\w+)?|models(\.\d{1,3}(\.\w+)?)?")
"""The keys that a panel may change for itself."""


def with_dotted_keys(changes: Changes) -> Changes:
    """TOML reads an unquoted `data.noise = 2` as a table, which must not replace all the data."""
    dotted: Changes = {}
    for key, value in changes.items():
        has_kind = str(key).partition(".")[0] in ("data", "models") and key.count(".") < 2
        if has_kind and isinstance(value, dict) and "kind" not in value:
            dotted |= with_dotted_keys({f"{key}.{name}": part for name, part in value.items()})
        else:
            dotted[key] = value
    return dotted


def steps_in(raw: dict[str, Any]) -> list[dict[str, Any]]:
    """The steps among a file's plain values. Validation will explain what is malformed."""
    steps = raw["steps"] if isinstance(raw.get("steps"), list) else []
    return [step for step in steps if isinstance(step, dict)]


def own_key(panel: str, key: str) -> str:
    """The key of a panel's own value of a setting, such as `panels.noisy.changes.data.noise`."""
    return f"panels.{panel}.changes.{key}"


def split_own_key(key: str) -> tuple[str | None, str]:
    """The panel and the setting in an `own_key`. Any other key has no panel."""
    match key.split(".", 3):
        case ["panels", panel, "changes", setting]:
            return panel, setting
    return None, key


def overrides(changes: Changes, key: str) -> bool:
    """Whether the changes set this key, alone or with its whole group."""
    return any(f"{key}.".startswith(f"{own}.") for own in changes)


def renumbered(changes: Changes, before: Sequence[Any], after: Sequence[Any]) -> Changes:
    """The changes, still naming the same models once some have been removed or reordered.

    Models are known by identity. One that is replaced where it stands passes its changes on.
    """
    places = {id(model): place for place, model in enumerate(after)}
    moves = {old: places[id(model)] for old, model in enumerate(before) if id(model) in places}
    if not moves or "models" in changes:
        return changes
    kept: Changes = {}
    for key, value in changes.items():
        if not (named := re.match(r"models\.(\d{1,3})\b", key)):
            kept[key] = value
            continue
        place = int(named[1])
        if place >= len(before):  # A model that only this panel has.
            place += len(after) - len(before)
        elif place in moves:
            place = moves[place]
        elif place >= len(after) or place in moves.values():
            continue
        kept[f"models.{place}{key[named.end() :]}"] = value
    return kept
