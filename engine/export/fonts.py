"""The faces in which files are lettered: our own, then any installed one that has a letter."""

import contextlib
import functools
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font, StyleFlags

from engine.arrays import Ints
from engine.plotting.page.sheet import FONT_FAMILY, FONT_FILES
from engine.wording import no_font_for

WEIGHTS = {False: 400, True: 700}
SLANTS: dict[bool, Literal["normal", "italic"]] = {False: "normal", True: "italic"}
_MATPLOTLIB_FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
_SYMBOL_FILES = {False: "DejaVuSans.ttf", True: "DejaVuSans-Bold.ttf"}

_warned: list[str] = []

log = logging.getLogger(__name__)
# It warns of each table that it leaves out of an embedded font.
logging.getLogger("fontTools").setLevel(logging.ERROR)


@dataclass(frozen=True, eq=False)
class Face:
    """One font, which may be the `index`th of a collection. `codes` are its letters, sorted."""

    file: str
    index: int
    name: str
    style: StyleFlags
    codes: Ints

    def has(self, letter: str) -> bool:
        at = self.codes.searchsorted(ord(letter))
        return bool(at < len(self.codes) and self.codes[at] == ord(letter))


def faces_for(text: str, bold: bool, italic: bool = False) -> list[Face]:
    """Our own face, then those that supply the letters that it lacks."""
    found = (_face_for(letter, bold) for letter in text)
    others = (face for face in found if face and face is not _bundled(bold)[0])
    own = _read(FONT_FILES[bold, italic])[0]
    upright = [_bundled(bold)[0]] * (italic and not all(map(own.has, text)))
    return list(dict.fromkeys([own, *upright, *others]))


def font_for(
    text: str, size: float, bold: bool, italic: bool = False
) -> font_manager.FontProperties:
    """A font that can draw the text. Left to find a letter missing, matplotlib would warn."""
    faces = faces_for(text, bold, italic)
    if _lacking(text, bold):
        faces.append(_boxes())
    families = [_listed(face, bold, italic) for face in faces]
    return font_manager.FontProperties(
        family=families, style=SLANTS[italic], weight=WEIGHTS[bold], size=size
    )


def warn_of_boxes(text: str) -> None:
    """Say, once in a run, that some letters cannot be drawn."""
    if not _warned and (letters := _lacking(text, False)):
        _warned.append(letters)
        log.warning(no_font_for(letters))


def _lacking(text: str, bold: bool) -> str:
    return "".join(letter for letter in dict.fromkeys(text) if not _face_for(letter, bold))


@functools.cache
def _face_for(letter: str, bold: bool) -> Face | None:
    # Installed fonts take a while to read, and few figures need them.
    candidates = (face for source in (_bundled, _installed) for face in source(bold))
    return next((face for face in candidates if face.has(letter)), None)


@functools.cache
def _bundled(bold: bool) -> list[Face]:
    return [*_read(FONT_FILES[bold, False]), *_read(str(_MATPLOTLIB_FONTS / _SYMBOL_FILES[bold]))]


@functools.cache
def _boxes() -> Face:
    return _read(str(_MATPLOTLIB_FONTS / "LastResortHE-Regular.ttf"))[0]


@functools.cache
def _installed(bold: bool) -> list[Face]:
    """The likest to ours first, and of those the fullest, so that a word keeps to one face."""

    def unlikeness(face: Face) -> tuple[object, ...]:
        slanted, heavy = StyleFlags.ITALIC in face.style, StyleFlags.BOLD in face.style
        odd_weight = not heavy and "Regular" not in face.name
        rank = slanted, "Sans" not in face.name, heavy != bold, odd_weight
        return *rank, -len(face.codes), face.file

    # Not matplotlib's own list, which misses whatever was installed after its first run.
    faces = (face for file in font_manager.findSystemFonts() for face in _read(file))
    return sorted((face for face in faces if "LastResort" not in face.name), key=unlikeness)


@functools.cache
def _read(file: str) -> list[Face]:
    """The faces in a file. One that is damaged, or holds only bitmaps, has none."""
    faces = []
    with contextlib.suppress(OSError, RuntimeError):
        for index in range(FT2Font(file).num_faces):
            font = FT2Font(file, face_index=index)
            name = f"{font.family_name}{font.style_name}".replace(" ", "")
            if font.scalable and not font.num_fixed_sizes:
                codes = np.array(sorted(font.get_charmap()), np.int64)
                faces.append(Face(file, index, name, font.style_flags, codes))
    return faces


@functools.cache
def _listed(face: Face, bold: bool, italic: bool) -> str:
    """Tell matplotlib of a face, with the very weight that it will ask for, lest it complain."""
    # Editions of a font may share a name, and differ in their letters.
    is_own = face.file == FONT_FILES[bold, italic]
    family = FONT_FAMILY if is_own else f"{face.name}-{len(face.codes)}"
    entry = font_manager.FontEntry(
        face.file, face.index, family, SLANTS[italic], weight=WEIGHTS[bold], size="scalable"
    )
    font_manager.fontManager.ttflist.insert(0, entry)
    return family
