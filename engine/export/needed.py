"""The part of a scene that a figure needs, which is all that it may pass on to its readers."""

import math
from dataclasses import replace

from engine.data.probes import placed_probes
from engine.export.request import Request
from engine.plotting.theme import Look, load_theme
from engine.scene.edits import changed, value_at
from engine.scene.scene import Changes, Scene


def needed_scene(request: Request) -> Scene:
    """For a figure of one panel: that panel, and of other panels' probes just what it marks."""
    if not request.panel:
        return request.shown
    outcome = request.outcome()
    scene = outcome.scene
    plots = outcome.figure(request.panel, Look(load_theme(), live=False)).layout.plots()
    # A probe that is drawn has a handle.
    marked = {feature for plot in plots if plot.handles for feature in plot.features}
    panels = {request.panel: scene.panels[request.panel]}
    pinned = scene.pinned and scene.pinned.model_copy(
        update={"panels": {name: it for name, it in scene.pinned.panels.items() if name in panels}}
    )
    update = {"about": "", "panels": panels, "layout": None, "maximised": "", "pinned": pinned}
    alone = scene.model_copy(update=update)
    places: Changes = {}
    dataset = outcome.numbers[request.panel].panel.dataset
    for probe in placed_probes(scene, dataset) if marked else ():
        owners = [key.split(".")[1] for key in probe.keys]
        if request.panel in owners:
            continue
        key, owner = probe.keys[0], owners[0]
        places[f"panels.{owner}.kind"] = scene.panels[owner].kind
        if probe.is_selected:
            continue
        if probe.ignored or not probe.values.keys() <= marked:
            seen = {at: probe.point[at] for at in marked if not math.isnan(probe.point[at])}
            places |= replace(probe, keys=(key,), placed={}, row=None).moved(seen)
        else:
            places[key] = value_at(scene, key)
    return changed(alone, places)
