"""What every kind of data looks like to learners and studies."""

import functools
import hashlib
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.errors import InputError
from engine.lazy import lazy
from engine.scene.settings import Split, TaskName
from engine.wording import first_few

ColumnKind = Literal["number", "category", "date"]
Fact = TypeVar("Fact", bound=Callable[..., Any])

RARE = 0.1
"""The share of the rows below which a class is rare."""


@dataclass(frozen=True)
class Column:
    """One feature. Values are floats: a level's index, or seconds since 1970; NaN is missing."""

    name: str
    low: float
    high: float
    typical: float
    """The median, or the commonest level: where the feature is held while others vary."""
    kind: ColumnKind = "number"
    levels: tuple[str, ...] = ()
    density: Literal["uniform", "normal"] | None = None
    """If it is drawn apart from the other features: evenly over its range, or standard normal."""


def stretches(times: Floats) -> Ints:
    """Each row's tenth of the rows in order of time, as in the method of batch means."""
    return times.argsort(kind="stable").argsort() * 10 // max(len(times), 1)


@dataclass(frozen=True, eq=False)
class Rows:
    """Inputs `x` (rows, features) and targets `y` (rows,), which for classes are their indices."""

    x: Floats
    y: Floats
    groups: Ints | None = None
    """Under a split by groups, the number of each row's."""
    times: Floats | None = None
    """Under a split by time, when each row was."""

    @property
    def clusters(self) -> Ints | None:
        """Which rows share their luck, for a standard error: by group, or by stretch of time."""
        return self.groups if self.times is None else stretches(self.times)

    def taken(self, which: slice | Ints | Flags) -> "Rows":
        groups = None if self.groups is None else self.groups[which]
        times = None if self.times is None else self.times[which]
        return Rows(self.x[which], self.y[which], groups, times)


@dataclass(frozen=True, eq=False)
class TrainingSets:
    """Training sets of one size: `x` is (sets, rows, features) and `y` is (sets, rows)."""

    x: Floats
    y: Floats
    repeats: range
    """Which repeat each set is. Learners take their randomness from it."""
    groups: Ints | None = None
    """(sets, rows), where members must draw whole groups."""

    def part(self, repeats: range, rows: int | None = None) -> "TrainingSets":
        """Some of the sets, and perhaps only the first rows of each."""
        first = self.repeats.start
        some = slice(repeats.start - first, repeats.stop - first), slice(rows)
        x, y = self.x[some].copy(), self.y[some].copy()
        groups = None if self.groups is None else self.groups[some].copy()
        return TrainingSets(x, y, repeats, groups=groups)

    @staticmethod
    @functools.lru_cache(maxsize=1)
    def _of(rows: Rows, repeat: int) -> "TrainingSets":
        groups = None if rows.groups is None else rows.groups[None]
        sets = TrainingSets(rows.x[None], rows.y[None], range(repeat, repeat + 1), groups=groups)
        return _sets_in_use.setdefault((rows, repeat), sets)

    @classmethod
    def of(cls, rows: Rows, repeat: int = 0) -> "TrainingSets":
        """The latest and any in use are handed out again, so that all share one sorting."""
        return cls._of(rows, repeat)


_sets_in_use = weakref.WeakValueDictionary[tuple[Rows, int], TrainingSets]()


@dataclass(frozen=True, eq=False)
class Halves:
    """Pairs of disjoint training sets of one size. Pair k is repeats 2k and 2k + 1 of `sets`."""

    sets: TrainingSets
    may_score: Flags
    """(pairs, training rows and then held-out rows). Some rows may never have a turn."""


class Truth(Protocol):
    """The distribution of the target, where it is known. `x` is (points, features)."""

    def mean(self, x: Floats) -> Floats:
        """(points, outputs): the expected target, or the probability of each class."""

    def noise(self, x: Floats) -> Floats:
        """(points,): the target's variance, or for classes half the sum of p(1 - p)."""


