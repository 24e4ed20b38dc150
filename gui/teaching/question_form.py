"""The part of the step editor for a question's evidence and choices, and an exercise's goals."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

from PySide6.QtWidgets import QToolButton, QWidget

from engine.errors import InputError
from engine.scene.settings import Setting
from engine.scene.step import LETTERS, MAX_GOALS, Comparison, Goal
from gui.controls.inputs import Combo, TextField
from gui.teaching.walk import Walk
from gui.widgets import Button, column, discard, label, row

_EVIDENCE = {"before": "the step before", "own": "its own plots", "none": "no plots"}
_GOAL_VALUE = Setting("Goal", "", -1e15, 1e15, types=frozenset({float}))


class QuestionForm(QWidget):
    """`offer_goals` lets the user choose a live number, and passes it to `add_goal`."""

    def __init__(self, walk: Walk, offer_goals: Callable[[], None]) -> None:
        super().__init__()
        self._walk = walk
        self.evidence = Combo()
        self.evidence.setAccessibleName("Asked beside")
        self.evidence.setToolTip("What the class sees while the question is up")
        for value, name in _EVIDENCE.items():
            self.evidence.addItem(name, value)
        self.evidence.activated.connect(self._set_evidence)
        self.choice = Button("add", "Choice", self._add_choice, True, "quiet")
        self.goal = Button("add", "Goal", offer_goals, True, "quiet")
        self.goal.setToolTip("Make this an exercise, in which a live number must reach a value")
        self.choices: list[ChoiceLine] = []
        self.goals: list[GoalLines] = []
        self._choices, self._goals, self._asked = column(), column(), QWidget()
        beside = row(label("Asked beside", "muted"), self.evidence)
        beside.setStretch(1, 1)
        heading = row(label("Choices (click the right letter)", "muted"), None, self.choice)
        self._asked.setLayout(column(beside, heading, self._choices, spacing=3))
        heading = row(label("Exercise", "muted"), None, self.goal)
        self.setLayout(column(self._asked, heading, self._goals, spacing=3))
        walk.changed.connect(self._follow)
        self._follow()

    def edit(self, changes: dict[str, Any], gesture: object = None) -> None:
        """Change keys of the step on show. One spell of typing in one box is one undo step."""
        step = f"steps.{self._walk.index}"
        whole = {f"{step}.{key}": value for key, value in changes.items()}
        self._walk.document.edit(whole, gesture and (step, gesture))

    def add_goal(self, number: str, name: str, present: float) -> None:
        goal = Goal(number=number, label=name[:200], value=float(f"{present:.2g}"))
        self.edit({"goals": [*self._walk.step.goals, goal]})
        self.goals[-1].value.setFocus()
        self.goals[-1].value.selectAll()

    def _set_evidence(self) -> None:
        self.edit({"evidence": self.evidence.currentData()})
        self._walk.ask()

    def _add_choice(self) -> None:
        self.edit({"choices": [*self._walk.step.choices, ""]})
        self.choices[-1].text.setFocus()

    def _follow(self) -> None:
        step = self._walk.step
        self._asked.setVisible(bool(step.question))
        self.evidence.setCurrentIndex(
            self.evidence.findData("own" if step.goals else step.evidence)
        )
        self.evidence.setEnabled(not step.goals)
        self.choice.setEnabled(len(step.choices) < len(LETTERS))
        self.goal.setEnabled(len(step.goals) < MAX_GOALS and not step.text_only)
        groups: list[tuple[Any, ...]] = [
            (self.choices, self._choices, ChoiceLine, len(step.choices)),
            (self.goals, self._goals, GoalLines, len(step.goals)),
        ]
        for lines, layout, kind, count in groups:
            while len(lines) > count:
                discard(lines.pop())
            while len(lines) < count:
                lines.append(kind(self, self._walk, len(lines)))
                layout.addWidget(lines[-1])
                lines[-1].show()
            for line in lines:
                line.follow()


class ChoiceLine(QWidget):
    """A click on its letter marks it as the right one. Enter goes on to the next."""

    def __init__(self, form: QuestionForm, walk: Walk, index: int) -> None:
        super().__init__()
        self._form, self._walk, self._index, letter = form, walk, index, LETTERS[index]
        self.right = QToolButton()
        self.right.setText(letter)
        self.right.setCheckable(True)
        self.right.setProperty("role", "answer")
        self.right.setToolTip("Mark this as the right choice")
        self.right.setAccessibleName(f"Choice {letter} is right")
        self.right.clicked.connect(lambda on: form.edit({"answer": letter if on else ""}))
        self.text = TextField()
        self.text.setAccessibleName(f"Choice {letter}")
        self.text.textEdited.connect(self._write)
        self.text.returnPressed.connect(self._go_on)
        self.remove = Button("close", f"Remove choice {letter}", self._remove)
        self.setLayout(row(self.right, self.text, self.remove))

    def follow(self) -> None:
        self.text.put(self._walk.step.choices[self._index])
        self.right.setChecked(self._walk.step.answer == LETTERS[self._index])

    def _write(self, text: str) -> None:
        choices = list(self._walk.step.choices)
        choices[self._index] = text
        self._form.edit({"choices": choices}, gesture=LETTERS[self._index])

    def _go_on(self) -> None:
        if later := self._form.choices[self._index + 1 :]:
            later[0].text.setFocus()
        elif self.text.text():
            self._form.choice.click()

    def _remove(self) -> None:
        """The right choice stays the right one, under its new letter."""
        step = self._walk.step
        kept = [at for at in range(len(step.choices)) if at != self._index]
        answer = "".join(
            LETTERS[new] for new, old in enumerate(kept) if LETTERS[old] == step.answer
        )
        self._form.edit({"choices": [step.choices[at] for at in kept], "answer": answer})


class GoalLines(QWidget):
    def __init__(self, form: QuestionForm, walk: Walk, index: int) -> None:
        super().__init__()
        self._form, self._walk, self._index = form, walk, index
        self.label, self.comparison, self.value = TextField(), Combo(), TextField()
        self.label.setMaxLength(200)
        self.comparison.addItems(get_args(Comparison))
        for name in ("label", "comparison", "value"):
            getattr(self, name).setAccessibleName(f"The goal’s {name}")
        self.label.textEdited.connect(partial(self._write, "label"))
        self.comparison.textActivated.connect(partial(self._write, "comparison"))
        self.value.editingFinished.connect(self._read_value)
        self.value.abandoned.connect(self.follow)
        self.remove = Button("close", "Remove the goal", partial(self._replace, []))
        self.setLayout(column(row(self.label, self.remove), row(self.comparison, self.value)))

    @property
    def _goal(self) -> Goal:
        return self._walk.step.goals[self._index]

    def follow(self) -> None:
        self.label.put(self._goal.label)
        self.label.setPlaceholderText(self._goal.number)
        self.comparison.setCurrentText(self._goal.comparison)
        if not self.value.isModified():
            self.value.put(f"{self._goal.value:.10g}")

    def _read_value(self) -> None:
        if self.value.isModified():
            self.value.setModified(False)
            try:
                self._write("value", _GOAL_VALUE.read(self.value.text()))
            except ValueError:
                typed = f'"{self.value.text():.40}"'
                self._walk.document.report(InputError(f"A goal must be a number, not {typed}."))

    def _write(self, name: str, value: object) -> None:
        self._replace([self._goal.model_copy(update={name: value})], (self._index, name))

    def _replace(self, new: list[Goal], gesture: object = None) -> None:
        goals = list(self._walk.step.goals)
        goals[self._index : self._index + 1] = new
        self._form.edit({"goals": goals}, gesture)
