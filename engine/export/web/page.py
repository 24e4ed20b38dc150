"""The page itself: every step's words and pictures, inside the files of `resources/web`."""

import base64
import hashlib
import html
import json
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from string import Template
from typing import TypeVar

from engine.export.fonts import faces_for
from engine.export.formats import font_face
from engine.export.request import Request
from engine.export.web.plan import planned
from engine.export.web.step import Record, Tick, WebStep, numbered
from engine.plotting.page.sheet import FONT_FAMILY
from engine.plotting.theme import load_theme
from engine.runtime.pool import thread_count
from engine.runtime.task import Progress
from engine.scene.slides import Slide, slide_of, worksheet_slide
from engine.stops import main_keys
from resources import FOLDER

T = TypeVar("T")

_LETTERS = "".join(map(chr, [*range(0x20, 0x17F), *range(0x391, 0x3CA)])) + "–—‘’“”…−"
"""Those of our typeface that go in the page. Browsers have their own for the rest."""


def web_bytes(request: Request) -> bytes:
    """A whole lesson for a `handout`, or else one step, or one view with its main sliders."""
    slides = _slides(request)
    # A question's evidence may be a step that is not itself on the page.
    for slide in [slide for faces in slides.values() for slide in faces if None not in slides]:
        if slide.picture is not None:
            slides.setdefault(slide.picture, [])
    seen = {slide.picture for faces in slides.values() for slide in faces}
    starts = [
        partial(WebStep, request, at, faces, (at or 0) in seen) for at, faces in slides.items()
    ]
    steps = _each(request, starts, len(starts), "steps")
    plans = planned([step.demand for step in steps])
    ends = [partial(step.record, *plan) for step, plan in zip(steps, plans, strict=True)]
    records = _each(request, ends, sum(len(positions) for positions, _ in plans), "pictures")
    for step in steps:
        for text in step.warnings:
            request.warn(text if step.index is None else f"Step {step.index + 1}: {text}")
    return _document(request, records)


def _slides(request: Request) -> dict[int | None, list[Slide]]:
    scene = request.scene
    if request.panel or not scene.steps or (request.step is None and not request.handout):
        return {None: [Slide(picture=0, controls=tuple(main_keys(request.shown)))]}

    def faces(index: int) -> list[Slide]:
        if request.worksheet:
            return [worksheet_slide(scene, index)]
        asked = [slide_of(scene, index, asking=True)] if scene.steps[index].question else []
        return [*asked, slide_of(scene, index)]

    indices = range(len(scene.steps)) if request.handout else [request.step or 0]
    return {index: faces(index) for index in indices}


def _each(request: Request, jobs: Sequence[Callable[[Tick], T]], total: int, unit: str) -> list[T]:
    """Two run at once, so that one draws while another fits. In all they tick `total` times."""
    lock, done = threading.Lock(), iter(range(total + 1))

    def tick() -> None:
        request.stop.check()
        with lock:
            request.announce(Progress(next(done, total), total, unit))

    tick()
    with ThreadPoolExecutor(min(thread_count(), 2), "web page") as threads:
        try:
            return list(threads.map(lambda job: job(tick), jobs))
        except BaseException:
            request.stop.set()
            raise


def _document(request: Request, steps: list[Record]) -> bytes:
    shared: dict[str, int] = {}
    lesson = {"steps": numbered(steps, shared), "shared": list(shared)}
    page, style, script = (
        (FOLDER / "web" / f"page.{suffix}").read_text("utf-8") for suffix in ("html", "css", "js")
    )
    theme = load_theme(request.options.theme)
    names = ("paper", "ink", "muted", "faint", "accent", "warning")
    colours = "".join(f"--{name}:{getattr(theme, name)};" for name in names)
    scheme = "dark" if theme.paper < theme.ink else "light"
    bolds = (False, True)
    fonts = "".join(
        font_face(faces_for("", it)[0], FONT_FAMILY, it, False, _LETTERS) for it in bolds
    )
    parts = {
        "title": html.escape(request.scene.title or "Forestscope"),
        "style": f"{fonts}\n:root{{{colours}color-scheme:{scheme}}}\n{style}",
        # With no "<" in it, no text can end the element that holds it.
        "lesson": json.dumps(lesson, separators=(",", ":")).replace("<", r"\u003c"),
        "script": script,
        "digest": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    return Template(page).substitute(parts).encode()
