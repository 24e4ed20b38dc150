"""Tuning: every trial as a point or a cell, above a table of the best. A click adopts one."""

import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import RARE
from engine.errors import NotApplicable
from engine.panels.tuning.leaderboard import (
    LINE_EMS,
    Leaderboard,
    ModelSearch,
    TuningView,
    one_word,
)
from engine.panels.tuning.search_space import Range
from engine.panels.tuning.settings import TuningSettings
from engine.panels.tuning.study import TUNING_KEYS, Evaluation, Search, SearchResult
from engine.plotting.common import finite_range, in_rows, inner_axis, padded, point_size
from engine.plotting.marks import (
    Axis,
    Bars,
    Figure,
    Image,
    Key,
    Line,
    Mark,
    Plot,
    Points,
    Scale,
    Spot,
    Subplots,
    Text,
)
from engine.plotting.page.ticks import share_of, value_of
from engine.plotting.transforms import named_once
from engine.runtime.panel import Instance, Panel
from engine.stats.scores import misfit_notes, skill_notes
from engine.wording import joined, setting_text

Size = tuple[float, float]

_LEAST_PLOT = 6.0, 7.5
"""The width and height, in ems, below which a plot is not worth drawing."""
_COLOURS = ("#fdf6d8", "#bfe0b4", "#62b6b7", "#3a7cae", "#303a7a")
_ON_PALE, _ON_DEEP = "#1c2430", "#ffffff"


def _extras(panel: Instance[TuningSettings]) -> Iterator[Evaluation]:
    for place, model in enumerate(panel.scene.models):
        # The model's own search gives the reason.
        with contextlib.suppress(NotApplicable):
            folds = Search.of(panel, model).folds
            if not model.hidden:
                yield Evaluation.of(panel, model, folds, place)


def _figure(view: TuningView) -> Figure:
    look, theme = view.look, view.look.theme
    searches = [ModelSearch(one, view) for one in view.series]
    measure = searches[0].measure
    label = measure.label + " (%)" * measure.is_percent
    errors = np.concatenate([search.errors for search in searches])
    note = _note(searches, view)
    room = look.height - 3.0 - 1.2 * np.ceil(0.42 * len(note) / look.width)
    lines = max(2, min(6, int((0.42 * room / LINE_EMS - 2) / len(searches))))
    table = Leaderboard(searches, lines, (look.width - 5, room), view)
    size = look.width - 5, room - table.height
    keys, scale = [Key("settings in use", theme.accent, "diamond")], None
    if size[1] < _LEAST_PLOT[1]:
        lines = max(1, int((room / LINE_EMS - 2) / len(searches)))
        table = Leaderboard(searches, lines, (look.width - 1, room), view)
        return Figure(Subplots(((table.plot(),),)), tuple(keys), note=note)

    if view.settings.search == "heatmap":
        shades = _COLOURS[::-1] if measure.is_score else _COLOURS
        colours = Scale(*_colour_range(errors, measure.is_score), shades, label)
        plots = _tiled(searches, size, 1, lambda one, size, _: _heatmap(one, colours, size, view))
        # Cells that show their numbers need no colour bar.
        if not all(any(isinstance(mark, Text) for mark in plot.marks) for plot in plots.plots()):
            scale = colours
    else:
        in_use = [search.error_in_use for search in searches]
        low, high = finite_range(np.append(errors, in_use))
        # The baseline joins the axis only if the trials still get half of it.
        near = [it.baseline for it in searches if 2 * low - high <= it.baseline <= 2 * high - low]
        ends = padded(min([low, *near]), max([high, *near]), 0.14)
        y_axis = Axis(*ends, label, grid=True, link="error")
        most = max(len(search.trials.ranges) for search in searches)
        plots = _tiled(
            searches, size, most, lambda one, size, at: _scatters(one, y_axis, size, at, view)
        )
        keys = [Key("best", theme.ink, "ring")]  # The line "in use" names the diamond's colour.
    layout = Subplots(((plots,), (table.plot(),)), heights=(size[1] - 5, table.height))
    return Figure(layout, tuple(keys), scale, note)


