"""Opening and saving scenes, with nothing lost on the way."""

import contextlib
import itertools
import os
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QFileDialog, QMenu, QMessageBox, QWidget

from engine.errors import InputError
from engine.export.embedded import FIGURE_SUFFIXES, embedded_scene
from engine.scene.atomic import NO_FILE, Conflict, version_of
from engine.scene.edits import difference, setting_at
from engine.scene.files import SCENE_SUFFIX, read_scene
from engine.scene.scene import Scene
from engine.sources import opening_scene
from gui.dialogs.banner import Banner
from gui.dialogs.question import KEEP_BOTH, REPLACE, TABLE_PATTERNS, ask_to_replace
from gui.dialogs.tables import Tables
from gui.state.document import Document
from gui.state.preferences import Preferences
from gui.state.recovery import Recovery

_Answer = QMessageBox.StandardButton
_SCENES = f"Scenes (*{SCENE_SUFFIX})"
_FIGURE_PATTERNS = " ".join(f"*{suffix}" for suffix in FIGURE_SUFFIXES)


class Files(QObject):
    figure_opened = Signal(object)
    """The Path of the figure whose scene is now in the window."""

    def __init__(
        self,
        document: Document,
        preferences: Preferences,
        tables: Tables,
        banner: Banner,
        window: QWidget,
    ) -> None:
        super().__init__(window)
        self._document, self._preferences, self._tables = document, preferences, tables
        self._banner, self._window = banner, window
        self.recovery = Recovery(document, preferences.folder / "unsaved")
        self.figure: Path | None = None
        """The figure that the scene came from, if it did."""
        if document.path:
            preferences.add_recent(document.path)

    @property
    def folder(self) -> Path:
        """Where file dialogs start."""
        return next((path.parent for path in self._preferences.recent), Path.cwd())

    @property
    def sources(self) -> tuple[Path, ...]:
        """The files that the scene came from."""
        return tuple(filter(None, (self._document.path, self.figure)))

    def open_scene(self, scene: Scene, path: Path | None = None, version: str = NO_FILE) -> bool:
        """Put another scene in the window, unless the user would rather keep this one."""
        located = self._tables.located(scene)
        # Never into a file's history, where one undo and a save would overwrite the file.
        undoable = path is None and self._is_first_try()
        if located is None or not (undoable or self.may_discard()):
            return False
        self.figure = None
        self._document.open(located, path, version, saved=located is scene, undoable=undoable)
        if path:
            self._preferences.add_recent(path)
        return True

    def browse(self) -> None:
        everything = f"*{SCENE_SUFFIX} {_FIGURE_PATTERNS} {TABLE_PATTERNS}"
        kinds = f"Scenes, figures and tables ({everything});;{_SCENES};;All files (*)"
        name, _ = QFileDialog.getOpenFileName(self._window, "Open", str(self.folder), kinds)
        if name:
            self.open(Path(name))

    def open(self, path: Path) -> None:
        """Open a scene, an exported figure or, failing those, a table."""
        suffix = path.suffix.lower()
        try:
            if suffix == SCENE_SUFFIX:
                self._open_scene_file(path.absolute())
            elif suffix in FIGURE_SUFFIXES:
                if self.open_scene(embedded_scene(path)):
                    self.figure_opened.emit(path)
            else:
                self._tables.open(path)
        except InputError as error:
            self._document.report(InputError(str(error)))

    def save(self) -> bool:
        return self._write(self._document.path) if self._document.path else self.save_as()

    def save_as(self) -> bool:
        dialog = QFileDialog(self._window, "Save the scene", str(self.folder), _SCENES)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(SCENE_SUFFIX)
        dialog.selectFile(self._document.path.name if self._document.path else "scene.toml")
        names = dialog.selectedFiles() if dialog.exec() else []
        dialog.deleteLater()
        if not names:
            return False
        path = Path(names[0])
        if path.suffix.lower() != SCENE_SUFFIX:
            # Scenes are known by their suffix, and the dialog adds none to a name with a dot.
            return self._write(path.with_name(path.name + SCENE_SUFFIX))
        # The dialog has asked about any file of that name, but cannot tell that ours has changed.
        return self._write(path, overwrite=self._document.version_at(path) == NO_FILE)

    def may_discard(self) -> bool:
        """Whether the scene can go: it is saved, or the user has said what to do."""
        self._document.player.stop()
        if not self._document.dirty:
            return True
        box = QMessageBox(self._window, text="Save your changes to this scene?")
        box.setWindowTitle("Unsaved changes")
        box.setWindowModality(Qt.WindowModality.WindowModal)
        box.setStandardButtons(_Answer.Save | _Answer.Discard | _Answer.Cancel)
        box.button(_Answer.Discard).setText("&Don’t save")
        box.button(_Answer.Save).setText("&Save")
        box.setDefaultButton(_Answer.Save)
        answer = box.exec()
        box.deleteLater()
        return answer == _Answer.Discard or (answer == _Answer.Save and self.save())

    def fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in self._preferences.recent:
            menu.addAction(str(path).replace("&", "&&"), partial(self.open, path))
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)

    def recover(self, at_once: bool) -> None:
        """Bring back the work of a window that died, or offer to."""
        files = self.recovery.abandoned()
        if files and at_once:
            self._restore(files[0])
        elif files:
            offer = "Bring it back", partial(self._restore, files[0])
            self._banner.say("Forestscope last closed with unsaved work.", offer=offer)

    def _open_scene_file(self, path: Path) -> None:
        version = version_of(path)
        is_open = self.open_scene(read_scene(path), path, version)
        if is_open and version_of(path) != version:
            # The work that made way for the file was saved to that very file.
            version = version_of(path)
            self._document.open(read_scene(path), path, version)

    def _is_first_try(self) -> bool:
        """Whether this is the opening scene with one slider moved, as the first screen invites."""
        scene = self._document.scene
        moved = difference(opening_scene(), scene)
        if self._document.path is None and len(moved) == 1:
            with contextlib.suppress(InputError):
                return setting_at(scene, next(iter(moved))).slider is not None
        return False

    def _restore(self, file: Path) -> None:
        try:
            work = self.recovery.claim(file) if self.may_discard() else None
        except InputError as error:
            self._document.report(error)
            return
        if not work:
            return
        scene, path, version = work
        self.figure = None
        self._document.open(scene, path, version, saved=False)
        news = "This is your unsaved work from last time."
        if path and version and version_of(path) not in (version, NO_FILE):
            news += f" {path.name} has changed since, and saving can keep both."
        self._banner.say(news, offer=("Save", self.save))

    def _write(self, path: Path, overwrite: bool = False) -> bool:
        try:
            self._document.save(path, overwrite, [self.figure] if self.figure else [])
        except Conflict:
            return self._write_instead_of(path)
        except InputError as error:
            self._document.report(InputError(f"Not saved. {error}"))
            return False
        self._preferences.add_recent(path)
        self.recovery.write()
        self._banner.hide()
        return True

    def _write_instead_of(self, path: Path) -> bool:
        """The file holds work that this window has not seen."""
        names = (path.with_stem(f"{path.stem} ({number})") for number in itertools.count(2))
        spare = next(name for name in names if not os.path.lexists(name))
        is_ours = self._document.version_at(path) != NO_FILE
        state = "has changed since this work began" if is_ours else "exists already"
        detail = f"To keep both, yours is saved as {spare.name}. Replacing loses what is there."
        answer = ask_to_replace(self._window, f"{path.name} {state}.", detail, can_keep_both=True)
        if answer == KEEP_BOTH and self._write(spare):
            self._banner.say(f"Saved as {spare.name}. {path.name} is as it was.")
            return True
        return answer == REPLACE and self._write(path, overwrite=True)
