"""Where the class is in a lesson. The step bar, the editor and the presenter all follow this."""

import contextlib
from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from engine.errors import InputError
from engine.export.live_numbers import LiveNumbers
from engine.scene.scene import Scene
from engine.scene.step import Step
from engine.scene.steps import at_step, fault, shown_index, turned_to
from gui.state.bridge import Bridge


class Walk(QObject):
    """The step on show is part of the scene, so it is saved and undone like any edit."""

    changed = Signal()
    """The step, its text, `asking`, `obstacle` or `blank` is different."""
    turned = Signal()
    """Another step is on show."""
    captioned = Signal()
    """`title`, `question` or `caption` is different."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self.bridge, self.document = bridge, bridge.document
        self.title = self.question = self.caption = ""
        """The step's markup, with its live numbers filled in."""
        self.blank = False
        self._fault: InputError | None = None
        self._revealed = False
        self._shown: tuple[int | None, tuple[Step, ...]] = (None, ())
        self._ask_next = True
        self._has_data = True
        self.document.changed.connect(self._follow)
        self.document.opened.connect(self._begin)
        self.document.loaded.connect(self._follow_data)
        bridge.framed.connect(self._fill)
        self._follow()

    @property
    def index(self) -> int | None:
        return shown_index(self.document.scene)

    @property
    def count(self) -> int:
        return len(self.document.scene.steps)

    @property
    def step(self) -> Step:
        """The step on show, or an empty one."""
        return Step() if self.index is None else self.document.scene.steps[self.index]

    @property
    def numbers(self) -> LiveNumbers:
        """Those of the step on show."""
        scene = self.document.scene
        frames = self.bridge.frames.items() if scene.steps else ()
        return LiveNumbers(scene, {name: it.numbers for name, it in frames if it.is_of_step(scene)})

    @property
    def obstacle(self) -> tuple[str, str] | None:
        """Why there is no picture, in a heading and a line. The plots would be of other data."""
        if self._fault:
            return "This step cannot be shown", str(self._fault)
        if self._has_data:
            return None
        if self.index is None:
            return "The data cannot be read", ""
        return "This step’s data cannot be read", "The step can be passed, edited or deleted."

    @property
    def asking(self) -> bool:
        """Whether the step's question is up, and its picture held back."""
        return bool(self.step.question) and not (self._revealed or self.obstacle)

    def forward(self) -> None:
        """End a blank, or else answer the question, or else go on."""
        if self.blank:
            self.set_blank(False)
        elif self.asking:
            self.reveal()
        else:
            self.go((self.index or 0) + 1)

    def back(self) -> None:
        if self.blank:
            self.set_blank(False)
        else:
            self.go((self.index or 0) - 1, ask=False)

    def reset(self) -> None:
        self.go(self.index or 0, ask=False)

    def go(self, index: int, ask: bool = True) -> None:
        """Show a step as it was saved. Undo brings back any changes to the view before."""
        if 0 <= index < self.count:
            self._ask_next = ask
            self.apply(lambda scene: turned_to(scene, index))
            self._ask_next = False

    def apply(self, change: Callable[[Scene], Scene]) -> None:
        """Change the lesson, as one undo step."""
        self.document.player.stop()
        try:
            self.document.replace(change(self.document.scene))
        except InputError as error:
            self.document.report(InputError(str(error)))

    def reveal(self) -> None:
        self._revealed = True
        self.changed.emit()

    def set_blank(self, blank: bool) -> None:
        self.blank = blank
        self.changed.emit()

    def _begin(self) -> None:
        self._shown, self._ask_next = (None, ()), True
        self._follow()
        self.changed.emit()

    def _follow(self) -> None:
        scene, earlier = self.document.scene, self._shown
        self._shown = self.index, scene.steps
        ask, self._ask_next = self._ask_next, False
        if self._shown == earlier:
            return
        self._fault = fault(scene)
        if self.index != earlier[0] or self.count != len(earlier[1]):
            self._revealed = not ask
            self.turned.emit()
            if self.index is not None and self.index + 1 < self.count:
                with contextlib.suppress(InputError):
                    self.bridge.live.prepare(at_step(scene, self.index + 1))
        self._fill()
        self.changed.emit()

    def _follow_data(self) -> None:
        if self._has_data != (self.document.data_failure is None):
            self._has_data = not self._has_data
            self.changed.emit()

    def _fill(self, _: object = None) -> None:
        step = self.step
        texts = tuple(map(self.numbers.fill, (step.title, step.question, step.caption)))
        if texts != (self.title, self.question, self.caption):
            self.title, self.question, self.caption = texts
            self.captioned.emit()
