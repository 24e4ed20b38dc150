"""The controls for one group of settings."""

from collections.abc import Collection

from PySide6.QtWidgets import QWidget

from engine.scene.edits import value_at
from engine.scene.settings import Settings
from engine.stops import in_order
from gui.controls.control import Control
from gui.controls.factory import control_for
from gui.controls.meaning import add_meaning
from gui.state.document import Document
from gui.widgets import Button, column


class Form(QWidget):
    """The main settings of the group at `key`, and the rest under a fold, made when first shown.

    Its owner replaces it when the group becomes one of another kind.
    """

    def __init__(
        self, document: Document, key: str, omit: Collection[str] = (), folds: bool = True
    ) -> None:
        super().__init__()
        group: Settings = value_at(document.scene, key)
        self.document, self.key, self.kind = document, key, type(group)
        self.controls: dict[str, Control] = {}
        self._declared = {name: it for name, it in in_order(group).items() if name not in omit}
        self._colour: str | None = None
        self._folds, self._unfolded = folds, not folds
        self._main, self._rest = column(spacing=5), column(spacing=5)
        self.fold = Button("right", "More", self.toggle, labelled=True, role="quiet")
        self.setLayout(column(self._main, self.fold, self._rest, spacing=4))
        document.loaded.connect(self._arrange)
        document.failed.connect(self._reveal_problem)
        self._arrange()

    def toggle(self) -> None:
        self._unfolded = not self._unfolded
        self._arrange()

    def set_colour(self, colour: str) -> None:
        if colour != self._colour:
            self._colour = colour
            for control in self.controls.values():
                control.set_colour(colour)

    def _is_current(self) -> bool:
        owner, _, name = self.key.partition(".")
        if owner == "models" and int(name) >= len(self.document.scene.models):
            return False
        return type(value_at(self.document.scene, self.key)) is self.kind

    def _arrange(self) -> None:
        if not self._is_current():
            return
        dataset = self.document.dataset
        task = dataset.task if dataset else getattr(self.document.scene.data, "task", None)
        folded = 0
        for name, declared in self._declared.items():
            applies = declared.task in (None, task)
            # The threshold is set on a switch of task, which should be seen to happen.
            is_main = declared.main or name == "threshold" or not self._folds
            if applies and not is_main:
                folded += 1
            wanted = applies and (is_main or self._unfolded)
            if wanted and name not in self.controls:
                self._add(name, is_main)
            if name in self.controls:
                self.controls[name].setVisible(wanted)
        self.fold.setVisible(self._folds and folded > 0)
        if self._unfolded:
            self.fold.show_as("down", "Fewer")
        else:
            self.fold.show_as("right", f"{folded} more")

    def _add(self, name: str, is_main: bool) -> None:
        layout = self._main if is_main else self._rest
        names = list(self._declared)
        earlier = [self.controls[it] for it in names[: names.index(name)] if it in self.controls]
        control = control_for(self.document, f"{self.key}.{name}", colour=self._colour)
        add_meaning(control)
        layout.insertWidget(sum(layout.indexOf(other) >= 0 for other in earlier), control)
        self.controls[name] = control

    def _reveal_problem(self) -> None:
        problem = self.document.problem
        if problem is None:
            return
        owner, _, name = (problem.key or "").rpartition(".")
        if owner == self.key and name in self._declared and not self._unfolded:
            control = self.controls.get(name)
            if control is None or control.isHidden():
                self.toggle()
