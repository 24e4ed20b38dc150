"""The choices in the export dialog."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QFormLayout, QWidget

from engine.data.dataset import Dataset
from engine.errors import InputError
from engine.export.embedded import FIGURE_SUFFIXES
from engine.export.options import PRESETS, ExportOptions
from engine.export.request import MOVIES, WEB, Play, Request, ffmpeg
from engine.scene.dotted import split_own_key
from engine.scene.edits import setting_at, value_at
from engine.scene.instances import setting_title
from engine.scene.scene import Scene
from engine.stops import last_count, shown, slider_stops
from gui.controls.inputs import Combo, Switch, TextField
from gui.widgets import label, row, tip
from gui.wording import own_setting_keys, titled_groups

_FORMATS = {".pdf": "PDF", ".svg": "SVG", ".png": "PNG", ".gif": "GIF movie", ".mp4": "MP4 movie"}
_FORMATS |= {WEB: "Web page", ".csv": "Numbers as CSV", ".py": "scikit-learn script"}
_UNITS = {"width": "cm", "height": "cm", "text_size": "pt", "dpi": "dpi"}
_HANDOUT, _CUSTOM = "the handout", "custom"
_LESSONS = {
    _HANDOUT: ("Lesson handout", ".pdf", False),
    "the worksheet": ("Lesson worksheet", ".pdf", True),
    "the web page": ("Lesson web page", WEB, False),
    "the web worksheet": ("Lesson web worksheet", WEB, True),
}
"""Label, format, and whether answers are left out. A key has a space, as no panel's name has."""
_MOST_FRAMES, _SAMPLES = 60, 12


