"""A formula once it has been read: its value, and the same thing as numpy source text."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.data.formula.operations import CONSTANTS, OPERATIONS

LARGEST_VALUE = 1e60
"""Leaves room for the fourth powers in a variance's standard error."""
_LONGEST_CHAIN = 12


@dataclass(frozen=True, eq=False)
class Expression:
    """`kind` is "number", "feature", a constant or an operation; `start:end` is its text."""

    kind: str
    start: int
    end: int
    parts: tuple["Expression", ...] = ()
    value: float = 0.0
    """A number's value, or the 2 of x2."""

    @cached_property
    def depth(self) -> int:
        return 1 + max((part.depth for part in self.parts), default=0)

    def walk(self) -> Iterator["Expression"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def varies(self) -> bool:
        return any(node.kind == "feature" for node in self.walk())

    def evaluate(self, x: Floats) -> Floats:
        """(rows,) for `x` (rows, features), with whatever infinities and NaN arise."""
        with np.errstate(all="ignore"):
            return np.broadcast_to(self._value(x), len(x))

    def _value(self, x: Floats) -> Any:
        if self.kind == "feature":
            return x[:, int(self.value) - 1]
        if not self.parts:
            return np.float64(self.value)
        return OPERATIONS[self.kind].apply(*[part._value(x) for part in self.parts])

    def source(self, matrix: str) -> str:
        """Python, with brackets round everything."""
        if self.kind == "feature":
            return f"{matrix}[:, {int(self.value) - 1}]"
        if self.kind in CONSTANTS:
            return "(2 * np.pi)" if self.kind == "tau" else f"np.{self.kind}"
        if not self.parts:
            number = repr(self.value).replace("inf", "np.inf")
            return f"({number})" if self.value < 0 else number
        parts = [part.source(matrix) for part in self.parts]
        if self.kind == "*" and len(parts) <= _LONGEST_CHAIN:
            return f"({' * '.join(parts)})"
        if self.kind == "sum" and len(parts) <= _LONGEST_CHAIN:
            # A negated term reads "(-a)".
            rest = (
                f" - {text[2:-1]}" if part.kind == "-" else f" + {text}"
                for part, text in zip(self.parts[1:], parts[1:], strict=True)
            )
            return f"({parts[0]}{''.join(rest)})"
        operation = OPERATIONS[self.kind]
        return f"({operation.source.format(*parts if operation.arguments else [', '.join(parts)])})"


@dataclass(frozen=True, eq=False)
class Formula:
    """A function of (rows, features), which is NaN wherever it is undefined or too large."""

    text: str
    root: Expression
    features: int
    """The highest feature used, and at least 1."""
    numbered: bool
    """Whether it says x1 rather than x."""

    def __call__(self, x: Floats) -> Floats:
        values = self.root.evaluate(x)
        return np.where(np.abs(values) <= LARGEST_VALUE, values, np.nan)

    def source(self, matrix: str = "X") -> str:
        """An expression in `np` and the named (rows, features) array, giving a value a row."""
        source = self.root.source(matrix)
        if not self.root.varies():
            source = f"np.full(len({matrix}), {source})"
        return ast.unparse(ast.parse(source))
