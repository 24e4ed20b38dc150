"""Searches a range for a point where a formula has no value, and says what goes wrong there."""

import functools
import itertools

import numpy as np

from engine.arrays import Floats
from engine.data.formula.operations import OPERATIONS
from engine.data.formula.tokens import KEY
from engine.data.formula.tree import LARGEST_VALUE, Expression, Formula
from engine.data.grid import LINE_POINTS, SURFACE_POINTS
from engine.errors import InputError
from engine.randomness import uniform
from engine.wording import shortened

_SCATTERED = 500
_MOST_CELLS = 2_000_000
_MOST_SEARCHES = 8
_ZOOMS = 12
_CLOUD = 96


@functools.lru_cache(maxsize=16)
def check_domain(formula: Formula, low: float, high: float, advice: str = "") -> None:
    """Raise InputError if the formula is undefined or unbounded with its inputs in low..high."""
    points = _probes(formula.features, low, high)
    failed = np.isnan(formula(points))
    if failed.any():
        raise explain(formula, points[failed.argmax()], advice)
    for node in itertools.islice(filter(_may_have_pole, formula.root.walk()), _MOST_SEARCHES):
        path = _climb(node, points, low, high)
        if np.isnan(formula(path)[1]):
            raise explain(formula, path[1], advice)
        if _soars(node.evaluate(path)) and _soars(formula(path)):
            # Rounded so that a pole at 0 is not reported at 1e-13.
            place = np.round(path[1], 7 - int(np.log10(high - low))) + 0.0
            raise _failure(formula, node, "runs off to infinity", place, "", advice)


def explain(formula: Formula, point: Floats, advice: str = "") -> InputError:
    """Why the formula has no value at this point."""
    node = _culprit(formula.root, point[None])
    value = node.evaluate(point[None])[0]
    parts = [part.evaluate(point[None])[0] for part in node.parts]
    reason = OPERATIONS[node.kind].domain if parts else ""
    if node.kind == "pow" and parts[0] == 0:
        reason = OPERATIONS["/"].domain
    if np.isnan(value) or (np.isinf(value) and reason and 0 in parts):
        return _failure(formula, node, "is undefined", point, reason, advice)
    return _failure(formula, node, "is too large", point, f"the limit is {LARGEST_VALUE:g}", advice)


def _failure(
    formula: Formula, node: Expression, fault: str, point: Floats, reason: str, advice: str
) -> InputError:
    text = shortened(formula.text[node.start : node.end], 60)
    message = f'"{text}" at character {node.start + 1} {fault}'
    used = sorted({int(part.value) for part in node.walk() if part.kind == "feature"})
    places = [f"x{n if formula.numbered else ''} = {point[n - 1]:.6g}" for n in used[:4]]
    if places:
        message += f" where {', '.join(places)}{', …' if len(used) > 4 else ''}"
    message += f": {reason}." if reason else "."
    return InputError(f"{message} {advice}".strip() if places else message, KEY)


def _culprit(node: Expression, point: Floats) -> Expression:
    """The innermost part that fails, leaving aside the branch that a condition does not take."""
    parts = node.parts
    if node.kind == "where":
        parts = (parts[0], parts[1] if parts[0].evaluate(point)[0] else parts[2])
    for part in parts:
        if not abs(part.evaluate(point)[0]) <= LARGEST_VALUE:
            return _culprit(part, point)
    return node


def _probes(features: int, low: float, high: float) -> Floats:
    """Round numbers, the grids' ticks, corners and scattered points: (points, features)."""
    count = min(_SCATTERED, _MOST_CELLS // 5 // features)
    scattered = uniform(0, "probes", np.arange(count)[:, None], np.arange(features))
    steps = (21, LINE_POINTS, SURFACE_POINTS) if count == _SCATTERED else (21,)
    line = np.concatenate([np.linspace(low, high, n) for n in steps])
    whole = np.arange(-10.0, 11.0)
    line = np.concatenate([line, whole[(low <= whole) & (whole <= high)]])
    corners = np.where(scattered < 0.5, low, high)
    diagonal = np.repeat(line[:, None], features, axis=1)
    return np.vstack([diagonal, corners, low + (high - low) * scattered])


def _may_have_pole(node: Expression) -> bool:
    if node.kind == "pow":
        base, exponent = node.parts
        return base.varies() and exponent.kind != "number"
    return node.kind in ("/", "//", "tan", "log", "log2", "log10") and node.parts[-1].varies()


def _climb(node: Expression, points: Floats, low: float, high: float) -> Floats:
    """Close in on the node's largest value: the best point early on, and at the end."""
    features = points.shape[1]
    cloud = 2 * uniform(0, "cloud", np.arange(_CLOUD)[:, None], np.arange(features)) - 1
    cloud[0] = 0
    path = []
    for zoom in range(1, _ZOOMS + 1):
        path.append(points[np.fmax(np.abs(node.evaluate(points)), 0).argmax()])
        points = np.clip(path[-1] + cloud * (high - low) / 8**zoom, low, high)
    return np.array([path[_ZOOMS // 3], path[-1]])


def _soars(values: Floats) -> bool:
    """Over so short a step, only something unbounded grows this much."""
    return bool(abs(values[1]) > 1.5 * abs(values[0]))
