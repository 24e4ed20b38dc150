"""One panel's settings, and the changes to the scene that hold for it alone."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from engine.scene.dotted import own_key
from engine.scene.edits import for_panel, setting_at, value_at
from engine.scene.instances import setting_title, stated
from engine.scene.settings import Setting
from engine.stops import in_order
from gui.chooser import Choice, Chooser, described
from gui.controls import Control, Form, control_for
from gui.state.document import Document
from gui.widgets import Button, ElidedLabel, Scroller, column, discard, label, row
from gui.wording import own_setting_keys, titled_groups


class Drawer(QFrame):
    """Beside the plots, and never over them."""

    def __init__(
        self, document: Document, name: str, close: Callable[[], object], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self.document, self.name = document, name
        self.form = Form(document, f"panels.{name}", folds=False)
        self.changes = OwnChanges(document, name)
        self.dismiss = Button("close", "Close the settings", close)
        self.title = ElidedLabel(document.scene.panel_title(name), "title")
        about = label(described(self.form.kind), "muted", wrap=True)
        parts = row(self.title, None, self.dismiss), about, self.changes, self.form, None
        self.setLayout(column(Scroller(column(*parts, spacing=8, margins=(12, 12, 10, 10)))))


class OwnChanges(QFrame):
    """A control for each of a panel's own changes, and the way to add one."""

    def __init__(self, document: Document, name: str) -> None:
        super().__init__()
        self._document, self._name = document, name
        self.lines: dict[str, QWidget] = {}
        self._built: dict[str, tuple[str, Setting | None]] = {}
        self._list = column(spacing=5)
        self.add = Button("add", "Change for this panel only…", self._offer, labelled=True)
        self.add.setToolTip("Give this panel its own value of a setting of the data or a model")
        self.setLayout(column(self._list, row(self.add, None), spacing=2, margins=(6, 4, 3, 4)))
        document.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        """A line lasts for as long as its setting does, so that a drag of it is not cut short."""
        if self._name not in self._document.scene.panels:
            return
        wanted = {key: self._declaration(key) for key in self._own()}
        for key in [key for key in self.lines if self._built[key] != wanted.get(key)]:
            discard(self.lines.pop(key))
        self._built = wanted
        for place, key in enumerate(wanted):
            if key not in self.lines:
                self.lines[key] = self._line(key, *wanted[key])
                self._list.insertWidget(place, self.lines[key])

    def _own(self) -> dict[str, object]:
        return self._document.scene.panels[self._name].changes

    def _declaration(self, key: str) -> tuple[str, Setting | None]:
        """A change that a file made to a whole group has no control, and is only stated."""
        view = for_panel(self._document.scene, self._name)
        if own_key(self._name, key) in own_setting_keys(
            self._document.scene, f"panels.{self._name}"
        ):
            return setting_title(view, key), setting_at(view, key)
        return stated(view, key), None

    def _line(self, key: str, title: str, setting: Setting | None) -> QWidget:
        own, line = own_key(self._name, key), QWidget()
        editor = control_for(self._document, own, title) if setting else ElidedLabel(title)
        remove = Button("close", f"Remove {title}", partial(self._remove, key), role="quiet")
        layout = row(editor, remove, spacing=0)
        layout.setStretch(0, 1)
        layout.setAlignment(remove, Qt.AlignmentFlag.AlignTop)
        line.setLayout(layout)
        return line

    def _remove(self, key: str) -> None:
        rest = {other: value for other, value in self._own().items() if other != key}
        self.add.setFocus()
        self._document.edit({f"panels.{self._name}.changes": rest})

    def _offer(self) -> None:
        view, dataset = for_panel(self._document.scene, self._name), self._document.dataset
        tasks = None, dataset.task if dataset else None
        choices = []
        for owner, heading, group in titled_groups(view):
            if not owner.startswith("panels."):
                settings = sorted(in_order(group).items(), key=lambda it: not it[1].main)
                keys = [
                    f"{owner}.{name}"
                    for name, it in settings
                    if it.task in tasks and (it.main or it.slider or it.words or bool in it.types)
                ]
                choices += [Choice(heading), *self._choices(["seed"] * (owner == "data") + keys)]
        Chooser(self.add, choices, current="Noise")

    def _choices(self, keys: list[str]) -> list[Choice]:
        view = for_panel(self._document.scene, self._name)
        declared = {key: setting_at(view, key) for key in keys if key not in self._own()}
        return [
            Choice(it.label.rstrip(" ="), it.help, partial(self._begin, key, value_at(view, key)))
            for key, it in declared.items()
        ]

    def _begin(self, key: str, value: object) -> None:
        self._document.edit({own_key(self._name, key): value})
        if key in self.lines and (control := self.lines[key].findChild(Control)):
            getattr(control, "slider", control).setFocus()
