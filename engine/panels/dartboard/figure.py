"""The dartboard: each refit is a dart, whose two coordinates are its errors at two probes."""

import functools
import math
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, thinned
from engine.data.probes import placed_probes
from engine.errors import NotApplicable
from engine.panels.dartboard.settings import DartboardSettings
from engine.panels.dartboard.study import DARTBOARD_KEYS, Darts, ProbeRefits
from engine.panels.tree_diagram.labels import text_width
from engine.plotting.common import MOST_POINTS, class_name, in_rows, point_size
from engine.plotting.marks import Axis, Band, Figure, Key, Line, Mark, Plot, Points, Subplots, Text
from engine.plotting.theme import Look, Theme
from engine.rounding import round_up
from engine.runtime.panel import Instance, Panel, Series, View
from engine.scene.models import Model
from engine.stats.samples import Effort
from engine.wording import number_text, short

_RINGS, _SECTORS = 4, 20
_LEAST_MARGIN, _LETTERING = 1.15, 2.4
"""The plot's half-width in radii, and the ems of its width that go to letters round the rim."""
_ON_BOARD = 0.96
_HEAP = 20
_LARGEST = 36
"""The fullest hole's most area, in darts. The others keep in proportion to it."""


def _study(panel: Instance[DartboardSettings], model: Model) -> ProbeRefits:
    probes = placed_probes(panel.scene, panel.dataset, panel.name)
    points = tuple(probe.point for probe in probes)
    with np.errstate(all="ignore"):
        if (
            panel.dataset.truth
            and not np.isfinite(panel.dataset.truth.mean(np.array(points))).all()
        ):
            raise NotApplicable("The true function has no value at one of the probes. Move it.")
    notes = tuple(note for probe in probes for note in probe.notes)
    effort = Effort.of(panel.dataset, panel.settings.repeats)
    return ProbeRefits(
        panel.dataset, model, panel.scene.seed, points, panel.channel(), *effort, notes
    )


def _figure(view: View[DartboardSettings, Darts]) -> Figure:
    theme, known = view.look.theme, view.dataset.truth is not None
    reach = max(np.quantile(np.hypot(*one.result.errors.T), _ON_BOARD) for one in view.series)
    radius = _RINGS * round_up(1.05 * float(reach) / _RINGS)
    across, side = _arrangement(len(view.series), view.look)
    backdrop = _board(radius, side, theme)
    of = f" in P({class_name(view.dataset, view.channel())})" if view.dataset.classes else ""
    boards = [_plot(one, backdrop, radius, side, theme, of) for one in view.series]

    keys = [Key("one refit", view.series[0].colour, "circle")]
    if known:
        keys += [Key("their mean", theme.ink, "diamond"), Key("truth", theme.warning, "circle")]
    return Figure(Subplots(in_rows(boards, across)), tuple(keys), note=_note(view))


def _arrangement(count: int, look: Look) -> tuple[int, float]:
    """How many boards in a row make them largest, and about how many ems wide each then is."""
    sides = {
        n: min(look.width / n - 1.5, (look.height - 4) / math.ceil(count / n) - 3)
        for n in range(1, count + 1)
    }
    return max(sides.items(), key=lambda pair: pair[1])


def _board(radius: float, side: float, theme: Theme) -> tuple[Mark, ...]:
    """Always the same number of marks, since they hold still together during a drag."""
    turn = np.exp(1j * np.linspace(0, np.pi, 61))[::-1]
    radii = radius * np.arange(_RINGS, 0, -1) / _RINGS
    marks: list[Mark] = [
        Band(
            r * turn.real, -r * turn.imag, r * turn.imag, (theme.faint, theme.paper)[ring % 2], 0.9
        )
        for ring, r in enumerate(radii)
    ]
    x, low, high = radius * _shaded_sectors()
    marks.append(Band(x, low, high, theme.muted, 0.07))
    circle = np.exp(1j * np.linspace(0, 2 * np.pi, 121))
    wires = np.concatenate([np.append(r * circle, np.nan) for r in radii[1:]])
    wires = np.append(wires, radius * np.array([-1, 1, np.nan, -1j, 1j]))
    marks.append(Line(wires.real, wires.imag, theme.muted, 0.5, opacity=0.55))
    marks.append(Line(radius * circle.real, radius * circle.imag, theme.muted, 1.8))
    size = 8.0 if side > 11 else 7.0
    for ring, r in enumerate(radii):
        at = r * np.exp(-0.25j * np.pi)
        text = number_text(r)
        # An inner ring's label must end short of the rim.
        is_clear = text_width(text) * size / 10 < 0.7 * (1 - r / radius) * side / 2
        text = text if ring == 0 or (is_clear and (side > 20 or ring % 2 == 0)) else ""
        marks.append(Text(at.real, at.imag, text, theme.muted, (0.0, 1.0), size, offset=(1.0, 0.0)))
    # Off the wires, along which the darts lie if only one probe varies.
    marks.append(Text(radius, 0, "A", theme.ink, (0.0, 0.0), size + 1, True, (3.0, 3.0)))
    marks.append(Text(0, radius, "B", theme.ink, (0.0, 0.0), size + 1, True, (5.0, 1.0)))
    return tuple(marks)


