"""Clocks and tables for the benchmarks."""

import contextlib
import itertools
import statistics
import subprocess
import sys
import time
from pathlib import Path

from engine.runtime.outcome import finished
from engine.runtime.pool import thread_count
from engine.runtime.scheduler import Scheduler
from engine.scene.edits import validated

CORES = thread_count()
MAIN = Path(__file__).parents[2] / "main.py"

_seeds = itertools.count(1000)


def timed(work, patience=2.0):
    """The median time of `work()`, run until `patience` seconds are spent, and its last result."""
    times = []
    while sum(times) < patience:
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return statistics.median(times), result


def ours(scene, threads=CORES, patience=2.0):
    """From a scene to its finished numbers, each time with a new seed and an empty cache."""
    scheduler = Scheduler(threads)

    def report():
        scheduler.forget()
        return finished(validated(scene | {"seed": next(_seeds)}), scheduler=scheduler).report()

    with contextlib.closing(scheduler):
        return timed(report, patience)


def command(*arguments):
    """The seconds that a whole command takes, and its peak memory in MB where that can be had."""
    measure = (
        "import subprocess, sys, time; began = time.perf_counter()\n"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)\n"
        "print(time.perf_counter() - began)\n"
        "import resource; print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    line = [sys.executable, "-c", measure, sys.executable, MAIN, *arguments]
    seconds, *peak = map(float, subprocess.run(line, capture_output=True).stdout.split())
    return seconds, peak[0] / (2**20 if sys.platform == "darwin" else 2**10) if peak else None


def duration(seconds):
    if seconds is None:
        return "–"
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def against(theirs, own):
    """A peer's time, and how many times ours it is."""
    if theirs is None:
        return "–"
    ratio = theirs / own
    return f"{duration(theirs)} ({ratio:,.{int(ratio < 20)}f}×)"


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
