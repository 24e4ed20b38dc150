import csv
import gc
import io
import shutil
import subprocess
import tracemalloc
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageSequence

from engine.errors import InputError
from engine.export.embedded import embedded_scene
from engine.export.formats import pdf_bytes, png_bytes
from engine.export.options import ExportOptions
from engine.export.pages import page_for
from engine.export.render import export, render
from engine.export.request import Play, Request
from engine.panels.oob import figure as oob
from engine.plotting.theme import Look, load_theme
from engine.runtime.outcome import finished
from engine.runtime.task import Cancelled
from engine.scene.edits import changed, validated
from engine.scene.files import scene_text
from engine.scene.panels import PANELS
from engine.sources import open_source

SMALL = ExportOptions(width=12.7, height=10.16, dpi=60, text_size=8)
AWKWARD = "=cost_$_per_$ <b>&"
SCENE = validated(
    {
        "data": {"formula": "3*sin(x) + x", "samples": 20},
        "models": [{"kind": "tree", "name": AWKWARD}, {"kind": "forest", "n_estimators": 10}],
        "panels": {"tubes": {"repeats": 20}, "oob": {}},
    }
)
STEPS = [
    {"title": "Few points", "caption": "Variance is {tubes.0.variance:.3f}.", "notes": "Whisper"},
    {"title": "Many points", "changes": {"data.samples": 80}},
]
LESSON = changed(SCENE, {"steps": STEPS})


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def output(*command):
    return subprocess.run(command, capture_output=True, check=True).stdout


def pixels(file):
    with Image.open(file) as image:
        return np.asarray(image.convert("RGBA"), float)


@pytest.mark.parametrize("suffix", [".pdf", ".svg", ".png"])
def test_a_figure_is_repeatable_and_reopens_as_its_scene(tmp_path, suffix):
    first, second = tmp_path / f"first{suffix}", tmp_path / f"second{suffix}"
    render(SCENE, first, options=SMALL)
    render(open_source(first), second, options=SMALL)
    assert embedded_scene(first) == SCENE
    assert first.read_bytes() == second.read_bytes()


def test_a_png_has_the_size_theme_and_background_asked_for(tmp_path):
    path = tmp_path / "figure.png"
    render(SCENE, path, "oob", options=SMALL.model_copy(update={"theme": "dark"}))
    assert pixels(path).shape == (240, 300, 4)
    assert pixels(path)[0, 0].tolist() == [0x16, 0x1A, 0x21, 255]
    render(SCENE, path, "oob", options=SMALL.model_copy(update={"transparent": True}))
    assert pixels(path)[0, 0, 3] == 0


def test_an_svg_keeps_text_as_text_with_its_font(tmp_path):
    render(SCENE, tmp_path / "figure.svg", "tubes")
    root = ElementTree.parse(tmp_path / "figure.svg")
    assert any(AWKWARD in (text.text or "") for text in root.findall(".//{*}text"))
    assert "data:font/woff" in root.find(".//{*}style").text


@needs("rsvg-convert")
@needs("pdftoppm")
@pytest.mark.parametrize("panel", ["tubes", "mosaic", "importance"])
def test_other_renderers_see_the_same_colours(tmp_path, panel):
    options = ExportOptions(width=25.4, height=15.24, dpi=100, text_size=8)
    for suffix in ("png", "svg", "pdf"):
        render(
            changed(SCENE, {"data.features": 2}), tmp_path / f"a.{suffix}", panel, options=options
        )
    svg = output("rsvg-convert", "-w", "1000", "-h", "600", tmp_path / "a.svg")
    pdf = output("pdftoppm", "-png", "-r", "100", tmp_path / "a.pdf")

    def vivid(file):
        return np.ptp(pixels(file)[..., :3], axis=2) > 120

    ours = vivid(tmp_path / "a.png")
    for other in (vivid(io.BytesIO(svg)), vivid(io.BytesIO(pdf))):
        assert other.sum() == pytest.approx(ours.sum(), rel=0.25)
        assert np.argwhere(other).mean(axis=0) == pytest.approx(
            np.argwhere(ours).mean(axis=0), abs=20
        )


