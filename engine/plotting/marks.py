"""The vocabulary of figures. The window and the exporter each draw exactly this.

Positions are in data units. Widths and sizes are in points beside 10-point text, and grow with
the text. Colours are "#rrggbb". All text is plain. A mark with a `label` is read out on hover.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from engine.arrays import Floats, Ints
from engine.plotting.listing import Listing
from engine.scene.panel_settings import LegendPlace, NotePlace
from engine.scene.scene import Changes

Dash = Literal["solid", "dashed", "dotted"]
Symbol = Literal[
    "circle", "ring", "square", "diamond", "triangle", "cross", "wedge", "left", "right", "plus"
]
Extent = tuple[float, float, float, float]
"""Left, right, bottom, top."""
Region = dict[int, tuple[float, float] | frozenset[int]]
"""A part of the feature space: for each feature that matters, an interval or a set of levels."""
HEAVY = 2.4
"""The width of the curve that a plot is about. Its name is bold."""


class CurveName(NamedTuple):
    text: str
    is_main: bool


@dataclass(frozen=True, eq=False)
class Line:
    """A polyline. NaN breaks it, so one mark can hold many segments."""

    x: Floats
    y: Floats
    colour: str
    width: float = 1.5
    dash: Dash = "solid"
    opacity: float = 1.0
    label: str = ""
    name: str = ""
    """Written at its right end, or in the legend if a figure's names do not fit. `x` must rise."""

    @property
    def curve_name(self) -> CurveName:
        return CurveName(self.name, self.width >= HEAVY)


@dataclass(frozen=True, eq=False)
class Band:
    """The area between two curves."""

    x: Floats
    low: Floats
    high: Floats
    colour: str
    opacity: float = 0.25
    label: str = ""
    stacked: bool = False
    """One layer of a stack, so it is read out as its thickness."""


@dataclass(frozen=True, eq=False)
class Points:
    """Symbols of one colour, with a thin outline in `edge` if that is given."""

    x: Floats
    y: Floats
    colour: str
    size: float | Floats = 5.0
    symbol: Symbol = "circle"
    edge: str | None = None
    opacity: float = 1.0
    label: str = ""


@dataclass(frozen=True, eq=False)
class Bars:
    """Rectangles, one for each element of the four sides."""

    left: Floats
    right: Floats
    bottom: Floats
    top: Floats
    colour: str | None
    edge: str | None = None
    opacity: float = 1.0
    rounded: bool = False
    leaves_ghost: bool = False
    """When pinned, its outline stays. That suits lengths along the horizontal axis."""


@dataclass(frozen=True)
class Scale:
    """How numbers become colours: by a map's name, or by colours spread from `low` to `high`."""

    low: float
    high: float
    colours: str | tuple[str, ...]
    label: str = ""


@dataclass(frozen=True, eq=False)
class ClassColours:
    """How class probabilities become colours: the likeliest class's, paler as it is less sure."""

    colours: tuple[str, ...]
    names: tuple[str, ...]
    compared: Ints | None = None
    """If given, the colour is of the class that is furthest above its mean in these cells."""


@dataclass(frozen=True, eq=False)
class Image:
    """Cells (rows, columns), or (rows, columns, classes), from the bottom up. NaN is clear."""

    values: Floats
    extent: Extent
    scale: Scale | ClassColours
    opacity: float = 1.0
    label: str = ""


@dataclass(frozen=True, eq=False)
class Tube:
    """Many `curves` (curves, points) over evenly spaced `x`, drawn as an image of their density."""

    x: Floats
    curves: Floats
    colour: str
    opacity: float = 1.0
    covers: bool = False
    """Fades what lies beneath, or opposite colours would mix to grey."""


@dataclass(frozen=True, eq=False)
class Text:
    """One or more lines. `anchor` is the part of their box at (x, y): (0, 0) is bottom left."""

    x: float
    y: float
    text: str
    colour: str
    anchor: tuple[float, float] = (0.5, 0.5)
    size: float = 9.0
    bold: bool = False
    offset: tuple[float, float] = (0.0, 0.0)
    """Points to the right and up."""
    fit: float | None = None
    """The most width that it may take, in data units; longer lines are cut with an ellipsis."""
    backing: str | None = None
    """A colour laid behind it, to keep it readable over other marks."""


Mark = Line | Band | Points | Bars | Image | Tube | Text


@dataclass(frozen=True)
class Note:
    """A user's annotation, with its `index` among its panel's. Its text is markup."""

    index: int
    kind: Literal["arrow", "label", "highlight"]
    x: tuple[float, ...]
    y: tuple[float, ...]
    text: str


@dataclass(frozen=True, eq=False)
class Spot:
    """An unseen area that answers the pointer. Later ones lie on top."""

    extent: Extent
    readout: str = ""
    click: Changes | None = None
    lights: Region | None = None
    """Shown in the other panels while the pointer is here."""
    rows: Callable[[], Ints] | None = None
    """The numbers of the rows that a click selects, with the subject first."""


@dataclass(eq=False)
class LazySpots(Sequence[Spot]):
    """Made when the pointer first comes, which it never does to the pictures of a drag."""

    source: Iterator[Spot]

    @cached_property
    def _made(self) -> tuple[Spot, ...]:
        return tuple(self.source)

    def __getitem__(self, place: Any) -> Any:
        return self._made[place]

    def __len__(self) -> int:
        return len(self._made)


@dataclass(frozen=True, eq=False)
class RowPlaces:
    """Where rows lie in a plot, to be clicked, brushed and lit. Marks give them their looks."""

    numbers: Ints
    x: Floats
    y: Floats
    every: "Callable[[], RowPlaces] | None" = None
    """Those of all the rows, if only some are drawn and the axes are not features."""
    rug: tuple[int, ...] = ()
    """The feature, if the plot is only a rug, which has no room for probes or large dots."""


