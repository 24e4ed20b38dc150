"""The upgrade from format 1 that keeps its pictures: slices at the medians, and 1,000 tubes."""

import copy
from typing import Any

_SLICE = {"others": "median"}
_OLD_DEFAULTS: dict[str, dict[str, Any]] = {
    "tubes": _SLICE | {"repeats": 1000},
    "mosaic": _SLICE,
    "growth": _SLICE,
}


def with_the_same_pictures(raw: dict[str, Any]) -> dict[str, Any]:
    raw = copy.deepcopy(raw)
    shown = _mark(raw.get("panels"))
    for step in raw["steps"] if isinstance(raw.get("steps"), list) else ():
        changes = step.get("changes") if isinstance(step, dict) else None
        if not isinstance(changes, dict):
            continue
        present = _mark(changes["panels"]) if "panels" in changes else shown
        for name in _OLD_DEFAULTS:
            key = f"panels.{name}"
            is_present = _mark({name: changes[key]}) if key in changes else name in present
            # Setting one key of a panel that is not there adds the panel.
            if not is_present and any(str(other).startswith(f"{key}.") for other in changes):
                for setting, value in _OLD_DEFAULTS[name].items():
                    changes.setdefault(f"{key}.{setting}", value)
    return raw


def _mark(panels: Any) -> set[str]:
    """Write the old defaults into these panels' settings, and name those that it concerns."""
    groups = panels if isinstance(panels, dict) else {}
    names = {name for name in _OLD_DEFAULTS if isinstance(groups.get(name), dict)}
    for name in names:
        groups[name].update(_OLD_DEFAULTS[name] | groups[name])
    return names
