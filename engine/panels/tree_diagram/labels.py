"""What is written on a node of the tree diagram, and read out when the pointer is on it."""

import functools
import textwrap
import unicodedata
from dataclasses import replace

import numpy as np

from engine.data.dataset import Dataset
from engine.panels.tree_diagram.outline import Outline
from engine.panels.tree_diagram.split_rules import conditions
from engine.plotting.common import finite_range
from engine.wording import counted, short, shortened, told_apart, with_true_minus

LONGEST_NAME = 13.0
"""In ems."""
_READOUT_COLUMNS = 72
_SET_CHARACTERS = 22


@functools.lru_cache(maxsize=4096)
def text_width(text: str) -> float:
    """A little more than the ems that a line of bold text takes. Figures know no fonts."""
    return sum(map(_letter_width, text))


def _letter_width(letter: str) -> float:
    if letter in " .,:;·'|!il":
        return 0.28
    if letter in "fjrt(){}-I":
        return 0.38
    if letter in "mwMW%@…" or unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    return 0.66 if letter.isupper() or not letter.isascii() else 0.55


@functools.lru_cache(maxsize=256)
def brief_names(names: tuple[str, ...]) -> tuple[str, ...]:
    """The names as they fit a box, each still unlike the others."""

    def fitted(name: str) -> str:
        texts = (shortened(name, most) for most in range(4 * int(LONGEST_NAME), 0, -1))
        return next(text for text in texts if text_width(text) <= LONGEST_NAME)

    return tuple(told_apart(names, fitted))


class Wording:
    def __init__(self, outline: Outline, dataset: Dataset, boosted: bool) -> None:
        self.outline, self.dataset, self.boosted = outline, dataset, boosted
        self.has_shares = bool(dataset.classes) and not boosted
        self.low, self.high = finite_range(np.array([n.value[0] for n in outline.nodes.values()]))
        self._classes = brief_names(dataset.classes)
        self._brief_columns = list(dataset.columns)
        names = brief_names(tuple(column.name for column in dataset.columns))
        for at in {node.question.feature for node in outline.nodes.values() if node.question}:
            column = dataset.columns[at]
            self._brief_columns[at] = replace(
                column, name=names[at], levels=brief_names(column.levels)
            )

    def rule(self, branch: str) -> tuple[str, str]:
        """The feature's name, and the condition on it."""
        question = self.outline.nodes[branch].question
        assert question is not None
        column = self._brief_columns[question.feature]
        return column.name, question.condition(column, _SET_CHARACTERS)

    def on_edge(self, branch: str) -> str:
        """The answer that leads to a node: given at the top, and wherever missing values follow."""
        outline, above, yes = self.outline, branch[:-1], branch.endswith("y")
        if branch == outline.top:
            return ""
        question, word = outline.nodes[above].question, "yes" if yes else "no"
        assert question is not None
        has_gaps = question.feature in outline.has_gaps and not question.asks_if_missing
        if has_gaps and question.missing_yes == yes:
            return f"{word} or missing"
        return word if above == outline.top else ""

    def answer(self, branch: str) -> str:
        value = self.outline.nodes[branch].value
        if self.has_shares:
            return self._classes[value.argmax()]
        if self.low == self.high:
            return with_true_minus(f"{value[0]:.10g}")
        # Enough digits to tell the nodes apart, however far from zero they all lie.
        size, spread = max(abs(self.low), abs(self.high)), self.high - self.low
        if size > 10 * spread:
            digits = min(15, 3 + int(np.log10(size / spread)))
            return with_true_minus(f"{value[0]:.{max(digits, len(f'{size:.0f}'))}g}")
        sign = "+" if self.boosted and value[0] > 0 else ""
        return sign + short(value[0], min(size, spread))

    def impurity(self, branch: str) -> str:
        return f"{self.outline.criterion} {short(self.outline.nodes[branch].impurity)}"

    def way_to(self, branch: str, room: int = 40, brief: bool = True) -> list[str]:
        columns = tuple(self._brief_columns) if brief else self.dataset.columns
        return list(conditions(self.outline.path(branch), columns, self.outline.has_gaps, room))

    def readout(self, branch: str, hint: str) -> str:
        node = self.outline.nodes[branch]
        lines = []
        if question := node.question:
            column = self.dataset.columns[question.feature]
            lines += _wrapped(f"{column.name} {question.condition(column, 300)}?", 5)
            if question.feature in self.outline.has_gaps and not question.asks_if_missing:
                lines.append(f"A missing value counts as {'yes' if question.missing_yes else 'no'}")
        draws = f", drawn {node.draws:,} times in all" if node.draws != node.rows else ""
        lines.append(counted(node.rows, "row") + draws)
        if (by_class := node.by_class) is not None:
            commonest = [i for i in np.argsort(-by_class, kind="stable")[:5] if by_class[i]]
            counts = (f"{self.dataset.classes[i]} {by_class[i]:,}" for i in commonest)
            lines += _wrapped("By class: " + ", ".join(counts), 2)
        if self.has_shares:
            likeliest = [i for i in np.argsort(-node.value, kind="stable")[:5] if node.value[i]]
            shares = (f"{self.dataset.classes[i]} {node.value[i]:.0%}" for i in likeliest)
            lines += _wrapped(("" if by_class is None else "Balanced: ") + ", ".join(shares), 2)
        else:
            what = "Adds" if self.boosted else f"Mean {self.dataset.target}:"
            lines.append(f"{what} {with_true_minus(f'{node.value[0]:.7g}')}")
        lines.append(f"Impurity: {self.impurity(branch)}")
        if question:
            fall = f"The whole tree's impurity falls by {short(node.gain)}"
            lines.append(f"{fall}; {node.leaves:,} leaves beneath")
        if branch:
            lines += _wrapped("Reached if " + "; ".join(self.way_to(branch, brief=False)), 4)
        return "\n".join([*lines, hint]).strip()


def _wrapped(text: str, most: int) -> list[str]:
    if len(text) <= _READOUT_COLUMNS:
        return [text]
    return textwrap.wrap(text, _READOUT_COLUMNS, max_lines=most, placeholder=" …")
