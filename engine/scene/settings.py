"""How a setting is declared. Its control, validation, key and reference entry all follow."""

import contextlib
import functools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, model_validator

from engine.wording import joined

Split = Literal["random", "groups", "time"]
TaskName = Literal["regression", "classification"]

_SWITCH_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class SettingError(ValueError):
    """Raised by a validator to blame one setting of its group."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name


@dataclass(frozen=True)
class Setting:
    """What is known about one setting. `Settings.declared` fills in the part after `picks`."""

    label: str
    help: str
    low: float | None = None
    high: float | None = None
    slider: tuple[float, float] | None = None
    """The stretch worth dragging through. Typed values may go on to `low` and `high`."""
    log: bool = False
    main: bool = False
    """Shown without unfolding."""
    task: TaskName | None = None
    """The only task to which it applies."""
    picks: Literal["feature", "features", "class", "parameter", "model parameter"] | None = None
    """It names one or several of the data's features, a class, or a numeric setting."""
    default: Any = None
    types: frozenset[type] = frozenset()
    """Which of bool, int, float, str and NoneType it takes. Empty for lists and tables."""
    words: tuple[str, ...] = ()

    @property
    def takes_fraction(self) -> bool:
        """Whether, as in scikit-learn, 1 is a count and 1.0 a share."""
        return {int, float} <= self.types

    @property
    def expected(self) -> str:
        """The values that it takes, as a phrase."""
        bounds = f" from {self.low:,.10g} to {self.high:,.10g}" if self.high is not None else ""
        share = "a fraction above 0 and up to 1.0"
        phrases = {
            bool: "true or false",
            int: f"a whole number{bounds}",
            float: share if self.takes_fraction else f"a number{bounds}",
            str: "text",
        }
        options = [phrase for kind, phrase in phrases.items() if kind in self.types]
        options += [f'"{word}"' for word in self.words]
        if NoneType in self.types:
            options.append('"none"')
        return joined(options, "or")

    def read(self, given: Any) -> Any:
        """The value meant by `given`, which may be typed text. Raises ValueError if it is none."""
        value = self._from_text(given) if isinstance(given, str) else given
        if type(value) is int and int not in self.types and float in self.types:
            value = float(value) if self._allows(value) else value
        elif isinstance(value, float) and float not in self.types and value.is_integer():
            value = int(value)
        if value in self.words or (type(value) in self.types and self._allows(value)):
            return value
        raise ValueError(f"must be {self.expected}, not {given!r:.60}")

    def _from_text(self, text: str) -> Any:
        word = text.strip().lower()
        if str in self.types:
            return text
        for known in self.words:
            if known.lower() == word:
                return known
        if word == "none":
            return None
        if bool in self.types:
            return _SWITCH_WORDS.get(word, text)
        for number in (int, float):
            with contextlib.suppress(ValueError):
                return number(word.replace(",", ".") if float in self.types else word)
        return word

    def _allows(self, value: Any) -> bool:
        if type(value) is float and self.takes_fraction:
            return 0 < value <= 1
        if type(value) in (int, float) and self.low is not None and self.high is not None:
            return self.low <= value <= self.high
        return True


def setting(default: Any, label: str, help: str, *, visual: bool = False, **details: Any) -> Any:
    """Declare a field of a `Settings` class; `details` are further fields of `Setting`.

    A `visual` setting stays out of the repr by which studies are cached, so changing it redraws
    and never refits.
    """
    field = Field(default, repr=not visual)
    field.metadata.append(Setting(label, help, **details))
    return field


class Number:
    """What is known of a numeric setting: its bounds, and any further `details` of `setting`."""

    def __init__(self, low: float, high: float, **details: Any) -> None:
        self._details = {"low": low, "high": high, **details}

    def setting(self, default: Any, label: str, help: str) -> Any:
        return setting(default, label, help, **self._details)


class Settings(BaseModel):
    """A frozen group of settings."""

    # With a least length, pydantic also refuses text that could not be saved as UTF-8.
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True, str_min_length=0
    )

    @classmethod
    @functools.cache
    def declared(cls) -> dict[str, Setting]:
        """The group's settings by key, in the order of their declaration."""
        found = {}
        for name, field in cls.model_fields.items():
            for entry in field.metadata:
                if isinstance(entry, Setting):
                    types, words = _alternatives(field.annotation)
                    found[name] = replace(entry, default=field.default, types=types, words=words)
        return found

    @model_validator(mode="before")
    @classmethod
    def _read(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        values = dict(given)
        for name, declared in cls.declared().items():
            if name in values and (declared.types or declared.words):
                try:
                    values[name] = declared.read(values[name])
                except ValueError as error:
                    raise SettingError(name, str(error)) from None
        return values

    def __eq__(self, other: object) -> bool:
        return same(self, other)

    def __hash__(self) -> int:
        return hash(self.model_dump_json())


@functools.cache
def defaults_of(group: type[Settings]) -> Mapping[str, Any]:
    fields = group.model_fields.items()
    return {name: field.get_default(call_default_factory=True) for name, field in fields}


def same(one: Any, other: Any) -> bool:
    """Equality that tells the count 1 from the share 1.0, and one order of panels from another.

    An edit shares all that it leaves alone, so most of two scenes is passed over by identity.
    """
    if one is other:
        return True
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(same, one, other))
    if type(one) is not type(other):
        return False
    if isinstance(one, Settings):
        return same(vars(one), vars(other))
    if isinstance(one, dict):
        return list(one) == list(other) and all(map(same, one.values(), other.values()))
    return bool(one == other)


def _alternatives(annotation: Any) -> tuple[frozenset[type], tuple[str, ...]]:
    """The plain types and literal words in an annotation; neither, if it holds anything else."""
    options = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
    literals = [option for option in options if get_origin(option) is Literal]
    types = frozenset(options) - frozenset(literals)
    if not types <= {bool, int, float, str, NoneType}:
        return frozenset(), ()
    return types, tuple(word for literal in literals for word in get_args(literal))
