"""The strip under the plots that shows a lesson's step."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from engine.markup import outline_text
from engine.scene.steps import is_at_step, snapshot
from gui.rich_text import RichLabel
from gui.state.preferences import Preferences
from gui.teaching.knobs import Knobs
from gui.teaching.prose import Caption
from gui.teaching.question import QuestionCard
from gui.teaching.walk import Walk
from gui.widgets import Button, column, ems, label, row, tab_in_reading_order


class StepBar(QFrame):
    """Hidden unless the scene has steps. While `lecturing`, it has the notes too."""

    def __init__(
        self, parent: QWidget, walk: Walk, preferences: Preferences, edit: Callable[[], None]
    ) -> None:
        super().__init__(parent)
        self._walk, self._lecturing = walk, False
        self.back = Button("left", "Previous step (Page Up)", walk.back)
        self.forward = Button("right", "Next step (Page Down)", walk.forward)
        self.place = label(role="muted")
        self.title = RichLabel(role="title")
        self.reveal = QPushButton("Reveal", default=True)
        self.reveal.clicked.connect(walk.reveal)
        self.restore = Button("undo", "Reset step", walk.reset, labelled=True, role="quiet")
        self.keep = Button("pin", "Update step", self._keep, labelled=True, role="quiet")
        self.keep.setToolTip("Make the present view this step's own")
        self.edit = Button("settings", "Edit steps", edit, labelled=True, role="quiet")
        self.question = QuestionCard(walk, preferences)
        self.caption = Caption(walk, most_lines=4)
        self.knobs = Knobs(walk, preferences, steps_only=True)
        self.notes = label(role="notes", wrap=True)
        self._below = QWidget()
        self._below.setLayout(column(self.knobs))
        buttons = self.reveal, self.restore, self.keep, self.edit
        top = row(self.title, None, *buttons, spacing=6)
        # In the one corner that stays under the pointer, whatever a step's height.
        turning = column(None, row(self.back, self.place, self.forward, spacing=6))
        body = row(
            column(self.question, self.caption, self._below, self.notes, spacing=6),
            turning,
            spacing=12,
        )
        body.setStretch(0, 1)
        self.setLayout(column(top, body, spacing=3, margins=(16, 6, 10, 8)))
        walk.changed.connect(self._follow)
        walk.captioned.connect(self._show_title)
        walk.document.changed.connect(self._compare)
        preferences.restyled.connect(self._follow)
        self.knobs.refresh()
        self._follow()

    def set_lecturing(self, on: bool) -> None:
        self._lecturing = on
        self._follow()

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Qt also calls it when a step takes away what had the focus, which then stays here."""
        held = self.focusWidget()
        if self.isVisible() and held and not (held.isVisible() and held.isEnabled()):
            self.setFocus()
            return True
        tab_in_reading_order(self)
        return super().focusNextPrevChild(forward)

    def _show_title(self) -> None:
        self.title.setText(self._walk.slide.title)

    def _follow(self) -> None:
        walk, index = self._walk, self._walk.index or 0
        self.setVisible(walk.index is not None)
        self.place.setText(f"{index + 1} / {walk.count}")
        self._show_title()
        self.back.setEnabled(index > 0)
        self.forward.setEnabled(walk.asking or index + 1 < walk.count)
        self.reveal.setVisible(walk.asking)
        self.edit.setMinimumHeight(self.reveal.sizeHint().height())
        self.caption.set_size(ems(1.25))
        self.question.set_size(ems(1.25))
        self._below.setVisible(bool(walk.slide.controls))
        self.notes.setText(self._notes())
        self.notes.setVisible(self._lecturing)
        self._compare()

    def _notes(self) -> str:
        walk = self._walk
        later = walk.document.scene.steps[(walk.index or 0) + 1 :]
        title = later and (outline_text(later[0].title) or "an untitled step")
        coming = f"Next: {title}" if later else "This is the last step."
        blank = "The audience's screen is blank. Press B to bring it back." if walk.blank else ""
        right = f"The right choice is {walk.step.answer}." if walk.step.answer else ""
        return "\n".join(filter(None, [blank, right, walk.step.notes.strip(), coming]))

    def _compare(self) -> None:
        differs = self._walk.index is not None and not is_at_step(self._walk.document.scene)
        self.restore.setVisible(differs)
        self.keep.setVisible(differs)

    def _keep(self) -> None:
        document = self._walk.document
        document.edit({f"steps.{self._walk.index}.changes": snapshot(document.scene)})
