"""Where a scene's probes lie in its data, and the changes that move them."""

import contextlib
import math
import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from engine.arrays import thinned
from engine.data.dataset import Column, Dataset, once_a_dataset
from engine.data.selection import places_of, selected_places
from engine.data.slices import Slice
from engine.scene.probes import FollowingSettings, Probe, ProbedSettings
from engine.scene.scene import Changes, Scene
from engine.wording import listed

_EPOCH = datetime(1970, 1, 1)
_DAY = 86_400
_ROW = re.compile(r"\s*row\s*[ =]\s*(\d{1,12})\s*", re.IGNORECASE)
_SEARCHED_ROWS = 2_000


@dataclass(frozen=True)
class ReadPlace:
    """A point in some data. Entries that do not suit the data are `ignored`, since data changes."""

    columns: tuple[Column, ...]
    placed: dict[int, float]
    """The features that are given a value of their own."""
    ignored: tuple[str, ...] = ()
    row: int | None = None
    """The number of the row that gives the others theirs; with none, they are at their medians."""
    cells: tuple[float, ...] = ()

    @property
    def values(self) -> dict[int, float]:
        """Of all the features that are not left at their medians, the `placed` ones first."""
        return self.placed | dict(enumerate(self.cells)) | self.placed

    @property
    def point(self) -> tuple[float, ...]:
        """A value for every feature."""
        values = self.values
        return tuple(values.get(i, column.typical) for i, column in enumerate(self.columns))


@dataclass(frozen=True, kw_only=True)
class PlacedProbe(ReadPlace):
    keys: tuple[str, ...]
    """The settings that hold it. Panels whose probes lie together share one."""
    letter: str
    is_selected: bool = False
    """Whether it lies at the selection's subject, and not where its settings say."""

    @property
    def text(self) -> str:
        """Such as "x1 = 2.5, x2 = 7"."""
        return ", ".join(self._entries(self.placed, " = ")).replace("= -", "= −")

    @property
    def notes(self) -> tuple[str, ...]:
        """What the panel has to say about it."""
        ignored = listed(self.ignored)
        sentence = f"Probe {self.letter} ignores {ignored}: the data has no such feature or value."
        return (sentence,) if ignored else ()

    def moved(self, values: dict[int, float]) -> Changes:
        """The change that gives these features new values."""
        changes: Changes = dict.fromkeys(self.keys, self._entries(self.placed | values, "="))
        return changes | {"selection": ""} if self.is_selected else changes

    def _entries(self, values: dict[int, float], equals: str) -> list[str]:
        columns = self.columns
        own = [
            f"{columns[i].name}{equals}{value_text(columns[i], values[i])}" for i in sorted(values)
        ]
        return [f"row {self.row}"] * (self.row is not None) + own


def placed_probes(scene: Scene, dataset: Dataset, panel: str | None = None) -> list[PlacedProbe]:
    """The probes of the named panel, or of all that are shown."""
    panels = {panel: scene.panels[panel]} if panel else scene.panels
    subject, found = selected_places(dataset, scene.selection)[:1], dict[str, PlacedProbe]()
    for name, settings in panels.items():
        for probe in settings.probes() if isinstance(settings, ProbedSettings) else ():
            is_selected = isinstance(settings, FollowingSettings) and len(subject) > 0
            key = f"panels.{name}.{probe.name}"
            place = (
                _at_row(dataset, subject[0])
                if is_selected
                else _placed(key, probe, getattr(settings, probe.name), dataset)
            )
            # As text, in which missing values are equal.
            twin = found.get(where := f"{probe.letter} {place.point} {place.ignored}")
            keys = (*twin.keys, key) if twin else (key,)
            found[where] = PlacedProbe(
                **vars(place), keys=keys, letter=probe.letter, is_selected=is_selected
            )
    return list(found.values())


