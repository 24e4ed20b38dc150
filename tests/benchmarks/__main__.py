"""Time Forestscope beside its peers: `python -m tests.benchmarks [SECTION ...]`."""

import argparse
import compileall
import importlib
import os
import platform
from pathlib import Path

from engine.runtime.first_start import ensure_compiled
from engine.runtime.library_threads import ONE_THREAD_EACH

SECTIONS = (
    "sitting",
    "headline",
    "tables",
    "per_tree",
    "panels",
    "effects",
    "shapley",
    "scaling",
    "matrix",
    "formats",
    "window",
    "web",
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; all if none")
    sections = parser.parse_args().sections or SECTIONS
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")
    # As in the application. Peers are given their threads by name.
    os.environ.update(ONE_THREAD_EACH)
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    # As an installation does. PYTHONDONTWRITEBYTECODE would otherwise slow every timed start.
    for package in ("engine", "gui"):
        compileall.compile_dir(Path(__file__).parents[2] / package, quiet=1)
    ensure_compiled()
    for section in sections:
        importlib.import_module(f"tests.benchmarks.{section}").run()


if __name__ == "__main__":
    main()
