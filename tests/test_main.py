import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import engine.scene.lessons
from main import run

ROOT = Path(__file__).parent.parent
MANUAL = (ROOT / "docs" / "scenes.md").read_text("utf-8")
LESSON = """
[panels.tubes]
repeats = 5
[[steps]]
changes = {"data.samples" = 12}
[[steps]]
changes = {"data.samples" = 14, "models.2" = {kind = "bagging"}}
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FORESTSCOPE_THREADS", "2")
    Path("scene.toml").write_text(re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1])
    Path("lesson.toml").write_text(LESSON)
    Path("table.csv").write_text("a,b\n" + "".join(f"{n * 7 % 23},{n % 5}.5\n" for n in range(23)))


def report(capsys, line):
    assert run(["report", *shlex.split(line)]) == 0
    return json.loads(capsys.readouterr().out)


def process(*arguments, flags=(), **variables):
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in screens}
    command = [sys.executable, *flags, ROOT / "main.py", *arguments]
    return subprocess.run(
        command, env=environment | variables, capture_output=True, encoding="utf-8"
    )


def test_a_table_alone_gets_a_forest(capsys):
    numbers = report(capsys, "table.csv --target b")
    assert numbers["data"] == {
        "rows": 23,
        "task": "regression",
        "split": "random",
        "features": {"a": "number"},
    }
    assert list(numbers["panels"]) == ["oob", "importance"]
    assert numbers["panels"]["oob"][0]["trees"] == list(range(1, 101))


def test_a_lesson_gives_its_first_step_and_overrides_beat_steps(capsys):
    assert report(capsys, "lesson.toml")["data"]["rows"] == 12
    assert report(capsys, "lesson.toml --step 2")["data"]["rows"] == 14
    numbers = report(capsys, "lesson.toml --step 2 --set data.samples=9 --set models.2.max_depth=1")
    assert (numbers["data"]["rows"], len(numbers["panels"]["tubes"])) == (9, 3)


def test_lessons_are_listed_in_order_and_open_by_name(capsys, monkeypatch):
    folder = Path("lessons")
    folder.mkdir()
    (folder / "order.txt").write_text("# Teaching order\nzebra\n")
    for name in ("apple", "zebra"):
        (folder / f"{name}.toml").write_text(f'title = "All about {name}s"\n{LESSON}')
    monkeypatch.setattr(engine.scene.lessons, "LESSON_FOLDER", folder)
    assert run(["lessons"]) == 0
    assert capsys.readouterr().out == "zebra  All about zebras\napple  All about apples\n"
    assert report(capsys, "zebra")["data"]["rows"] == 12


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("report", "SOURCE"),
        ("report absent.toml", "no file absent.toml"),
        ("report nonsense", 'no file or lesson called "nonsense"'),
        ("report .", "is a folder"),
        ("report scene.toml --set seed", "KEY=VALUE"),
        ("report scene.toml --set data.noize=1", 'Did you mean "noise"'),
        ("report scene.toml --set data.formula=foo(x)", "foo"),
        ("report scene.toml --set panels.tubes.feature=z", 'no feature "z"'),
        ("report scene.toml --panel tube", 'Did you mean "tubes"'),
        ("report scene.toml --target y", "no table"),
        ("report scene.toml --threads 0", "from 1 to 256"),
        ("report table.csv --target c", '"c"'),
        ("report lesson.toml --step 0", "counted from 1"),
        ("report lesson.toml --step 3", "no step 3"),
        ("render scene.toml -o a.png --dpi 1", "--dpi must be"),
        ("render scene.toml -o nowhere/a.png", "Cannot write"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(line, words, capsys):
    assert run(shlex.split(line)) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert words in printed.err


def test_reports_are_the_same_on_any_number_of_threads_and_need_no_qt():
    source = ROOT / "resources" / "opening.toml"
    runs = [process("report", source, "--threads", n, flags=["-X", "importtime"]) for n in "128"]
    assert [done.returncode for done in runs] == [0, 0, 0]
    assert runs[0].stdout == runs[1].stdout == runs[2].stdout
    assert list(json.loads(runs[0].stdout)["panels"]) == ["tubes", "mosaic", "oob", "importance"]
    assert "PySide6" not in runs[0].stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("variables", [{}, {"QT_QPA_PLATFORM": "absent"}])
def test_with_no_display_it_points_to_render(variables):
    done = process(**variables)
    assert done.returncode == 2
    assert "forestscope render" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /dev/full")
@pytest.mark.parametrize("line", ["report table.csv --target b", "lessons", "render --help"])
def test_a_full_disk_for_the_output_is_one_line(line):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, ROOT / "main.py", *line.split()]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.stderr == "forestscope: Cannot write the output: No space left on device.\n"
    assert done.returncode == 2


def test_a_reader_that_has_left_is_no_error():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, ROOT / "main.py", "lessons"]
    with os.fdopen(writing, "w") as pipe:
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"")


def test_a_redirected_message_is_utf8_whatever_the_code_page():
    done = process("report", "ρ é.csv", PYTHONIOENCODING="cp1252")
    assert "ρ é.csv" in done.stderr
