"""The confusion matrix. Each cell has a stripe for each model, so that counts lie side by side."""

import functools
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from engine.arrays import Ints
from engine.panels.errors.class_study import ClassErrors, Decisions
from engine.panels.errors.settings import ErrorsSettings
from engine.plotting.common import one_bar
from engine.plotting.marks import Axis, Bars, Mark, Plot, Spot, Text
from engine.runtime.panel import Series, View
from engine.wording import beginning, counted, told_apart

_LINE, _DIGIT = 1.1, 0.6
"""In ems."""
_MOST_CLASSES, _FEWEST_LETTERS = 24, 4
_PALEST, _DEEPEST = 0.07, 0.53


def confusion_plot(
    view: View[ErrorsSettings, ClassErrors],
    decided: Mapping[int, Decisions],
    width: float,
    height: float,
) -> Plot:
    """With too little room, in ems: only the best model, and only its most confused classes."""
    theme, series, classes = view.look.theme, view.series, view.dataset.classes
    width, height = width - 6, height - (5.5 if len(classes) < 5 else 9)
    if len(series) * len(classes) * _LINE > height:
        series = [min(series, key=lambda one: one.result.scored.full.value)]
    first = decided[series[0].index]
    digits = len(f"{first.confusion.max():,}")
    most = int(min(height / _LINE, width / (_DIGIT * digits + 0.2), _MOST_CLASSES))
    place_of = _places(first.confusion, series[0].result.label, max(most, 3))
    count = int(place_of.max()) + 1
    members = [np.flatnonzero(place_of == place) for place in range(count)]
    names = [classes[it[0]] if len(it) == 1 else f"{len(it):,} others" for it in members]
    stripe = min(height / count / len(series), width / count / (_DIGIT * digits))
    size = float(np.clip(5.0 * stripe, 8.5, 14.0))
    marks, spots, pooling = list[Mark](), [], np.eye(count, dtype=int)[place_of]
    if count > 4:
        left, bottom = np.indices((count, count), float).reshape(2, -1)
        marks.append(Bars(left, left + 1, bottom, bottom + 1, None, theme.faint))
    gap = 0.05 if len(series) > 1 else 0.025
    tall = (1 - 2 * gap) / len(series)

    def rows_of(one: Series[ClassErrors], actual: Ints, answered: Ints) -> Ints:
        """The numbers of a cell's rows, the worst first."""
        scored, answers = one.result.scored, decided[one.index].answers
        inside = np.flatnonzero(np.isin(scored.rows.y, actual) & np.isin(answers, answered))
        worst_first = inside[np.argsort(-scored.losses[inside], kind="stable")]
        return view.dataset.row_numbers[scored.places[worst_first]]

    for order, one in enumerate(series):
        matrix = pooling.T @ decided[one.index].confusion @ pooling
        for (actual, answer), rows in np.ndenumerate(matrix):
            if not rows and count > 4:
                continue
            share, is_right = rows / max(matrix[actual].sum(), 1), actual == answer
            top = count - actual - gap - order * tall
            extent, middle = (
                (answer + gap / 2, answer + 1 - gap / 2, top - tall, top),
                top - tall / 2,
            )
            # The power keeps a few mistakes visible beside a full diagonal.
            marks.append(one_bar(extent, one.colour, _PALEST + _DEEPEST * share**0.7))
            # Among pooled classes, a count would mix right answers with wrong ones.
            if not (is_right and len(members[actual]) > 1):
                text = Text(answer + 0.5, middle, f"{rows:,}", theme.ink if rows else theme.muted)
                marks.append(replace(text, size=size, bold=is_right, fit=1))
            words = f"{one.name}: {counted(int(rows), 'row')}\nactual: {names[actual]}"
            words += f"\npredicted: {names[answer]}, for {share:.1%} of them"
            chosen = functools.partial(rows_of, one, members[actual], members[answer])
            spots.append(Spot(extent, words, rows=chosen if rows else None))
    ticks = tuple((place + 0.5, name) for place, name in enumerate(names))
    across = Axis(0, count, "predicted", ticks=ticks, levels=tuple(range(count)), follows=True)
    # The rows spell the names out, so the columns need not stand theirs on end.
    if (letters := int((width - 3) / count / _DIGIT)) >= _FEWEST_LETTERS:
        cut = told_apart(names, functools.partial(beginning, most=letters))
        short = tuple((at, name) for (at, _), name in zip(ticks, cut, strict=True))
        across = replace(across, ticks=short, full_ticks=ticks)
    down = tuple((count - at, name) for at, name in ticks)
    up = Axis(0, count, f"actual {view.dataset.target}", ticks=down, follows=True)
    right = ", ".join(f"{decided[one.index].accuracy:.1%}" for one in series)
    best_of = f", best of {len(view.series)}" * (len(view.series) > 1)
    alone = series[0] if len(series) == 1 else None
    return Plot(
        "confusion",
        across,
        up,
        tuple(marks),
        alone.name + best_of if alone else "Confusion",
        f"{right} right · no skill {first.shares.max():.1%}",
        alone.colour if alone else None,
        spots=tuple(spots),
    )


def _places(matrix: Ints, label: int, most: int) -> Ints:
    """Each class's row and column. Past so many, all but the most confused share the last."""
    if len(matrix) <= most:
        return np.arange(len(matrix))
    confused = matrix.sum(axis=0) + matrix.sum(axis=1) - 2 * matrix.diagonal()
    confused[label] = confused.max() + 1
    places = np.full(len(matrix), most - 1)
    places[np.sort(np.argsort(-confused, kind="stable")[: most - 1])] = np.arange(most - 1)
    return places
