"""Where a scene's probes lie in its data, and the changes that move them."""

import contextlib
import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from engine.data.dataset import Column, Dataset
from engine.data.slices import Slice
from engine.scene.probes import Probe, ProbedSettings
from engine.scene.scene import Changes, Scene
from engine.wording import listed

_EPOCH = datetime(1970, 1, 1)
_DAY = 86_400


@dataclass(frozen=True)
class PlacedProbe:
    """A probe in some data. Entries that do not suit the data are `ignored`, since data changes."""

    key: str
    letter: str
    columns: tuple[Column, ...]
    placed: dict[int, float]
    """The features that are not left at their medians."""
    ignored: tuple[str, ...] = ()

    @property
    def point(self) -> tuple[float, ...]:
        """A value for every feature."""
        return tuple(self.placed.get(i, column.typical) for i, column in enumerate(self.columns))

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
        return {self.key: self._entries(self.placed | values, "=")}

    def _entries(self, values: dict[int, float], equals: str) -> list[str]:
        columns = self.columns
        return [f"{columns[i].name}{equals}{_text(columns[i], values[i])}" for i in sorted(values)]


def placed_probes(scene: Scene, dataset: Dataset, panel: str | None = None) -> list[PlacedProbe]:
    """The probes of the named panel, or of all that are shown."""
    panels = {panel: scene.panels[panel]} if panel else scene.panels
    return [
        _placed(f"panels.{name}.{probe.name}", probe, getattr(settings, probe.name), dataset)
        for name, settings in panels.items()
        if isinstance(settings, ProbedSettings)
        for probe in settings.probes()
    ]


def _placed(key: str, probe: Probe, entries: tuple[str, ...], dataset: Dataset) -> PlacedProbe:
    columns, placed, ignored = dataset.columns, {}, []
    for position, entry in enumerate(entries):
        try:
            feature, text = _feature_of(entry, position, columns)
            placed[feature] = _value(columns[feature], text)
        except (ValueError, IndexError):
            ignored.append(entry)
    if not placed:
        feature = Slice.along(dataset, {key: ""}).features[0]
        column = columns[feature]
        home = column.low + probe.home * (column.high - column.low)
        placed = {feature: _value(column, _text(column, home))}
    return PlacedProbe(key, probe.letter, columns, placed, tuple(ignored))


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


def _text(column: Column, value: float) -> str:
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
