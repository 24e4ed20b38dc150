"""Bias², variance and noise: stacked along a feature, and as one bar for each model."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.data.grid import LINE_POINTS
from engine.plotting.common import one_bar
from engine.plotting.marks import Axis, Band, Key, Mark, Plot, Spot, Text
from engine.plotting.theme import Look, Theme
from engine.rounding import round_up
from engine.runtime.panel import Series
from engine.stats.decomposition import Decomposition
from engine.stats.slice_fits import Refitted
from engine.wording import short

_BINS = 24
_OPACITY = {"bias²": 0.95, "bias² + noise": 0.95, "variance": 0.4, "noise": 0.25}


@dataclass(frozen=True, eq=False)
class Term:
    name: str
    total: float
    error: float
    along: Floats

    def colour(self, model_colour: str, theme: Theme) -> str:
        return theme.muted if self.name == "noise" else model_colour


def terms_of(result: Refitted) -> list[Term]:
    """The parts of the error in the order in which they are stacked."""
    drawn, scored = result.drawn, result.scored
    if scored.noise is None or drawn.noise_at is None:
        return [
            Term("bias² + noise", scored.bias2, scored.bias2_se, _binned(result, scored.bias2_at)),
            Term(
                "variance", scored.variance, scored.variance_se, _binned(result, scored.variance_at)
            ),
        ]
    terms = [
        Term("bias²", scored.bias2, scored.bias2_se, drawn.bias2_at),
        Term("variance", scored.variance, scored.variance_se, drawn.variance_at),
    ]
    if scored.noise > 0:
        terms.append(Term("noise", scored.noise, 0.0, drawn.noise_at))
    return terms


def _binned(result: Refitted, values: Floats) -> Floats:
    """The scored rows' `values`, averaged over stretches of the grid's feature or its levels.

    A stretch with no rows has no known error, so it gets NaN and is left blank.
    """
    assert result.rows is not None
    ticks, x = result.grid.ticks[0], result.rows.x[:, result.grid.features[0]]
    known = np.isfinite(x + values)
    count = int(np.clip(known.sum() // 16, 1, _BINS)) if len(ticks) == LINE_POINTS else len(ticks)
    edges = np.linspace(ticks[0], ticks[-1], count + 1)[1:-1]
    bins = np.digitize(x[known], edges)
    rows = np.bincount(bins, minlength=count)
    means = np.bincount(bins, values[known], count) / np.where(rows, rows, np.nan)
    return means[np.digitize(ticks, edges)]


def terms_text(result: Refitted) -> str:
    bias, scored = "bias²" if result.truth else "bias² + noise", result.scored
    return f"{bias} {short(max(scored.bias2, 0.0))} · variance {short(scored.variance)}"


def term_keys(terms: list[Term], theme: Theme) -> list[Key]:
    return [Key(t.name, t.colour(theme.ink, theme), "fill", _OPACITY[t.name]) for t in terms]


def stacked(
    x: Floats, terms: list[Term], heights: list[Floats], colour: str, theme: Theme
) -> list[Mark]:
    """Bands for the terms' `heights` along x. Noise, the same for every model, lies lowest."""
    floor, bands = np.zeros(len(x)), []
    for term, height in sorted(
        zip(terms, heights, strict=True), key=lambda pair: pair[0].name != "noise"
    ):
        top = floor + np.maximum(height, 0.0)
        bands.append(
            Band(x, floor, top, term.colour(colour, theme), _OPACITY[term.name], term.name, True)
        )
        floor = top
    return list(bands)


def stack_axis(series: list[Series[Refitted]], label: str) -> Axis:
    """High enough for all but the spikes at the edges."""
    tops = [np.nan_to_num(sum(term.along for term in terms_of(one.result))) for one in series]
    highest = max(np.sort(top)[int(0.96 * len(top))] for top in tops)
    return Axis(0.0, round_up(1.1 * highest), label, link="error")


def totals_plot(series: list[Series[Refitted]], look: Look) -> Plot:
    """A stacked bar for each model, between its name and the sum written out."""
    theme, marks, spots = look.theme, list[Mark](), []
    largest = max(np.nan_to_num([one.result.scored.error for one in series]))
    sums = [_sum_text(terms_of(one.result), one.result.scored, largest) for one in series]
    name_ems = min(0.6 * max(len(one.name) for one in series) + 0.8, look.width / 4)
    bar_ems = max(look.width - name_ems - 0.46 * max(map(len, sums)) - 1.5, 2.0)
    em = round_up(largest) / bar_ems
    name_room = (name_ems - 0.5) * em
    for row, (one, text) in enumerate(zip(series, sums, strict=True)):
        left, y = 0.0, -float(row)
        for term in terms_of(one.result):
            end = left + max(np.nan_to_num(term.total), 0.0)
            colour = term.colour(one.colour, theme)
            marks.append(one_bar((left, end, y - 0.32, y + 0.32), colour, _OPACITY[term.name]))
            error = f" ± {short(term.error, term.total)}" if term.error else ""
            spots.append(
                Spot((left, end, y - 0.5, y + 0.5), f"{term.name} {short(term.total)}{error}")
            )
            left = end
        marks += [
            Text(0, y, one.name, one.colour, (1, 0.5), bold=True, offset=(-5, 0), fit=name_room),
            Text(left, y, text, theme.ink, (0, 0.5), offset=(5, 0)),
        ]
    x_axis = Axis(-name_ems * em, (look.width - name_ems) * em, link="total", follows=True)
    y_axis = Axis(0.5 - len(series), 0.5, follows=True)
    return Plot("totals", x_axis, y_axis, tuple(marks), framed=False, spots=tuple(spots))


def _sum_text(terms: list[Term], scored: Decomposition, like: float) -> str:
    parts = [short(term.total, like) for term in terms]
    total = short(scored.error, like)
    shown = [
        float(text.replace(",", "").replace("−", "-").replace("–", "nan"))
        for text in (*parts, total)
    ]
    equals = "=" if np.isclose(sum(shown[:-1]), shown[-1], atol=0) else "≈"
    mistakes = scored.misclassification
    beside = "" if mistakes is None or np.isnan(mistakes) else f"   ({mistakes:.0%} wrong)"
    return f"{' + '.join(parts)} {equals} {total}{beside}"
