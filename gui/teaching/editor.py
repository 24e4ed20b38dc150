"""The column in which a lesson's steps are written and put in order."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QEvent, QModelIndex, QObject, QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtWidgets import (
    QFrame,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QWidget,
)

from engine.errors import InputError
from engine.markup import outline_text
from engine.scene import steps
from engine.scene.dotted import own_key, split_own_key
from engine.scene.edits import difference, setting_at
from engine.scene.instances import setting_title
from engine.scene.scene import Scene
from engine.stops import main_keys
from gui.chooser import Choice, Chooser
from gui.controls.inputs import Switch, TextField
from gui.teaching.knobs import USUAL_COUNT
from gui.teaching.question_form import QuestionForm
from gui.teaching.text_help import TextFault, goal_choices, number_choices
from gui.teaching.walk import Walk
from gui.widgets import Button, ElidedLabel, Scroller, clear, column, ems, label, row
from gui.wording import own_setting_keys, titled_groups

_PARAGRAPHS = {
    "caption": ("Caption", "What the picture shows.", 4),
    "question": ("Question, if any", "Asked first. The rest is its answer.", 2),
    "notes": ("Speaker’s notes", "Seen only by you, beside a second screen.", 2),
}
"""A step's longer texts: the heading, the prompt and the lines of each."""


