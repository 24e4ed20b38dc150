"""The further changes that keep a scene sensible when its data or its models change."""

import contextlib
import re
from collections.abc import Mapping

from engine.data.dataset import Dataset
from engine.data.formula.parser import read_formula
from engine.data.load import median_threshold
from engine.data.painted_scenes import into_view
from engine.data.painting.text import POINTS_KEY, read_points
from engine.data.probes import read_place
from engine.errors import InputError
from engine.plotting.anchors import located, sites_of
from engine.runtime.events import Frame
from engine.scene.data import FormulaData, PaintedData
from engine.scene.dotted import own_key, split_own_key
from engine.scene.edits import changed, for_panel, value_at
from engine.scene.models import CRITERIA
from engine.scene.probes import ProbedSettings
from engine.scene.renumbering import panels_renumbered, with_step_renumbered
from engine.scene.scene import Changes, Scene
from engine.scene.selection import selected_numbers
from engine.scene.slicing import SlicedSettings
from engine.scene.steps import shown_index, snapshot

_DATA_SHAPE = re.compile(
    r"data(\.(kind|formula|features|task|classes|path|pasted|bundled|target))?"
)
"""The keys that may change which features and classes there are."""
_ENDS_SELECTION = re.compile(r"data(\.(kind|path|pasted|bundled|sheet))?|panels\.[^.]+\.probe")
"""The keys after which the rows are other ones, or a probe is wanted in their place."""
_ALTERS_PLOTS = re.compile(rf"{_DATA_SHAPE.pattern}|models(\.\d+(\.hidden)?)?")
_ALTERS_NAMES = re.compile(r"models\.\d+(\.name)?")


def annotations_attached(scene: Scene, changes: Changes, frames: Mapping[str, Frame]) -> Changes:
    """Those that were written by hand are tied to what is on show, before that is changed."""
    attached: Changes = {}
    for name, panel in scene.panels.items():
        if name not in frames or all(
            it.plot and (it.x_axis or it.y_axis) for it in panel.annotations
        ):
            continue
        own = (f"panels.{name}.{it}" for it in panel.declared())
        if changes.keys().isdisjoint(own) and not any(map(_ALTERS_PLOTS.fullmatch, changes)):
            continue
        for index, (site, _) in located(sites_of(frames[name].figure), panel.annotations).items():
            attached[f"panels.{name}.annotations.{index}"] = site.attached(panel.annotations[index])
    return attached


def with_implied_changes(scene: Scene, changes: Changes) -> Changes:
    """`changes`, with a panel for new painted data, or a threshold that halves a formula's rows."""
    if "data" in changes or "data.features" in changes:
        changes = into_view(changed(scene, changes), scene) | changes
    changes = _step_updated(scene, changes) | _within_panels(scene, changes) | changes
    changes = _ranges_cleared(scene, changes) | _features_grown(scene, changes) | changes
    if any(map(_ALTERS_NAMES.fullmatch, changes)):
        changes = changes | _models_followed(scene, changes)
    if scene.selection and any(map(_ENDS_SELECTION.fullmatch, changes)):
        changes = {"selection": ""} | changes
    elif scene.selection and POINTS_KEY in changes:
        changes = _selection_kept(scene, changes) | changes
    if "data.threshold" in changes and getattr(scene.data, "class_share", None):
        changes = {"data.class_share": None} | changes  # Or it would override the new threshold.
    turns = changes.get("data.task") == "classification" and "data.threshold" not in changes
    if not (turns and isinstance(scene.data, FormulaData) and scene.data.task == "regression"):
        return changes
    data = changed(scene, changes).data
    return changes | ({"data.threshold": median_threshold(data)} if data.kind == "formula" else {})


def _models_followed(scene: Scene, changes: Changes) -> Changes:
    gone = (re.fullmatch(r"models\.(\d+)", key) for key, value in changes.items() if value is None)
    removed = [int(found[1]) for found in gone if found]
    further = panels_renumbered(scene, changed(scene, changes), removed)
    if shown_index(scene) is None:
        return further
    return further | {"removed_models": (*scene.removed_models, *removed)}


def _step_updated(scene: Scene, changes: Changes) -> Changes:
    """A step that is edited after a model was removed takes the view that its words now count."""
    index = shown_index(scene)
    if not (scene.removed_models and any(key.startswith(f"steps.{index}.") for key in changes)):
        return {}
    step = with_step_renumbered(scene).steps[index or 0]
    updated = step.model_copy(update={"changes": snapshot(scene)})
    return {f"steps.{index}": updated, "removed_models": ()}


