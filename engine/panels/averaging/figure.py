"""Variance against the number of things averaged, over the curve ρσ² + (1 − ρ)σ² / B."""

import numpy as np

from engine.data.gaussian import normal_cdf
from engine.panels.averaging.settings import AveragingSettings
from engine.panels.averaging.study import AVERAGING_KEYS, Averaged, Averaging, PureAveraging
from engine.plotting.common import error_bars, finite_range, unlabelled
from engine.plotting.marks import (
    HEAVY,
    Axis,
    Band,
    Figure,
    Key,
    Line,
    Mark,
    Plot,
    Points,
    Subplots,
    Text,
)
from engine.plotting.theme import Look, Theme
from engine.rounding import round_up
from engine.runtime.panel import Instance, Panel, Series, View
from engine.scene.models import Model
from engine.stats.samples import Effort
from engine.wording import short

_FORMULA = "ρσ² + (1 − ρ)σ² / B"
_REACH = 3.5
_EDGES = np.linspace(-_REACH, _REACH, 102)
_MOST_NORMALS = 500


def _study(panel: Instance[AveragingSettings], model: Model) -> Averaging | PureAveraging:
    settings = panel.settings
    if settings.form == "pure":
        return PureAveraging(settings.rho, settings.count, panel.scene.seed)
    effort = Effort.of(panel.dataset, settings.repeats)
    return Averaging(panel.dataset, model, panel.scene.seed, *effort)


def _figure(view: View[AveragingSettings, Averaged]) -> Figure:
    settings = view.settings
    if settings.form == "pure":
        return _pure(view.series[0].result, settings, view.look)
    theme, results = view.look.theme, [one.result for one in view.series]
    most = max(10, *(result.trees[-1] for result in results))
    marks = [
        mark
        for one in view.series
        for mark in _theory(one.result, one.name, one.colour, most, _summary(one))
    ]
    marks += [mark for one in view.series for mark in _measured(one, most, theme)]
    heights = np.concatenate(
        [[*(r.variance + 2 * r.variance_se), *r.variance, r.member_variance] for r in results]
    )
    y_axis = Axis(0.0, round_up(1.03 * finite_range(heights)[1]), "variance", grid=True)
    plot = Plot("variance", _size_axis(most, "members averaged, B", settings), y_axis, tuple(marks))
    has_formula = any(np.isfinite(result.floor) for result in results)
    keys = _curve_keys(theme, "measured, with 95% interval") * has_formula
    return Figure(Subplots(((plot,),)), tuple(keys), note=_note(view))


def _size_axis(most: int, label: str, settings: AveragingSettings) -> Axis:
    if settings.log_trees:
        return Axis(most**-0.025, most**1.025, label, "log", follows=True)
    return Axis(0.0, 1.025 * most, label, "whole", follows=True)


def _curve_keys(theme: Theme, measured: str = "measured") -> list[Key]:
    return [
        Key(measured, theme.ink, "circle"),
        Key(_FORMULA, theme.ink),
        Key("floor, ρσ²", theme.ink, "dashed"),
    ]


def _summary(one: Series[Averaged]) -> str:
    rho = one.result.rho
    return (
        f"{one.name}: ρ = {short(rho, max(abs(rho), 0.1) * 10)}" if np.isfinite(rho) else one.name
    )


def _theory(result: Averaged, label: str, colour: str, most: int, name: str = "") -> list[Mark]:
    """The formula, its floor, and between them the variance that more members would remove."""
    if not np.isfinite(result.floor):
        return []
    x = np.geomspace(1, most, 160)
    curve, floor = result.formula(x), np.full(len(x), result.floor)
    return [
        Band(x, floor, curve, colour, 0.1),
        Line(x[[0, -1]], floor[:2], colour, 1.2, "dashed", label=f"{label}, floor"),
        Line(x, curve, colour, HEAVY, label=f"{label}, formula", name=name),
    ]


