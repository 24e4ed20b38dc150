"""A setting played through its values, as a GIF or an MP4."""

import functools
import io
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from PIL import Image

from engine.errors import InputError
from engine.export.formats import png_bytes
from engine.export.pages import Page, page_for
from engine.export.request import Play, Request, ffmpeg
from engine.markup import escaped
from engine.plotting.covering import covering
from engine.plotting.marks import Figure
from engine.plotting.theme import Look, load_theme
from engine.plotting.transforms import held
from engine.runtime.task import Progress
from engine.scene.edits import changed, setting_at, value_at
from engine.scene.instances import setting_title
from engine.scene.scene import Scene
from engine.scene.slides import Slide
from engine.wording import number_text

MAX_FRAMES = 300
_WIDTHS = {".gif": 1200, ".mp4": 1920}
"""The pixels along a frame's longer side."""
_SECONDS, _LAST_PAUSE = 7.0, 1.5


def movie_bytes(request: Request, suffix: str) -> bytes:
    play = request.play
    if play is None:
        raise InputError("A movie needs a setting to play, as in --play data.samples=5,10,20,50.")
    if not 2 <= len(play.values) <= MAX_FRAMES:
        raise InputError(f"A movie needs from 2 to {MAX_FRAMES} values, not {len(play.values)}.")
    if suffix == ".mp4" and not ffmpeg():
        raise InputError("An MP4 needs ffmpeg, which is not installed. Install it, or save a GIF.")
    options = request.options.within(_WIDTHS[suffix]).model_copy(update={"transparent": False})
    frames = (png_bytes(page, options) for page in _pages(request, play))
    # Whole hundredths, which is all that a GIF can hold.
    seconds = round(min(max(_SECONDS / len(play.values), 0.08), 0.7), 2)
    return _gif(frames, seconds, len(play.values)) if suffix == ".gif" else _mp4(frames, seconds)


def _pages(request: Request, play: Play) -> Iterator[Page]:
    """Axes and colours have room for the first, middle and last frames, and then hold still."""
    setting_at(request.shown, play.key)
    scenes = [changed(request.shown, {play.key: value}) for value in play.values]

    def page_of(scene: Scene) -> Page:
        return page_for(replace(request, scene=scene, step=None))

    samples = [page_of(scenes[index]) for index in (0, len(scenes) // 2, -1)]

    @functools.cache
    def widest(name: str, look: Look) -> Figure:
        figures = [sample.panels[name](look) for sample in samples]
        note = max((figure.note for figure in figures), key=len)
        return replace(covering(figures[0], figures[1:]), note=note)

    def steady(page: Page, name: str, look: Look) -> Figure:
        # Bars with no axis follow their data in a drag, but here they too must keep one scale.
        every = widest(name, look)
        return held(covering(page.panels[name](look), [every]), every)

    titled = any(widest(name, Look(load_theme())).has_text for name in samples[0].panels)
    like = replace(
        samples[0], panels={it: functools.partial(widest, it) for it in samples[0].panels}
    )
    for done, scene in enumerate(scenes):
        request.announce(Progress(done, len(scenes), "frames"))
        page = page_of(scene)
        panels = {name: functools.partial(steady, page, name) for name in page.panels}
        title = _title(scene, play.key) if titled else ""
        warn = None if done else request.warn
        yield replace(page, panels=panels, words=Slide(title), like=like, warn=warn)


def _title(scene: Scene, key: str) -> str:
    value = value_at(scene, key)
    word = value if isinstance(value, str) else str(value).lower()
    text = number_text(value) if type(value) in (int, float) else word
    title = setting_at(scene, key).label if key.endswith(".name") else setting_title(scene, key)
    return escaped(f"{title}{' ' if ': ' in title else ': '}{text}")


def _gif(frames: Iterator[bytes], seconds: float, count: int) -> bytes:
    images = (Image.open(io.BytesIO(frame)).convert("RGB").quantize() for frame in frames)
    durations = [round(1000 * pause) for pause in [seconds] * (count - 1) + [_LAST_PAUSE]]
    file = io.BytesIO()
    next(images).save(file, "GIF", save_all=True, append_images=images, duration=durations, loop=0)
    return file.getvalue()


def _mp4(frames: Iterator[bytes], seconds: float) -> bytes:
    # Players need even sides, and some a usual frame rate.
    filters = "crop=trunc(iw/2)*2:trunc(ih/2)*2,fps=25"
    filters += f",tpad=stop_mode=clone:stop_duration={_LAST_PAUSE}"
    # Unless told, ffmpeg converts by BT.601, while players take a picture this large for BT.709.
    filters += ",scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd,format=yuv420p"
    filters += ",setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1"
    with tempfile.TemporaryDirectory() as folder:
        source = ["-f", "image2pipe", "-framerate", f"{1 / seconds}", "-i", "-"]
        film = ["-vf", filters, "-bitexact", "-movflags", "+faststart", "movie.mp4"]
        command = [str(ffmpeg()), "-loglevel", "error", *source, *film]
        run = subprocess.run(command, input=b"".join(frames), capture_output=True, cwd=folder)
        if run.returncode:
            raise InputError(f"ffmpeg failed: {run.stderr.decode(errors='replace').strip():.300}")
        return (Path(folder) / "movie.mp4").read_bytes()
