"""Whether rows belong together in groups or in time, and whether a feature gives the target away.

All three rest on one measure. The likeness of some pairs of rows is 1 - d / D, where d is their
mean distance and D is that of any two rows. Between numbers, distance is the squared difference in
rank, so likeness is about a rank correlation. Between levels it is 0 or 1, which gives a kappa.
"""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Flags, Floats, Ints, thinned
from engine.data.tables.arrow import spread
from engine.data.tables.fields import Field
from engine.data.tables.names import Names, words_of
from engine.data.tables.table import Table
from engine.errors import InputError
from engine.randomness import uniform
from engine.scene.data.table import TableData
from engine.scene.settings import Split

_HEAD = slice(20_000)
"""The rows that a guess looks at: a run of them, since a sample would part the groups."""
_ALL = slice(None)
_MOST_TRIED = 40
_LEAST_GROUPS, _LEAST_NUMBERED, _LEAST_UNNAMED = 5, 8, 15
_ALIKE, _TWINS, _SAME = 0.5, 0.8, 0.98
_LEAK_CELLS = 500_000

_WHO = (
    "patient|subject|subj|participant|respondent|person|individual|customer|client|user|employee"
    "|student|pupil|donor|speaker|player|athlete|animal|mouse|rat|chick|bird|specimen|session"
)
_NAMES_SOMEONE = re.compile(rf"(?:id )?(?:{_WHO}) ?(?:id|no|nr|num|number|code|key|name)?|[psu]id")
_NAMES_AN_ID = re.compile(r"(?:.* )?(?:id|uuid|guid|identifier)|id .*")
_NAMES_A_KIND = re.compile(
    r"(?:type|kind|class|category|status|code|zone|location|region|state|country|city|zip|postcode"
    r"|brand|genre|colou?r|level|grade|source|method|channel|department)\b"
)
_NAMES_A_MEASURE = re.compile(
    r"\b(?:t|time|step|hour|day|week|month|year|yr|age|dose|depth|size|count|score|rank)s?\b"
)
_NAMES_A_BIRTH = re.compile(r"birth|born|\bdob\b")
_CODE = re.compile(r"\S*[^\W\d]\S*\d\S*|\w+ \d+|[\da-f-]{8,}")


@dataclass(frozen=True)
class Dependence:
    split: Split = "random"
    column: str = ""
    """What groups the rows or orders them. Times with no column are the file's order."""


@dataclass(frozen=True, eq=False)
class _Values:
    """A column, as far as likeness goes."""

    values: Floats
    are_levels: bool

    @classmethod
    def of(cls, field: Field) -> "_Values":
        return cls(field.values[_HEAD], field.kind == "category")

    def among(self, rows: Ints) -> "_Sample":
        _, level, counts = np.unique(self.values[rows], return_inverse=True, return_counts=True)
        if len(counts) < 2:
            return _Sample(level, True, 0.0)
        if self.are_levels:
            return _Sample(level, True, 1 - ((counts / len(rows)) ** 2).sum())
        ranks = (counts.cumsum() - counts / 2)[level]
        return _Sample(ranks, False, 2 * ranks.var())

    def likeness(self, rows: Ints, pairs: Flags | slice = _ALL) -> float:
        """Of each of `rows` with the next, or of those `pairs` alone."""
        return self.among(rows).likeness(_ALL, pairs)


class _Sample(NamedTuple):
    """Some rows' levels or ranks, and the `usual` distance between two of them."""

    codes: Ints | Floats
    are_levels: bool
    usual: float

    def likeness(self, order: Ints | slice, pairs: Flags | slice, forgiven: int = 0) -> float:
        """0 if there are too few pairs to tell."""
        steps = np.diff(self.codes[order])[pairs]
        if len(steps) * min(self.usual, 1) < 8:
            return 0.0
        apart = np.count_nonzero(steps) if self.are_levels else steps @ steps
        return float(1 - (apart - forgiven) / len(steps) / self.usual)


def find_dependence(table: Table, settings: TableData, target: str, classify: bool) -> Dependence:
    """What the settings say, with a guess for whatever they leave open."""
    split = settings.split
    if split == "random":
        return Dependence()
    if settings.group:
        column = Names(list(table.fields)).find(settings.group, "data.group")
        by_type: Split = "time" if table.fields[column].kind == "date" else "groups"
        return Dependence(by_type if split == "auto" else split, column)
    identifier, date, is_series = _guesses(table, target, classify)
    if identifier and split != "time":
        return Dependence("groups", identifier)
    if split == "groups":
        message = "No column looks like an identifier that repeats. Name one in data.group."
        raise InputError(message, "data.group")
    return Dependence("time", date) if is_series or split == "time" else Dependence()


@functools.lru_cache(maxsize=1)
def _guesses(table: Table, target: str, classify: bool) -> tuple[str, str, bool]:
    """The likeliest identifier and date, and whether the target is a series along that date."""
    y = _Values(table.fields[target].values[_HEAD], classify)
    others = [field for field in table.fields.values() if field.name != target]
    # In a wide table, a column that its name does not give away is sought only at the ends.
    ends = {field.name for field in (*others[: _MOST_TRIED - 10], *others[-10:])}
    tried = [f for f in others if f.kind != "date" and (f.name in ends or _name_hint(f.name))]
    ranks = {field.name: _identifier_rank(field, y, others) for field in tried[: 2 * _MOST_TRIED]}
    identifier = max(ranks, key=ranks.__getitem__) if any(ranks.values()) else ""
    dates = [field for field in others if field.kind == "date"][:_MOST_TRIED]
    trends = {field.name: _trend(field, y) for field in dates}
    date = max(trends, key=trends.__getitem__, default="")
    return identifier, date, trends.get(date, 0) > 1


