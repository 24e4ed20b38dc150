import pytest

from engine.errors import InputError
from engine.scene.edits import changed, validated
from engine.scene.files import read_scene, scene_from_text, scene_text, write_scene
from engine.scene.steps import at_step, begun
from engine.sources import open_source
from tests.links import needs_symlinks


@pytest.fixture
def table(tmp_path):
    """real/t.csv, with real/scenes reached also as home/link."""
    (tmp_path / "real" / "scenes").mkdir(parents=True)
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "link").symlink_to(tmp_path / "real" / "scenes")
    (tmp_path / "real" / "scenes" / "a.toml").write_text('data.path = "../t.csv"')
    (tmp_path / "home" / "alias.toml").symlink_to(tmp_path / "real" / "scenes" / "a.toml")
    (tmp_path / "real" / "t.csv").write_text("x,y\n")
    return tmp_path / "real" / "t.csv"


WAYS = ["real/scenes/a.toml", "home/link/a.toml", "home/alias.toml"]


@pytest.mark.parametrize("source", [*WAYS, "home/link/../t.csv"])
@needs_symlinks
def test_a_table_is_found_through_links_and_a_namesake_is_not(table, tmp_path, source):
    for folder in (tmp_path, tmp_path / "home"):
        (folder / "t.csv").write_text("x,z\n")
    assert table.samefile(open_source(tmp_path / source).data.path)


@pytest.mark.parametrize("saved_as", WAYS)
@pytest.mark.parametrize("place", ["real/t.csv", "home/u.csv", "home/link/v.csv"])
@needs_symlinks
def test_a_saved_path_holds_however_the_scene_is_reached(table, tmp_path, saved_as, place):
    (tmp_path / place).touch()
    write_scene(validated({"data": {"path": str(tmp_path / place)}}), tmp_path / saved_as)
    for way in WAYS:
        assert (tmp_path / place).samefile(read_scene(tmp_path / way).data.path)


@needs_symlinks
def test_a_path_that_format_1_wrote_through_a_link_is_still_found(table, tmp_path):
    table.rename(tmp_path / "home" / "t.csv")
    found = read_scene(tmp_path / "home" / "link" / "a.toml").data.path
    assert found == str(tmp_path / "home" / "t.csv")


@needs_symlinks
def test_a_linked_folder_of_data_is_saved_by_its_own_name(table, tmp_path):
    path = tmp_path / "home" / "b.toml"
    write_scene(validated({"data": {"path": str(path.parent / "link" / "v.csv")}}), path)
    assert 'path = "link/v.csv"' in path.read_text()


def test_a_pasted_table_is_stored_once(tmp_path):
    cells = "a\tb\r\n" + '1234\t"é\\"\r\n' * 90_000
    steps = [{"changes": {"data.holdout": n / 40}} for n in range(20)]
    steps += [{"changes": {"data.pasted": "c,d"}}, {"changes": {"data": {"formula": "x"}}}]
    lesson = validated(
        {"data": {"kind": "table", "pasted": cells}, "panels": {"oob": {}}, "steps": steps}
    )
    at_formula, path = begun(lesson, 21), tmp_path / "lesson.toml"
    write_scene(at_formula, path)
    assert path.stat().st_size < 2 * len(cells.encode())
    again = begun(read_scene(path))
    assert again == at_formula
    assert [at_step(again, step).data.pasted for step in (0, 19, 20)] == [cells, cells, "c,d"]
    assert len({id(step.changes["data"]["pasted"]) for step in again.steps[:20]}) == 1
    assert scene_text(changed(again, {"title": "Edited"})).count("1234") == 90_000


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('data = {kind = "table", pasted = 2}\n[[pasted]]\ncells = "a"', "no .*table 2"),
        ("pasted = 3", "needs its text"),
        ('[[pasted]]\nrows = "a"', "needs its text"),
        ('data = {kind = "table", pasted = 1}\n[[pasted]]\ncells = []', "must be text"),
    ],
)
def test_a_bad_reference_to_pasted_cells_is_explained(text, words):
    with pytest.raises(InputError, match=words):
        scene_from_text(text)
