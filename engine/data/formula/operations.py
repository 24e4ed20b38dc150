"""Everything that a formula can do. Conditions are 1 or 0, and NaN is undefined."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Floats


@dataclass(frozen=True)
class Operation:
    """`source` is the same in numpy, with a slot for each argument, or one for a list of them."""

    apply: Callable[..., Any]
    source: str
    arguments: int | None = 1
    """None is two or more."""
    domain: str = ""
    """What it needs of its arguments, if it can be undefined."""


def _numpy(name: str, arguments: int = 1, domain: str = "") -> Operation:
    source = f"np.{name}({', '.join(['{}'] * arguments)})"
    return Operation(getattr(np, name), source, arguments, domain)


def _fold(combine: Callable[[Any, Any], Any], source: str) -> Operation:
    return Operation(lambda *values: functools.reduce(combine, values), source, None)


def _comparison(compare: np.ufunc, sign: str) -> Operation:
    def apply(left: Floats, right: Floats) -> Floats:
        return np.where(np.isnan(left) | np.isnan(right), np.nan, compare(left, right))

    return Operation(apply, f"1.0 * ({{}} {sign} {{}})", 2)


def _choose(condition: Floats, yes: Floats | float, no: Floats | float) -> Floats:
    """The branch not taken may be undefined."""
    return np.where(np.isnan(condition), np.nan, np.where(condition, yes, no))


def _holds(condition: Floats) -> Floats:
    return _choose(condition, 1.0, 0.0)


_POSITIVE = "a logarithm needs a number above 0"
_WITHIN_ONE = "it needs a number from -1 to 1"
_DIVISOR = "it divides by zero"
_PLAIN = "sin cos sinh cosh tanh arctan exp cbrt abs sign floor ceil round sinc"

FUNCTIONS = {name: _numpy(name) for name in _PLAIN.split()} | {
    "tan": _numpy("tan", domain="a tangent has no value at a right angle"),
    "arcsin": _numpy("arcsin", domain=_WITHIN_ONE),
    "arccos": _numpy("arccos", domain=_WITHIN_ONE),
    "arctan2": _numpy("arctan2", 2),
    "sqrt": _numpy("sqrt", domain="a square root needs a number that is not negative"),
    "log": _numpy("log", domain=_POSITIVE),
    "log2": _numpy("log2", domain=_POSITIVE),
    "log10": _numpy("log10", domain=_POSITIVE),
    "hypot": _numpy("hypot", 2),
    "clip": _numpy("clip", 3),
    "sigmoid": Operation(lambda a: 1 / (1 + np.exp(-a)), "1 / (1 + np.exp(-{}))"),
    "relu": Operation(lambda a: np.maximum(a, 0), "np.maximum({}, 0)"),
    "step": Operation(lambda a: np.heaviside(a, 1), "np.heaviside({}, 1)"),
    "pow": Operation(np.power, "{} ** {}", 2, "a negative number has no fractional power"),
    "mod": Operation(np.mod, "{} % {}", 2, _DIVISOR),
    "where": Operation(_choose, "np.where({}, {}, {})", 3),
    "min": _fold(np.minimum, "np.min(np.broadcast_arrays({}), axis=0)"),
    "max": _fold(np.maximum, "np.max(np.broadcast_arrays({}), axis=0)"),
    "sum": _fold(np.add, "sum([{}])"),
}

_ORDERS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
COMPARISONS = {
    sign: _comparison(compare, sign)
    for sign, compare in (_ORDERS | {"==": np.equal, "!=": np.not_equal}).items()
}

OPERATIONS = {
    **FUNCTIONS,
    **COMPARISONS,
    "*": _fold(np.multiply, "np.prod(np.broadcast_arrays({}), axis=0)"),
    "/": Operation(np.divide, "{} / {}", 2, _DIVISOR),
    "//": Operation(np.floor_divide, "{} // {}", 2, _DIVISOR),
    "-": Operation(np.negative, "-{}"),
    "not": Operation(lambda a: 1 - _holds(a), "1.0 * np.logical_not({})"),
    "and": Operation(lambda a, b: _choose(a, _holds(b), 0.0), "1.0 * np.logical_and({}, {})", 2),
    "or": Operation(lambda a, b: _choose(a, 1.0, _holds(b)), "1.0 * np.logical_or({}, {})", 2),
}

CONSTANTS = {"pi": np.pi, "e": np.e, "tau": 2 * np.pi}
