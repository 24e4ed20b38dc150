"""The columns of the rows panel: the data as it was written, and what each model made of it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import Floats, Ints, thinned
from engine.data.dataset import Column, Dataset, once_a_dataset
from engine.data.tables.arrow import texts
from engine.data.tables.fields import Field
from engine.panels.rows.study import Predicted, errors_of
from engine.panels.tree_diagram.labels import text_width
from engine.plotting.common import finite_range
from engine.plotting.listing import PADDING_EMS, ListedColumn
from engine.plotting.theme import Theme
from engine.stats.measures import TIE
from engine.wording import short

_WIDEST_CELL = 17.0
_MEASURED_CELLS = 4_000
_SETS = ("training", "held out")
_NO_VALUES = np.zeros(0)


def cell_width(cells: Iterable[str]) -> float:
    widest = max((text_width(cell[:80]) for cell in cells), default=0.0)
    return min(max(widest, 1.5), _WIDEST_CELL) + 2 * PADDING_EMS


def _labelled(name: str, values: Callable[[Ints], Floats], labels: tuple[str, ...]) -> ListedColumn:
    def text(level: float) -> str:
        return labels[int(level)]

    width = cell_width(labels)
    return ListedColumn(name, values, text, "category", texts(labels), True, width=width)


def _text(field: Field, value: float) -> str:
    """As it was written, but for the last digits of a fraction that some program worked out."""
    return field.label(value if abs(value) >= 1e6 else float(f"{value:.9g}"))


@once_a_dataset
def _written_widths(dataset: Dataset) -> list[float]:
    """From each column's extremes and a sample of its cells."""
    fields, widths = dataset.fields(), []
    for field in fields:
        some = field.values[thinned(len(field.values), 8 + _MEASURED_CELLS // len(fields))]
        known = np.append(some[~np.isnan(some)], finite_range(field.values))
        is_empty = np.isnan(field.values).all()
        widths.append(cell_width(() if is_empty else map(partial(_text, field), np.unique(known))))
    return widths


@once_a_dataset
def _target_scale(dataset: Dataset) -> tuple[float, float, float]:
    """Its lowest and highest values, and its standard deviation."""
    y = np.append(dataset.train.y, dataset.test.y)
    return *finite_range(y), float(y.std()) or 1.0


class Columns:
    """Names are the data's own. Those that the panel adds give way to them, with a number."""

    def __init__(self, dataset: Dataset, theme: Theme) -> None:
        self._dataset, self._theme = dataset, theme
        self.numbers = numbers = dataset.row_numbers
        self.data = self._written() if dataset.fields() else self._drawn()
        self._names = {column.name for column in self.data}
        self.target = next(it for it in self.data if it.heading[0] == "target")
        text = (it for it in self.data if it.heading[0] == "left out" and it.kind == "category")
        self.name = max(text, key=lambda it: len(it.levels), default=None)
        """The left-out column that best tells rows apart."""
        row = ListedColumn("row", lambda at: numbers[at].astype(float))
        self.row = self._added(replace(row, width=cell_width([str(numbers.max())])), "", "row")
        first_held = len(dataset.train.y)
        held = _labelled("set", lambda at: (at >= first_held).astype(float), _SETS)
        self.set = self._added(held, "", "set")

    def of_model(self, name: str, colour: str, found: Predicted | None) -> list[ListedColumn]:
        """Its prediction, its error and each class's probability: empty until it is fitted."""
        shape = len(self.numbers), self._dataset.outputs
        known = found.predictions if found else np.broadcast_to(np.nan, shape)

        def predictions(at: Ints, outputs: int | slice) -> Floats:
            return known[at, outputs]

        def errors(at: Ints) -> Floats:
            return found.errors[at] if found else np.full(len(at), np.nan)

        return self._predicted(name, colour, predictions, errors)

    def of_truth(self) -> list[ListedColumn]:
        """As of a model that knows the truth, whose errors are the noise."""
        dataset, truth = self._dataset, self._dataset.truth
        if truth is None:
            return []

        def means(at: Ints, outputs: int | slice = slice(None)) -> Floats:
            return truth.mean(dataset.rows_at(at).x)[:, outputs]

        def errors(at: Ints) -> Floats:
            return errors_of(means(at), self.target.values(at))

        return self._predicted("Truth", self._theme.muted, means, errors)

    def _predicted(
        self,
        name: str,
        colour: str,
        predictions: Callable[[Ints, int | slice], Floats],
        errors: Callable[[Ints], Floats],
    ) -> list[ListedColumn]:
        classes = self._dataset.classes

        def output(index: int, at: Ints) -> Floats:
            return predictions(at, index)

        def likeliest(at: Ints) -> Floats:
            shares = predictions(at, slice(None))
            ties = shares >= shares.max(axis=1, keepdims=True) - TIE
            return np.where(ties.any(axis=1), ties.argmax(axis=1), np.nan)

        if classes:
            answer = replace(_labelled("", likeliest, classes), flush_left=self.target.flush_left)
            help = "1 − the probability given to the row's own class"
            error = ListedColumn("", errors, "{:.2f}".format, help=help, width=2.8, full_bar=1.0)
        else:
            answer = self._like_target(partial(output, 0))
            help, full_bar = "actual − predicted", 2 * _target_scale(self._dataset)[2]
            error = replace(self._like_target(errors), help=help, full_bar=full_bar)
            if self.target.kind == "date":
                answer = replace(self.target, values=answer.values, width=9.5)
        parts = {"prediction": answer, "error": error}
        for index, label in enumerate(classes):
            parts[f"P({label})"] = ListedColumn("", partial(output, index))
        return [
            self._added(replace(column, name=f"{name} {part}", colour=colour), name, part)
            for part, column in parts.items()
        ]

    def _like_target(self, values: Callable[[Ints], Floats]) -> ListedColumn:
        """With decimals and a width that depend on the data alone, so they hold still in a drag."""
        low, high, spread = _target_scale(self._dataset)
        text = partial(short, like=spread)
        return ListedColumn("", values, text, width=cell_width(map(text, (low, high, low - high))))

    def _added(self, column: ListedColumn, *heading: str) -> ListedColumn:
        name, count = column.name, 1
        while name in self._names:
            name = f"{column.name} ({(count := count + 1)})"
        self._names.add(name)
        return replace(column, name=name, heading=(heading[0], heading[1]))

    def _written(self) -> list[ListedColumn]:
        """All of a table's columns, in its own order."""
        dataset, numbers = self._dataset, self.numbers
        roles = dict.fromkeys(dataset.feature_names, "") | {dataset.target: "target"}

        def listed(field: Field, width: float) -> ListedColumn:
            role = roles.get(field.name, "left out")
            return ListedColumn(
                field.name,
                lambda at: field.values[numbers[at] - 1],
                partial(_text, field),
                field.kind,
                field.levels,
                field.kind == "category",
                (role, field.name),
                colour=self._theme.muted if role == "left out" else None,
                width=width,
            )

        return list(map(listed, dataset.fields(), _written_widths(dataset)))

    def _drawn(self) -> list[ListedColumn]:
        """The features and the target of generated or painted data."""
        dataset, train, test = self._dataset, self._dataset.train, self._dataset.test

        def taken(first: Floats, then: Floats, at: Ints) -> Floats:
            values, is_held = np.empty(len(at)), at >= len(first)
            values[~is_held], values[is_held] = first[at[~is_held]], then[at[is_held] - len(first)]
            return values

        def listed(index: int, column: Column) -> ListedColumn:
            values = partial(taken, train.x[:, index], test.x[:, index])
            if column.levels:
                return _labelled(column.name, values, column.levels)
            if column.kind == "date":
                text = Field("", "date", _NO_VALUES).label
            else:
                text = partial(short, like=(column.high - column.low) / 4)
            width = cell_width(map(text, (column.low, column.high))) + 0.6
            return ListedColumn(column.name, values, text, column.kind, width=width)

        y = partial(taken, train.y, test.y)
        target = _labelled("", y, dataset.classes) if dataset.classes else self._like_target(y)
        features = [listed(*pair) for pair in enumerate(dataset.columns)]
        return [
            *(replace(it, heading=("", it.name)) for it in features),
            replace(target, name=dataset.target, heading=("target", dataset.target)),
        ]
