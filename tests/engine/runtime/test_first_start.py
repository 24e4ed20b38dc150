import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numba
import pytest

from engine.kernels import compiler
from engine.runtime import first_start

INDEX = pickle.dumps("0.68") + pickle.dumps(("stamp", {"float64": "grow.1.nbc"}))
CODE = pickle.dumps(bytes(range(256)))
FILES = {"kernels/grow.nbi": INDEX, "kernels/grow.1.nbc": CODE}
DAMAGE = {
    "emptied": lambda file: file.write_bytes(b""),
    "truncated": lambda file: file.write_bytes(file.read_bytes()[:-5]),
    "zeroed": lambda file: file.write_bytes(bytes(file.stat().st_size)),
    "deleted": Path.unlink,
}


@pytest.fixture
def afresh(tmp_path, monkeypatch):
    """`afresh(compile)` is a new run on the same cache, whose children are that function."""

    def afresh(compile_parts):
        monkeypatch.setattr(first_start, "_compile", compile_parts)
        for name in ("_begun", "_first_parts_have_ended"):
            monkeypatch.setattr(first_start, name, threading.Event())

    monkeypatch.setattr(compiler, "cache_folder", lambda: tmp_path)
    return afresh


@pytest.fixture
def start(tmp_path, afresh):
    """Starts afresh on a cache that holds one kernel. Gives whether compiling was announced."""
    said = threading.Event()

    def compile_what_is_missing(_):
        said.wait(60)
        (tmp_path / "kernels").mkdir(exist_ok=True)
        for name, content in FILES.items():
            if not (tmp_path / name).exists():
                (tmp_path / name).write_bytes(content)
        return True

    def start():
        said.clear()
        afresh(compile_what_is_missing)
        first_start.ensure_compiled(said.set)
        return said.is_set()

    assert start()
    return start


@pytest.mark.parametrize("name", [*FILES, "checksums.json"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_rebuilt_once_and_says_so(start, tmp_path, name, damage):
    DAMAGE[damage](tmp_path / name)
    assert [start(), start()] == [True, False]
    assert {name: (tmp_path / name).read_bytes() for name in FILES} == FILES


def test_machine_code_with_one_wrong_byte_is_never_run(start, tmp_path):
    (tmp_path / "kernels/grow.1.nbc").write_bytes(CODE.replace(b"abc", b"aBc"))
    assert start()
    assert (tmp_path / "kernels/grow.1.nbc").read_bytes() == CODE


def test_what_numba_adds_later_is_kept_until_it_is_damaged(start, tmp_path):
    added = tmp_path / "kernels/grow.2.nbc"
    added.write_bytes(CODE)
    (tmp_path / "kernels/grow.nbi").write_bytes(INDEX.replace(b"float64", b"float32"))
    assert not start()
    added.write_bytes(CODE[:9])
    assert start()
    assert not added.exists()


def doubled(number):
    return 2 * number


@pytest.mark.parametrize("child_fails", [False, True])
def test_the_window_waits_for_the_first_parts_and_a_later_kernel_for_itself(
    tmp_path, afresh, child_fails
):
    may_end, answers = threading.Event(), []

    def compile_parts(after_first_parts):
        after_first_parts()
        return may_end.wait(60) and not child_fails

    afresh(compile_parts)
    here, in_child = compiler.kernel(doubled), compiler.kernel(doubled)
    first_start.ensure_compiled(lambda: None, in_full=False)
    caller = threading.Thread(target=lambda: answers.append(here(2)), daemon=True)
    caller.start()
    caller.join(0.2)
    assert not here.stats.cache_misses
    if child_fails:
        may_end.set()
    else:
        type(in_child).compile(in_child, (numba.int64,))
    caller.join()
    assert (answers, bool(here.stats.cache_misses)) == ([4], child_fails)
    assert not (tmp_path / "checksums.json").exists()
    may_end.set()
    compiler.children_have_ended.wait()
    assert (tmp_path / "checksums.json").exists() != child_fails


CALLS = """
import gc, sys
from numba.core.dispatcher import Dispatcher
from engine.learners import warm_up
from engine.runtime.outcome import finished
from engine.sources import open_source, opening_scene

def loaded():
    kernels = [it for it in gc.get_objects() if type(it) in Dispatcher.__subclasses__()]
    return {(it.__name__, types) for it in kernels for types in it.signatures}

warm_up.compile_grower(), warm_up.compile_opening()
first = loaded()
finished(opening_scene())
print(len(first) > 0, sorted(name for name, _ in loaded() - first), "scipy.linalg" in sys.modules)

warm_up.compile_other_growers(), warm_up.compile_others()
every = loaded()
for target in ("number", "label"):
    finished(open_source(sys.argv[1], target, explored=True))
kernels = [it for it in gc.get_objects() if type(it) in Dispatcher.__subclasses__()]
unwarmed = {it.__name__ for it in kernels if hasattr(it._cache, "has_code") and not it.signatures}
print(sorted(unwarmed | {name for name, _ in loaded() - every}))
"""


def test_the_first_parts_serve_the_opening_scene_and_the_rest_a_table(pytestconfig, tmp_path):
    first_start.ensure_compiled()
    rows = [f"{n % 11 / 2},{'abc'[n % 3]},{n * n % 37 / 3},{'xy'[n % 2]}\n" for n in range(60)]
    (table := tmp_path / "table.csv").write_text("x,kind,number,label\n" + "".join(rows))
    said = subprocess.check_output([sys.executable, "-c", CALLS, table], cwd=pytestconfig.rootpath)
    assert said.splitlines() == [b"True [] False", b"[]"]


def living(group):
    """The command lines of a process group's members."""
    lines = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if os.getpgid(int(process.name)) == group:
                lines.append((process / "cmdline").read_text())
        except OSError:
            continue
    return [line for line in lines if line]  # One that has ended has none.


def wait_until(condition):
    while not condition():
        time.sleep(0.05)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize(
    ("send", "name", "status", "message"),
    [
        ("killpg", "SIGINT", 130, "forestscope: Interrupted.\n"),
        ("kill", "SIGTERM", 143, "forestscope: Interrupted.\n"),
        ("kill", "SIGKILL", -9, ""),
    ],
)
def test_a_first_compile_that_is_stopped_leaves_no_traceback_or_orphan(
    tmp_path, pytestconfig, send, name, status, message
):
    with subprocess.Popen(
        [sys.executable, pytestconfig.rootpath / "main.py", "report", "tree-vs-forest"],
        env=os.environ | {"XDG_CACHE_HOME": str(tmp_path), "FORESTSCOPE_SCRATCH_KERNELS": ""},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        wait_until(lambda: run.poll() is not None or any(tmp_path.rglob("*.nbc")))
        getattr(os, send)(run.pid, getattr(signal, name))
        assert (run.communicate()[1], run.returncode) == (message, status)
    wait_until(lambda: not living(run.pid))
    # An orphan would have gone on to finish the grower.
    assert not any(tmp_path.rglob("*grow_trees*.nbc"))
    assert not any(tmp_path.rglob("checksums.json"))