class ExportForm(QWidget):
    """Starts from a request, and gives the one that the user has made of it."""

    changed = Signal()

    def __init__(self, start: Request, dataset: Dataset | None) -> None:
        super().__init__()
        self._start, self._dataset, self._scene = start, dataset, start.shown
        self._rows = QFormLayout(self)
        self._rows.setContentsMargins(0, 0, 0, 0)
        self._rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        panels = self._scene.panels
        parts = {None: "Whole layout"} | {name: self._scene.panel_title(name) for name in panels}
        if start.scene.steps:
            parts |= {key: name for key, (name, *_) in _LESSONS.items()}
        self.part = self._combo("&What", parts, _HANDOUT if start.handout else start.panel)
        formats = {key: name for key, name in _FORMATS.items() if key != ".mp4" or ffmpeg()}
        self.format = self._combo("&Format", formats, ".pdf")
        playable = dict(_playable(self._scene))
        usual = (f"panels.{name}.{it.played}" for name, it in panels.items() if it.played)
        played = start.play.key if start.play else next(usual, None)
        self.played = self._combo("&Play", playable, played)
        self.first, self.last = self._combo("Fro&m", {}, None), self._combo("T&o", {}, None)
        presets = {name: name.capitalize() for name in (*PRESETS, _CUSTOM)}
        size = start.options.width, start.options.height, start.options.text_size
        fitting = next((name for name, preset in PRESETS.items() if preset == size), _CUSTOM)
        self.preset = self._combo("Si&ze", presets, fitting)
        self.fields = {name: self._field(name, getattr(start.options, name)) for name in _UNITS}
        themes = {name: name.capitalize() for name in ExportOptions.declared()["theme"].words}
        self.theme = self._combo("&Theme", themes, start.options.theme)
        self.transparent = Switch()
        self.transparent.setChecked(start.options.transparent)
        self._rows.addRow("Tra&nsparent", self.transparent)

        self._list_values()
        self._show_relevant()
        self.played.currentIndexChanged.connect(self._list_values)
        self.preset.currentIndexChanged.connect(self._apply_preset)
        self.transparent.toggled.connect(self.changed)
        for combo in self.findChildren(Combo):
            combo.currentIndexChanged.connect(self._show_relevant)
            combo.currentIndexChanged.connect(self.changed)

    @property
    def is_handout(self) -> bool:
        return self.part.currentData() in _LESSONS

    @property
    def suffix(self) -> str:
        return (
            _LESSONS[self.part.currentData()][1] if self.is_handout else self.format.currentData()
        )

    def request(self) -> Request:
        """Raises InputError if a field holds no usable number."""
        scene = self._start.scene
        return replace(
            self._start,
            scene=scene if self.is_handout else scene.model_copy(update={"maximised": ""}),
            panel=None if self.is_handout else self.part.currentData(),
            handout=self.is_handout,
            worksheet=self.is_handout and _LESSONS[self.part.currentData()][2],
            options=self._options(),
            play=self._play() if self.suffix in MOVIES else None,
        )

    def _options(self) -> ExportOptions:
        values = {"theme": self.theme.currentData(), "transparent": self.transparent.isChecked()}
        for name, field in self.fields.items():
            declared = ExportOptions.declared()[name]
            try:
                values[name] = declared.read(field.text())
            except ValueError as error:
                raise InputError(f"{declared.label} {error}.") from None
        return ExportOptions(**values)

    def _play(self) -> Play:
        first, last = self.first.currentIndex(), self.last.currentIndex()
        count = min(abs(last - first) + 1, _MOST_FRAMES)
        places = (first + round((last - first) * step / max(count - 1, 1)) for step in range(count))
        return Play(self.played.currentData(), tuple(self._values[place] for place in places))

    def _combo(self, caption: str, choices: dict[Any, str], current: object) -> Combo:
        combo = Combo()
        for value, name in choices.items():
            combo.addItem(name, value)
        combo.setCurrentIndex(max(combo.findData(current), 0))
        self._rows.addRow(caption, combo)
        return combo

    def _field(self, name: str, value: float) -> TextField:
        declared, field, line = ExportOptions.declared()[name], TextField(), QWidget()
        field.put(shown(value, declared))
        field.setAccessibleName(declared.label)
        field.setToolTip(tip(declared.help))
        field.textEdited.connect(self.changed if name == "dpi" else self._customise)
        unit = label(_UNITS[name], "muted")
        unit.setMinimumWidth(unit.fontMetrics().horizontalAdvance("dpi "))
        line.setLayout(row(field, unit))
        self._rows.addRow(declared.label, line)
        return field

    def _apply_preset(self) -> None:
        preset = PRESETS.get(self.preset.currentData(), ())
        for field, value in zip(self.fields.values(), preset, strict=False):
            field.put(f"{value:g}")

    def _customise(self) -> None:
        self.preset.setCurrentIndex(self.preset.findData(_CUSTOM))
        self.changed.emit()

    def _list_values(self) -> None:
        key = self.played.currentData()
        declared = setting_at(self._scene, key)
        if split_own_key(key)[1] == "seed":
            seed = value_at(self._scene, key)
            self._values: list[Any] = [(seed + step) % 2**32 for step in range(_SAMPLES)]
        else:
            last = last_count(key, self._scene, self._dataset)
            self._values = slider_stops(key.rpartition(".")[2], declared, last)
        for combo, place in ((self.first, 0), (self.last, len(self._values) - 1)):
            with QSignalBlocker(combo):
                combo.clear()
                combo.addItems([shown(value, declared) for value in self._values])
                combo.setCurrentIndex(place)

    def _show_relevant(self) -> None:
        is_still, is_movie = self.suffix in FIGURE_SUFFIXES, self.suffix in MOVIES
        lines = {name: field.parentWidget() for name, field in self.fields.items()}
        visible: dict[Any, bool] = {
            self.format: not self.is_handout,
            **dict.fromkeys((self.played, self.first, self.last), is_movie),
            **dict.fromkeys((self.preset, *lines.values()), is_still or is_movie),
            self.theme: is_still or is_movie or self.suffix == WEB,
            **dict.fromkeys((lines["dpi"], self.transparent), is_still),
        }
        for widget, wanted in visible.items():
            self._rows.setRowVisible(widget, wanted)


def _playable(scene: Scene) -> Iterator[tuple[str, str]]:
    """The key and name of every setting that has a slider, and of the sample itself."""
    yield "seed", "New samples"
    for key, owner, group in titled_groups(scene):
        for name, declared in group.declared().items():
            if declared.slider and not getattr(group, "hidden", False):
                yield f"{key}.{name}", f"{owner}: {declared.label}"
        for own in own_setting_keys(scene, key):
            if setting_at(scene, own).slider or own.endswith(".seed"):
                yield own, setting_title(scene, own)
