import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.export.render import render
from engine.plotting.page.sheet import Font, Sheet
from engine.plotting.theme import load_theme
from engine.scene.edits import validated
from engine.wording import listed, quoted, shortened, told_apart

STEM = "How satisfied were you, all things considered, with the service that you received in the"
TIMES = ("morning", "afternoon", "evening")
SHAPES = {"last word": f"{STEM} {{}}", "middle word": f"{STEM[:45]} {{}} {STEM[45:]}"}


def drawn_texts(folder, rows, panel):
    (folder / "survey.tsv").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    data = {"kind": "table", "path": str(folder / "survey.tsv"), "target": "y"}
    scene = validated({"data": data, "models": [{"kind": "tree", "max_depth": 3}]})
    render(scene, folder / "figure.svg", panel)
    return [text.text for text in ElementTree.parse(folder / "figure.svg").findall(".//{*}text")]


@pytest.mark.parametrize("panel", ["tree", "importance"])
@pytest.mark.parametrize("shape", SHAPES)
def test_long_features_are_told_apart(tmp_path, shape, panel):
    x = np.random.default_rng(0).uniform(size=(200, 3)).round(3)
    rows = np.column_stack([x, (x > 0.5) @ [4.5, 2.25, 1.125]]).tolist()
    texts = drawn_texts(tmp_path, [[*map(SHAPES[shape].format, TIMES), "y"], *rows], panel)
    for time in TIMES:
        assert any(time in text and len(text) < 85 for text in texts)


@pytest.mark.parametrize("shape", SHAPES)
def test_long_classes_are_told_apart_in_the_leaves(tmp_path, shape):
    rows = [(row / 7, SHAPES[shape].format(TIMES[row // 30])) for row in range(90)]
    texts = drawn_texts(tmp_path, [("x", "y"), *rows], "tree")
    for time in TIMES:
        assert any(time in text and len(text) < 35 for text in texts)


@pytest.mark.parametrize("shape", SHAPES)
def test_messages_tell_long_names_apart(shape):
    names = [SHAPES[shape].format(time) for time in TIMES]
    assert re.findall("|".join(TIMES), listed(names)) == list(TIMES)


def test_a_quotation_keeps_its_end():
    assert quoted(STEM * 9 + " night").endswith(' night"')


@given(st.lists(st.text("ab ", max_size=60), max_size=9), st.integers(6, 30))
def test_different_names_stay_different_and_short_ones_whole(names, most):
    short = told_apart(names, lambda name: shortened(name, most))
    assert len(set(short)) == len(set(names))
    assert all(len(text) <= most for text in short)
    assert all(text == name for text, name in zip(short, names, strict=True) if len(name) <= most)


@pytest.mark.parametrize("text", ["concentration = 7.6464e-7", "neighbourhood (12 of 1,135)"])
@pytest.mark.parametrize("most", range(14, 25))
def test_a_cut_leaves_no_part_of_a_number(text, most):
    sheet, number = Sheet(load_theme(), 10, lambda text, *style: len(text)), r"\d[\d,.e-]*"
    room = sheet.width("m" * most, font := Font(10))
    for short in (
        shortened(text, most),
        sheet.abridge(text, font, room),
        sheet.elide(text, font, room),
    ):
        assert len(short) <= most
        assert set(re.findall(number, short)) <= set(re.findall(number, text))


def test_names_that_differ_in_two_words_are_abbreviated_before_they_are_numbered():
    names = [f"{part} {side} (cm)" for part in ("sepal", "petal") for side in ("length", "width")]
    short = told_apart(names, lambda name: shortened(name, 7))
    assert short == ["sep len", "sep wid", "pet len", "pet wid"]
