"""One column of text, read as numbers, dates or categories."""

import functools
import re
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from engine.arrays import Flags, Floats, Ints
from engine.data.dataset import ColumnKind
from engine.data.tables.arrow import Texts, chosen, matching, spread, texts, to_flags
from engine.data.tables.categories import parse_levels
from engine.data.tables.dates import from_serials, is_dotted, parse_dates, with_dashes
from engine.data.tables.markers import MARKERS, NUMBER_MARKERS, missing_codes
from engine.data.tables.numbers import (
    Numbers,
    doubtful_cell,
    parse_clock,
    parse_flagged,
    parse_multiples,
    parse_numbers,
    plain_numbers,
)
from engine.errors import InputError
from engine.scene.data.table import DateOrder, DecimalMark, TableData
from engine.wording import counted, exact_text, quoted

PREVIEW_ROWS = 30
_QUANTITY = re.compile(r"\D{0,25}\d.{0,50}")
_DATE_NAME = re.compile(r"(?i)(?:^|[\W_])(?:date|datum|fecha)(?:$|[\W_])|^day$")
_CLOCK_NAME = re.compile(r"(?i)time|date|hour|hhmm|(?:^|[\W_])(?:age|dir|direction|bearing)$")
_FEW = 10


@dataclass(eq=False)
class Field:
    """A column as read. `values` are as in a Dataset: floats, with NaN for missing."""

    name: str
    kind: ColumnKind
    values: Floats
    levels: Texts = None
    unit: str = ""
    first_cells: list[str] = field(default_factory=list)
    markers: list[str] = field(default_factory=list)
    """The cells that were taken as missing, other than empty ones."""
    notes: list[str] = field(default_factory=list)
    orders: tuple[DateOrder, ...] = ()
    """The date orders that fit best, where the order matters."""
    problem: InputError | None = None
    """Why it cannot be used until a setting is changed."""
    verbatim: bool = False
    is_padded: bool = False
    """Whether it is a category only because its numbers have leading zeros."""

    def known(self) -> Floats:
        """The values that are not missing."""
        return self.values[~np.isnan(self.values)]

    def label(self, value: float) -> str:
        """One of `values`, as text."""
        if self.kind == "category":
            return self.levels[int(value)].as_py()
        if self.kind == "date":
            moment = str(np.datetime64(round(value), "s"))
            return moment.removesuffix("T00:00:00").replace("T", " ")
        return f"{exact_text(value)} {self.unit}".strip()


