"""Panels with names, titles and changes of their own, in reports and files."""

import csv
import json
from xml.etree import ElementTree

import pytest
from PIL import Image

from engine.export.embedded import embedded_scene
from engine.export.options import ExportOptions
from engine.export.render import render
from engine.export.request import Play
from engine.plotting.theme import Look, load_theme
from engine.runtime.outcome import finished
from engine.scene.edits import changed, validated
from engine.scene.files import scene_text, write_scene
from main import run

SMALL = ExportOptions(dpi=50)
NOISY = {"kind": "tubes", "repeats": 8, "title": r"(b) \$More\$", "changes": {"data.noise": 3}}
SCENE = validated(
    {
        "models": [{"kind": "tree"}, {"kind": "forest", "n_estimators": 4}],
        "panels": {"tubes": {"repeats": 8}, "noisy": NOISY},
    }
)


def texts(path):
    """Each text of an SVG, with its place."""
    found = ElementTree.parse(path).getroot().iter("{http://www.w3.org/2000/svg}text")
    return {it.text: (float(it.get("x", 0)), float(it.get("y", 0))) for it in found}


def test_a_panel_with_changes_reports_what_the_changed_scene_does(tmp_path, capsys):
    write_scene(SCENE, tmp_path / "a.toml")
    assert run(["report", str(tmp_path / "a.toml"), "--panel", "noisy"]) == 0
    whole = finished(changed(SCENE, {"data.noise": 3}), ["tubes"]).report()
    assert json.loads(capsys.readouterr().out)["panels"] == {"noisy": whole["panels"]["tubes"]}


def test_a_page_follows_the_layout_and_says_how_its_panels_differ(tmp_path):
    layout = {"down": ["noisy", "tubes"], "sizes": [2, 1]}
    render(changed(SCENE, {"layout": layout}), tmp_path / "a.svg", options=SMALL)
    shown = texts(tmp_path / "a.svg")
    drop = shown["Prediction tubes"][1] - shown["(b) $More$"][1]
    assert drop == pytest.approx(2 / 3 * SMALL.height / 2.54 * 72, rel=0.01)
    assert shown["Noise = 3"][1] == shown["(b) $More$"][1]
    assert shown["Noise = 1"][1] == shown["Prediction tubes"][1]


@pytest.mark.parametrize("by", ["panel", "maximised"])
def test_a_lone_panel_has_only_its_own_words(tmp_path, by):
    for name, words in (("noisy", {"(b) $More$", "Noise = 3"}), ("tubes", set())):
        scene, panel = (SCENE, name) if by == "panel" else (changed(SCENE, {by: name}), None)
        render(scene, tmp_path / "a.svg", panel, options=SMALL)
        headings = {"(b) $More$", "Noise = 3", "Noise = 1", "Prediction tubes"}
        assert headings & texts(tmp_path / "a.svg").keys() == words


@pytest.mark.parametrize("kind", ["tubes", "dartboard", "averaging"])
def test_compared_panels_share_their_axes_though_they_show_other_models(kind):
    hidden = {"models.0.hidden": kind == "tubes"}
    own = {"kind": kind, "repeats": 8}
    panels = {"a": own, "b": own | {"changes": {"data.noise": 6} | hidden}}
    outcome, look = finished(changed(SCENE, {"panels": panels})), Look(load_theme())
    a, b = (next(outcome.figure(name, look).layout.plots()).y for name in "ab")
    alone = next(outcome.numbers["a"].figure(look).layout.plots()).y
    assert (a.low, a.high) == (b.low, b.high)
    assert a.high > alone.high


def test_csv_names_each_panels_own_models(tmp_path):
    render(
        changed(SCENE, {"panels.noisy.changes.models": [{"kind": "linear"}]}), tmp_path / "a.csv"
    )
    rows = csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    owners = dict.fromkeys((row["panel"], row["model"]) for row in rows)
    assert list(owners) == [("tubes", "Tree"), ("tubes", "Forest"), ("noisy", "Linear")]


def test_a_figure_is_made_again_with_its_layout_its_ghosts_and_its_page(tmp_path):
    scene = changed(SCENE, {"layout.down": "noisy,tubes", "pinned.data.samples": 5})
    render(scene, tmp_path / "a.svg", options=ExportOptions(width=12, height=20, dpi=50))
    assert run(["render", str(tmp_path / "a.svg"), "-o", str(tmp_path / "b.svg")]) == 0
    assert (tmp_path / "b.svg").read_bytes() == (tmp_path / "a.svg").read_bytes()
    assert "Pinned" in texts(tmp_path / "b.svg")


def test_a_script_of_a_panel_has_the_panels_changes(tmp_path):
    render(SCENE, tmp_path / "a.py", "noisy")
    render(changed(SCENE, {"data.noise": 3}), tmp_path / "b.py")
    assert (tmp_path / "a.py").read_text() == (tmp_path / "b.py").read_text()


def test_a_movie_plays_a_panels_own_change(tmp_path):
    play = Play.typed("panels.noisy.changes.data.noise=1,2,4")
    render(SCENE, tmp_path / "a.gif", options=SMALL, play=play)
    with Image.open(tmp_path / "a.gif") as movie:
        assert movie.n_frames == 3


@pytest.mark.parametrize("panel", [None, "b"])
@pytest.mark.parametrize("way", ["path", "pasted"])
def test_a_figure_carries_no_rows_or_folders_of_a_pin_or_a_panel(tmp_path, way, panel):
    cells = "x,y\n" + "".join(f"{row % 7}.25,{31415 + row}\n" for row in range(30))
    (folder := tmp_path / "secret").mkdir()
    (folder / "t.csv").write_text(cells)
    source = {"path": str(folder / "t.csv"), "pasted": cells}[way]
    dotted = {"data.kind": "table", f"data.{way}": source, "data.target": "y"}
    whole = {"data": {"kind": "table", way: source, "target": "y"}}
    panels = {"a": {"kind": "oob", "changes": whole}, "b": {"kind": "oob", "changes": dotted}}
    scene = changed(SCENE, {"panels": panels, "pinned": whole | {"panels.b.changes": whole}})
    render(scene, tmp_path / "a.svg", panel, options=SMALL)
    carried = embedded_scene(tmp_path / "a.svg")
    for text in (scene_text(carried), *texts(tmp_path / "a.svg")):
        assert "secret" not in text
        assert ".25,31415" not in text
    assert carried.panels["b"].changes["data.sha256"] == carried.pinned.data.sha256 != ""
    assert list(carried.pinned.panels) == list(carried.panels)


@pytest.mark.parametrize("way", ["across", "down"])
def test_a_panel_with_next_to_no_room_does_not_stop_the_page(tmp_path, way):
    layout = {way: ["tubes", "noisy"], "sizes": [1_000_000, 1e-9]}
    render(changed(SCENE, {"layout": layout}), tmp_path / "a.svg", options=SMALL)
    assert "Noise = 1" in texts(tmp_path / "a.svg")