def test_frameless_art_has_no_text_even_among_other_panels(tmp_path):
    art = changed(SCENE, {"panels.mosaic.art": True, "data.features": 2})
    render(art, tmp_path / "art.svg", "mosaic", options=SMALL)
    render(art, tmp_path / "all.svg", options=SMALL)
    assert b"<text" not in (tmp_path / "art.svg").read_bytes()
    assert b">Mosaic<" not in (tmp_path / "all.svg").read_bytes()


@needs("pdftotext")
def test_a_handout_has_a_page_a_step_with_live_numbers_and_no_notes(tmp_path):
    path = tmp_path / "handout.pdf"
    render(LESSON, path)
    first, second = output("pdftotext", path, "-").decode().split("\f")[:-1]
    variance = finished(SCENE).report()["panels"]["tubes"][0]["variance"]
    assert all(
        text in first
        for text in ("Few points", f"Variance is {variance:.3f}.", "mean squared error", AWKWARD)
    )
    assert "Many points" in second
    assert b"Type 3" not in output("pdffonts", path)
    assert "Whisper" not in scene_text(embedded_scene(path))
    assert embedded_scene(path).steps[1] == LESSON.steps[1]
    render(LESSON, path, step=1)
    assert output("pdftotext", path, "-").decode() == second + "\f"


def test_three_thousand_curves_make_a_small_pdf(tmp_path):
    changes = {"panels.tubes.repeats": 3000, "data.samples": 10}
    render(changed(SCENE, changes), tmp_path / "tubes.pdf", "tubes")
    assert (tmp_path / "tubes.pdf").stat().st_size < 2_000_000


@pytest.mark.parametrize("pasted", [False, True])
def test_a_figure_carries_no_rows_or_folders_even_in_its_steps(tmp_path, pasted):
    cells = "a,y\n" + "".join(f"{row * 7 % 31}.4321,{row % 13}.5\n" for row in range(40))
    table = tmp_path / "private" / "table.csv"
    table.parent.mkdir()
    table.write_text(cells)
    data = {"kind": "table", "target": "y"} | (
        {"pasted": cells} if pasted else {"path": str(table)}
    )
    steps = [{"changes": {"data": data}}, {"changes": {"data.path": str(table), "data.pasted": ""}}]
    scene = changed(SCENE, {"data": data, "panels.tubes": None, "steps": steps})
    render(scene, tmp_path / "handout.pdf", options=SMALL)
    reopened = embedded_scene(tmp_path / "handout.pdf")
    text = scene_text(reopened, tmp_path)
    assert "4321" not in text
    assert "private" not in text
    assert reopened.data.sha256 == scene.data.content_hash()


def test_a_figure_carries_painted_points(tmp_path):
    points = ", ".join(
        f"{x:.4f} {y:.4f}" for x, y in np.random.default_rng(0).uniform(0, 10, (900, 2))
    )
    scene = changed(SCENE, {"data": {"kind": "points", "points": points}})
    render(scene, tmp_path / "painted.pdf", "oob", options=SMALL)
    assert embedded_scene(tmp_path / "painted.pdf") == changed(scene, {"panels.tubes": None})


@pytest.mark.parametrize("content", [b"", b"%PDF-1.4", b"forestscope-scene:eNoDAAA."])
def test_a_file_without_a_scene_says_so(tmp_path, content):
    (tmp_path / "other.pdf").write_bytes(content)
    with pytest.raises(InputError, match="carries no scene"):
        open_source(tmp_path / "other.pdf")


def test_csv_holds_the_reported_numbers_and_no_formulas(tmp_path):
    render(SCENE, tmp_path / "oob.csv", "oob")
    rows = list(csv.DictReader((tmp_path / "oob.csv").read_text("utf-8-sig").splitlines()))
    assert rows[0]["model"] == f"'{AWKWARD}"
    expected = finished(SCENE).report()["panels"]["oob"][1]["test_error"]
    assert [float(row["test_error"]) for row in rows[1:]] == expected
    assert (
        float(rows[-1]["test_interval_low"]) < expected[-1] < float(rows[-1]["test_interval_high"])
    )


