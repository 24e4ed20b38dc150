"""Runs inside a bundle, through every lesson step, learner, table format and export."""

import argparse
import gc
import itertools
from typing import get_args

from numba.core.dispatcher import Dispatcher

import main
from engine.export.request import SUFFIXES, ffmpeg
from engine.kernels.compiler import cache_key
from engine.runtime.first_start import SHIPPED
from engine.runtime.outcome import finished
from engine.scene.adapted_models import AdaptedModel, OptionalBooster
from engine.scene.edits import validated
from engine.scene.lessons import lesson_names, load_lesson
from engine.scene.panels import PANELS
from engine.scene.steps import at_step


def tour(tables: list[str], boosters: list[str]) -> None:
    assert (SHIPPED / f"{cache_key()}.zip").exists(), "The bundle's kernels are for another system."
    for table in tables:
        _command("report", table, "--target", "y")
    for model in get_args(AdaptedModel):
        kind = model.model_fields["kind"].default
        if kind in boosters or not issubclass(model, OptionalBooster):
            for name in ("iris", "diabetes"):
                data = {"kind": "table", "bundled": name}
                scene = validated({"data": data, "models": [{"kind": kind}], "panels": {}})
                problems = finished(scene, ["errors"]).numbers["errors"].problems()
                assert not problems, (kind, problems)
    for target, kind in itertools.product(("y", "kind"), PANELS):
        _command("render", "table.csv", "--target", target, "--panel", kind, "-o", "panel.png")
    for name in lesson_names():
        lesson = load_lesson(name)
        for index in range(len(lesson.steps)):
            assert not finished(at_step(lesson, index)).crashed, (name, index)
    for suffix in SUFFIXES:
        if suffix != ".mp4" or ffmpeg():
            play = ["--play", "seed=1..2"] if suffix in (".gif", ".mp4") else []
            _command("render", "one-sample", "-o", f"lesson{suffix}", *play)
    kernels = [one for one in gc.get_objects() if type(one) in Dispatcher.__subclasses__()]
    compiled = [kernel.__name__ for kernel in kernels if kernel.stats.cache_misses]
    assert not compiled, f"warm_up.py lacks a call that compiles these: {compiled}"


def _command(*arguments: str) -> None:
    assert main.run(arguments) == 0, arguments


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for flag in ("--tables", "--boosters"):
        parser.add_argument(flag, nargs="*", default=[])
    tour(**vars(parser.parse_args()))
