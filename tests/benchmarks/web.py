"""Every built-in lesson as a web page, by the whole command. The limits are 15 MB and a minute."""

import os
import tempfile
from pathlib import Path

from engine.scene.lessons import lesson_names
from tests.benchmarks.timing import CORES, command, duration, heading, row


def _children_seconds():
    times = os.times()
    return times.children_user + times.children_system


def run():
    title = f"Lessons as web pages, on {CORES} cores"
    heading(title, "lesson", "time", "processor time", "memory", "file", "pictures")
    with tempfile.TemporaryDirectory() as folder:
        for name in lesson_names():
            page, before = Path(folder) / f"{name}.html", _children_seconds()
            seconds, peak = command("render", name, "-o", page)
            times = map(duration, (seconds, _children_seconds() - before))
            content = page.read_bytes()
            sizes = f"{peak:,.0f} MB" if peak else "–", f"{len(content) / 1e6:.1f} MB"
            row(name, *times, *sizes, content.count(b"data:image/webp"))