def _note(searches: list[ModelSearch], view: TuningView) -> str:
    notes = ["Click a result to adopt it."] if view.look.live else []
    notes += misfit_notes(view.settings.measure, view.dataset)
    scores = {f"{one.series.name}'s best trial": one.trials.best.loss for one in searches}
    measure = searches[0].measure
    is_blunt = measure.loss == "mistakes" and searches[0].trials.baselines[1] < RARE
    ending = ". For a rare class, set Measure to AUC." if is_blunt else "."
    notes += skill_notes(scores, measure, view.dataset, ending)
    if unbeaten := [it.series.name for it in searches if it.is_unbeaten]:
        notes.append(f"{joined(unbeaten, 'and')}: no trial beats the settings in use.")
    intervals = []
    for search in searches:
        name, trials, best = search.series.name, search.trials, search.trials.best.loss
        if np.isfinite(best.se):
            ends = search.measure.interval_text(best, trials.test_variance)
            intervals.append(f"{name} {ends}" if len(searches) > 1 else ends)
    notes += [it for one in searches for it in (one.trials.refusal, one.trials.split_note) if it]
    if intervals:
        notes.append(f"95% interval of the best: {', '.join(intervals)}.")
    return " ".join(dict.fromkeys(notes))


def _tiled(
    searches: list[ModelSearch],
    size: Size,
    plots_each: int,
    draw: Callable[[ModelSearch, Size, int], Plot | Subplots],
) -> Subplots:
    """A cell for each model, in as many rows as make its plots largest."""

    def cell(rows: int) -> tuple[float, float]:
        return size[0] / math.ceil(len(searches) / rows), size[1] / rows

    rows = max(
        range(1, len(searches) + 1),
        key=lambda rows: min(cell(rows)[0] / plots_each, cell(rows)[1] - 5),
    )
    across = math.ceil(len(searches) / rows)
    cells = [
        replace(
            draw(search, cell(rows), place % across),
            title=search.series.name,
            subtitle=f"{search.scheme} · no skill: {search.error_text(search.trials.baselines[1])}",
            title_colour=search.series.colour,
        )
        for place, search in enumerate(searches)
    ]
    return Subplots(in_rows(cells, across))


def _scatters(
    search: ModelSearch, y_axis: Axis, size: Size, place: int, view: TuningView
) -> Subplots:
    """The validation error against each setting in turn."""
    count = min(len(search.trials.ranges), max(1, int(size[0] / _LEAST_PLOT[0])))
    plot_size = size[0] / count, size[1] - 5
    plots = [
        _scatter(search, which, inner_axis(y_axis, place + which), plot_size, view)
        for which in range(count)
    ]
    return Subplots((named_once(plots),))


def _scatter(search: ModelSearch, which: int, y_axis: Axis, size: Size, view: TuningView) -> Plot:
    theme, ranking, span = view.look.theme, search.trials.ranking, search.trials.ranges[which]
    x_axis = _setting_axis(span)
    if 0.46 * len(span.label) > size[0]:
        x_axis = replace(x_axis, label=one_word(span.label).capitalize(), quantity=span.label)
    x, y = np.array(search.trials.values, float)[:, which], search.errors
    dot = point_size(len(x), 6.0)
    best, used = ranking[:1], search.in_use
    ends = np.array([x_axis.low, x_axis.high])
    marks: list[Mark] = [
        Line(ends, np.full(2, search.baseline), theme.muted, 1.0, name="no skill"),
        Line(ends, np.full(2, search.error_in_use), theme.accent, 1.0, "dashed", name="in use"),
        Points(x, y, search.series.colour, dot, edge=theme.paper, opacity=0.8),
        Points(x[best], y[best], theme.ink, 12.0, "ring"),
        Points(x[used], y[used], theme.accent, 8.0, "diamond", theme.paper),
    ]
    spots = [
        search.spot(at, (*_around(x_axis, x[at], size[0]), *_around(y_axis, y[at], size[1])))
        for at in reversed(ranking)
    ]
    key = f"{search.series.index} {span.name}"
    return Plot(key, x_axis, y_axis, tuple(marks), spots=tuple(spots))


