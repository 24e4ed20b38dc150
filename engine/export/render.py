"""A scene as a file, in the format of its suffix."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from engine.atomic import replacing
from engine.errors import InputError
from engine.export.embedded import Framing, figure_tokens
from engine.export.formats import pdf_bytes, png_bytes, svg_bytes
from engine.export.movie import movie_bytes
from engine.export.needed import needed_scene
from engine.export.numbers import csv_bytes
from engine.export.options import ExportOptions
from engine.export.pages import Page, page_for
from engine.export.request import MOVIES, SUFFIXES, Play, Request
from engine.runtime.task import Progress
from engine.scene.scene import Scene


def render(
    scene: Scene,
    path: Path | str,
    panel: str | None = None,
    step: int | None = None,
    options: ExportOptions | None = None,
    play: Play | None = None,
) -> None:
    """Write one panel, or all. A whole lesson as a PDF is its handout; else it gives step one."""
    path = Path(path)
    handout = bool(scene.steps) and step is None and not panel and path.suffix.lower() == ".pdf"
    export(Request(scene, panel, step or 0, options or ExportOptions(), handout, play), path)


def export(request: Request, path: Path) -> None:
    """Wait for the finished results and write them. On any failure, an earlier file stays whole."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"Cannot tell what to write to {path}. End it in {', '.join(SUFFIXES)}.")
    if not os.path.isdir(path.parent):  # noqa: PTH112 (Path raises for a name that is too long)
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    content = exported(request, suffix)
    request.stop.check()
    with replacing(path) as draft:
        draft.write_bytes(content)
        if suffix == ".py":
            from engine.export.script import write_script_rows

            write_script_rows(request.shown, path)


def exported(request: Request, suffix: str) -> bytes:
    """The content of a file with one of `SUFFIXES`."""
    options = request.options
    if suffix in MOVIES:
        return movie_bytes(request, suffix)
    if request.play:
        raise InputError(f"Only a movie can play a setting. Write a {' or '.join(MOVIES)} file.")
    if suffix == ".csv":
        return csv_bytes(request.outcome())
    if suffix == ".py":
        from engine.export.script import scene_script

        return scene_script(request.shown).encode()
    options.page()  # Refuses a page of too many pixels before any study starts.
    framing = Framing(panel=request.panel, options=options)
    if request.handout:
        return pdf_bytes(_handout(request), options, figure_tokens(request.scene, framing))
    page, token = page_for(request), figure_tokens(needed_scene(request), framing)
    if suffix == ".pdf":
        return pdf_bytes([page], options, token)
    return (png_bytes if suffix == ".png" else svg_bytes)(page, options, token)


def _handout(request: Request) -> Iterator[Page]:
    count = len(request.scene.steps)
    for index in range(count):
        request.announce(Progress(index, count, "pages"))
        yield page_for(replace(request, step=index, panel=None))
