"""The command line replaces no input, and no file that it was not given the name of."""

import os
from pathlib import Path

import pytest

import engine.export.render
from engine.errors import InputError
from engine.scene.atomic import Conflict, replacing, version_of
from engine.scene.files import read_scene, write_scene
from main import run
from tests.links import needs_symlinks

TABLE = "a,y\n" + "".join(f"{n * 7 % 23},{n % 5}.5\n" for n in range(23))
SCENE = 'data.path = "p.csv"\nmodels = [{kind = "tree"}]\n[panels.oob]\n'


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.csv").write_text(TABLE)
    Path("other.csv").write_text(TABLE + "1,9.5\n")
    Path("scene.toml").write_text(SCENE)
    Path("lesson.toml").write_text(
        f'{SCENE}[[steps]]\n[[steps]]\nchanges = {{"data.path" = "other.csv"}}'
    )
    Path("folder").mkdir()


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refusal(capsys, line):
    before = contents()
    assert run(["render", *line.split()]) == 2
    assert contents() == before
    return capsys.readouterr().err


@pytest.mark.parametrize(
    "line",
    [
        "p.csv --target y -o p.csv",
        "p.csv -o ./folder/../p.csv",
        "scene.toml -o p.csv",
        "scene.toml --set data.path=other.csv -o other.csv",
        "scene.toml --set data.path=other.csv -o p.csv",
        "lesson.toml --step 1 -o other.csv",
    ],
)
def test_no_export_replaces_a_table(capsys, line):
    assert "an input of this scene" in refusal(capsys, line)


@pytest.mark.parametrize("link", [pytest.param(os.symlink, marks=needs_symlinks), os.link])
@pytest.mark.parametrize("name", ["p.csv", "scene.toml"])
def test_no_export_replaces_an_input_through_a_link(capsys, link, name):
    link(name, "alias.svg")
    assert f"it is {name}, an input" in refusal(capsys, "scene.toml -o alias.svg")


@needs_symlinks
def test_an_input_is_known_through_a_linked_folder(capsys):
    Path("here").symlink_to(Path.cwd())
    assert "an input" in refusal(capsys, "here/p.csv -o p.csv")
    assert "an input" in refusal(capsys, "p.csv -o here/p.csv")


def test_a_figure_is_replaced_when_named_but_not_when_it_is_the_source(capsys):
    Path("a.png").write_text("an earlier figure")
    assert run(["render", "scene.toml", "-o", "a.png", "--dpi", "50"]) == 0
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    assert "an input" in refusal(capsys, "a.png -o a.png")


def test_a_scripts_rows_replace_nothing_but_the_same_rows(capsys):
    Path("q.rows.csv").write_text(TABLE)
    assert "an input" in refusal(capsys, "q.rows.csv --target y -o q.py")
    assert "q.rows.csv, and a different file is there" in refusal(capsys, "p.csv -o q.py")
    assert [run(["render", "p.csv", "-o", "model.py"]) for _ in range(2)] == [0, 0]
    assert "model.rows.csv" in refusal(capsys, "other.csv -o model.py")


def test_a_table_that_changes_during_an_export_spoils_no_file(capsys, monkeypatch):
    def exported(request, suffix):
        Path("p.csv").write_text(TABLE + "2,2.5\n")
        return b"of two sets of rows"

    monkeypatch.setattr(engine.export.render, "exported", exported)
    assert run(["render", "p.csv", "-o", "numbers.csv"]) == 2
    assert "p.csv changed meanwhile" in capsys.readouterr().err
    assert not Path("numbers.csv").exists()


@needs_symlinks
def test_no_scene_is_saved_over_its_table():
    Path("alias.toml").symlink_to("other.csv")
    with pytest.raises(InputError, match="an input"):
        write_scene(read_scene("lesson.toml"), "alias.toml")


def test_a_file_that_changes_during_a_save_is_kept_whatever_its_time_says():
    path = Path("scene.toml")
    status, newer = path.stat(), SCENE.replace("tree", "lass")
    with pytest.raises(Conflict), replacing(path, expected=version_of(path)):
        path.write_text(newer)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert path.read_text() == newer
