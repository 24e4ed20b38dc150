"""The line at the foot of the window: progress, a way to stop, and the data's notes."""

import time
from functools import partial

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QFrame, QStatusBar, QWidget

from engine.data.selection import selected_places
from engine.runtime.events import Frame
from engine.wording import counted, no_font_for
from gui.lettering import undrawable
from gui.state.bridge import Bridge
from gui.widgets import Button, ElidedLabel, Scroller, column, ems, keep_room, label, row
from gui.wording import in_table_terms

LONG_RUN_SECONDS = 1.0
REFRESH_MILLISECONDS = 100


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Status(QStatusBar):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__(sizeGripEnabled=False)
        self.bridge, self.document = bridge, bridge.document
        self.text = ElidedLabel(role="muted")
        self.stop = Button("stop", "Stop", self.toggle, labelled=True, role="quiet")
        self.notes = Button("note", "Notes", self._show_notes, labelled=True, role="quiet")
        self.last_note = ElidedLabel(role="muted")
        clear = partial(self.document.edit, {"selection": ""})
        self.selected = Button("close", "Clear the selection", clear, labelled=True, role="quiet")
        line = QWidget()
        line.setLayout(
            row(
                self.text,
                self.stop,
                self.selected,
                None,
                self.last_note,
                self.notes,
                margins=(9, 0, 6, 0),
            )
        )
        self.addWidget(line, 1)
        # Or the plots would be resized each time that the button came and went.
        keep_room(self.stop)
        self._starts: dict[str, tuple[float, int]] = {}
        self._taken: dict[str, float] = {}
        self._scene, self._edited_at = self.document.scene, time.monotonic()
        # Text that changed with every frame could not be read, and would cost a layout each time.
        self._refreshing = QTimer(self, singleShot=True, interval=REFRESH_MILLISECONDS)
        self._refreshing.timeout.connect(self.refresh)
        bridge.changed.connect(self._refresh_soon)
        bridge.framed.connect(self._time)
        self.document.changed.connect(self._restart_clock)
        self.document.slid.connect(self._restart_clock)
        self.document.loaded.connect(self._count_notes)
        self._count_notes()
        self.stop.hide()
        self.selected.hide()

    def toggle(self) -> None:
        """Stop the work, or resume it."""
        if self.bridge.stopped:
            self._starts.clear()
            self.bridge.resume()
        elif not self.bridge.settled:
            self.bridge.stop()

    def refresh(self) -> None:
        stopped, settled = self.bridge.stopped, self.bridge.settled
        self.text.setText(self.bridge.message or self._progress())
        if stopped:
            self.stop.show_as("play", "Resume")
        else:
            self.stop.show_as("stop", "Stop")
        is_long = not settled and time.monotonic() > self._edited_at + LONG_RUN_SECONDS
        self._count_selected()
        self.stop.setVisible(stopped or (is_long and not self.bridge.message))
        if not settled:
            self._refreshing.start()

    def _count_selected(self) -> None:
        dataset, selection, count = self.document.dataset, self.document.scene.selection, 0
        if dataset and (count := len(places := selected_places(dataset, selection))):
            more = f" and {count - 1:,} more" * (count > 1)
            self.selected.show_as("close", f"Row {dataset.row_numbers[places[0]]:,}{more} selected")
        self.selected.setVisible(count > 0)

    def _refresh_soon(self) -> None:
        if not self._refreshing.isActive():
            self._refreshing.start()

    def _restart_clock(self) -> None:
        if self.document.scene is not self._scene:
            self._scene, self._edited_at = self.document.scene, time.monotonic()
            self._starts.clear()
            self._taken.clear()

    def _time(self, frame: Frame) -> None:
        if frame.finished:
            # The first only: later ones are the same result, redrawn.
            self._taken.setdefault(frame.panel, frame.seconds)
        done = progress.done if (progress := frame.progress) else 0
        # The pace is timed from the first progress, as getting started says little about it.
        if not 0 < self._starts.get(frame.panel, (0.0, 0))[1] <= done:
            self._starts[frame.panel] = time.monotonic(), done

    def _progress(self) -> str:
        """The panel that has furthest to go, or when all have finished the slowest."""
        frames = [self.bridge.frames.get(name) for name in self.document.scene.panels]
        measured = [(frame, it) for frame in frames if frame and (it := frame.progress)]
        if not measured and self.bridge.stopped:
            return "Stopped"
        if not measured:
            return "" if self.bridge.settled else "Working…"
        going = [pair for pair in measured if not pair[0].finished]
        slowest = max(measured, key=lambda pair: self._taken.get(pair[0].panel, 0.0))
        frame, progress = min(
            going, key=lambda pair: pair[1].done / max(pair[1].total, 1), default=slowest
        )
        count = f"{progress.done:,} of {progress.total:,} {progress.unit}"
        if self.bridge.stopped:
            return f"Stopped at {count}"
        if not going:
            return f"{count}, {duration(max(self._taken.values()))}" if self._taken else count
        count = f"{self.document.scene.panel_title(frame.panel)}: {count}"
        began, had = self._starts.get(frame.panel, (time.monotonic(), 0))
        taken = time.monotonic() - began
        if taken < LONG_RUN_SECONDS or progress.done <= had:
            return count
        left = taken * (progress.total - progress.done) / (progress.done - had)
        return f"{count}, about {duration(max(left, 1)).replace('.0', '')} left"

    def _notes(self) -> list[str]:
        dataset = self.document.dataset
        if not dataset:
            return []
        names = (text for one in dataset.columns for text in (one.name, *one.levels))
        boxes = undrawable("".join([*names, dataset.target, *dataset.classes]))
        notes = [in_table_terms(note) for note in dataset.notes]
        return [*notes, no_font_for(boxes)] if boxes else notes

    def _count_notes(self) -> None:
        notes = self._notes()
        self.notes.show_as("note", f"{counted(len(notes), 'note')} on the data")
        self.notes.setVisible(bool(notes))
        # A table's notes end with what was left out, which matters more than how it was read.
        self.last_note.setText(notes[-1] if notes else "")

    def _show_notes(self) -> None:
        popup = Notes(self, self._notes())
        corner = self.notes.mapToGlobal(self.notes.rect().topRight())
        popup.move(corner - QPoint(popup.width(), popup.height() + 6))
        popup.show()


class Notes(QFrame):
    """What was guessed, dropped or left out."""

    def __init__(self, parent: QWidget, notes: list[str]) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        lines = [label(note, wrap=True) for note in notes]
        heading = label("NOTES ON THE DATA", "heading")
        content = column(heading, *lines, None, spacing=8, margins=(14, 12, 14, 12))
        self.setLayout(column(Scroller(content)))
        self.ensurePolished()
        height = content.totalHeightForWidth(ems(34) - 2) + 4
        self.resize(ems(34), min(height, parent.window().height() * 2 // 3))