def _trend(date: Field, y: _Values) -> float:
    """The target's likeness from each time to the next: above 1 if strong, and beyond chance."""
    times = date.values[_HEAD]
    if np.isnan(times).mean() > 0.1 or _NAMES_A_BIRTH.search(" ".join(words_of(date.name))):
        return -np.inf
    rows = np.flatnonzero(~np.isnan(times + y.values))
    rows = rows[np.unique(times[rows], return_index=True)[1]]
    return y.likeness(rows) / max(_ALIKE, 3 / np.sqrt(len(rows) + 1))


def _name_hint(name: str) -> int:
    """2 for a name like `patient`, 1 for one like `batch_id`, and 0 for `zone_id` or any other."""
    words = " ".join(words_of(name))
    if _NAMES_SOMEONE.fullmatch(words):
        return 2
    return int(bool(_NAMES_AN_ID.fullmatch(words)) and not _NAMES_A_KIND.search(words))


def _identifier_rank(field: Field, y: _Values, others: Sequence[Field]) -> float:
    """0 unless the column is an identifier that repeats; the higher, the surer."""
    values, hint = field.values[_HEAD], _name_hint(field.name)
    rows = np.flatnonzero(~np.isnan(values + y.values))
    is_number = field.kind == "number"
    if len(rows) < len(values) / 2 or field.unit or (is_number and (values[rows] % 1).any()):
        return 0.0
    rows = rows[values[rows].argsort(kind="stable")]
    levels, starts, sizes = np.unique(values[rows], return_index=True, return_counts=True)
    if hint and len(field.values) > len(values):
        sizes = np.unique(field.known(), return_counts=True)[1]
    if len(sizes) < _LEAST_GROUPS or sizes.max() > sizes.sum() / 3 or sizes.mean() < 1.1:
        return 0.0
    together = np.diff(values[rows]) == 0
    alike = y.likeness(rows, together)
    are_codes = is_number or all(map(_CODE.fullmatch, spread(field.levels, 20)))
    least = _LEAST_UNNAMED if not are_codes else _LEAST_GROUPS if hint == 2 else _LEAST_NUMBERED
    if hint and len(sizes) >= least and (sizes.mean() >= 2 or alike > _TWINS):
        return 2 * hint + max(alike, 0)
    # A category has few levels, which new rows will share. An identifier has many small ones.
    is_many = len(sizes) >= max(_LEAST_UNNAMED, sizes.mean() / 2) and sizes.mean() >= 2
    if not is_many or alike < _ALIKE / 2 or _NAMES_A_MEASURE.search(" ".join(words_of(field.name))):
        return 0.0
    rest = [other for other in others if other is not field]
    columns = [_Values.of(other) for other in rest[thinned(len(rest), 12)]]

    def features_likeness(rows: Ints, pairs: Flags | slice = _ALL) -> float:
        return sum(column.likeness(rows, pairs) for column in columns) / (len(columns) or 1)

    if is_number and len(levels) < 0.8 * np.ptp(levels) and (np.diff(rows) < 0).any():
        return 0.0  # Neither a count nor the file's order.
    features = features_likeness(rows, together)
    if is_number:
        # Neighbouring values of a measurement have similar rows; those of an identifier do not.
        smooth = features_likeness(rows[starts]) if features > _TWINS else y.likeness(rows[starts])
        if smooth > _ALIKE / 2 + 1 / np.sqrt(len(starts)):
            return 0.0
    in_runs = bool(np.mean(np.diff(rows)[together] == 1) > 0.9)
    signs = [are_codes and not is_number, in_runs, alike == 1, are_codes and features > _ALIKE]
    return 1 + len(sizes) / len(rows) if sum(signs) >= 2 or features > _TWINS else 0.0


def leaks(features: Sequence[Field], rows: Ints, y: Floats, classes: int) -> list[str]:
    """The features along which neighbouring `rows` have nearly the same target. `y` is theirs."""
    # Shuffled, or ties would keep the file's order, which may be by target.
    most = int(np.clip(_LEAK_CELLS // (len(features) or 1), 200, 5_000))
    some = np.arange(len(rows))[thinned(len(rows), most)]
    some = some[uniform(0, "leaks", some).argsort()]
    target, sample = _Values(y, classes > 0).among(some), rows[some]
    steps = min(len(np.unique(y[some])) - 1, len(some) // 20) if classes else 0
    return [
        field.name
        for field in features
        if _gives_away(field.values[sample], field.kind == "category", target, steps)
    ]


def _gives_away(values: Floats, are_levels: bool, target: _Sample, steps: int) -> bool:
    order = values.argsort(kind="stable")
    if not are_levels:
        # Even a perfect feature must step from each class to the next.
        return target.likeness(order, _ALL, steps) > _SAME
    together = np.diff(np.nan_to_num(values[order], nan=-1)) == 0
    return together.mean() >= 0.5 and target.likeness(order, together) > _SAME
