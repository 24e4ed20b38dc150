"""Which plot an annotation belongs on, and where its places lie along that plot's axes."""

import contextlib
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np

from engine.markup import plain_text
from engine.plotting.marks import Axis, Figure, Note, Plot, Subplots
from engine.plotting.page.ticks import share_of, value_of
from engine.plotting.transforms import each_plot
from engine.scene.annotations import Annotation, Place
from engine.wording import counted, quoted

_STEP = re.compile(r"(.*) ([+-]\d+(?:\.\d+)?)", re.DOTALL)
_SIZE = re.compile(r", [\d,]+ \w+$")
"""As in "Forest, 3 trees", which is still the same model with more."""
_DAY = 86_400
_PARTS = 2000
"""A place is written to about one part in so many of what is in view."""


@dataclass(frozen=True)
class Ruler:
    """Turns the places that a file holds into values along an axis, and back."""

    axis: Axis
    quantity: str
    names: dict[str, float]

    @property
    def is_layout(self) -> bool:
        """A diagram's units change with its room, so places in it are shares of the whole."""
        return self.axis.follows and not (self.quantity or self.names)

    def value(self, place: Place) -> float:
        """NaN if the axis has no such place."""
        if isinstance(place, str):
            return self._named(place)
        if self.is_layout:
            return value_of(self.axis, place)
        if not self.names:
            return place if place > 0 or self.axis.kind != "log" else math.nan
        numbers, values = self._numbered()
        if place in numbers:
            return values[numbers.index(place)]
        if not _rises(numbers, values):
            return math.nan
        return float(np.interp(place, numbers, values, math.nan, math.nan))

    def place(self, value: float, shown: Axis) -> Place:
        """The shortest place that looks the same on the `shown` part of the axis."""
        grain = abs(value_of(shown, share_of(shown, value) + 1 / _PARTS) - value)
        if self.is_layout:
            share = share_of(self.axis, value)
            return _rounded(share, abs(share_of(self.axis, value + grain) - share))
        if self.names:
            numbers, values = self._numbered()
            if _rises(numbers, values) and values[0] <= value <= values[-1]:
                number, next_number = np.interp([value, value + grain], values, numbers).tolist()
                return _rounded(number, next_number - number)
            name = min(self.names, key=lambda name: abs(self.names[name] - value))
            step = _rounded(value - self.names[name], grain)
            return (
                f"{name} {np.format_float_positional(step, sign=True, trim='-')}" if step else name
            )
        if self.axis.kind == "date":
            with contextlib.suppress(ValueError, OverflowError, OSError):
                unit = _DAY if grain > _DAY / 2 else 1
                moment = datetime.fromtimestamp(round(value / unit) * unit, UTC)
                return moment.replace(tzinfo=None).isoformat().removesuffix("T00:00:00")
        return _rounded(value, grain)

    def _named(self, place: str) -> float:
        if place in self.names:
            return self.names[place]
        if (stepped := _STEP.fullmatch(place)) and stepped[1] in self.names:
            return self.names[stepped[1]] + float(stepped[2])
        with contextlib.suppress(ValueError, OverflowError):
            if self.axis.kind == "date":
                moment = datetime.fromisoformat(place)
                return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
            return self.value(float(place))
        return math.nan

    def _numbered(self) -> tuple[list[float], list[float]]:
        """The names that are numbers, as a sweep's are, and where they lie."""
        found = {}
        for name, value in self.names.items():
            with contextlib.suppress(ValueError):
                found[float(name.replace(",", "").replace("−", "-"))] = value
        return list(found), list(found.values())


def _rises(numbers: list[float], values: list[float]) -> bool:
    steps = np.diff([numbers, values])
    return len(numbers) > 1 and bool((steps > 0).all() and np.isfinite(steps).all())


def _rounded(value: float, grain: float) -> float:
    digits = -math.floor(math.log10(grain)) if 0 < grain < math.inf else 12
    return round(float(value), digits) + 0.0


