"""The upgrade from format 1 that keeps its pictures as slices, with the others at their medians."""

import copy
from typing import Any

_SLICED = ("tubes", "mosaic", "growth")


def with_others_at_medians(raw: dict[str, Any]) -> dict[str, Any]:
    raw = copy.deepcopy(raw)
    shown = _mark(raw.get("panels"))
    for step in raw["steps"] if isinstance(raw.get("steps"), list) else ():
        changes = step.get("changes") if isinstance(step, dict) else None
        if not isinstance(changes, dict):
            continue
        present = _mark(changes["panels"]) if "panels" in changes else shown
        for name in _SLICED:
            key = f"panels.{name}"
            is_present = _mark({name: changes[key]}) if key in changes else name in present
            # Setting one key of a panel that is not there adds the panel.
            if not is_present and any(str(other).startswith(f"{key}.") for other in changes):
                changes.setdefault(f"{key}.others", "median")
    return raw


def _mark(panels: Any) -> set[str]:
    """Write the old default into these panels' settings, and name those that it concerns."""
    groups = panels if isinstance(panels, dict) else {}
    names = {name for name in _SLICED if isinstance(groups.get(name), dict)}
    for name in names:
        groups[name].setdefault("others", "median")
    return names