def test_a_gif_plays_a_setting_on_axes_that_hold_still(tmp_path):
    play = Play.typed("data.noise=0,2,6")
    render(SCENE, tmp_path / "noise.gif", "tubes", play=play)
    with Image.open(tmp_path / "noise.gif") as movie:
        frames = [np.asarray(frame.convert("L"), float) for frame in ImageSequence.Iterator(movie)]
    assert len(frames) == 3
    change = np.abs(frames[0] - frames[2]) > 60
    assert change[150:, 200:].any()
    assert not change[150:-60, :85].any()  # Above the note, which may come and go.


def test_a_movies_title_keeps_the_case_of_a_users_text(tmp_path, monkeypatch):
    titles = []

    def noting(page, options):
        titles.append(page.words.title)
        return png_bytes(page, SMALL)

    monkeypatch.setattr("engine.export.movie.png_bytes", noting)
    render(SCENE, tmp_path / "names.gif", "oob", play=Play.typed("models.1.name=RF,Big forest"))
    assert titles == ["Name: RF", "Name: Big forest"]
    render(SCENE, tmp_path / "depths.gif", "oob", play=Play.typed("models.1.max_depth=1,2"))
    assert titles[2:] == ["Forest: depth 1", "Forest: depth 2"]


@needs("ffprobe")
def test_an_mp4_plays(tmp_path):
    render(SCENE, tmp_path / "seeds.mp4", "oob", play=Play.typed("seed=2..1"))
    assert b"codec_type=video" in output("ffprobe", "-show_streams", tmp_path / "seeds.mp4")


@pytest.mark.parametrize(
    ("name", "details", "cause"),
    [
        ("a.bmp", {}, "End it in"),
        ("gone/a.png", {}, "no folder"),
        ("a.png", {"panel": "tube"}, "no panel"),
        ("a.png", {"step": 4}, "no step 5"),
        ("a.png", {"options": ExportOptions(width=200, height=200)}, "limit"),
        ("a.gif", {}, "setting to play"),
        ("a.gif", {"play": Play.typed("seed=1..999999999")}, "from 2 to 300"),
        ("a.gif", {"play": Play.typed("data.noise=1,loud")}, "loud"),
    ],
)
def test_bad_requests_name_their_cause_and_write_nothing(tmp_path, name, details, cause):
    with pytest.raises(InputError, match=cause):
        render(SCENE, tmp_path / name, **details)
    assert not list(tmp_path.iterdir())


def test_a_stopped_export_leaves_the_earlier_file(tmp_path):
    (tmp_path / "a.png").write_text("earlier")
    request = Request(SCENE)
    request.stop.set()
    with pytest.raises(Cancelled):
        export(request, tmp_path / "a.png")
    assert (tmp_path / "a.png").read_text() == "earlier"


@pytest.mark.parametrize("panel", PANELS)
def test_every_panel_exports_its_picture_and_its_numbers(tmp_path, panel):
    scene = changed(SCENE, {"panels": {panel: {}}, "models.0": None})
    render(scene, tmp_path / "panel.svg", options=SMALL)
    render(scene, tmp_path / "panel.csv")
    drawing = (tmp_path / "panel.svg").read_text("utf-8")
    assert "<text" in drawing
    assert "failed" not in drawing
    named = "Forest prediction," if panel == "rows" else "Forest,"
    assert named in (tmp_path / "panel.csv").read_text("utf-8-sig")


@pytest.mark.parametrize("name", ["a.png", "a.csv"])
def test_a_failed_panel_does_not_replace_a_good_file(tmp_path, monkeypatch, name):
    (tmp_path / name).write_text("earlier")
    monkeypatch.setattr(
        "engine.panels.oob.figure.PANEL", replace(oob.PANEL, study=lambda *_: 1 / 0)
    )
    with pytest.raises(InputError, match="ZeroDivisionError"):
        render(SCENE, tmp_path / name)
    assert (tmp_path / name).read_text() == "earlier"