@dataclass(frozen=True)
class Site:
    """A plot as annotations know it. `title` is that of the model whose plot it is, if any."""

    plot: Plot
    title: str
    rulers: tuple[Ruler, Ruler]

    def attached(self, annotation: Annotation) -> Annotation:
        """The annotation, tied to what is shown here. A band is free of the axis that it spans."""
        x, y = (
            ruler.quantity if places else ""
            for ruler, places in zip(self.rulers, annotation.places, strict=True)
        )
        ties = {"plot": self.plot.key, "plot_title": self.title, "x_axis": x, "y_axis": y}
        return annotation.model_copy(update=ties)

    def suits(self, annotation: Annotation) -> bool:
        """A model's plot is known by its title, as its number changes when another model goes."""
        keys, titles = (annotation.plot, self.plot.key), (annotation.plot_title, self.title)
        if all(titles):
            stems = {re.sub(r"\d+", "", key, count=1) for key in keys if key}
            is_mine = titles[0] == titles[1] and len(stems) == 1
        elif titles[0] and re.sub(r" \d+$", "", keys[0]) == keys[1] != keys[0]:
            # For want of room, say, the models now share one plot.
            labels = (getattr(mark, "label", "") for mark in self.plot.marks)
            is_mine = any(label.startswith(f"{titles[0]},") for label in labels)
        else:
            is_mine = keys[0] == keys[1] or not (keys[0] or titles[0])
        ties = zip((annotation.x_axis, annotation.y_axis), self.rulers, strict=True)
        return is_mine and all(tie in ("", ruler.quantity) for tie, ruler in ties)

    def note(self, index: int, annotation: Annotation) -> Note | None:
        """None if the axes lack one of its places, or do not reach what it points at."""
        x, y = (
            tuple(map(ruler.value, places))
            for ruler, places in zip(self.rulers, annotation.places, strict=True)
        )
        for ruler, values in zip(self.rulers, (x, y), strict=True):
            shares = [share_of(ruler.axis, value) for value in values]
            meant = shares if annotation.kind == "highlight" else shares[-1:]
            if any(map(math.isnan, shares)) or (
                meant and (max(meant) < -0.01 or min(meant) > 1.01)
            ):
                return None
        return Note(index, annotation.kind, x, y, annotation.text)


def sites_of(figure: Figure) -> list[Site]:
    """Of a figure that is not yet zoomed, with the plots that have axes first."""
    titled = sorted(_titled(figure.layout), key=lambda pair: not pair[0].framed)
    across, up = (_rulers([getattr(plot, side) for plot, _ in titled]) for side in "xy")
    return [Site(*pair, (x, y)) for pair, x, y in zip(titled, across, up, strict=True)]


def _titled(layout: Subplots) -> Iterator[tuple[Plot, str]]:
    for plot, lineage in layout.lineages():
        yield plot, _SIZE.sub("", next((it.title for it in lineage if it.title_colour), ""))


def _rulers(axes: list[Axis]) -> Iterator[Ruler]:
    """An axis may leave its label and its names to those that are linked with it."""
    quantities = {axis.link: axis.measured for axis in axes if axis.link and axis.measured}
    ticks = {axis.link: axis.named for axis in axes if axis.link and axis.ticks}
    for axis in axes:
        names = {name: value for value, name in ticks.get(axis.link) or axis.ticks or () if name}
        yield Ruler(axis, axis.measured or quantities.get(axis.link, ""), names)


def located(sites: list[Site], annotations: Sequence[Annotation]) -> dict[int, tuple[Site, Note]]:
    """By their places in the list, the annotations that can be shown."""
    found = {}
    for index, annotation in enumerate(annotations):
        suited = (site for site in sites if site.suits(annotation))
        site = min(suited, key=lambda site: site.plot.key != annotation.plot, default=None)
        if site and (note := site.note(index, annotation)):
            found[index] = site, note
    return found


def annotated(figure: Figure, annotations: Sequence[Annotation]) -> Figure:
    """The figure with the annotations that suit it, and a footnote that owns up to the others."""
    if not (annotations and (sites := sites_of(figure))):
        return figure
    found = located(sites, annotations)

    def with_notes(plot: Plot) -> Plot:
        notes = tuple(note for site, note in found.values() if site.plot is plot)
        return replace(plot, notes=notes) if notes else plot

    figure = each_plot(figure, with_notes)
    if not (hidden := [it for index, it in enumerate(annotations) if index not in found]):
        return figure
    what = described(hidden[0]) if len(hidden) == 1 else counted(len(hidden), "annotation")
    return replace(figure, note=f"Not on these axes: {what}. {figure.note}".strip())


def described(annotation: Annotation) -> str:
    """Such as: the arrow "lowest"."""
    words = plain_text(annotation.text)
    return f"the {annotation.kind} {quoted(words)}" if words else f"the {annotation.kind}"
