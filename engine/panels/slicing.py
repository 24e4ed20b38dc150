"""What tubes, mosaic and growth share: the slice that their settings ask for, and its notes."""

from dataclasses import replace
from typing import Any

from engine.data.grid import Grid
from engine.data.probes import read_place
from engine.data.slices import Slice
from engine.errors import InputError
from engine.learners.registry import learner_for
from engine.plotting.slices import others_note, unseen_note
from engine.runtime.panel import Instance, View
from engine.wording import listed


def slice_for(panel: Instance[Any], *axes: str) -> Slice:
    """`axes` are the settings that name its features."""
    settings, dataset = panel.settings, panel.dataset
    names = {panel.key(axis): getattr(settings, axis) for axis in axes}
    along = Slice.along(dataset, names, settings.reach)
    place = read_place(settings.held, dataset)
    if place.ignored:
        message = (
            f"Cannot hold {listed(place.ignored)}: the data has no such feature, value or row."
        )
        raise InputError(message, panel.key("held"))
    by_default = settings.others == "auto" and dataset.is_table and not settings.held
    averaged = (by_default or settings.others == "average") and len(dataset.columns) > len(axes)
    # A table's default range leaves outliers off, so a typed one may need more than it covers.
    typed = (settings.x_range, settings.y_range)[: len(axes)] if dataset.is_table else ()
    return replace(along, averaged=averaged, held=tuple(place.values.items()), ranges=typed)


def slice_notes(view: View[Any, Any], grid: Grid, target: tuple[float, float] | None) -> list[str]:
    """`target` is the range of the axis of predictions, if there is one."""
    dataset, seed, rows = view.dataset, view.scene.seed, len(grid.rows)
    sampled = {
        one.name: learner_for(one.model, dataset, seed).averaged_rows(rows, grid.cells)
        for one in view.series
        if grid.averages
    }
    notes = others_note(dataset, grid, sampled), unseen_note(dataset, grid, target)
    return [note for note in notes if note]