@dataclass(frozen=True, eq=False)
class Handle:
    """Something to drag: a point, or with no `y` a vertical line. Marks give it its looks."""

    x: float
    y: float | None
    move: Callable[[float, float], Changes]


@dataclass(frozen=True)
class Axis:
    """One axis, from `low` to `high`. Those of a figure that share a `link` zoom together."""

    low: float
    high: float
    label: str = ""
    kind: Literal["number", "whole", "log", "date", "percent"] = "number"
    ticks: tuple[tuple[float, str], ...] | None = None
    """Named positions, in place of numbers."""
    levels: tuple[int, ...] = ()
    """For a category, the level at 0, at 1 and so on."""
    discrete: tuple[float, ...] = ()
    """If dots are jittered along it, the values that they really have."""
    channel: int | None = None
    """If rows' targets lie along it: 0 for numbers, or the class that is at 1."""
    labelled: bool = True
    grid: bool = False
    link: str = ""
    follows: bool = False
    """Takes its new range during a drag, when other axes hold still."""
    markup: str = ""
    """A typed label, which is drawn in place of `label`, its plain text."""
    quantity: str | None = None
    """What it measures, if `label` is typed over, cut, added to or left out."""
    full_ticks: tuple[tuple[float, str], ...] = ()
    """All its names in full, if `ticks` are cut to fit."""

    @property
    def measured(self) -> str:
        return self.label if self.quantity is None else self.quantity

    @property
    def named(self) -> tuple[tuple[float, str], ...]:
        """Its named positions, in full."""
        return self.full_ticks or self.ticks or ()

    def measures_as(self, other: "Axis") -> bool:
        return (self.measured, self.kind) == (other.measured, other.kind)


@dataclass(frozen=True, eq=False)
class Plot:
    """Marks on a pair of axes, drawn in order. `key` is unique in its figure and outlasts edits."""

    key: str
    x: Axis
    y: Axis
    marks: tuple[Mark, ...]
    title: str = ""
    subtitle: str = ""
    title_colour: str | None = None
    framed: bool = True
    """False leaves out the axes altogether."""
    square: bool = False
    features: tuple[int, ...] = ()
    """The data's features along x, and along y if there are two: where probes and paint can go."""
    held: Floats | None = None
    """In a slice, every feature's value."""
    spots: Sequence[Spot] = ()
    handles: tuple[Handle, ...] = ()
    rows: RowPlaces | None = None
    backdrop: int = 0
    """How many of the first marks draw the scale itself, and so hold still when the axes do."""
    stretch: float = 1.0
    """How many times the other a side of a `square` may become, to fill its room."""
    notes: tuple[Note, ...] = ()
    held_names: tuple[CurveName, ...] | None = None
    """During a drag, the `names` from before it."""
    unbundled: Callable[[], Iterable[Points]] = tuple
    """For the CSV, the curves that its marks hold only as a faint bundle or as bars."""

    @property
    def named_lines(self) -> list[Line]:
        return [it for it in self.marks if type(it) is Line and it.name] if self.framed else []

    @property
    def names(self) -> tuple[CurveName, ...]:
        """Those that it keeps room for."""
        if self.held_names is not None or not self.framed:
            return self.held_names or ()
        return tuple([line.curve_name for line in self.named_lines])


@dataclass(frozen=True, eq=False)
class Subplots:
    """Rows of plots or further layouts, whose drawing areas line up. Weights default to equal."""

    cells: "tuple[tuple[Plot | Subplots | None, ...], ...]"
    widths: tuple[float, ...] = ()
    heights: tuple[float, ...] = ()
    title: str = ""
    subtitle: str = ""
    title_colour: str | None = None
    tight: bool = False
    """Tiles: only a hairline apart, and kept together if they are square."""

    def plots(self) -> Iterator[Plot]:
        for row in self.cells:
            for cell in row:
                if isinstance(cell, Subplots):
                    yield from cell.plots()
                elif cell is not None:
                    yield cell

    def lineages(self) -> "Iterator[tuple[Plot, tuple[Plot | Subplots, ...]]]":
        """Each plot, with whatever may title it: itself, and the layouts around it in turn."""
        for cell in (cell for row in self.cells for cell in row if cell):
            inner = cell.lineages() if isinstance(cell, Subplots) else [(cell, (cell,))]
            yield from ((plot, (*lineage, self)) for plot, lineage in inner)


@dataclass(frozen=True)
class Key:
    """One entry of a legend."""

    label: str
    colour: str
    style: Dash | Symbol | Literal["fill"] = "solid"
    opacity: float = 1.0
    width: float = Line.width


@dataclass(frozen=True, eq=False)
class Figure:
    """A panel's picture. The scale goes beside the plots."""

    layout: Subplots = field(default_factory=lambda: Subplots(()))
    legend: tuple[Key, ...] = ()
    scale: Scale | None = None
    note: str = ""
    """With no plots, this is shown large in their place."""
    held_note: str = ""
    """During a drag, the note from before it, whose room is kept so that the plots stay put."""
    listing: Listing | None = None
    """Shown by the window in place of the plots, and written as the panel's CSV."""
    legend_at: LegendPlace = "above"
    note_at: NotePlace = "under"
    curve_keys: tuple[Key, ...] = ()
    """Briefer keys than one for each named curve, for when their names go to the legend."""

    @property
    def has_text(self) -> bool:
        """False for frameless art, which gets no title and no probes either."""
        lettered = any(plot.framed or plot.title for plot in self.layout.plots())
        return bool(self.note or self.legend or self.scale or lettered)