@functools.cache
def _shaded_sectors() -> Floats:
    """Every other wedge of the unit disc, as x and the lowest and highest y, parted by NaN."""
    wedges = []
    for index in range(0, _SECTORS, 2):
        angles = (index + np.linspace(-0.5, 0.5, 7)) * 2 * np.pi / _SECTORS
        corners = np.append(0, np.exp(1j * angles))
        corners = np.roll(corners, -corners.real.argmin())
        far, x = corners.real.argmax(), np.unique(corners.real)
        edges = corners[: far + 1], np.append(corners[far:], corners[0])[::-1]
        wedges += [np.array([x, *(np.interp(x, edge.real, edge.imag) for edge in edges)])]
        wedges += [np.full((3, 1), np.nan)]
    return np.hstack(wedges)


def _plot(
    one: Series[Darts],
    backdrop: tuple[Mark, ...],
    radius: float,
    side: float,
    theme: Theme,
    of: str,
) -> Plot:
    darts, scale = one.result, float(np.clip(side / 18, 0.7, 1.25))
    drawn = darts.errors[thinned(len(darts.errors), MOST_POINTS)]
    # In single precision, so that rounding residue parts no darts.
    holes = ((drawn[:, 0] + 1j * drawn[:, 1]) / radius).astype(np.complex64).astype(
        complex
    ) * radius
    places, counts = np.unique(holes, return_counts=True)
    # Darts in one hole, as a tree's probabilities of 0 and 1 are, make one larger dart.
    one_dart = scale * point_size(len(drawn), 7.0)
    size = one_dart * np.sqrt(np.maximum(counts * min(_LARGEST / counts.max(), 1), 1))
    # In a heap, the darts' pale edges would rub each other out.
    scatter = places.std() / radius * 10 * side / 2 / one_dart  # In darts' widths.
    is_heaped = len(places) > min(400, _HEAP * (1 + scatter**2))
    edge, opacity = (None, 0.55) if is_heaped else (theme.paper, 0.85)
    label = f"{one.name}, refit"
    marks: list[Mark] = [
        Points(places.real, places.imag, one.colour, size, "circle", edge, opacity, label)
    ]
    centre = np.zeros(1)
    summary = f"variance {short(darts.variance.mean())}"
    if darts.bias2 is not None:
        x, y = darts.errors.mean(axis=0)[:, None]
        marks += [
            Line(np.append(0.0, x), np.append(0.0, y), theme.ink, 1.3),
            Points(centre, centre, theme.warning, 8 * scale, edge=theme.paper, label="truth"),
            Points(x, y, theme.ink, 9 * scale, "diamond", theme.paper, label=f"{one.name}, mean"),
        ]
        bias2 = short(max(darts.bias2.mean(), 0.0), max(darts.bias2.mean(), darts.variance.mean()))
        summary = f"bias² {bias2} · {summary}"
    summary = f"A and B: {summary}"
    reach = radius * max(_LEAST_MARGIN, 1 + _LETTERING / max(side - 2 * _LETTERING, 5.0))
    x_axis, y_axis = (
        Axis(-reach, reach, f"error at {letter}", link=letter, quantity=f"error{of} at {letter}")
        for letter in "AB"
    )
    plot = Plot(f"board {one.index}", x_axis, y_axis, (*backdrop, *marks), one.name, summary)
    return replace(plot, title_colour=one.colour, framed=False, square=True, backdrop=len(backdrop))


def _note(view: View[DartboardSettings, Darts]) -> str:
    dataset = view.dataset
    a, b = placed_probes(view.scene, view.dataset, view.name)
    what = "Errors" if dataset.truth else "Scatter"
    if dataset.classes:
        what += f" for P({class_name(dataset, view.channel())})"
    notes = [f"{what} at A ({a.text}) across and B ({b.text}) up."]
    if dataset.classes:
        notes.append("Darts in one hole make a larger dart.")
    if not dataset.truth:
        notes.append("The truth is unknown, so the darts show only how far refits differ.")
    return " ".join([*notes, *view.series[0].result.notes])


PANEL = Panel(_study, _figure, Darts.numbers, DARTBOARD_KEYS)