def _selection_kept(scene: Scene, changes: Changes) -> Changes:
    """Erasing a painted point renumbers those after it."""
    before, after = scene.data, changed(scene, changes).data
    if not (isinstance(before, PaintedData) and isinstance(after, PaintedData)):
        return {}
    old, new = read_points(before).tolist(), read_points(after).tolist()
    if len(new) >= len(old):
        return {}
    numbers = {tuple(point): number for number, point in enumerate(new, 1)}
    chosen = (tuple(old[it - 1]) for it in selected_numbers(scene.selection) if it <= len(old))
    return {"selection": [numbers[point] for point in chosen if point in numbers]}


def _within_panels(scene: Scene, changes: Changes) -> Changes:
    """What a panel's own formula or task brings with it holds for that panel too."""
    further: Changes = {}
    for key, value in changes.items():
        panel, setting = split_own_key(key)
        if panel is not None and panel in scene.panels and setting in ("data.formula", "data.task"):
            view = for_panel(scene, panel)
            implied = with_implied_changes(view, {setting: value}).items()
            further |= {own_key(panel, it): new for it, new in implied if new != value_at(view, it)}
    return further


def _features_grown(scene: Scene, changes: Changes) -> Changes:
    """A new formula may use more features than were asked for."""
    data, formula = scene.data, changes.get("data.formula")
    if isinstance(data, FormulaData) and data.features and isinstance(formula, str):
        # A formula that cannot be read is explained when its data is loaded.
        with contextlib.suppress(InputError):
            return {"data.features": max(data.features, read_formula(formula).features)}
    return {}


def _ranges_cleared(scene: Scene, changes: Changes) -> Changes:
    """Values that were chosen for one swept setting, or for one feature's axis, suit no other."""
    cleared: Changes = {}
    edits_a_panel = any(key.startswith("panels.") for key in changes)
    for panel, settings in scene.panels.items() if edits_a_panel else ():
        declared = settings.declared()
        for name, setting in declared.items():
            old = getattr(settings, name)
            is_axis = setting.picks in ("feature", "features", "parameter", "model parameter")
            if is_axis and changes.get(f"panels.{panel}.{name}", old) != old:
                axis = {"y_range", "y_label"} if name == "up" else {"x_range", "x_label"}
                ranges = declared.keys() & {"values", f"{name}_low", f"{name}_high", *axis}
                cleared |= {f"panels.{panel}.{it}": declared[it].default for it in ranges}
    return cleared


def stale_settings(scene: Scene, dataset: Dataset) -> Changes:
    """Defaults for the settings that name a feature, class or criterion which this data lacks."""
    names = {"feature": {column.name for column in dataset.columns}, "class": set(dataset.classes)}
    changes: Changes = {}
    criteria = "auto", *CRITERIA[dataset.task]
    for panel, settings in scene.panels.items():
        if any(map(_DATA_SHAPE.fullmatch, settings.changes)):
            continue  # Its features and classes may be other ones.
        for key, value in settings.changes.items():
            if key.endswith(".criterion") and value not in criteria:
                changes[own_key(panel, key)] = "auto"
        for name, declared in settings.declared().items():
            value = getattr(settings, name)
            if declared.picks in names and value not in {declared.default, *names[declared.picks]}:
                changes[f"panels.{panel}.{name}"] = declared.default
            elif declared.picks == "features" and not names["feature"].issuperset(value):
                kept = tuple(it for it in value if it in names["feature"])
                changes[f"panels.{panel}.{name}"] = kept
        probes = settings.probes() if isinstance(settings, ProbedSettings) else ()
        for name in (probe.name for probe in probes):
            if not all(
                _fits(entry, {"row", *names["feature"]}) for entry in getattr(settings, name)
            ):
                changes[f"panels.{panel}.{name}"] = ()
        if isinstance(settings, SlicedSettings) and read_place(settings.held, dataset).ignored:
            changes[f"panels.{panel}.held"] = ()
    for index, model in enumerate(scene.models):
        if getattr(model, "criterion", "auto") not in criteria:
            changes[f"models.{index}.criterion"] = "auto"
    return changes


def _fits(entry: str, features: set[str]) -> bool:
    """Whether a probe's entry is a bare value or names a feature, whose name may hold a "="."""
    names = [entry[:cut].strip() for cut, character in enumerate(entry) if character == "="]
    return not names or not features.isdisjoint(names)
