"""Forestscope's command line: the window, or a command that needs no display."""

import argparse
import atexit
import errno
import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from engine.errors import InputError
from engine.runtime.library_threads import ONE_THREAD_EACH

if TYPE_CHECKING:
    from engine.runtime.task import Progress
    from engine.scene.scene import Scene

OTHER_COMMANDS = """commands that need no display (each takes --help):
  forestscope report SOURCE          print the numbers as JSON
  forestscope render SOURCE -o FILE  write a figure, in the format of its extension
  forestscope lessons                list the built-in lessons"""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")

    def print_help(self, file: Any = None) -> None:
        _print(self.format_help().rstrip())


def main() -> NoReturn:
    os.environ.update(ONE_THREAD_EACH)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Redirected on Windows, it would take a code page that has no ρ, and other line ends.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    logging.basicConfig(format="forestscope: %(message)s")
    status = 1
    # Registered first, so it runs last.
    atexit.register(lambda: _abandon_work(status))
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        signal.signal(number, signal.SIG_DFL)  # A second one ends it at once.
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)
    try:
        status = run(sys.argv[1:])
    except BrokenPipeError:
        pass  # The reader has seen enough, as `head` does.
    except BaseException:
        # A library that is interrupted while it loads may raise something of its own instead.
        if not received:
            raise
        print("forestscope: Interrupted.", file=sys.stderr)
        status = 128 + received[0]
    gc.freeze()  # Or Python searches every object for cycles as it exits: a fifth of a command.
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Carry out a command line, and give its exit status."""
    commands = {"report": report, "render": render, "lessons": lessons}
    try:
        if arguments and arguments[0] in commands:
            return commands[arguments[0]](arguments[1:])
        return window(arguments)
    except InputError as error:
        print(f"forestscope: {error}", file=sys.stderr)
        return 2
    finally:
        gc.enable()


def window(arguments: Sequence[str]) -> int:
    parser = _parser("", "See why bagging, random forests and boosting work.", needs_source=False)
    parser.epilog = OTHER_COMMANDS
    options = parser.parse_args(arguments)
    # Starting makes many lasting objects and little garbage, so collecting would only slow it.
    gc.disable()

    from engine.export.embedded import FIGURE_SUFFIXES
    from engine.runtime.heap import share_one_heap
    from engine.scene.atomic import version_of
    from engine.scene.files import SCENE_SUFFIX

    share_one_heap()
    holds_scene = (options.source or "").lower().endswith((SCENE_SUFFIX, *FIGURE_SUFFIXES))
    path = Path(options.source) if holds_scene else None
    version = version_of(path) if path else None
    scene = _scene(options, options.step, explored=True)

    from gui.shell.display import check_display

    check_display()

    from engine.runtime.first_start import begin_compiling

    begin_compiling()  # Before the window is built, as a first start's plots wait longest for this.

    from engine.scene.steps import begun
    from gui.shell.app import run as run_window

    return run_window(begun(scene, options.step), path, version)


def report(arguments: Sequence[str]) -> int:
    parser = _parser("report", "Print a scene's numbers as JSON.")
    parser.add_argument("--panel", action="append", metavar="NAME", help="only this panel")
    options = parser.parse_args(arguments)
    scene = _scene(options, options.step or 0)

    from engine.runtime.outcome import finished
    from engine.runtime.report import report_text
    from engine.scene.steps import at_step

    outcome = finished(at_step(scene, options.step or 0), options.panel)
    _print(report_text(outcome.report()))
    return int(outcome.crashed)


def render(arguments: Sequence[str]) -> int:
    from engine.export.embedded import FIGURE_SUFFIXES, embedded_framing
    from engine.export.options import PRESETS, ExportOptions

    parser = _parser("render", "Write a scene's figure, or a lesson's handout or web page.")
    add = parser.add_argument
    add("-o", "--output", required=True, type=Path, metavar="FILE", help="where to write it")
    add("--panel", metavar="NAME", help="only this panel")
    add("--worksheet", action="store_true", help="a lesson without its answers, to write on")
    add("--play", metavar="KEY=VALUES", help="a movie's frames, as in seed=1,5,9 or seed=1..40")
    sizes = {name.replace(" ", "-"): name for name in PRESETS}
    add(
        "--size", choices=sizes, help="the page and its text (default: a source figure's, or slide)"
    )
    declared = ExportOptions.declared()
    flags = {name: f"--{name.replace('_', '-')}" for name in declared}
    for name, setting in declared.items():
        if bool in setting.types:
            add(flags[name], action="store_const", const=True, help=setting.help)
        else:
            add(flags[name], choices=setting.words or None, help=setting.help)
    options = parser.parse_args(arguments)
    is_figure = options.source.lower().endswith(FIGURE_SUFFIXES)
    framing = embedded_framing(Path(options.source)) if is_figure and not options.size else None
    looks = dict(
        framing.options if framing else ExportOptions.preset(sizes[options.size or "slide"])
    )
    for name, setting in declared.items():
        if (given := getattr(options, name)) is not None:
            try:
                looks[name] = setting.read(given)
            except ValueError as error:
                raise InputError(f"{flags[name]} {error}.") from None
    scene = _scene(options, options.step)

    from engine.export.render import render as render_scene
    from engine.export.request import WEB, Play

    play = Play.typed(options.play) if options.play else None
    page, sources = ExportOptions(**looks), _sources(options)
    part = options.panel, options.step
    announce = _show_progress if options.output.suffix.lower() == WEB else lambda progress: None
    render_scene(scene, options.output, *part, page, play, sources, options.worksheet, announce)
    return 0


def _show_progress(progress: "Progress") -> None:
    """One line that a terminal rewrites, or for a log a line each quarter."""
    done, total, is_terminal = progress.done, progress.total, sys.stderr.isatty()
    if is_terminal or 4 * done // total > max(4 * (done - 1) // total, 0):
        end = "\r" if is_terminal and done < total else "\n"
        print(
            f"forestscope: {done} of {total} {progress.unit}", end=end, file=sys.stderr, flush=True
        )


def lessons(arguments: Sequence[str]) -> int:
    Parser("forestscope lessons", description="List the built-in lessons.").parse_args(arguments)

    from engine.scene.lessons import lesson_names, load_lesson

    names = lesson_names()
    for name in names:
        _print(f"{name:<{max(map(len, names))}}  {load_lesson(name).title}")
    return 0


def _print(text: str) -> None:
    try:
        print(text, flush=True)
    except OSError as error:
        # Or Python would try the rest again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno in (errno.EPIPE, errno.EINVAL):  # The second is Windows's closed pipe.
            raise BrokenPipeError from None
        raise InputError(f"Cannot write the output: {error.strerror}.") from None


def _parser(command: str, description: str, needs_source: bool = True) -> Parser:
    parser = Parser(
        f"forestscope {command}".strip(),
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    sources = "a scene file, a lesson's name or a table"
    add("source", metavar="SOURCE", nargs=None if needs_source else "?", help=sources)
    add("--target", metavar="COLUMN", help="the table's column to predict")
    overrides = "override a setting, as in data.samples=50 or models.0.max_depth=none"
    add("--set", action="append", default=[], metavar="KEY=VALUE", help=overrides)
    add("--step", type=_step_index, metavar="N", help="a lesson's step, from 1")
    add("--threads", metavar="N", help="worker threads (default: one for each core)")
    return parser


def _step_index(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f'steps are counted from 1, so it cannot be "{text}"')
    return int(text) - 1


def _scene(options: argparse.Namespace, step: int | None, explored: bool = False) -> "Scene":
    from engine.runtime.pool import THREADS_VARIABLE, thread_count
    from engine.scene.steps import at_step
    from engine.sources import open_source

    if options.threads is not None:
        os.environ[THREADS_VARIABLE] = options.threads
    thread_count()  # Refuses a bad number here, where it can be explained.
    scene = open_source(options.source, options.target, options.set, step, explored)
    at_step(scene, step or 0)  # Likewise a step that is not there.
    return scene


def _sources(options: argparse.Namespace) -> tuple[Path, ...]:
    """The file that was named, and its own tables even if `--set` has put others in their place."""
    from engine.scene.table_sources import table_files
    from engine.sources import open_source

    return Path(options.source), *table_files(open_source(options.source, options.target))


def _abandon_work(status: int) -> None:
    """Leave at once if a library is still fitting: tearing it down under that fit could crash."""
    scheduler = sys.modules.get("engine.runtime.scheduler")
    if scheduler and scheduler.shared_scheduler().busy:
        logging.shutdown()
        exit_at_once(status)


def exit_at_once(status: int) -> NoReturn:
    if sys.platform == "win32":  # There `_exit` still unloads Qt, which waits for threads now dead.
        import _winapi

        _winapi.TerminateProcess(_winapi.GetCurrentProcess(), status)
    os._exit(status)


if __name__ == "__main__":
    main()
