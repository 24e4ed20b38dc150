"""The effects panel: curves along each of some features, or two of them as a map."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.data.grid import Grid
from engine.panels.effects.requests import effects_study, selection_studies
from engine.panels.effects.shared import EffectsView, drawn_rows, feature_axis, predicted_name
from engine.panels.effects.study import EFFECT_KEYS, FoundEffects
from engine.panels.effects.tiles import Tiles
from engine.plotting.common import finite_range, in_rows, inner_axis, padded, point_size
from engine.plotting.marks import Figure, Plot, Points, RowPlaces, Scale, Subplots
from engine.plotting.slices import row_places
from engine.plotting.surfaces import surface
from engine.runtime.panel import Panel
from engine.wording import shortened

_NAME_LETTERS = 40


def _figure(view: EffectsView) -> Figure:
    figure = _maps(view) if view.settings.view == "map" else Tiles(view).figure()
    return replace(figure, note=" ".join([*_notes(view), figure.note]).strip())


def _maps(view: EffectsView) -> Figure:
    """One for each model, on one colour scale. The rows show where it rests on any data."""
    dataset, look, found = view.dataset, view.look, view.series[0].result
    shown = [(str(one.index), one.name, one.colour, one.result.curves) for one in view.series]
    if found.truth and view.settings.truth:
        shown.insert(0, ("truth", "Truth", look.theme.ink, found.truth))
    maps = np.array([curves.map for *_, curves in shown])
    scale = Scale(*padded(*finite_range(maps), 0.0), "viridis", predicted_name(view))
    grid = Grid.over(dataset, tuple(found.features))
    axes = [
        replace(feature_axis(dataset, feature), link=link)
        for feature, link in zip(grid.features, "xy", strict=True)
    ]
    across = max(
        range(1, len(shown) + 1),
        key=lambda n: min((look.width - 9) / n, look.height / math.ceil(len(shown) / n) - 5),
    )
    numbers, x = drawn_rows(dataset)
    places = row_places(dataset, grid, axes, x)
    size = point_size(len(x), min(5.0, look.width / across / 5))
    rows = Points(places[0], places[1], "#ffffff", size, opacity=0.3)
    plots = [
        Plot(
            f"map {key}",
            axes[0],
            inner_axis(axes[1], at % across),
            (surface(maps[at], grid, axes, scale), rows),
            name,
            title_colour=colour,
            features=grid.features,
            rows=RowPlaces(numbers, *places),
        )
        for at, (key, name, colour, _) in enumerate(shown)
    ]
    return Figure(Subplots(in_rows(plots, across)), scale=scale)


def _notes(view: EffectsView) -> Iterator[str]:
    dataset, settings = view.dataset, view.settings
    if settings.view == "ale":
        name, rows = "Accumulated local effects (ALE)", {view.series[0].result.ale_rows}
    else:
        some = slice(-1, None) if settings.view == "map" else slice(None)
        name = "Partial dependence"
        rows = {count for one in view.series for count in one.result.averaged_rows[some]}
    name += f" of {shortened(predicted_name(view), _NAME_LETTERS)}"
    if rows <= {1, dataset.training_rows}:
        yield f"{name}."
    else:
        yield f"{name}, on {' to '.join(f'{it:,}' for it in sorted({min(rows), max(rows)}))} rows."
    if len(view.series[0].result.features) < len(dataset.columns) and not settings.features:
        yield f"The top features of {len(dataset.columns):,}."
    for one in view.series:
        if one.result.members < one.model.size:
            yield f"{one.name}: first {one.result.members:,} of {one.model.size:,}."


PANEL = Panel(effects_study, _figure, FoundEffects.numbers, EFFECT_KEYS, selection_studies)