def _around(axis: Axis, value: float, ems: float) -> tuple[float, float]:
    """Half an em to either side, on an axis so many ems long."""
    middle, reach = float(share_of(axis, value)), 0.5 / max(ems, 1.0)
    return value_of(axis, middle - reach), value_of(axis, middle + reach)


def _setting_axis(span: Range) -> Axis:
    if span.log and span.high >= 10 * span.low:
        low, high = np.exp(padded(np.log(span.low), np.log(span.high), 0.08))
        return Axis(low, high, span.label, "log", follows=True)
    low, high = padded(span.low, span.high, 0.08)
    return Axis(low, high, span.label, "whole" if span.whole else "number", follows=True)


def _colour_range(errors: Floats, is_score: bool) -> tuple[float, float]:
    """The worst fifth share the deepest colour, so that the good ones can be told apart."""
    known = errors[np.isfinite(errors)]
    shares = (0.2, 1.0) if is_score else (0.0, 0.8)
    low, high = np.quantile(known, shares).tolist() if len(known) else (0.0, 0.0)
    return (low, high) if high > low else padded(*finite_range(errors), 0.0)


def _heatmap(search: ModelSearch, scale: Scale, size: Size, view: TuningView) -> Plot:
    """The first setting runs up, and the second across. A lone setting runs across."""
    trials = search.trials
    ticks = [sorted(set(values)) for values in zip(*trials.values, strict=True)]
    named = [[setting_text(value) for value in values] for values in ticks]
    axes = [
        Axis(-0.5, len(names) - 0.5, span.label, ticks=tuple(enumerate(names)), follows=True)
        for span, names in zip(trials.ranges, named, strict=True)
    ]
    x_axis, y_axis = axes[-1], axes[0] if len(axes) > 1 else Axis(-0.5, 0.5, ticks=())
    cells = search.errors.reshape(-1, len(ticks[-1]))
    y, x = np.divmod(np.arange(cells.size, dtype=float), cells.shape[1])
    marks: list[Mark] = [
        Image(cells, (x_axis.low, x_axis.high, y_axis.low, y_axis.high), scale, label=scale.label)
    ]
    texts = {trial: search.error_text(trials.losses[1, trial]) for trial in trials.ranking}
    needed = 0.5 + 0.42 * max(map(len, texts.values()), default=0)
    lettered = (size[0] - 4) / cells.shape[1] >= needed and (size[1] - 5) / len(cells) >= 1.1
    if lettered:
        along = (search.errors - scale.low) / (scale.high - scale.low)
        depth = 1 - along if search.measure.is_score else along
        for trial, text in texts.items():
            colour = _ON_DEEP if depth[trial] > 0.58 else _ON_PALE
            is_best = trial == trials.ranking[0]
            marks.append(Text(x[trial], y[trial], text, colour, size=8, bold=is_best))
    best, used, theme = trials.ranking[:1], search.in_use, view.look.theme
    aside = 0.4 if lettered else 0.0
    marks += [
        Bars(x[best] - 0.48, x[best] + 0.48, y[best] - 0.47, y[best] + 0.47, None, _ON_PALE),
        Points(x[used] - aside, y[used], theme.accent, 7.0, "diamond", theme.paper),
    ]
    spots: list[Spot] = [
        search.spot(trial, (x[trial] - 0.5, x[trial] + 0.5, y[trial] - 0.5, y[trial] + 0.5))
        for trial in trials.ranking
    ]
    return Plot(f"{search.series.index} heatmap", x_axis, y_axis, tuple(marks), spots=tuple(spots))


PANEL = Panel(Search.of, _figure, SearchResult.numbers, TUNING_KEYS, _extras)
