import os
import subprocess
import sys
from pathlib import Path

import pytest

from engine.errors import InputError
from engine.scene.atomic import replacing
from engine.scene.edits import changed, validated
from engine.scene.files import MAX_SCENE_BYTES, read_scene, scene_from_text, scene_text, write_scene
from engine.scene.steps import at_step


def test_a_saved_file_holds_only_what_was_set():
    models = [{"kind": "boosting", "max_depth": None, "min_samples_leaf": 1.0}]
    scene = validated({"models": models, "panels": {"oob": {}, "tubes": {"repeats": 5}}})
    assert scene_text(scene) == (
        'format = 2\n\n[data]\nkind = "formula"\n\n'
        '[[models]]\nkind = "boosting"\nmax_depth = "none"\nmin_samples_leaf = 1.0\n\n'
        "[panels.oob]\n\n[panels.tubes]\nrepeats = 5\n"
    )


@pytest.mark.parametrize("first_line", ["", "format = 1", "format = 2"])
def test_any_format_may_use_the_newest_keys(first_line):
    scene = scene_from_text(f'{first_line}\n[panels.noisy]\nkind = "tubes"')
    assert (scene.format, scene.panels["noisy"].kind) == (2, "tubes")


def test_a_table_travels_with_its_scene(tmp_path):
    table = str(tmp_path / "old" / "data" / "cars.csv")
    steps = [{"changes": {"data.path": table}}, {"changes": {"data": {"path": table}}}]
    (tmp_path / "old").mkdir()
    write_scene(validated({"data": {"path": table}, "steps": steps}), tmp_path / "old" / "a.toml")
    (tmp_path / "old").rename(tmp_path / "new")
    scene = read_scene(tmp_path / "new" / "a.toml")
    assert scene.data.path == str(tmp_path / "new" / "data" / "cars.csv")
    assert at_step(scene, 0).data.path == scene.data.path
    assert list(scene.panels) == ["oob", "importance"]


def test_unquoted_keys_in_a_step_change_only_themselves():
    text = "[data]\nsamples = 7\n[[steps]]\nchanges = {data.noise = 2, models.1.max_depth = 3}"
    scene = at_step(scene_from_text(text), 0)
    assert (scene.data.samples, scene.data.noise, scene.models[1].max_depth) == (7, 2, 3)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b"seed = ", "not valid TOML"),
        (b"\xff\xfe\x00", "not UTF-8"),
        (b"format = 3\nnovelty = 1", "newer Forestscope"),
        (b"a = " + b"[" * 5000, "nested too deeply"),
        (b"seed = " + b"9" * 5000, "not valid TOML"),
        (b"steps = 3", "steps must be a list"),
        (b"#" * (MAX_SCENE_BYTES + 1), "at most 16 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, words):
    (tmp_path / "bad.toml").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.toml.*{words}"):
        read_scene(tmp_path / "bad.toml")


def test_a_full_disk_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    scene, path = scene_from_text("seed = 1"), tmp_path / "scene.toml"
    write_scene(scene, path)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_scene(changed(scene, {"seed": 2}), path)
    assert read_scene(path) == scene
    assert list(tmp_path.iterdir()) == [path]


def test_the_earlier_file_is_untouched_until_the_new_one_is_complete(tmp_path):
    path = tmp_path / "figure.svg"
    path.write_text("old")
    path.chmod(0o600)
    mode = path.stat().st_mode
    with replacing(path) as draft:
        draft.write_text("new")
        assert (path.read_text(), draft.suffix) == ("old", ".svg")
    assert (path.read_text(), path.stat().st_mode) == ("new", mode)


@pytest.mark.parametrize("name", ["missing/scene.toml", "."])
def test_an_impossible_place_is_explained(tmp_path, name):
    with pytest.raises(InputError, match="Cannot write"):
        write_scene(scene_from_text("seed = 1"), tmp_path / name)


@pytest.mark.skipif(sys.platform != "win32", reason="other systems replace a file that is open")
def test_a_file_that_is_open_elsewhere_is_explained_and_left_whole(tmp_path):
    path = tmp_path / "scene.toml"
    path.write_text("seed = 2")
    with path.open(), pytest.raises(InputError, match="another program has it open"):
        write_scene(scene_from_text("seed = 1"), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["seed = 2"]


def test_dying_in_the_middle_of_a_save_leaves_the_earlier_file_whole(tmp_path):
    scene, path = scene_from_text("seed = 1"), tmp_path / "scene.toml"
    write_scene(scene, path)
    script = (
        "import os, sys; from engine.scene.atomic import replacing\n"
        "with replacing(sys.argv[1]) as draft: draft.write_text('seed ='); os._exit(9)"
    )
    done = subprocess.run([sys.executable, "-c", script, path], cwd=Path(__file__).parents[3])
    assert (done.returncode, read_scene(path)) == (9, scene)
