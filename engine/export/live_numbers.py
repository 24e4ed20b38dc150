"""The numbers that a text names in braces: of the report, of the settings, or on a curve."""

import contextlib
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from engine.errors import InputError
from engine.export.curves import PREFIX
from engine.export.numbers import model_curves
from engine.markup import PENDING, with_values
from engine.plotting.page.maths import check_maths
from engine.runtime.findings import Findings
from engine.scene.edits import for_panel, setting_at, value_at
from engine.scene.messages import suggestion
from engine.scene.renumbering import REMOVED
from engine.scene.scene import PICTURE, Scene
from engine.wording import shortened, tidied

Value = float | str | None


class Curve(NamedTuple):
    """A drawn curve, by the name that a live number gives it, and what it is drawn `along`."""

    name: str
    along: str
    x: list[Any]
    y: list[Any]


@dataclass(frozen=True)
class LiveNumbers:
    """A view, and what its panels have found so far.

    Give `panel` for a panel's own title, which has its own settings and no other's numbers.
    """

    scene: Scene
    findings: Mapping[str, Findings]
    panel: str = ""

    def fill(self, text: str) -> str:
        """Markup with values for its live numbers, and an ellipsis for any that has none."""
        return with_values(text, lambda key, spec: value_text(self.known(key), spec))

    def checked(self, text: str) -> str:
        """As `fill`, but raises InputError for bad maths, or a number that will never come."""
        check_maths(text)
        return with_values(text, lambda key, spec: value_text(self.value(key), spec))

    def known(self, key: str) -> Value:
        """As `value`, but None whatever the reason."""
        with contextlib.suppress(InputError):
            return self.value(key)
        return None

    def value(self, key: str) -> Value:
        """What `{key}` stands for, or None while it is worked out. Raises InputError if nothing."""
        root, _, rest = key.partition(".")
        try:
            if rest.startswith(f"{REMOVED}."):
                raise InputError("Its model was removed. Delete it, or name another model.")
            if root in self.scene.panels:
                return self._result(root, rest)
            if root in PICTURE:
                return self._setting(key)
            known = suggestion(root, [*self.scene.panels, "data", "models"])
            raise InputError(f'No panel "{root}" is on show. {known}')
        except InputError as error:
            raise InputError(f"The live number {{{key}}} has no value. {error}") from None

    def _setting(self, key: str) -> Value:
        scene = for_panel(self.scene, self.panel) if self.panel else self.scene
        setting_at(scene, key)
        value = value_at(scene, key)
        if isinstance(value, tuple | dict):
            raise InputError("That setting is not a single value.")
        if isinstance(value, bool):
            return "on" if value else "off"
        return "none" if value is None else value

    def _result(self, panel: str, key: str) -> Value:
        if self.panel not in ("", panel):
            raise InputError("A panel's title can name only its own numbers.")
        if (found := self.findings.get(panel)) is None:
            return None
        model, _, rest = key.partition(".")
        if model not in list(found):
            raise InputError(f"After the panel comes a model's number, from 0 to {len(found) - 2}.")
        try:
            if model != "extras":
                _check_result(found, int(model))
                if re.match(r"\w+@", rest):
                    return _on_curve(curves_in(found, int(model)), rest)
            return _single(_member(found[model], rest))
        except InputError:
            if found.finished:
                raise
            return None


def value_text(value: Value, spec: str = "") -> str:
    if value is None or isinstance(value, str):
        return PENDING if value is None else shortened(tidied(value), 200)
    usual = ",.0f" if abs(value) >= 100 else ".3g"
    # "z" drops the sign from a number that rounds to zero.
    spec = re.sub(r"^\+?", r"\g<0>z", spec or usual)
    return re.sub(r"^-", "−", format(float(value), spec))


def curves_in(found: Findings, model: int) -> list[Curve]:
    """The curves that a panel draws for a model. They are named as in its CSV."""
    if model not in found.curves:
        found.curves[model] = [
            Curve(_word(name.removeprefix(PREFIX)), group.places["x_name"], group.places["x"], y)
            for group in model_curves(found, model)[1]
            if "y" not in group.places
            for name, y in group.columns.items()
            if group.is_named or name not in group.scattered
        ]
    return found.curves[model]


