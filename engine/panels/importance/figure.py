"""Importance: sorted bars, one plot for each measure."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Dataset
from engine.panels.importance.baselines import Coefficients, TrueImportance
from engine.panels.importance.settings import ImportanceSettings
from engine.plotting.common import error_bars, inner_axis, one_bar
from engine.plotting.marks import Axis, Bars, Figure, Key, Line, Mark, Plot, Spot, Subplots
from engine.rounding import round_up
from engine.runtime.panel import Instance, Panel, View
from engine.stats.importance import IMPORTANCE_KEYS, Importance, Shuffling
from engine.stats.staged import StagedFit, StagedResults
from engine.wording import joined, short

_MARGIN_EMS, _THICK_EMS = 8, 0.4
_FEWEST_ROWS = 5
"""With fewer features, the bars keep the thickness that they would have with this many."""


@dataclass(frozen=True, eq=False)
class _Set:
    """One bar for each feature."""

    name: str
    colour: str
    values: Floats
    se: Floats | None = None
    opacity: float = 1.0


def _shuffling(settings: ImportanceSettings, dataset: Dataset) -> Shuffling:
    return Shuffling(settings.scored == "members", settings.rows)


def _extras(panel: Instance[ImportanceSettings]) -> list[Coefficients | TrueImportance]:
    settings = panel.settings
    studies: list[Coefficients | TrueImportance] = []
    if settings.linear:
        studies.append(Coefficients(panel.dataset, panel.scene.seed))
    if settings.truth:
        studies.append(_truth(panel))
    return studies


def _truth(panel: Instance[ImportanceSettings]) -> TrueImportance:
    return TrueImportance(
        panel.dataset, panel.scene.seed, _shuffling(panel.settings, panel.dataset)
    )


def _importance(result: StagedResults) -> Importance:
    return result[Shuffling]


def _numbers(result: StagedResults) -> dict[str, Any]:
    return _importance(result).numbers()


def _figure(view: View[ImportanceSettings, StagedResults]) -> Figure:
    settings, dataset = view.settings, view.dataset
    results = [_importance(one.result) for one in view.series]
    notes = list(dict.fromkeys(note for result in results for note in result.notes))
    measures = _measures(view, settings)
    if not measures:
        return Figure(note=" ".join(notes) or "Shuffling the features…")
    if settings.measure == "impurity" and any(result.impurity.any() for result in results):
        notes = []  # They are about shuffling.

    # An ensemble's ranking is steadier than a lone tree's, so it sets the order.
    sets = next(iter(measures.values()))
    steady = [one.name for one in view.series if hasattr(one.model, "n_estimators")]
    leader = next((bars for bars in sets if bars.name in steady), sets[0])
    order = np.argsort(-leader.values, kind="stable")
    per_row = max(1.25, 0.42 * max(map(len, measures.values())))
    room = max(3, int((view.look.height - _MARGIN_EMS) / per_row))
    # In a file it cannot be clicked, and earns its room only by showing a long tail.
    has_strip = len(order) > (room if view.look.live else 3 * room)
    if has_strip:
        room = max(3, int((view.look.height - 10.5) / per_row))
    first = min(settings.first - 1, max(0, len(order) - room))
    shown = order[first : first + room]

    names = tuple((-float(row), dataset.columns[feature].name) for row, feature in enumerate(shown))
    y_axis = Axis(0.5 - len(shown), 0.5, ticks=names, link="features", follows=True)
    plots = [
        _plot(label, sets, shown, inner_axis(y_axis, place), view)
        for place, (label, sets) in enumerate(measures.items())
    ]
    layout = Subplots((tuple(plots),))
    if len(shown) < len(order):
        ranks = f"Ranks {first + 1:,} to {first + len(shown):,} of {len(order):,}"
        if has_strip:
            overview = Subplots(((_overview(leader, order, first, len(shown), view),),))
            layout = Subplots(((layout,), (overview,)), heights=(room * per_row, 1.8))
            ranks += "; click the strip" if view.look.live else "; the strip has all"
        notes.insert(0, f"{ranks}.")
    notes.insert(0, _shuffling_note(view) if "shuffled" in next(iter(measures)) else "")
    if "coefficient" in measures:
        notes += _coefficient_notes(dataset)
    keys = {
        bars.name: Key(bars.name, bars.colour, "fill", bars.opacity)
        for sets in measures.values()
        for bars in sets
    }
    return Figure(layout, tuple(keys.values()), note=" ".join(filter(None, notes)))


def _coefficient_notes(dataset: Dataset) -> Iterator[str]:
    if dataset.classes:
        yield "Linear has a ridge penalty, which spreads the weight that a lasso gathers."
    if len(dataset.classes) > 2:
        yield "Among several classes, a coefficient has a size but no sign."
    elif any(column.kind == "category" for column in dataset.columns):
        yield "A category's coefficient has a size but no sign."


def _measures(
    view: View[ImportanceSettings, StagedResults], settings: ImportanceSettings
) -> dict[str, list[_Set]]:
    """The sets of bars that can be drawn, by their axis label."""
    theme, dataset = view.look.theme, view.dataset
    found = [(one, _importance(one.result)) for one in view.series]
    shuffled = [
        _Set(one.name, one.colour, its.permutation.mean, its.permutation.se) for one, its in found
    ]
    if truth := settings.truth and view.extra(_truth(view)):
        shuffled.append(
            _Set("truth", theme.ink, truth.measures["truth"], truth.measures["truth_se"])
        )
    shuffled = [bars for bars in shuffled if not np.isnan(bars.values).all()]
    gains = [_Set(one.name, one.colour, its.impurity) for one, its in found]
    gains = [bars for bars in gains if not np.isnan(bars.values).all()]
    measures = {}
    if settings.measure != "impurity" or not gains:
        of_classes = "error rate" if settings.scored == "members" else "Brier score"
        loss = of_classes if dataset.classes else "squared error"
        measures[f"rise in {loss} when shuffled"] = shuffled
    if settings.measure != "permutation" or not shuffled:
        measures["impurity decrease"] = gains
    if lines := settings.linear and view.extra(Coefficients(dataset, view.scene.seed)):
        measures["coefficient"] = [
            _Set("linear coefficient", theme.muted, lines.measures["linear"], opacity=0.5),
            _Set("lasso coefficient", theme.warning, lines.measures["lasso"]),
        ]
    return {label: sets for label, sets in measures.items() if sets}


def _plot(
    label: str,
    sets: list[_Set],
    shown: Ints,
    y_axis: Axis,
    view: View[ImportanceSettings, StagedResults],
) -> Plot:
    theme, marks, spots = view.look.theme, list[Mark](), []
    thickness = 0.76 * min(1.0, len(shown) / _FEWEST_ROWS) ** 0.5 / len(sets)
    is_thick = thickness * (view.look.height - _MARGIN_EMS) / len(shown) > _THICK_EMS
    low = high = 0.0
    for place, bars in enumerate(sets):
        middle = -np.arange(len(shown)) - (place - (len(sets) - 1) / 2) * thickness
        margin = np.zeros_like(bars.values) if bars.se is None else 2 * np.fmax(bars.se, 0.0)
        low, high = min(low, (bars.values - margin).min()), max(high, (bars.values + margin).max())
        values, margin = bars.values[shown], margin[shown]
        bottom, top = middle - 0.46 * thickness, middle + 0.46 * thickness
        sides = np.minimum(values, 0), np.maximum(values, 0), bottom, top
        marks.append(Bars(*sides, bars.colour, opacity=bars.opacity, leaves_ghost=True))
        if margin.any():
            whiskers = error_bars(middle, values, margin, theme.ink)
            marks.append(Line(whiskers.y, whiskers.x, theme.ink, 0.8, opacity=0.55))
            if is_thick:  # Ink is lost on a dark bar, but paper would hollow out a thin one.
                within = whiskers.y.clip(*(side.repeat(3) for side in sides[:2]))
                marks.append(Line(within, whiskers.x, theme.paper, 0.8, opacity=0.8))
    marks.append(Line(np.zeros(2), np.array([y_axis.low, y_axis.high]), theme.muted, 0.7))
    reach = round_up(1.02 * max(high, -low))
    left = -round_up(-low / reach * 10) * reach / 10 if low < -0.004 * reach else 0.0
    right = round_up(max(1.02 * high, 0.1 * reach)) if label != "impurity decrease" else 1.02
    for row, feature in enumerate(shown):
        lines = [view.dataset.columns[feature].name, *(_reading(bars, feature) for bars in sets)]
        spots.append(Spot((left, right, -row - 0.5, 0.5 - row), "\n".join(lines)))
    return Plot(
        label, Axis(left, right, label, grid=True), y_axis, tuple(marks), spots=tuple(spots)
    )


def _reading(bars: _Set, feature: int) -> str:
    reading = f"{bars.name}: {short(bars.values[feature])}"
    if bars.se is None or not np.isfinite(bars.se[feature]):
        return reading
    return f"{reading} ± {short(2 * bars.se[feature])}"


def _overview(
    bars: _Set, order: Ints, first: int, count: int, view: View[ImportanceSettings, StagedResults]
) -> Plot:
    """Every feature's bar in small, with the ranks on show picked out."""
    heights = np.maximum(bars.values[order], 0.0)
    heights, ranks = heights / (heights.max() or 1.0), np.arange(len(order), dtype=float)
    marks = (
        one_bar((first, first + count, 0, 1), view.look.theme.muted, 0.2),
        Bars(ranks, ranks + 1.0, np.zeros(len(order)), np.maximum(heights, 0.04), bars.colour),
    )
    step = max(1, len(order) // 100)
    spots = tuple(
        Spot(
            (rank, rank + step, 0.0, 1.0),
            f"{rank + 1:,}. {view.dataset.columns[order[rank]].name}",
            click={view.key("first"): max(1, rank + 1 - count // 2)},
        )
        for rank in range(0, len(order), step)
    )
    x_axis = Axis(0.0, len(order), follows=True)
    return Plot("overview", x_axis, Axis(0.0, 1.0), marks, framed=False, spots=spots)


def _shuffling_note(view: View[ImportanceSettings, StagedResults]) -> str:
    """Which rows were shuffled, and what the whiskers are."""
    dataset, names = view.dataset, defaultdict(list)
    unseen = len(_shuffling(view.settings, dataset).source(dataset).y)
    for one in view.series:
        found = _importance(one.result)
        if np.isnan(found.permutation.mean).all():
            continue
        if (rows := found.permutation.rows) is None:
            way = f"tree by tree on {found.unseen} rows, with no interval"
        elif dataset.truth:
            way = f"on {rows:,} fresh rows; 95% intervals"
        else:
            share = f"{rows:,} of {unseen:,}" if rows < unseen else f"{rows:,}"
            way = f"on {share} {found.unseen} rows; 95% intervals"
        names[way].append(one.name)
    if len(names) == 1:
        return f"Scored {next(iter(names))}."
    return " ".join(f"{joined(models, 'and')}: {way}." for way, models in names.items())


PANEL = Panel(StagedFit.of, _figure, _numbers, IMPORTANCE_KEYS, _extras, _shuffling)
