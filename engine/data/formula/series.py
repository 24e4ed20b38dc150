"""Writes out the terms that dots stand for, as in x1² + ... + x9²."""

import itertools
from dataclasses import replace

from engine.data.formula.tokens import mistake
from engine.data.formula.tree import Expression

MAX_NODES = 50_000
DOTS = "..."
_ADVICE = "Put like terms on both sides, as in x1 + ... + x9 or x1^2 + x3^2 + ... + x9^2."


def written_out(terms: list[Expression], room: int) -> list[Expression]:
    """The terms of a sum, product or argument list, with dots filled by up to `room` nodes."""
    written: list[Expression] = []
    for index, term in enumerate(terms):
        if term.kind != DOTS:
            written.append(term)
            continue
        if not 0 < index < len(terms) - 1:
            raise mistake("The dots need a term on each side", term.start, _ADVICE)
        first, last = terms[index - 1], terms[index + 1]
        steps = _steps(terms[max(index - 3, 0) : index], last)
        # Dots with a sign other than their neighbours' would mean that the signs alternate.
        if not steps or (term.value < 0) != (first.kind == "-"):
            raise mistake("Cannot tell what the dots stand for", term.start, _ADVICE)
        room -= steps * sum(1 for _ in first.walk())
        if room < 0:
            raise mistake("The dots stand for too many terms", term.start)
        written += (_between(first, last, step, steps) for step in range(1, steps))
    return written


def _steps(shown: list[Expression], last: Expression) -> int:
    """How many equal steps lead from the terms `shown` to `last`, or 0 if that is not clear."""
    gaps = _gaps(shown[-1], last)
    if not gaps or not any(gaps) or not all(gap.is_integer() for gap in gaps):
        return 0
    examples = [
        strides
        for strides in itertools.starmap(_gaps, itertools.pairwise(shown))
        if strides and list(map(bool, strides)) == list(map(bool, gaps))
    ]
    strides = examples[-1] if examples else [float((gap > 0) - (gap < 0)) for gap in gaps]
    if any(example != strides for example in examples):
        return 0
    counts = {gap / stride for gap, stride in zip(gaps, strides, strict=True) if stride}
    count = counts.pop()
    whole = all(stride.is_integer() for stride in strides) and count.is_integer()
    return int(count) if whole and count > 0 and not counts else 0


def _gaps(first: Expression, last: Expression) -> list[float] | None:
    """How each number and feature changes, or None if the terms differ in form."""
    forms = [[(node.kind, len(node.parts)) for node in term.walk()] for term in (first, last)]
    if forms[0] != forms[1]:
        return None
    return [b.value - a.value for a, b in zip(first.walk(), last.walk(), strict=True)]


def _between(first: Expression, last: Expression, step: int, steps: int) -> Expression:
    pairs = zip(first.parts, last.parts, strict=True)
    return replace(
        first,
        end=last.end,
        parts=tuple(_between(a, b, step, steps) for a, b in pairs),
        value=first.value + (last.value - first.value) / steps * step,
    )
