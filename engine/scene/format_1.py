"""The upgrade from format 1, which writes into a scene what it used to take for granted."""

import copy
import itertools
import re
from collections.abc import Iterator
from typing import Any

from engine.markup import escaped
from engine.scene.dotted import Changes, steps_in

_SOURCES = {"path", "pasted", "bundled"}
_FEATURE_KEY = re.compile(r"panels\.\w+\.(?:feature|across|up)")
_PROBE_KEY = re.compile(r"panels\.\w+\.probe(?:_[ab])?(?:\.\d+)?")
_CLASS_KEY = re.compile(r"panels\.\w+\.(?:shown_class)")
_PANEL_TEXT_KEY = re.compile(r"panels\.[\w-]+\.(?:title|[xy]_label)")
_CAPTION_FEATURE = re.compile(r"\{importance\.\d+\.\w+\.([^{}:]+)")
_SLICE = {"others": "median"}
_OLD_DEFAULTS: dict[str, dict[str, Any]] = {
    "tubes": _SLICE | {"repeats": 1000},
    "mosaic": _SLICE | {"square": True},
    "growth": _SLICE,
}


def upgraded(raw: dict[str, Any]) -> dict[str, Any]:
    raw = copy.deepcopy(raw)
    changes = [it["changes"] for it in steps_in(raw) if isinstance(it.get("changes"), dict)]
    settings = [found for group in (raw, *changes) for found in _settings(group)]
    # Newer guesses could leave a named column out, or change the type of a probe's value.
    names = {name for key, group, last in settings for name in _columns_named(key, group[last])}
    names.update(*(_CAPTION_FEATURE.findall(str(step.get("caption"))) for step in steps_in(raw)))
    if names:
        _give_every_table([raw, *changes], "verbatim", ["*"] if "*" in names else sorted(names))
    _keep_pictures(raw, changes)
    # A question was asked with no plots in view.
    for step in steps_in(raw):
        if step.get("question"):
            step.setdefault("evidence", "none")
        texts = (key for key in ("title", "caption", "question") if isinstance(step.get(key), str))
        step |= {key: _as_markup(step[key]) for key in texts}
    for key, group, last in settings:
        if _PANEL_TEXT_KEY.fullmatch(key) and isinstance(group[last], str):
            group[last] = escaped(group[last])
    # The tree panel's `row` counted the training rows, of a split that was always random.
    for key, group, last in settings:
        if key == "panels.tree.row" and _lasting(group).get(last) not in (None, "none"):
            group.setdefault(last.removesuffix("row") + "counts_held_out", False)
            _give_every_table([raw, *changes], "split", "random")
    return raw


def _as_markup(text: str) -> str:
    """A step's text was plain but for its live numbers, of which the seed was not one."""
    return re.sub(r"\{seed[:}]", r"\\\g<0>", escaped(text, keep_numbers=True))


def _keep_pictures(raw: dict[str, Any], steps: list[Changes]) -> None:
    """Slices stay at the medians, tubes at 1,000 repeats, and tiles square."""
    if raw.get("panels", {}) == {} and not _is_table(raw.get("data")):
        raw["panels"] = {"tubes": {}, "oob": {}}
    shown = _mark(raw.get("panels"))
    for changes in steps:
        present = _mark(changes["panels"]) if "panels" in changes else shown
        for name in _OLD_DEFAULTS:
            key = f"panels.{name}"
            is_present = _mark({name: changes[key]}) if key in changes else name in present
            # Setting one key of a panel that is not there adds the panel.
            if not is_present and any(it.startswith(f"{key}.") for it in _lasting(changes)):
                for setting, value in _OLD_DEFAULTS[name].items():
                    changes.setdefault(f"{key}.{setting}", value)


def _mark(panels: Any) -> set[str]:
    """Write the old defaults into these panels' settings, and name those that it concerns."""
    groups = panels if isinstance(panels, dict) else {}
    names = {name for name in _OLD_DEFAULTS if isinstance(groups.get(name), dict)}
    for name in names:
        groups[name].update(_OLD_DEFAULTS[name] | groups[name])
    return names


def _give_every_table(groups: list[Changes], name: str, value: Any) -> None:
    for group in groups:
        if _is_table(group.get("data")):
            group["data"].setdefault(name, value)
        elif group.get("data.kind") == "table" and "data.kind" in _lasting(group):
            group.setdefault(f"data.{name}", value)


def _is_table(data: Any) -> bool:
    return isinstance(data, dict) and bool(data.get("kind") == "table" or data.keys() & _SOURCES)


def _lasting(changes: Changes) -> Changes:
    """The changes but for those whose whole group a later one replaces."""
    kept: Changes = {}
    for key, value in reversed(changes.items()):
        if kept.keys().isdisjoint(itertools.accumulate(key.split("."), "{}.{}".format)):
            kept[key] = value
    return kept


def _settings(group: Changes, prefix: str = "") -> Iterator[tuple[str, Changes, str]]:
    """Each value's whole dotted key, the group that holds it, and its key there."""
    for key, value in group.items():
        if isinstance(value, dict):
            yield from _settings(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", group, key


def _columns_named(key: str, value: Any) -> list[str]:
    """A class or a probe's bare value does not say which column it is of, so it stands for all."""
    if value and _FEATURE_KEY.fullmatch(key):
        return [str(value)]
    if _PROBE_KEY.fullmatch(key):
        entries = value if isinstance(value, list | tuple) else str(value).split(",")
        return [str(entry).rpartition("=")[0].strip() or "*" for entry in entries]
    return ["*"] if value and _CLASS_KEY.fullmatch(key) else []
