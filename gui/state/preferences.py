"""What the window remembers from one run to the next."""

from pathlib import Path

import platformdirs
from PySide6.QtCore import QByteArray, QObject, QSettings, Signal

from engine.export.options import ExportOptions
from engine.plotting.theme import Theme, load_theme
from gui.style import apply_style
from resources import FOLDER

THEMES = sorted(
    (path.stem for path in (FOLDER / "themes").glob("*.toml")),
    key=lambda name: (name != "light", name == "greyscale", name),
)
TEXT_SIZES = (8, 9, 10, 11, 12, 14, 16, 18, 20)
USUAL_TEXT_SIZE = 10
MAX_RECENT = 10


class Preferences(QObject):
    """The theme, text size, geometry, export page and recent files, kept in `folder`."""

    restyled = Signal()

    def __init__(self, folder: Path | None = None, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.folder = folder or platformdirs.user_data_path("forestscope", appauthor=False)
        self._store = QSettings(str(self.folder / "window.ini"), QSettings.Format.IniFormat, self)
        name, size = self._store.value("theme"), str(self._store.value("text_size"))
        self.theme_name = str(name) if name in THEMES else "light"
        self.text_size = int(size) if size in map(str, TEXT_SIZES) else USUAL_TEXT_SIZE
        apply_style(self.theme, self.text_size)

    @property
    def theme(self) -> Theme:
        return load_theme(self.theme_name)

    def set_theme(self, name: str) -> None:
        self.theme_name = name
        self._restyle("theme", name)

    def set_text_size(self, size: int) -> None:
        self.text_size = size
        self._restyle("text_size", size)

    def step_text_size(self, steps: int) -> None:
        """Move so many places along `TEXT_SIZES`."""
        place = TEXT_SIZES.index(self.text_size) + steps
        if 0 <= place < len(TEXT_SIZES):
            self.set_text_size(TEXT_SIZES[place])

    @property
    def geometry(self) -> QByteArray:
        stored = self._store.value("geometry")
        return stored if isinstance(stored, QByteArray) else QByteArray()

    @geometry.setter
    def geometry(self, geometry: QByteArray) -> None:
        self._keep("geometry", geometry)

    @property
    def export_options(self) -> ExportOptions:
        try:
            return ExportOptions.model_validate_json(str(self._store.value("export")))
        except ValueError:
            return ExportOptions()

    @export_options.setter
    def export_options(self, options: ExportOptions) -> None:
        self._keep("export", options.model_dump_json())

    @property
    def recent(self) -> list[Path]:
        """Files that were opened or saved, the latest first."""
        return [Path(line) for line in str(self._store.value("recent", "")).splitlines()]

    def add_recent(self, path: Path) -> None:
        paths = dict.fromkeys([path.absolute(), *self.recent])
        self._keep("recent", "\n".join(map(str, list(paths)[:MAX_RECENT])))

    def _restyle(self, name: str, value: object) -> None:
        self._keep(name, value)
        apply_style(self.theme, self.text_size)
        self.restyled.emit()

    def _keep(self, name: str, value: object) -> None:
        self._store.setValue(name, value)
        self._store.sync()