class StepEditor(QFrame):
    def __init__(self, walk: Walk, dismiss: Callable[[], None]) -> None:
        super().__init__()
        self._walk, self._document = walk, walk.document
        self.lesson_title = self._line("Lesson title", lambda: "title")
        self.title = self._line("Step title", lambda: f"steps.{walk.index}.title")
        self.paragraphs = {name: self._paragraph(name) for name in _PARAGRAPHS}
        self._in_hand: QLineEdit | QPlainTextEdit = self.paragraphs["caption"]
        for box in (self.title, self.paragraphs["caption"], self.paragraphs["question"]):
            box.installEventFilter(self)
        self.fault = TextFault(walk)
        self.asked = QuestionForm(walk, self._offer_goals)
        self.text_only = Switch()
        self.text_only.setAccessibleName("Text alone")
        self.text_only.clicked.connect(lambda on: self.asked.edit({"text_only": on}))
        self.steps = QListWidget()
        self.steps.setAccessibleName("Steps")
        self.steps.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.steps.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.steps.setMinimumHeight(ems(8))
        self.steps.currentRowChanged.connect(partial(walk.go, ask=False))
        self.steps.model().rowsMoved.connect(self._dropped)
        self.add = Button("add", "Add this view as a step", self.add_step, labelled=True)
        self.earlier = Button("up", "Move the step earlier", partial(self._move, -1))
        self.later = Button("down", "Move the step later", partial(self._move, 1))
        self.remove = Button("delete", "Delete the step", self._remove)
        self.number = Button("add", "Live number", self._offer_numbers, True, "quiet")
        self.control = Button("add", "Control", self._offer_controls, True, "quiet")
        self._controls = column(spacing=0)
        self._listed: list[str] = []

        details = column(label("Title", "muted"), self.title, spacing=3)
        for name, (heading, _, _) in _PARAGRAPHS.items():
            details.addWidget(label(heading, "muted"))
            details.addWidget(self.paragraphs[name])
            if name == "caption":
                details.addLayout(row(self.text_only, label("Text alone"), None, self.number))
                details.addWidget(self.fault)
            elif name == "question":
                details.addWidget(self.asked)
        details.addLayout(row(label("Controls", "muted"), None, self.control))
        details.addLayout(self._controls)
        self._details = QWidget()
        self._details.setLayout(details)
        content = column(
            row(label("LESSON", "heading"), None, Button("close", "Close the editor", dismiss)),
            self.lesson_title,
            self.steps,
            row(self.add, None, self.earlier, self.later, self.remove, spacing=1),
            self._details,
            spacing=6,
            margins=(11, 9, 11, 10),
        )
        content.setStretch(2, 1)
        self.setLayout(column(Scroller(content)))
        self._document.changed.connect(self._follow)
        self._follow()

    def sizeHint(self) -> QSize:
        return QSize(ems(22), 0)

    def add_step(self) -> None:
        """The view on show becomes a step, whose controls are the ones just touched."""
        count = self._walk.count
        self._walk.apply(lambda scene: steps.with_step_added(scene, self._touched(scene)))
        if self._walk.count > count:
            self.title.setFocus()

    def _touched(self, scene: Scene) -> list[str]:
        if self._walk.index is None:
            return main_keys(scene)[:USUAL_COUNT]
        step = steps.at_step(scene, self._walk.index)
        keys = [*difference(step, steps.without_steps(scene))]
        for name, panel in scene.panels.items():
            before = step.panels[name].changes if name in step.panels else {}
            moved = (key for key, now in panel.changes.items() if before.get(key, ...) != now)
            keys += [own_key(name, key) for key in moved]
        settings = {key for _, group in _settings(scene) for key in group} - {"seed"}
        wanted = dict.fromkeys([*keys, *self._walk.step.controls])
        return [key for key in wanted if key in settings][:USUAL_COUNT]

    def _line(self, name: str, key: Callable[[], str]) -> TextField:
        field = TextField()
        field.setAccessibleName(name)
        field.setPlaceholderText(name)
        field.textEdited.connect(lambda text: self._write(key(), text))
        return field

    def _paragraph(self, name: str) -> QPlainTextEdit:
        heading, prompt, lines = _PARAGRAPHS[name]
        box = QPlainTextEdit(placeholderText=prompt, tabChangesFocus=True)
        box.setAccessibleName(heading)
        box.setFixedHeight(ems(1.25 * lines + 1.4))
        box.textChanged.connect(
            lambda: self._write(f"steps.{self._walk.index}.{name}", box.toPlainText())
        )
        return box

    def _write(self, key: str, text: str) -> None:
        """One spell of typing in one box is one undo step."""
        self._walk.reveal()
        self._document.edit({key: text}, gesture=key)

    def _move(self, places: int) -> None:
        index = self._walk.index or 0
        self._walk.apply(lambda scene: steps.with_step_moved(scene, index, index + places))

    def _dropped(self, _: QModelIndex, index: int, __: int, ___: QModelIndex, before: int) -> None:
        # Put off, because the list is still in the middle of its own move.
        move = partial(steps.with_step_moved, index=index, place=before - (before > index))
        QTimer.singleShot(0, self, lambda: self._walk.apply(move))

    def _remove(self) -> None:
        self._walk.apply(lambda scene: steps.with_step_removed(scene, self._walk.index or 0))

    def _follow(self) -> None:
        scene, step, index = self._document.scene, self._walk.step, self._walk.index
        self.lesson_title.put(scene.title)
        self.title.put(step.title)
        for name, box in self.paragraphs.items():
            if box.toPlainText() != getattr(step, name):
                with QSignalBlocker(box):
                    box.setPlainText(getattr(step, name))
        titles = (outline_text(it.title) or "Untitled" for it in scene.steps)
        self._list([f"{at}  {title}" for at, title in enumerate(titles, 1)])
        self.text_only.setChecked(step.text_only)
        self.text_only.setEnabled(not step.goals)
        self._details.setEnabled(index is not None)
        self.remove.setEnabled(index is not None)
        self.earlier.setEnabled(bool(index))
        self.later.setEnabled(index is not None and index + 1 < len(scene.steps))
        if list(step.controls) != self._listed:
            self._list_controls(list(step.controls))

    def _list(self, titles: list[str]) -> None:
        with QSignalBlocker(self.steps):
            while self.steps.count() > len(titles):
                self.steps.takeItem(self.steps.count() - 1)
            for place, title in enumerate(titles):
                item = self.steps.item(place) or QListWidgetItem(self.steps)
                item.setText(title)
                item.setSizeHint(QSize(0, ems(1.8)))
            self.steps.setCurrentRow(-1 if self._walk.index is None else self._walk.index)

    def _list_controls(self, keys: list[str]) -> None:
        self._listed = keys
        clear(self._controls)
        for key in keys:
            title = key
            with contextlib.suppress(InputError):
                title = setting_title(self._document.scene, key)
            rest = partial(self._set_controls, [other for other in keys if other != key])
            line = QWidget()
            line.setLayout(row(ElidedLabel(title), None, Button("close", f"Remove {title}", rest)))
            self._controls.addWidget(line)

    def _set_controls(self, keys: list[str]) -> None:
        self._document.edit({f"steps.{self._walk.index}.controls": keys})

    def _offer_controls(self) -> None:
        scene, choices = self._document.scene, []
        for heading, keys in _settings(scene):
            choices.append(Choice(heading))
            for key in (key for key in keys if key not in self._listed):
                setting = setting_at(scene, key)
                choose = partial(self._set_controls, [*self._listed, key])
                title = setting_title(scene, key) if split_own_key(key)[0] else setting.label
                choices.append(Choice(title, setting.help, choose))
        Chooser(self.control, choices)

    def _offer_goals(self) -> None:
        choices = goal_choices(self._walk.numbers, self.asked.add_goal)
        Chooser(self.asked.goal, choices or [Choice("No panel has numbers yet")])

    def _offer_numbers(self) -> None:
        """For the text that was last in hand."""
        box = next((it.text for it in self.asked.choices if it.text.hasFocus()), self._in_hand)

        def insert(text: str) -> None:
            (box.insert if isinstance(box, QLineEdit) else box.insertPlainText)(text)
            box.setFocus()

        Chooser(self.number, number_choices(self._walk.numbers, insert))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_used = event.type() in (QEvent.Type.FocusIn, QEvent.Type.KeyPress)
        if is_used and isinstance(watched, QLineEdit | QPlainTextEdit):
            self._in_hand = watched
        return False


def _settings(scene: Scene) -> Iterator[tuple[str, list[str]]]:
    """The keys that a step may offer as controls, under headings."""
    for key, heading, group in titled_groups(scene):
        declared = group.declared().items()
        names = [name for name, it in declared if it.main or it.slider or bool in it.types]
        yield heading, [f"{key}.{name}" for name in names] + own_setting_keys(scene, key)
