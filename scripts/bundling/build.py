"""Builds the app for this system, checks it, and packs it. `scripts/bundle` runs this."""

import importlib
import itertools
import os
import platform
import shutil
import sys
from pathlib import Path

from engine.runtime.first_start import PARTS, record_checksums
from scripts.bundling.check import check
from scripts.bundling.places import HERE, ROOT, VERSION, WORK
from scripts.bundling.portable import aim_at_any_computer

MAX_MEGABYTES = 250


def build() -> None:
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
    folder = ROOT / "dist" / f"forestscope-{VERSION}-{system}-{platform.machine().lower()}"
    for old in (folder, WORK):
        shutil.rmtree(old, ignore_errors=True)
    WORK.mkdir(parents=True)
    print("Compiling the kernels", flush=True)
    compile_kernels()
    draw_icon()
    print("Freezing", flush=True)
    check(freeze(folder))
    # A tar file keeps links and permissions, and gzip would leave it a third larger.
    kind = "zip" if sys.platform == "win32" else "xztar"
    archive = Path(shutil.make_archive(str(folder), kind, folder.parent, folder.name))
    megabytes = archive.stat().st_size / 1e6
    print(f"{archive}: {megabytes:.0f} MB")
    if megabytes > MAX_MEGABYTES:
        sys.exit(f"That is more than {MAX_MEGABYTES} MB. See what else the bundle took along.")


def compile_kernels() -> None:
    """Into the zip file that a first start unpacks. An earlier build's are used again."""
    aim_at_any_computer()
    from engine.kernels.compiler import SCRATCH_VARIABLE, cache_key

    cache = ROOT / "build" / "kernels" / cache_key()
    os.environ[SCRATCH_VARIABLE] = str(cache)
    warm_up = importlib.import_module("engine.learners.warm_up")
    for part in itertools.chain(*PARTS):
        getattr(warm_up, part)()
    record_checksums(cache)
    shutil.make_archive(str(WORK / "compiled" / cache.name), "zip", cache)


def draw_icon() -> None:
    """PyInstaller makes each system's own format from it."""
    from PySide6.QtCore import QSize
    from PySide6.QtGui import QImageReader

    reader = QImageReader(str(ROOT / "resources" / "icons" / "forestscope.svg"))
    reader.setScaledSize(QSize(1024, 1024))
    if not reader.read().save(str(WORK / "icon.png")):
        sys.exit(f"The icon could not be drawn: {reader.errorString()}")


def freeze(folder: Path) -> Path:
    """Put the app in a new folder, and give the executable that takes commands."""
    import PyInstaller.__main__

    places = ["--workpath", str(WORK), "--distpath", str(WORK / "frozen")]
    PyInstaller.__main__.run([str(HERE / "forestscope.spec"), "--log-level", "WARN", *places])
    folder.parent.mkdir(exist_ok=True)
    if sys.platform == "darwin":
        folder.mkdir()
        app = (WORK / "frozen" / "Forestscope.app").rename(folder / "Forestscope.app")
        executable = app / "Contents" / "MacOS" / "forestscope"
    else:
        executable = (WORK / "frozen" / "forestscope").rename(folder) / "forestscope"
    if sys.platform == "win32":
        # For `forestscope`, a terminal takes .com before .exe.
        executable = (folder / "console.exe").rename(folder / "forestscope.com")
    if sys.platform == "linux":
        shutil.copy(HERE / "add-to-menu", folder)
    shutil.copy(WORK / "NOTICES.txt", folder)
    return executable


if __name__ == "__main__":
    build()
