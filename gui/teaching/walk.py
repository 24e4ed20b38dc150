"""Where the class is in a lesson. The step bar, the editor and the presenter all follow this."""

import contextlib
from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, Qt, Signal

from engine.errors import InputError
from engine.export.live_numbers import LiveNumbers
from engine.markup import escaped
from engine.scene.goals import judged
from engine.scene.renumbering import with_step_renumbered
from engine.scene.scene import Scene
from engine.scene.slides import Slide, filled, slide_of
from engine.scene.step import Step
from engine.scene.steps import at_step, fault, shown_index, turned_to
from gui.state.bridge import Bridge
from gui.state.document import Document


class Walk(QObject):
    """The step on show is part of the scene, so it is saved and undone like any edit."""

    changed = Signal()
    """The step, its text, `asking`, `obstacle` or `blank` is different."""
    turned = Signal()
    """Another step is on show."""
    captioned = Signal()
    """`slide` is different."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self.bridge, self.document = bridge, bridge.document
        self.slide = Slide()
        """What is on show, with its live numbers filled in and its goals judged."""
        self.evidence: Bridge | None = None
        """To a scene of its own, while a question is asked beside an earlier step's plots."""
        self._evidence_view: Scene | None = None
        self._evidence_failure = ""
        self._picked: int | None = None
        self._exploring = False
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
        bridge.changed.connect(self._fill)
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
        return Step() if self.index is None else self._lesson.steps[self.index]

    @property
    def _lesson(self) -> Scene:
        return with_step_renumbered(self.document.scene)

    @property
    def seen(self) -> Document:
        """The document whose plots the class is looking at."""
        return self.evidence.document if self.evidence else self.document

    @property
    def caption(self) -> str:
        """The markup that goes under the plots. With no plots, the words are set in their place."""
        return "" if self.slide.picture is None else self.slide.caption

    @property
    def numbers(self) -> LiveNumbers:
        """Those of the step on show."""
        scene = self.document.scene
        if self.step.text_only:
            return LiveNumbers(scene.model_copy(update={"panels": {}}), {})
        frames = self.bridge.frames.items() if scene.steps else ()
        return LiveNumbers(scene, {name: it.numbers for name, it in frames if it.is_of_step(scene)})

    @property
    def obstacle(self) -> tuple[str, str] | None:
        """Why there is no picture, in a heading and a line. The plots would be of other data."""
        if self._fault:
            return "This step cannot be shown", str(self._fault)
        if self._has_data or self.step.text_only:
            return None
        if self.index is None:
            return "The data cannot be read", ""
        return "This step’s data cannot be read", "The step can be passed, edited or deleted."

    @property
    def asking(self) -> bool:
        """Whether the step's question is up, and its answer held back."""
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
        self._announce()

    def ask(self) -> None:
        self._revealed = False
        self._announce()

    def pick(self, choice: int) -> None:
        """Mark the class's choice while the question is up. The same one again unmarks it."""
        if self.asking:
            self._picked = None if choice == self._picked else choice
            self._fill()

    def explore(self, on: bool) -> None:
        """While all the controls are out, a step of text alone shows the plots that they move."""
        self._exploring = on
        self._announce()

    def close(self) -> None:
        if self.evidence:
            self.evidence.close()

    def set_blank(self, blank: bool) -> None:
        self.blank = blank
        self.changed.emit()

    def _begin(self) -> None:
        self._shown, self._ask_next = (None, ()), True
        self._follow()
        self._announce()

    def _follow(self) -> None:
        scene, earlier = self._lesson, self._shown
        self._shown = self.index, scene.steps
        ask, self._ask_next = self._ask_next, False
        if self._shown == earlier:
            self._fill()
            return
        self._fault = fault(scene)
        if self.index != earlier[0] or self.count != len(earlier[1]):
            self._revealed, self._picked = not ask, None
            self.turned.emit()
            later = range(self.count if self.index is None else self.index + 1, self.count)
            if coming := next((at for at in later if not scene.steps[at].text_only), None):
                with contextlib.suppress(InputError):
                    self.bridge.live.prepare(at_step(scene, coming))
        self._announce()

    def _follow_data(self) -> None:
        if self._has_data != (self.document.data_failure is None):
            self._has_data = not self._has_data
            self._announce()

    def _announce(self) -> None:
        """Tell of a change, once the evidence and the slide agree with it."""
        earlier, view = self.evidence, self._view_of_evidence()
        if view != self._evidence_view:
            self._evidence_view, self.evidence, self._evidence_failure = view, None, ""
            if view:
                document = Document(view, parent=self)
                # Queued, since a failure closes the bridge that is telling of it.
                document.loaded.connect(self._check_evidence, Qt.ConnectionType.QueuedConnection)
                self.evidence = Bridge(document, document)
        elif earlier and (failure := earlier.document.data_failure):
            self.evidence, self._evidence_failure = None, f"No plots: {failure}"
        self.bridge.rest(self.step.text_only and not self._exploring)
        self._fill()
        self.changed.emit()
        if earlier and earlier is not self.evidence:
            earlier.close()
            earlier.document.deleteLater()

    def _check_evidence(self) -> None:
        if self.evidence and self.evidence.document.data_failure:
            self._announce()

    def _view_of_evidence(self) -> Scene | None:
        scene, index = self.document.scene, self.index
        picture = None if index is None else slide_of(scene, index, self.asking).picture
        with contextlib.suppress(InputError):
            return None if picture is None or picture == index else at_step(scene, picture)
        return None

    def _fill(self, _: object = None) -> None:
        if (slide := self._present_slide()) != self.slide:
            self.slide = slide
            self.captioned.emit()

    def _present_slide(self) -> Slide:
        if (index := self.index) is None:
            return Slide()
        bridge, numbers = self.bridge, self.numbers
        slide = filled(slide_of(self._lesson, index, self.asking), numbers.fill)
        if self._exploring and not self.asking:
            slide = replace(slide, picture=index)
        elif slide.picture != index and not self.evidence:
            caption = escaped(self._evidence_failure) or slide.caption
            slide = replace(slide, picture=None, caption=caption)
        # Just after an edit, the frames on show are finished ones of the scene before it.
        finished = bridge.settled and not bridge.stopped
        verdicts = tuple(judged(goal, numbers.known, finished) for goal in slide.goals)
        return replace(slide, picked=self._picked, verdicts=verdicts)