def read_place(entries: tuple[str, ...], dataset: Dataset) -> ReadPlace:
    """Of entries such as "age=30", "row 17", or bare values for the features in order."""
    place, placed, ignored = ReadPlace(dataset.columns, {}), {}, []
    for position, entry in enumerate(entries):
        try:
            feature, text = _feature_of(entry, position, dataset.columns)
            if row := _ROW.fullmatch(text):
                place = _at_row(dataset, places_of(dataset, np.array([int(row[1])]))[0])
            else:
                placed[feature] = _value(dataset.columns[feature], text)
        except (ValueError, IndexError):
            ignored.append(entry)
    return replace(place, placed=placed, ignored=tuple(ignored))


def _at_row(dataset: Dataset, index: int) -> ReadPlace:
    """`index` counts the training rows and then the held-out rows."""
    [cells] = dataset.rows_at(np.array([index])).x
    return ReadPlace(dataset.columns, {}, (), int(dataset.row_numbers[index]), (*cells.tolist(),))


def _placed(key: str, probe: Probe, entries: tuple[str, ...], dataset: Dataset) -> ReadPlace:
    place = read_place(entries, dataset)
    if not place.values:
        feature = Slice.along(dataset, {key: ""}).features[0]
        place = replace(_home(dataset, feature, probe.home), ignored=place.ignored)
    return place


@once_a_dataset
def _home(dataset: Dataset, feature: int, share: float) -> ReadPlace:
    """That far along the feature. In a table, the most ordinary row near that quantile of it."""
    column = dataset.columns[feature]
    if not dataset.is_table or np.isnan(dataset.train.x[:, feature]).all():
        home = column.low + share * (column.high - column.low)
        return ReadPlace(dataset.columns, {feature: _value(column, value_text(column, home))})
    rows = np.flatnonzero(~np.isnan(dataset.train.x[:, feature]))
    rows = rows[thinned(len(rows), _SEARCHED_ROWS)]
    rows = rows[np.argsort(dataset.train.x[rows, feature], kind="stable")]
    middle, reach = round(share * (len(rows) - 1)), len(rows) // 20
    near = rows[max(middle - reach, 0) : middle + reach + 1]
    x, oddness = dataset.train.x[near], np.zeros(len(near))
    for values, other in zip(x.T, dataset.columns, strict=True):
        # The share of its neighbours that differ in a category, or that lie nearer their median.
        known = np.sort(values[~np.isnan(values)])
        below, through = (np.searchsorted(known, values, side) for side in ("left", "right"))
        rarity = 1 - (through - below) / len(near)
        outward = abs((below + through) / max(len(known), 1) - 1)
        oddness += np.where(np.isnan(values), 2.0, rarity if other.levels else outward)
    index = near[oddness.argmin()]
    return replace(_at_row(dataset, index), placed={feature: dataset.train.x[index, feature]})


def _feature_of(entry: str, position: int, columns: tuple[Column, ...]) -> tuple[int, str]:
    """The feature that an entry is about, and its value as text. Either may hold an equals sign."""
    names = [column.name for column in columns]
    for cut, character in enumerate(entry):
        if character == "=" and entry[:cut].strip() in names:
            return names.index(entry[:cut].strip()), entry[cut + 1 :].strip()
    return position, entry.strip()


def _value(column: Column, text: str) -> float:
    if column.kind == "category":
        return float(column.levels.index(text))
    if column.kind == "date":
        return (datetime.fromisoformat(text).replace(tzinfo=None) - _EPOCH).total_seconds()
    if not abs(value := float(text)) < 1e100:
        raise ValueError(text)
    return value


def value_text(column: Column, value: float) -> str:
    """A value to about a thousandth of the feature's range, which is as fine as a drag can be."""
    extent = column.high - column.low
    if column.kind == "category":
        return column.levels[min(max(round(value), 0), len(column.levels) - 1)]
    if column.kind == "date":
        moment = _EPOCH
        with contextlib.suppress(OverflowError):
            moment += timedelta(seconds=round(value))
        return (moment.date() if extent > 30 * _DAY else moment).isoformat()
    decimals = 3 - math.floor(math.log10(extent)) if extent > 0 else 12
    return f"{round(float(value), decimals) + 0.0:.15g}"