@dataclass(frozen=True)
class FieldReader:
    """Reads the columns of one table."""

    settings: TableData
    lines: Ints
    decimal: DecimalMark | None
    date_order: DateOrder | None = None
    verbatim: bool = False

    def read(self, name: str, cells: Texts, kind: ColumnKind | None) -> Field:
        """The column as the given kind, or else as the kind that fits."""
        found = None if kind == "category" else self._quantities(name, cells, kind)
        if found and found.kind == "number" and kind is None:
            known = found.known()
            if _DATE_NAME.search(name) and len(known) and from_serials(known) is not None:
                found = self._quantities(name, cells, "date")
            elif not self.verbatim and (code := _padded_code(found, cells)):
                found = self._categories(name, cells, guessed=False, usual=NUMBER_MARKERS)
                found.is_padded = True
                found.notes.append(
                    f"{quoted(name)} is read as categories, since {quoted(code)} starts with a "
                    "zero. To read it as amounts, list it in data.numbers."
                )
        found = found or self._categories(name, cells, guessed=kind is None)
        if found.kind == "number":
            self._drop_codes(found)
        found.first_cells, found.verbatim = cells[:PREVIEW_ROWS].to_pylist(), self.verbatim
        return found

    def _drop_codes(self, found: Field) -> None:
        """Numbers that stand for gaps match by value, however they are spelled."""
        if given := self.settings.missing:
            markers = texts([marker.strip() for marker in given])
            codes = parse_numbers(markers, "point").values
            if self.decimal == "comma":
                local = parse_numbers(markers, "comma").values
                codes = np.where(np.isnan(local), codes, local)
        else:
            guessed = given is None and not self.verbatim and len(found.values)
            codes = np.array(missing_codes(found.values) if guessed else [])
        if len(codes) and (is_code := np.isin(found.values, codes)).any():
            seen = map(exact_text, np.unique(found.values[is_code]))
            found.markers = sorted({*found.markers, *seen})
            found.values = np.where(is_code, np.nan, found.values)

    def _quantities(self, name: str, cells: Texts, kind: ColumnKind | None) -> Field | None:
        usual = kind != "date" and self.decimal == "point" and self.settings.missing is None
        if usual and (plain := plain_numbers(cells)) is not None and np.isfinite(plain).all():
            return Field(name, "number", plain)
        known, markers = self._known(cells, NUMBER_MARKERS)
        if not known.any():
            return Field(name, kind or "number", np.full(len(cells), np.nan), markers=markers)
        cells, lines = chosen(cells, known), self.lines[known]
        sample = spread(cells, 12)
        if kind is None and sum(bool(_QUANTITY.fullmatch(c)) for c in sample) < len(sample) / 3:
            return None
        found = (self._declared_dates if kind == "date" else self._numbers)(name, cells, lines)
        if kind != "date" and np.isnan(found.values).mean() > 0.5:
            dates = [] if kind else [self._dates(name, cells, lines)]
            clock = _number_field(name, parse_clock(cells, self.verbatim))
            found = min(found, *dates, clock, key=_unread)
        if not self._settle_strays(found, cells, lines, kind):
            return None
        values = np.full(len(known), np.nan)
        values[known] = found.values
        found.values, found.markers = values, markers
        return found

    def _numbers(self, name: str, cells: Texts, lines: Ints) -> Field:
        mark = self.decimal or "point"
        found = self._numbers_under(mark, name, cells)
        if self.settings.decimal == "auto" and _unread(found):
            other_mark: DecimalMark = "comma" if mark == "point" else "point"
            other = self._numbers_under(other_mark, name, cells)
            if _unread(other) < _unread(found):
                found = other
                found.notes.append(
                    f"{quoted(name)} is read with a decimal {other_mark} (data.decimal)."
                )
        if self.decimal is None and (at := doubtful_cell(cells)) is not None:
            found.problem = InputError(
                f"{_place(name, cells, lines, at)} could have a decimal mark or a thousands "
                'separator. Set data.decimal to "point" or "comma".',
                "data.decimal",
            )
        return found

    def _numbers_under(self, mark: DecimalMark, name: str, cells: Texts) -> Field:
        """The reading that leaves the fewest cells unread."""
        found = _number_field(name, parse_numbers(cells, mark))
        if self.verbatim or not (found.unit or _unread(found)):
            return found
        marked = parse_multiples(cells, mark) or (_unread(found) and parse_flagged(cells, mark))
        return min(_number_field(name, marked), found, key=_unread) if marked else found

    def _declared_dates(self, name: str, cells: Texts, lines: Ints) -> Field:
        """Plain numbers can be dates too, once a column is known to hold dates."""
        dates = from_serials(parse_numbers(cells, self.decimal or "point").values)
        if dates is None:
            return self._dates(name, with_dashes(cells), lines)
        note = f"{quoted(name)} is read as dates from a spreadsheet's day numbers (data.numbers)."
        return Field(name, "date", dates, notes=[note])

    def _dates(self, name: str, cells: Texts, lines: Ints) -> Field:
        readings = parse_dates(cells)
        unread = {order: np.isnan(values).sum() for order, values in readings.items()}
        orders = [order for order in readings if unread[order] == min(unread.values())]
        if all(np.array_equal(v, readings["dmy"], equal_nan=True) for v in readings.values()):
            return Field(name, "date", readings["dmy"])
        if self.settings.date_order != "auto":
            orders = [self.settings.date_order]
        elif self.date_order in orders:
            orders = [self.date_order]
        elif len(orders) > 1:
            # A two-digit year comes first only where nothing else fits.
            orders = [order for order in orders if order != "ymd"]
        found = Field(name, "date", readings[orders[0]], orders=tuple(orders))
        differs = np.abs(readings[orders[0]] - readings[orders[-1]]) > 0
        if not differs.any():
            found.orders = found.orders if len(orders) == 1 else ()
        elif is_dotted(cells[int(differs.argmax())].as_py()):
            found.orders = found.orders[:1]
        else:
            found.problem = InputError(
                f"{_place(name, cells, lines, int(differs.argmax()))} could have the day or the "
                'month first. Set data.date_order to "dmy" or "mdy".',
                "data.date_order",
            )
        return found

    def _settle_strays(
        self, found: Field, cells: Texts, lines: Ints, kind: ColumnKind | None
    ) -> bool:
        """Take the odd cells that do not fit as missing. False if they make it a column of text."""
        strays = ~np.isfinite(found.values)
        if not strays.any():
            return True
        words = np.isnan(found.values)
        different = len(np.unique(found.values[~strays]))
        share = words.mean()
        is_rare = share <= 0.1 or (share < 0.5 and len(chosen(cells, words).unique()) <= 2)
        is_slip = words.sum() == 1 and different > 1 and len(words) > 3
        if kind is None and words.any() and not (is_slip or (is_rare and different > _FEW)):
            return False
        place = _place(found.name, cells, lines, int(strays.argmax()))
        if strays.all() and kind:
            message = f"{place} is not a {kind}, nor is any other."
            found.problem = InputError(message, f"data.{kind}s")
        found.values = np.where(strays, np.nan, found.values)
        found.notes.append(
            f"{place} is not a {found.kind}: {counted(strays.sum(), 'such cell')} taken as "
            "missing. To read the column as text, list it in data.categories."
        )
        return True

    def _categories(
        self, name: str, cells: Texts, guessed: bool, usual: frozenset[str] = MARKERS
    ) -> Field:
        known, markers = self._known(cells, usual)
        notes = []
        if self.settings.missing is None and markers == ["NA"] and _are_codes(chosen(cells, known)):
            known, markers = self._known(cells, MARKERS - {"NA"})
            notes.append(
                f'"NA" in {quoted(name)} is read as a code, not as missing (data.missing).'
            )
        values = np.full(len(cells), np.nan)
        values[known], levels, merged = parse_levels(chosen(cells, known), merge=guessed)
        if merged:
            spelling, common = next(iter(merged.items()))
            notes.append(
                f"In {quoted(name)}, spellings such as {quoted(spelling)} and {quoted(common)} "
                "count as one. To keep them apart, list it in data.categories."
            )
        if guessed and sum(level[:1].isdigit() for level in spread(levels, 4)) > 1:
            words = np.isnan(parse_numbers(levels, self.decimal or "point").values)
            if 0 < words.mean() < 0.5:
                at = int(np.isin(values, np.flatnonzero(words)).argmax())
                notes.append(
                    f"{_place(name, cells, self.lines, at)} is not a number, so the column is read "
                    "as text. To take such cells as missing, list it in data.numbers."
                )
        return Field(name, "category", values, levels, markers=markers, notes=notes)

    def _known(self, cells: Texts, usual: frozenset[str]) -> tuple[Flags, list[str]]:
        """Which cells hold a value, and the markers among the others."""
        given = self.settings.missing
        markers = usual if given is None else frozenset(["", *map(str.strip, given)])
        missing = to_flags(pc.is_in(cells, _value_set(markers)))
        seen = chosen(cells, missing).unique().to_pylist() if missing.any() else []
        return ~missing, sorted(filter(None, seen))