def offered_keys(found: Findings, model: int) -> Iterator[str]:
    """What may follow `PANEL.MODEL.`: each single number, and a point midway along each curve."""
    yield from (key.removeprefix(".") for key in _keys(found[str(model)], ""))
    curves = curves_in(found, model) if model in found.models else []
    for name, along, x, y in curves:
        if known := [place for place, height in zip(x, y, strict=True) if height is not None]:
            at = known[len(known) // 2]
            is_shared = len({it.along for it in curves if it.name == name}) > 1
            yield f"{name}@{f'{along}=' * is_shared}{at if isinstance(at, str) else f'{at:.3g}'}"


def _keys(value: Any, key: str) -> Iterator[str]:
    if isinstance(value, Mapping):
        for name, member in value.items():
            yield from _keys(member, f"{key}.{name}")
    elif isinstance(value, Real):
        yield key
    elif hasattr(value, "__len__") and len(value) and isinstance(value[-1], Real):
        yield f"{key}.-1"


def _word(label: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", label.lower().replace("²", "2")))


def _check_result(found: Findings, model: int) -> None:
    state = found.models.get(model)
    if state is None or state.result is None:
        raise InputError(state.problem or "It has no result." if state else "That model is hidden.")


def _member(value: Any, key: str) -> Any:
    """The part of a report's entry at a dotted key. A column's name may have dots of its own."""
    while key:
        part, _, rest = key.partition(".")
        if isinstance(value, Mapping):
            part, rest = (key, "") if key in value else (part, rest)
            if part not in value:
                raise InputError(f'There is no "{part}". {suggestion(part, map(str, value))}')
            value = value[part]
        elif isinstance(value, list | tuple | np.ndarray):
            if not (re.fullmatch(r"-?\d{1,9}", part) and -len(value) <= int(part) < len(value)):
                raise InputError(f'"{part}" is not a place from 0 to {len(value) - 1}, or -1.')
            value = value[int(part)]
        elif value is not None:
            raise InputError(f'A single value has no part "{part}".')
        key = rest
    return value


def _single(value: Any) -> Value:
    if isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        raise InputError(f"It names several numbers. {suggestion('', map(str, value))}")
    if isinstance(value, list | tuple | np.ndarray):
        raise InputError("It names several numbers. Add a place, such as .-1 for the last.")
    if value is None or not math.isfinite(value):
        raise InputError("It is not defined for this model and data.")
    return float(value)


def _on_curve(curves: list[Curve], key: str) -> Value:
    """`NAME@X` or `NAME@FEATURE=X`. Between a curve's points it follows the line that is drawn."""
    name, _, place = key.partition("@")
    if not (named := [curve for curve in curves if curve.name == name]):
        known = dict.fromkeys(curve.name for curve in curves)
        raise InputError(f'No curve "{name}" is drawn. {suggestion(name, known) * bool(known)}')
    chosen = [curve for curve in named if place.startswith(f"{curve.along}=")]
    if not chosen and len(axes := dict.fromkeys(curve.along for curve in named)) > 1:
        raise InputError(
            f"Say which curve, as in {name}@{named[0].along}=1. {suggestion('', axes)}"
        )
    _, along, x, y = (chosen or named)[0]
    place = place.removeprefix(f"{along}=").strip()
    if isinstance(x[0], str):
        if place not in x:
            raise InputError(f'The curve has no point "{place}". {suggestion(place, x[:20])}')
        return _single(y[x.index(place)])
    try:
        at = float(place.replace("−", "-"))
    except ValueError:
        raise InputError(f'"{place}" is not a number.') from None
    across, heights = np.array([x, y], float)[:, np.argsort(x, kind="stable")]
    if not across[0] <= at <= across[-1]:
        raise InputError(f"The curve runs from {across[0]:g} to {across[-1]:g}.")
    return _single(np.interp(at, across, heights))
