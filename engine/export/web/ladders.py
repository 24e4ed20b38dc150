"""The values that a page's control can take: a few rungs from among the window's stops."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from engine.data.dataset import Dataset
from engine.errors import InputError
from engine.export.web.costs import fitting_seconds
from engine.rounding import by_ratio
from engine.runtime.outcome import Outcome
from engine.scene.edits import changed, setting_at, value_at
from engine.scene.instances import setting_title
from engine.scene.scene import Scene
from engine.scene.settings import Setting, same
from engine.stops import last_count, nearest_stop, shown, slider_stops, spoken

MOST_RUNGS = 16
_SEEDS = 8
_WIDEST_GAP = 0.33
"""As a share of the slider. Where rungs are few, its very ends would teach less."""
_FEWEST_ROWS = 5
"""Fewer show too little to be worth a rung."""
_DEARER, _SPARE_SECONDS = 1.3, 0.8
"""No rung may cost more than so many times the step's own value, and so many seconds."""

Position = tuple[int, ...]
"""For each ladder, a place among its stops."""


@dataclass(frozen=True)
class Ladder:
    key: str
    label: str
    kind: Literal["slider", "list", "switch"]
    stops: Sequence[Any]
    texts: Sequence[str]
    own: int
    """The place of the step's own value."""

    def rungs(self, view: Scene, needed: int) -> dict[int, float]:
        """The seconds of fitting by place, the most telling places first.

        Each new rung is a round value far from those before, so any first few span the slider.
        """

        def seconds(place: int) -> float:
            with contextlib.suppress(InputError):
                return fitting_seconds(changed(view, {self.key: self.stops[place]}))
            return math.inf

        def appeal(place: int) -> float:
            if self.kind != "slider":
                return -place
            gap = min(_WIDEST_GAP, *(abs(along[place] - along[rung]) for rung in rungs))
            remoteness = abs(along[place] - along[self.own])
            return gap * _roundness(self.stops[place]) / (1 + 2 * remoteness)

        # Among depths and other plain counts, 2 differs more from 3 than 12 does from 13.
        numbers = [stop for stop in self.stops if isinstance(stop, int | float)]
        is_count = numbers == list(range(1, len(numbers) + 1))
        along = [math.log1p(at / 3) if is_count else at for at in range(len(self.stops))]
        along = [at / (along[-1] or 1) for at in along]
        rungs = {place: seconds(place) for place in (self.own, needed)}
        limit = _DEARER * rungs[self.own] + _SPARE_SECONDS
        left = [place for place in range(len(self.stops)) if place not in rungs]
        while left and len(rungs) < MOST_RUNGS:
            left.remove(place := max(left, key=appeal))
            if (cost := seconds(place)) <= limit and math.isfinite(cost):
                rungs[place] = cost
            elif self.kind == "slider" and self.stops[place] is not None:
                left = [it for it in left if (it - place) * (place - self.own) < 0]
        return rungs


def ladders_for(outcome: Outcome, keys: Sequence[str], stop_at: dict[str, int]) -> Iterator[Ladder]:
    """A key that the view lacks, or that takes typed text, has none. `stop_at` ends some counts."""
    view = outcome.scene
    for key in dict.fromkeys(keys):
        try:
            setting, value = setting_at(view, key), value_at(view, key)
        except InputError:
            continue
        kind: Literal["slider", "list", "switch"] = "slider"
        stops: list[Any]
        if bool in setting.types:
            kind, stops, texts = "switch", [False, True], ["off", "on"]
        elif setting.types & {int, float}:
            last = stop_at.get(key) or last_count(key, view, outcome.dataset)
            stops = _numbers(key, setting, value, last, outcome.dataset)
            texts = [shown(stop, setting) for stop in stops]
        elif setting.picks in ("feature", "class"):
            kind, stops = "list", list(dict.fromkeys([value, *_names(setting, outcome.dataset)]))
            texts = [stop or "Automatic" for stop in stops]
        elif value in setting.words:
            kind, stops, texts = "list", list(setting.words), list(map(spoken, setting.words))
        else:
            continue
        own = next(place for place, stop in enumerate(stops) if same(stop, value))
        yield Ladder(key, setting_title(view, key), kind, stops, texts, own)


def moved(view: Scene, ladders: Sequence[Ladder], position: Position) -> Scene:
    """Raises InputError if those values do not go together."""
    pairs = zip(ladders, position, strict=True)
    return changed(view, {it.key: it.stops[place] for it, place in pairs if place != it.own})


def _names(setting: Setting, dataset: Dataset) -> Sequence[str]:
    return dataset.classes if setting.picks == "class" else dataset.feature_names


def _numbers(
    key: str, setting: Setting, value: Any, last: int | None, dataset: Dataset
) -> list[Any]:
    """The stops of the window's slider, with the step's own value among them."""
    name = key.rpartition(".")[2]
    if name == "seed":
        return [(value + step) % 2**32 for step in range(_SEEDS)]
    stops: list[Any] = []
    if setting.slider:
        stops = slider_stops(name, setting, last)
        if key.endswith("data.samples"):
            stops = [stop for stop in stops if stop and stop >= min(value, _FEWEST_ROWS)]
    elif isinstance(value, int | float) and value:
        sizes = by_ratio(abs(value) / 10, abs(value) * 10)
        for size in sorted(math.copysign(size, value) for size in sizes):
            with contextlib.suppress(ValueError):
                stops.append(setting.read(size))
    if any(same(stop, value) for stop in stops):
        return stops
    features = last if name == "max_features" else None
    if not stops or (isinstance(value, str | None) and not (features and value)):
        return [value, *stops]
    meant = "sqrt" if value == "auto" and dataset.classes else value
    stops[nearest_stop(stops, meant, features)] = value
    return stops


def _roundness(stop: Any) -> float:
    """One tree, or a depth of one, is where most stories start."""
    if not isinstance(stop, int | float) or same(stop, 1):
        return 1.0 if stop is None else 1.5
    digits = f"{abs(stop):.6e}".partition("e")[0].replace(".", "").rstrip("0")
    return 1.0 if digits in ("", "1", "2", "5") else 0.75 if len(digits) == 1 else 0.45