@pytest.mark.parametrize(
    ("panel", "carried"), [("oob", {"oob"}), ("tubes", {"tubes", "tree"}), ("tree", {"tree"})]
)
def test_a_figure_of_one_panel_carries_only_what_it_shows(tmp_path, panel, carried):
    rows = (f"{row % 17}.5,{('Oncology', 'Burns')[row % 3 > 0]},{row % 7}.5" for row in range(60))
    (tmp_path / "t.csv").write_text("\n".join(["age,ward,y", *rows]))
    panels = {
        "tubes": {"repeats": 5, "feature": "age"},
        "tree": {"probe": ["age=3.5", "ward=Oncology"]},
        "importance": {},
    }
    data = {"kind": "table", "path": str(tmp_path / "t.csv"), "target": "y"}
    render(changed(SCENE, {"data": data, "panels": panels}), tmp_path / "a.png", panel, None, SMALL)
    reopened = embedded_scene(tmp_path / "a.png")
    assert set(reopened.panels) == carried
    assert ("Oncology" in scene_text(reopened)) == (panel == "tree")
    assert ("age=3.5" in scene_text(reopened)) == (panel != "oob")


@pytest.mark.parametrize("panel", PANELS)
def test_a_figure_of_one_panel_is_drawn_again_from_what_it_carries(tmp_path, panel):
    panels = {"dartboard": {"probe_a": ["x=2.3456789"], "repeats": 10}, "tree": {}}
    scene = changed(SCENE, {f"panels.{name}": given for name, given in panels.items()})
    render(scene, tmp_path / "first.png", panel, options=SMALL)
    render(open_source(tmp_path / "first.png"), tmp_path / "second.png", panel, options=SMALL)
    assert (tmp_path / "first.png").read_bytes() == (tmp_path / "second.png").read_bytes()


def test_a_handout_holds_the_pixels_of_one_page_at_a_time():
    options = SMALL.model_copy(update={"dpi": 150})
    page, held = page_for(Request(SCENE, "tubes")), []

    def pages():
        for _ in range(8):
            yield page
            held.append(tracemalloc.get_traced_memory()[0])

    gc.disable()
    tracemalloc.start()
    try:
        pdf_bytes(pages(), options)
    finally:
        tracemalloc.stop()
        gc.enable()
    page_of_pixels = 4 * options.page().width * options.page().height
    assert held[-1] - held[1] < page_of_pixels


@needs("ffprobe")
def test_an_mp4_is_tagged_and_keeps_its_colours(tmp_path, monkeypatch):
    green, frame = (0x00, 0x9E, 0x73), io.BytesIO()
    Image.new("RGB", (64, 64), green).save(frame, "PNG")
    monkeypatch.setattr("engine.export.movie.png_bytes", lambda *_: frame.getvalue())
    render(SCENE, tmp_path / "a.mp4", "oob", play=Play.typed("seed=1..2"))
    tags = output("ffprobe", "-show_streams", tmp_path / "a.mp4").decode().split()
    assert {"color_space=bt709", "color_primaries=bt709", "color_range=tv"} <= set(tags)
    as_bt709 = "scale=in_color_matrix=bt709:flags=accurate_rnd+full_chroma_int,format=rgb24"
    decoded = output("ffmpeg", "-i", tmp_path / "a.mp4", "-vf", as_bt709, "-f", "rawvideo", "-")
    assert tuple(decoded[:3]) == pytest.approx(green, abs=2)


def test_the_totals_keep_one_scale_through_a_movie(tmp_path, monkeypatch):
    scales = []

    def noting(page, options):
        *_, totals = page.panels["tubes"](Look(load_theme())).layout.plots()
        scales.append((totals.key, totals.x.high))
        return png_bytes(page, SMALL)

    monkeypatch.setattr("engine.export.movie.png_bytes", noting)
    render(SCENE, tmp_path / "noise.gif", "tubes", play=Play.typed("data.noise=0,2,6"))
    assert scales == [("totals", scales[0][1])] * 3
