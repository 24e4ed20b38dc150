"""What to export, and where it may go. Importing this does not import matplotlib."""

import functools
import logging
import os
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.export.embedded import FIGURE_SUFFIXES
from engine.export.options import ExportOptions
from engine.runtime.outcome import Outcome, finished
from engine.runtime.task import Progress, Stop
from engine.scene.atomic import check_replaceable
from engine.scene.edits import for_panel
from engine.scene.scene import Scene
from engine.scene.steps import at_step, without_steps
from engine.scene.table_sources import table_files

MOVIES = (".gif", ".mp4")
WEB = ".html"
SUFFIXES = (*FIGURE_SUFFIXES, *MOVIES, WEB, ".csv", ".py")
ROWS_SUFFIX = ".rows.csv"


@functools.cache
def ffmpeg() -> str | None:
    return shutil.which("ffmpeg")


@dataclass(frozen=True)
class Play:
    """A setting, by its dotted key, and its value in each frame of a movie."""

    key: str
    values: Sequence[Any]

    @classmethod
    def typed(cls, text: str) -> "Play":
        """From `KEY=5,10,20`, or `KEY=1..40` for every whole number from one to the other."""
        key, _, values = (part.strip() for part in text.partition("="))
        if ends := re.fullmatch(r"(\d{1,9})\.\.(\d{1,9})", values):
            first, last = map(int, ends.groups())
            step = 1 if first <= last else -1
            return cls(key, range(first, last + step, step))
        return cls(key, values.split(",") if values else ())


@dataclass(frozen=True)
class Request:
    """One panel of a scene, or with no `panel` all that it shows."""

    scene: Scene
    panel: str | None = None
    step: int | None = None
    """The lesson's step, from 0. With none, the scene is drawn as it stands."""
    options: ExportOptions = field(default_factory=ExportOptions)
    handout: bool = False
    """Every step, in a PDF or a web page."""
    play: Play | None = None
    sources: tuple[Path, ...] = ()
    """The files that the scene came from, which like its tables are never replaced."""
    stop: Stop = field(default_factory=Stop)
    announce: Callable[[Progress], None] = lambda progress: None
    worksheet: bool = False
    """Each question as it is asked, with room to write, and nothing of its answer."""
    warn: Callable[[str], object] = logging.getLogger(__name__).warning
    """Hears of each page that is too small, and of what a web page has to go without."""

    @property
    def shown(self) -> Scene:
        """The scene in the picture, with no steps."""
        if self.step is None:
            return without_steps(self.scene)
        return at_step(self.scene, self.step)

    @property
    def scripted(self) -> Scene:
        """The data and the models for a script: as the chosen panel sees them, if there is one."""
        shown = self.shown
        return for_panel(shown, self.panel) if self.panel and self.panel in shown.panels else shown

    @property
    def inputs(self) -> set[Path]:
        return {*self.sources, *table_files(self.scene)}

    def writes_rows(self, suffix: str) -> bool:
        """Whether a second file goes beside the named one: the rows that a script loads."""
        return suffix.lower() == ".py" and self.scripted.data.kind == "table"

    def check_destination(self, path: Path) -> None:
        """Refuse, before any work, an export that cannot be written or would cost an input."""
        if path.suffix.lower() not in SUFFIXES:
            endings = ", ".join(SUFFIXES)
            raise InputError(f"Cannot tell what to write to {path}. End it in {endings}.")
        if not os.path.isdir(path.parent):  # noqa: PTH112 (Path raises for a name that is too long)
            raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
        check_replaceable(path, self.inputs)
        if self.writes_rows(path.suffix):
            try:
                check_replaceable(path.with_suffix(ROWS_SUFFIX), self.inputs)
            except InputError as error:
                raise InputError(f"The script's rows go in a file beside it. {error}") from None

    def outcome(self) -> Outcome:
        """Wait for the results. Those that a bug cut short must not replace a good file."""
        outcome = finished(self.shown, [self.panel] if self.panel else None, self.stop)
        if outcome.crashed:
            problems = (text for found in outcome.numbers.values() for text in found.problems())
            raise InputError(f"Nothing was exported. {' '.join(problems)}")
        return outcome
