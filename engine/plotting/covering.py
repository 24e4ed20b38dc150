"""Axes and colour scales with room for several figures, so that they can be compared by eye."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from engine.plotting.marks import Axis, Figure, Image, Mark, Plot, Scale, Text
from engine.plotting.transforms import each_plot

Ranged = TypeVar("Ranged", Axis, Scale)


def covering(figure: Figure, others: Iterable[Figure]) -> Figure:
    """The figure on axes and scales that reach as far as the others' of the same quantities."""
    for other in others:
        figure = _covering(figure, other)
    return figure


def _covering(figure: Figure, other: Figure) -> Figure:
    plots = list(other.layout.plots())
    scale = _joined(figure.scale, [other.scale]) if figure.scale else None

    def widened(plot: Plot) -> Plot:
        twin = next((it for it in plots if it.key == plot.key), plot)
        x = _widened(plot.x, twin.x, [it.x for it in plots])
        y = _widened(plot.y, twin.y, [it.y for it in plots])
        scales = [mark.scale for mark in twin.marks if isinstance(mark, Image)]

        def fitted(mark: Mark) -> Mark:
            if isinstance(mark, Image) and isinstance(own := mark.scale, Scale):
                return replace(mark, scale=_joined(own, [scale] if own == figure.scale else scales))
            if isinstance(mark, Text) and mark.fit and x.follows and x != plot.x:
                # Such an axis is cut to fit the page, where the text keeps its room.
                return replace(mark, fit=mark.fit * (x.high - x.low) / (plot.x.high - plot.x.low))
            return mark

        board = twin if twin.backdrop and twin.x.high > plot.x.high else plot
        marks = (*board.marks[: board.backdrop], *map(fitted, plot.marks[plot.backdrop :]))
        return replace(plot, x=x, y=y, marks=marks, backdrop=board.backdrop)

    return replace(each_plot(figure, widened), scale=scale)


def _widened(axis: Axis, twin: Axis, others: list[Axis]) -> Axis:
    """Linked axes stay together, whatever models the other shows. A diagram keeps its own."""
    if axis.link:
        return _joined(axis, [other for other in others if other.link == axis.link])
    return axis if axis.follows else _joined(axis, [twin])


def _joined(one: Ranged, others: Iterable[object]) -> Ranged:
    for other in others:
        if (
            isinstance(other, type(one))
            and _quantity(one) == _quantity(other)
            and one.low < one.high
        ):
            one = replace(one, low=min(one.low, other.low), high=max(one.high, other.high))
    return one


def _quantity(ranged: Axis | Scale) -> tuple[object, ...]:
    if isinstance(ranged, Scale):
        return ranged.label, ranged.colours
    return ranged.measured, ranged.kind, ranged.named