def fingerprint_of(*parts: object) -> str:
    """A short name for whatever these parts, known by their reprs, describe."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


class Dataset(ABC):
    """Data of any kind. It never changes, and `fingerprint` tells it from any other."""

    fingerprint: str
    columns: tuple[Column, ...]
    target: str
    classes: tuple[str, ...]
    """The user's own labels; empty for regression."""
    rows: int
    """Usable rows, before any hold-out."""
    set_size: int
    """Rows in each of `training_sets`, and so in each of a table's `halves`."""
    notes: tuple[str, ...]
    truth: Truth | None
    threshold: float | None = None
    """Where a generator cuts its noisy signal into two classes."""
    target_range: tuple[float, float] | None = None
    """Where a plot of the target must hold its axis, so that it can be painted on."""
    split: Split = "random"
    group_name: Callable[[int], str] = str
    """What the table calls one of `Rows.groups`."""
    fields: Callable[[], tuple[Any, ...]] = tuple
    """A table's columns as they were read, left-out ones too. Row n is at n - 1 in each."""
    is_table = False
    """Whether its ranges come from its rows, where generated and painted data declare theirs."""
    lack: str = ""
    """Why no model can be fitted yet, if none can: a painting may be empty without being wrong."""

    @property
    @abstractmethod
    def train(self) -> Rows:
        """The training rows: all that are not held out, or the first generated set."""

    @property
    @abstractmethod
    def test(self) -> Rows:
        """Rows that no model is fitted to. There may be none."""

    @abstractmethod
    def training_sets(self, repeats: range) -> TrainingSets:
        """Fresh samples, or without a truth `halves` of `train`: one for each repeat."""

    def test_points(self, pairs: range, count: int) -> Floats:
        """So many fresh inputs for each pair of repeats, end to end, if there is a truth."""
        raise NotImplementedError

    def halves(self, pairs: range) -> Halves:
        """Parts of `train` that stand in for fresh samples, if there is no truth to draw from."""
        raise NotImplementedError

    @property
    def row_numbers(self) -> Ints:
        """Of the training rows and then the held-out rows: the place among the file's, from 1."""
        return np.arange(1, len(self.train.y) + len(self.test.y) + 1)

    @property
    def training_numbers(self) -> Ints:
        """The first of `row_numbers`, without drawing any rows."""
        count = self.training_rows
        return np.arange(1, count + 1) if self.truth else self.row_numbers[:count]

    def rows_at(self, places: Ints) -> Rows:
        """By their places among the training and then the held-out rows, without joining those."""
        first_held = len(self.train.y)
        is_held = places >= first_held
        rows = self.train.taken(places * ~is_held)
        if is_held.any():
            held = self.test.taken(places[is_held] - first_held)
            for mine, theirs in zip(vars(rows).values(), vars(held).values(), strict=True):
                if mine is not None:
                    mine[is_held] = theirs
        return rows

    @property
    def training_rows(self) -> int:
        """How many there are in `train`, without drawing any."""
        return self.set_size if self.truth else len(self.train.y)

    @property
    def seconds_a_set(self) -> float:
        """A rough time to draw one of `training_sets`."""
        return 3e-8 * self.set_size * (len(self.columns) + 1)

    @lazy
    def noise_floor(self) -> float:
        """The truth's expected squared error or error rate on the test rows; NaN if unknown."""
        if self.truth is None:
            return np.nan
        if self.classes:
            return float(1.0 - self.truth.mean(self.test.x).max(axis=1).mean())
        return float(self.truth.noise(self.test.x).mean())

    @property
    def task(self) -> TaskName:
        return "classification" if self.classes else "regression"

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def outputs(self) -> int:
        """The length of one prediction: 1, or a probability for each class."""
        return len(self.classes) or 1

    def feature_index(self, name: str, key: str | None = None) -> int:
        """Where the named feature is. `key` is the setting to blame if there is none."""
        names = self.feature_names
        if name not in names:
            known = first_few(names)
            raise InputError(f'There is no feature "{name}". The features are {known}.', key)
        return names.index(name)

    def __repr__(self) -> str:
        return f"Dataset({self.fingerprint})"


def minority_share(labels: Floats) -> float:
    """That of the rows outside the commonest class."""
    return float(1 - np.bincount(labels.astype(np.intp)).max() / len(labels))


def once_a_dataset(work_out: Fact) -> Fact:
    """Keep each answer of a function whose first argument is a dataset, as long as that lasts."""
    known: WeakKeyDictionary[Dataset, dict[object, Any]] = WeakKeyDictionary()

    @functools.wraps(work_out)
    def remembered(dataset: Dataset, *arguments: object) -> Any:
        answers = known.setdefault(dataset, {})
        if arguments not in answers:
            answers[arguments] = work_out(dataset, *arguments)
        return answers[arguments]

    return cast(Fact, remembered)
