"""A scene as a file, in the format of its suffix."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from engine.data.load import load_dataset
from engine.errors import InputError
from engine.export.embedded import FIGURE_SUFFIXES, Framing, figure_tokens
from engine.export.formats import pdf_bytes, png_bytes, svg_bytes
from engine.export.movie import movie_bytes
from engine.export.needed import needed_scene
from engine.export.numbers import csv_bytes
from engine.export.options import ExportOptions
from engine.export.pages import Page, page_for
from engine.export.request import MOVIES, ROWS_SUFFIX, WEB, Play, Request
from engine.export.web.page import web_bytes
from engine.runtime.task import Progress
from engine.scene.atomic import Conflict, replacing, stamp_of, version_for
from engine.scene.scene import Scene
from engine.scene.table_sources import table_files


def render(
    scene: Scene,
    path: Path | str,
    panel: str | None = None,
    step: int | None = None,
    options: ExportOptions | None = None,
    play: Play | None = None,
    sources: tuple[Path, ...] = (),
    worksheet: bool = False,
    announce: Callable[[Progress], None] = lambda progress: None,
) -> None:
    """Write one panel, or all. A PDF or web page has a whole lesson, and others its first step."""
    path = Path(path)
    is_whole = step is None and not panel and path.suffix.lower() in (".pdf", WEB)
    handout, options = bool(scene.steps) and is_whole, options or ExportOptions()
    request = Request(scene, panel, step or 0, options, handout, play, sources)
    export(replace(request, worksheet=worksheet, announce=announce), path)


def export(request: Request, path: Path, replace_rows: bool = False) -> None:
    """Wait for the finished results and write them. On any failure, an earlier file stays whole.

    A script's rows replace a different file only with `replace_rows`, as the user did not name it.
    """
    request.check_destination(path)
    stamps = {table: stamp_of(table) for table in table_files(request.scene)}
    content = exported(request, path.suffix.lower())
    rows = None
    if request.writes_rows(path.suffix):
        from engine.export.script_table import rows_bytes  # Late, because it brings pandas.

        rows = rows_bytes(load_dataset(request.scripted.data, request.scripted.seed))
    request.stop.check()
    for table, stamp in stamps.items():
        if stamp_of(table) != stamp:
            raise InputError(f"Nothing was exported: {table.name} changed meanwhile. Try again.")
    with replacing(path, request.inputs) as draft:
        draft.write_bytes(content)
        if rows is not None:
            _write_rows(rows, path.with_suffix(ROWS_SUFFIX), request.inputs, replace_rows)


def _write_rows(rows: bytes, path: Path, inputs: set[Path], replace_any: bool) -> None:
    """Nothing is lost in replacing the very same rows, so a command can be run twice."""
    try:
        with replacing(path, inputs, None if replace_any else version_for(rows)) as draft:
            draft.write_bytes(rows)
    except Conflict:
        raise Conflict(
            f"Nothing was exported: the script's rows go in {path}, and a different file is "
            "there. Move it, or give the script another name."
        ) from None


def exported(request: Request, suffix: str) -> bytes:
    """The content of a file with one of `SUFFIXES`."""
    options = request.options
    if request.worksheet:
        _check_worksheet(request, suffix)
    if suffix in MOVIES:
        return movie_bytes(request, suffix)
    if request.play:
        raise InputError(f"Only a movie can play a setting. Write a {' or '.join(MOVIES)} file.")
    if suffix == WEB:
        return web_bytes(request)
    if suffix == ".csv":
        return csv_bytes(request.outcome())
    if suffix == ".py":
        from engine.export.script import scene_script

        return scene_script(request.scripted).encode()
    options.page()  # Refuses a page of too many pixels before any study starts.
    framing = Framing(panel=request.panel, options=options)
    token = ""
    # Even without its words, a worksheet's scene would draw the answers.
    if not request.worksheet:
        token = figure_tokens(request.scene if request.handout else needed_scene(request), framing)
    if request.handout:
        return pdf_bytes(_handout(request), options, token)
    page = replace(page_for(request), warn=request.warn)
    if suffix == ".pdf":
        return pdf_bytes([page], options, token)
    return (png_bytes if suffix == ".png" else svg_bytes)(page, options, token)


def _check_worksheet(request: Request, suffix: str) -> None:
    if not request.scene.steps:
        raise InputError("A worksheet is made from a lesson, and this scene has no steps.")
    if request.panel or suffix not in (*FIGURE_SUFFIXES, WEB):
        raise InputError("A worksheet is made of whole steps, as a PDF, SVG, PNG or web page.")


def _handout(request: Request) -> Iterator[Page]:
    count = len(request.scene.steps)
    for index in range(count):
        request.announce(Progress(index, count, "pages"))
        warn = partial(_warn_of_step, request, index)
        yield replace(page_for(replace(request, step=index, panel=None)), warn=warn)


def _warn_of_step(request: Request, index: int, text: str) -> None:
    request.warn(f"Step {index + 1}: {text}")