@functools.lru_cache(maxsize=8)
def _value_set(markers: frozenset[str]) -> Texts:
    return texts(list(markers))


def _are_codes(cells: Texts) -> bool:
    """Whether "NA" would be at home among them, as North America is beside EU and AS."""
    codes = cells.unique()[:1000].to_pylist()
    return bool(codes) and all(re.fullmatch("[A-Z]{2}", code) for code in codes)


def _padded_code(found: Field, cells: Texts) -> str | None:
    """A cell such as 01234, if the numbers are codes. Months, times and short counts are not."""
    if _CLOCK_NAME.search(found.name) or not all(
        cell.isdigit() or cell in NUMBER_MARKERS for cell in spread(cells, 12)
    ):
        return None
    from_zero = chosen(cells, to_flags(pc.starts_with(cells, "0")))
    padded = matching(from_zero, r"^0\d{2,}$") if len(from_zero) else np.zeros(0, bool)
    if not padded.any() or not matching(chosen(cells, ~np.isnan(found.values)), r"^\d+$").all():
        return None
    code = from_zero[int(padded.argmax())].as_py()
    return code if len(code) > 4 or len(cells.unique()) <= len(cells) / 2 else None


def _number_field(name: str, numbers: Numbers) -> Field:
    notes = [f"{quoted(name)} {numbers.remark} (data.verbatim)."] if numbers.remark else []
    return Field(name, "number", numbers.values, unit=numbers.unit, notes=notes)


def _unread(found: Field) -> int:
    return int(np.isnan(found.values).sum())


def _place(name: str, cells: Texts, lines: Ints, at: int) -> str:
    return f"{quoted(cells[at].as_py())} on line {lines[at]:,}, in column {quoted(name)},"
