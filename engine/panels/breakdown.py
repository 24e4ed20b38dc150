"""Bias², variance and noise: stacked along a feature, and as one bar for each model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.plotting.common import one_bar
from engine.plotting.marks import Axis, Band, Key, Line, Mark, Plot, Spot, Text
from engine.plotting.theme import Look, Theme
from engine.rounding import round_up
from engine.runtime.panel import Series, View
from engine.scene.adapted_models import AdaBoost
from engine.stats.decomposition import Totals
from engine.stats.full_error import latest_no_skill, unskilled_notes
from engine.stats.slice_fits import Refitted
from engine.wording import THIS_MODEL, short

_SHORTEST_BAR, _MARGINS = 2.5, 10.0
"""In ems. The totals line up with the plots above, between an axis and the curves' names."""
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
    along = (drawn.bias2_at, drawn.variance_at) if result.binned is None else result.binned
    terms = [
        Term("bias²" if result.truth else "bias² + noise", scored.bias2, scored.bias2_se, along[0]),
        Term("variance", scored.variance, scored.variance_se, along[1]),
    ]
    if scored.noise and drawn.noise_at is not None:
        terms.append(Term("noise", scored.noise, scored.noise_se or 0.0, drawn.noise_at))
    return terms


def terms_text(result: Refitted, dataset: Dataset) -> str:
    """For a model's heading. A table's leads with the figure by which models are ranked."""
    scored, ranking = result.scored, result.ranking
    variance = f"variance {short(scored.variance)}"
    if result.truth:
        return f"bias² {short(max(scored.bias2, 0.0))} · {variance}"
    full = f"{error_text(ranking.error, dataset)} · " if np.isfinite(ranking.error) else ""
    return f"{full}{variance} ({ranking.set_size:,} rows)"


def error_text(error: float, dataset: Dataset) -> str:
    """A model's error, to be read at a glance: for numbers, in the target's own units."""
    text = f"Brier {short(error)}" if dataset.classes else f"RMSE {short(np.sqrt(error))}"
    return text if dataset.truth else f"{text} on all rows"


def refit_notes(view: View[Any, Any]) -> list[str]:
    """Which models have no skill, said once for them all, and on a table what the refits are."""
    # The first few repeats leave any model's skill in doubt, which is no fault of the model.
    rankings = {} if view.is_rough else {one.name: one.result.ranking for one in view.series}
    shared = (note for note in view.series[0].result.notes if not note.startswith(THIS_MODEL))
    notes = [*unskilled_notes(rankings, view.dataset), *shared]
    if view.dataset.classes and any(isinstance(one.model, AdaBoost) for one in view.series):
        notes.insert(0, "AdaBoost's probabilities stay far from 0 and 1, which counts as bias.")
    return notes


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


def totals_plot(series: list[Series[Refitted]], dataset: Dataset, look: Look) -> Plot:
    """A stacked bar for each model, between its name and its sum; and one for no skill."""
    theme, marks, spots = look.theme, list[Mark](), []
    largest = max(np.nan_to_num([one.result.scored.error for one in series]))
    width = max(look.width - _MARGINS, look.width / 2)
    name_ems = min(0.6 * max(7, *(len(one.name) for one in series)) + 0.8, look.width / 4)
    wordings = list(zip(*(_wordings(one.result, dataset, largest) for one in series), strict=True))
    for sums in wordings:
        bar_ems = max(width - name_ems - 0.46 * max(map(len, sums)) - 1.5, 2.0)
        if bar_ems >= _SHORTEST_BAR:
            break
    em = round_up(largest) / bar_ems
    name_room = (name_ems - 0.5) * em
    for row, (one, text) in enumerate(zip(series, sums, strict=True)):
        left, y = 0.0, -float(row)
        for term in terms_of(one.result):
            end = left + max(np.nan_to_num(term.total), 0.0)
            colour = term.colour(one.colour, theme)
            marks.append(one_bar((left, end, y - 0.32, y + 0.32), colour, _OPACITY[term.name]))
            error = f" ± {short(2 * term.error, term.total)} (95% interval)"
            error *= bool(term.error > 1e-9 * abs(term.total))
            spots.append(
                Spot((left, end, y - 0.5, y + 0.5), f"{term.name} {short(term.total)}{error}")
            )
            left = end
        marks += [
            Text(0, y, one.name, one.colour, (1, 0.5), bold=True, offset=(-5, 0), fit=name_room),
            Text(left, y, text, theme.ink, (0, 0.5), offset=(5, 0)),
        ]
    no_skill = series[0].result.ranking.no_skill
    says_full = sums == wordings[0] != wordings[1] and not dataset.classes
    beside = f" · {error_text(no_skill, dataset)}" if says_full else ""
    if dataset.split == "time":
        no_skill = latest_no_skill(dataset)
    marks += _no_skill_row(no_skill, beside, -len(series), bar_ems * em, theme)
    x_axis = Axis(
        -name_ems * em, (width - name_ems) * em, link="total", follows=True, quantity="error"
    )
    y_axis = Axis(-0.5 - len(series), 0.5, follows=True)
    return Plot("totals", x_axis, y_axis, tuple(marks), framed=False, spots=tuple(spots))


def _no_skill_row(error: float, beside: str, y: int, room: float, theme: Theme) -> list[Mark]:
    """It may be far longer than the models' bars, and is then cut short at an arrow."""
    end, text = min(np.nan_to_num(error), room), "→ " * bool(error > room) + short(error) + beside
    return [
        Text(0, y, "no skill", theme.muted, (1, 0.5), offset=(-5, 0)),
        Line(np.array([0.0, end]), np.full(2, float(y)), theme.muted, 1.2, "dashed"),
        Text(end, y, text, theme.muted, (0, 0.5), offset=(5, 0)),
    ]


def _wordings(result: Refitted, dataset: Dataset, like: float) -> tuple[str, ...]:
    """What is written after a model's bar, in ever fewer words."""
    added, ranking = _sum_text(terms_of(result), result.scored, like), result.ranking
    size = f" at {ranking.set_size:,} rows" if ranking.set_size else ""
    full = f" · {error_text(ranking.error, dataset)}" if size and np.isfinite(ranking.error) else ""
    return added + size + full, added + size, added, short(result.scored.error, like)


def _sum_text(terms: list[Term], scored: Totals, like: float) -> str:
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
