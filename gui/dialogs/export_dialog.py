"""Exporting, with a preview. All the work is done off the GUI thread."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QRectF, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QFileDialog,
    QPlainTextEdit,
    QPushButton,
    QStackedWidget,
    QWidget,
)

from engine.data.dataset import Dataset
from engine.errors import InputError
from engine.export.embedded import FIGURE_SUFFIXES
from engine.export.options import ExportOptions
from engine.export.request import MOVIES, ROWS_SUFFIX, WEB, Request
from engine.runtime.task import Progress
from engine.scene.atomic import same_file, stamp_of
from engine.scene.edits import changed
from gui.dialogs.export_form import ExportForm
from gui.dialogs.job import BackgroundCall, Work
from gui.dialogs.question import REPLACE, ask_to_replace
from gui.style import Role
from gui.widgets import column, ems, label, row, shade

_PREVIEW_PIXELS, _PREVIEW_LETTERS = 1600, 20_000
_KEEP_SHAPE = Qt.AspectRatioMode.KeepAspectRatio
_SMOOTH = Qt.TransformationMode.SmoothTransformation
_TYPING_MILLISECONDS = 150
_MOST_WARNINGS = 3
_ROWS_NOTICE = f"All the table’s rows will be written beside the script, as NAME{ROWS_SUFFIX}."


class _Preview(QWidget):
    """The page, as large as fits. It fades while a newer one is on its way."""

    def __init__(self) -> None:
        super().__init__()
        self.image, self.current = QImage(), False
        self.setMinimumSize(ems(24), ems(18))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), shade(Role.AlternateBase))
            if self.image.isNull():
                painter.setPen(shade(Role.PlaceholderText))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "No preview yet")
                return
            room = QRectF(self.rect()).adjusted(14, 14, -14, -14)
            fitted = QSizeF(self.image.size()).scaled(room.size(), _KEEP_SHAPE)
            page = QRectF(room.topLeft(), fitted)
            page.moveCenter(room.center())
            hatching = QBrush(QColor(128, 128, 128, 90), Qt.BrushStyle.DiagCrossPattern)
            painter.fillRect(page, hatching)
            size = (fitted * self.devicePixelRatioF()).toSize()
            painter.setOpacity(1 if self.current else 0.6)
            painter.drawImage(page, self.image.scaled(size, mode=_SMOOTH))
            painter.setPen(shade(Role.Mid))
            painter.drawRect(page)


class ExportDialog(QDialog):
    """Opens on `request`, whose scene it keeps: the window may go on being used meanwhile.

    `dataset` is its data, if that is loaded, and `folder` is where saving starts.
    """

    exported = Signal(object)
    """The Path of a file that has been written."""

    def __init__(
        self,
        request: Request,
        parent: QWidget | None = None,
        dataset: Dataset | None = None,
        folder: Path | None = None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._folder = folder or Path()
        self.form = ExportForm(request, dataset)
        self.preview, self.text = _Preview(), QPlainTextEdit(readOnly=True)
        self.text.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.text.setStyleSheet("font-family: monospace")
        self._views = QStackedWidget()
        self._views.addWidget(self.preview)
        self._views.addWidget(self.text)
        self.status, self.problem = label(role="muted", wrap=True), label(role="problem", wrap=True)
        self.copy, self.save, close = map(QPushButton, ("&Copy", "&Save…", "Close"))
        side = QWidget()
        side.setFixedWidth(ems(21))
        buttons = row(self.copy, None, close, self.save, spacing=6)
        side.setLayout(column(self.form, None, self.problem, self.status, buttons, spacing=8))
        self.setLayout(row(self._views, side, spacing=14, margins=(14, 14, 14, 14)))
        self.save.setDefault(True)
        self.resize(QSizeF(ems(80), ems(40)).toSize().boundedTo(self.screen().availableSize()))

        self._previewing, self._writing = BackgroundCall(self), BackgroundCall(self)
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._pause.timeout.connect(self.refresh)
        self.form.changed.connect(self._pause.start)
        self.form.changed.connect(self.problem.clear)
        for job in (self._previewing, self._writing):
            job.failed.connect(self._show_error)
        self._writing.progressed.connect(self._show_progress)
        self.copy.clicked.connect(self._copy)
        self.save.clicked.connect(self._choose_file)
        close.clicked.connect(self.reject)
        self.refresh()

    @property
    def busy(self) -> bool:
        return self._pause.isActive() or self._previewing.running or self._writing.running

    def write(self, path: Path) -> None:
        """Start saving. The dialog closes once the file is written."""

        def finish(_: object) -> None:
            self.exported.emit(path)
            # The preview shows one page of a handout, so the others' warnings are news.
            is_web = self.form.suffix == WEB
            if warnings and (self.form.is_handout or is_web):
                self.problem.setText("\n".join(warnings[:_MOST_WARNINGS]))
                too_small = f" Too small: {len(warnings)} of its pages."
                self._say("Saved." + too_small * (not is_web))
            else:
                self.accept()

        warnings: list[str] = []
        if not (request := self._request()):
            return
        figures = [it for it in request.sources if it.suffix.lower() in FIGURE_SUFFIXES]
        # A figure is often opened in order to be made again, so that much may be agreed to.
        remade = [figure for figure in figures if same_file(path, figure)]
        sources = tuple(source for source in request.sources if source not in remade)
        try:
            replace(request, sources=sources).check_destination(path)
        except InputError as error:
            self._show_error(str(error))
            return
        rows = path.with_suffix(ROWS_SUFFIX)
        replace_rows = request.writes_rows(path.suffix) and bool(stamp_of(rows))
        if remade and not self._may_replace(
            f"This scene was opened from {remade[0].name}.",
            "Replacing that figure loses the scene that it carries.",
        ):
            return
        if replace_rows and not self._may_replace(
            f"{rows.name} exists already.",
            f"{path.name} needs the table’s rows in a file of that name. "
            "To keep that file, cancel and give the script another name.",
        ):
            return
        given: dict[str, Any] = {"sources": sources, "warn": warnings.append}
        self._begin(lambda it: _write(replace(it, **given), path, replace_rows), finish)

    def done(self, result: int) -> None:
        self._pause.stop()
        self._previewing.close()
        self._writing.close()
        super().done(result)

    def _may_replace(self, text: str, detail: str) -> bool:
        return ask_to_replace(self, text, detail) == REPLACE

    def _request(self) -> Request | None:
        try:
            request = self.form.request()
            request.options.page()
        except InputError as error:
            self._show_error(str(error))
            return None
        return request

    def refresh(self) -> None:
        self._previewing.cancel()
        self.preview.current = False
        self.preview.update()
        if request := self._request():
            suffix, warnings = self.form.suffix, list[str]()
            work = _on(replace(request, warn=warnings.append), lambda it: _previewed(it, suffix))
            self._previewing.start(work, partial(self._show_preview, warnings))
            # Said at once, as saving need not wait for the preview.
            self._say(_ROWS_NOTICE if request.writes_rows(suffix) else "Finishing the results…")

    def _show_preview(self, warnings: list[str], content: QImage | str) -> None:
        if warnings:
            self.problem.setText(warnings[0])
        if isinstance(content, str):
            self.text.setPlainText(content[:_PREVIEW_LETTERS])
        else:
            self.preview.image, self.preview.current = content, True
            self.preview.update()
        self._views.setCurrentWidget(self.text if isinstance(content, str) else self.preview)
        if not self._writing.running and (request := self._request()):
            self._say(_summary(request, self.form.suffix))

    def _choose_file(self) -> None:
        if request := self._request():
            suffix = self.form.suffix
            name = "-".join(re.findall(r"\w+", f"{request.scene.title:.60} {request.panel or ''}"))
            kind = f"{suffix[1:].upper()} (*{suffix})"
            chooser = QFileDialog(self, "Export", str(self._folder), kind)
            chooser.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            chooser.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            chooser.setDefaultSuffix(suffix)
            chooser.selectFile((name.lower() or "figure") + suffix)
            # Later, so that the chooser has gone before any question is asked.
            chooser.fileSelected.connect(
                lambda file: QTimer.singleShot(0, self, partial(self.write, Path(file)))
            )
            chooser.open()

    def _copy(self) -> None:
        def finish(content: QImage | str) -> None:
            clipboard = QApplication.clipboard()
            if isinstance(content, str):
                clipboard.setText(content)
            else:
                clipboard.setImage(content)
            self._say("Copied.")

        suffix = self.form.suffix
        self._begin(lambda request: _content(request, suffix), finish)

    def _begin(self, work: Callable[[Request], Any], finish: Callable[[Any], None]) -> None:
        if request := self._request():
            self.problem.clear()
            self._writing.start(_on(request, work), finish)
            self._say("Exporting…")

    def _show_progress(self, progress: Progress) -> None:
        self._say(f"Exporting: {progress.done} of {progress.total} {progress.unit}…")

    def _show_error(self, message: str) -> None:
        self.problem.setText(message)
        self._say("")

    def _say(self, text: str) -> None:
        self.status.setText(text)
        idle = not self._writing.running
        self.form.setEnabled(idle)
        self.save.setEnabled(idle)
        is_one_piece = self.form.suffix not in (*MOVIES, WEB) and not self.form.is_handout
        self.copy.setEnabled(idle and is_one_piece)


def _on(request: Request, work: Callable[[Request], Any]) -> Work:
    return lambda stop, announce: work(replace(request, stop=stop, announce=announce))


def _write(request: Request, path: Path, replace_rows: bool) -> None:
    from engine.export.render import export  # On the worker, as matplotlib is slow to import.

    export(request, path, replace_rows)


def _content(request: Request, suffix: str) -> QImage | str:
    """A figure as an image, whatever its format, and anything else as text."""
    from engine.export.render import exported

    if suffix in FIGURE_SUFFIXES:
        return QImage.fromData(exported(request, ".png"))
    return exported(request, suffix).decode("utf-8-sig")


def _previewed(request: Request, suffix: str) -> QImage | str:
    """A handout is shown by one of its pages, and a movie by its last frame."""
    if suffix == WEB:  # It has sizes of its own, so a slide stands in for it.
        slide = ExportOptions(theme=request.options.theme)
        request, suffix = replace(request, options=slide, warn=lambda text: None), ".png"
    options = request.options.within(_PREVIEW_PIXELS)
    if play := request.play:
        scene = changed(request.shown, {play.key: play.values[-1]})
        request = replace(request, scene=scene, step=None)
        options = options.model_copy(update={"transparent": False})
    step = (request.step or 0) if request.handout else request.step
    still = replace(request, options=options, step=step, handout=False, play=None)
    return _content(still, ".png" if play else suffix)


def _summary(request: Request, suffix: str) -> str:
    page = request.options.page()
    left_out = " The answers are left out." * request.worksheet
    if suffix == WEB:
        what = "Every step, with its" if request.handout else "This view alone, with its main"
        return f"{what} sliders, in one file that works offline. It may take a minute.{left_out}"
    if request.handout:
        return f"{len(request.scene.steps)} pages, one for each step.{left_out}"
    if request.play:
        return f"{len(request.play.values)} frames. This is the last."
    if suffix in FIGURE_SUFFIXES:
        size = f"{page.width:,} × {page.height:,} pixels. " if suffix == ".png" else ""
        return f"{size}The file carries its scene: drop it on the window to reopen it."
    return _ROWS_NOTICE if request.writes_rows(suffix) else ""