def _measured(one: Series[Averaged], most: int, theme: Theme) -> list[Mark]:
    result, label = one.result, f"{one.name}, measured"
    if len(result.trees) == 1:
        ends, level = np.array([1.0, most]), result.variance.repeat(2)
        name = _summary(one) * bool(np.isnan(result.floor))
        return [Line(ends, level, one.colour, 1.8, "dotted", label=label, name=name)]
    x = np.array(result.trees, float)
    joined = [Line(x, result.variance, one.colour, 1.8, "dotted", name=_summary(one))]
    return [
        *joined * bool(np.isnan(result.floor)),
        error_bars(x, result.variance, 2 * result.variance_se, one.colour),
        Points(x, result.variance, one.colour, 6.0, edge=theme.paper, label=label),
        _present(result, one.colour),
    ]


def _present(result: Averaged, colour: str) -> Points:
    at = np.array([[result.size], [result.ensemble_variance]])
    return Points(at[0], at[1], colour, 12.0, "ring")


def _note(view: View[AveragingSettings, Averaged]) -> str:
    notes = list(view.series[0].result.notes)
    others = [one.name for one in view.series if np.isnan(one.result.floor)]
    if len(others) == len(view.series):
        notes.append("The formula is for models that average: add a forest or bagging.")
    elif others:
        notes.append(f"Dotted: no averaging ({', '.join(others)}).")
    return " ".join(notes)


def _pure(result: Averaged, settings: AveragingSettings, look: Look) -> Figure:
    """Histograms of one normal and of the mean, and if there is room the curve beside them."""
    theme, count = look.theme, settings.count
    colours = theme.model_colour(0), theme.model_colour(1)
    titles = "One standard normal", f"The mean of {count:,}, with ρ = {settings.rho:.3g}"
    histograms = Subplots(
        tuple((_histogram(result, i, titles[i], colours[i], theme),) for i in range(2))
    )
    if look.width < 36:
        return Figure(histograms)
    most = max(_MOST_NORMALS, count)
    sizes = np.array(result.trees, float)
    marks = _theory(result, "mean", colours[1], most)
    marks += [
        Points(sizes[[i]], result.variance[[i]], colour, 8.0, edge=theme.paper, label="measured")
        for i, colour in enumerate(colours)
    ]
    x_axis = _size_axis(most, "normals averaged, B", settings)
    title = f"ρ + (1 − ρ) / B = {short(float(result.formula(sizes)[1]))}"
    curve = Plot("curve", x_axis, Axis(0.0, 1.08, "variance", grid=True), tuple(marks), title)
    return Figure(Subplots(((histograms, curve),)), tuple(_curve_keys(theme)))


def _histogram(result: Averaged, place: int, title: str, colour: str, theme: Theme) -> Plot:
    """Both have the same bins and axis across; each is as tall as its plot."""
    draws, variance = result.draws[place], result.formula(np.array(result.trees, float))[place]
    shares = np.histogram(draws, _EDGES)[0] / len(draws)
    expected = np.diff(normal_cdf(_EDGES / np.sqrt(variance)))
    top = 1.15 * expected.max()
    middles = (_EDGES[:-1] + _EDGES[1:]) / 2
    marks = (
        Band(_EDGES.repeat(2)[1:-1], np.zeros(2 * len(shares)), shares.repeat(2), colour, 0.75),
        Line(middles, expected, theme.ink, 1.0, label="expected share"),
        Text(_REACH, top, f"variance {short(draws.var(ddof=1))}", theme.ink, (1.0, 1.0), 10.0),
    )
    x_axis = Axis(-_REACH, _REACH, "value", link="value")
    if place == 0:
        x_axis = unlabelled(x_axis)
    y_axis = Axis(0.0, top, kind="percent", ticks=(), labelled=False, follows=True)
    return Plot(f"histogram {place}", x_axis, y_axis, marks, title, title_colour=colour)


PANEL = Panel(_study, _figure, Averaged.numbers, AVERAGING_KEYS)
