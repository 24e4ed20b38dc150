import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.plotting.arrange import arrange
from engine.plotting.common import inner_axis
from engine.plotting.marks import (
    Axis,
    Band,
    ClassColours,
    Figure,
    Image,
    Key,
    Line,
    Plot,
    Points,
    Scale,
    Spot,
    Subplots,
    Tube,
)
from engine.plotting.page.raster import image_pixels, palette, rgb
from engine.plotting.page.readout import readings
from engine.plotting.page.shapes import Area, Box, Label, Raster
from engine.plotting.page.sheet import BODY, SMALL, Sheet
from engine.plotting.page.ticks import ticks_for, value_of
from engine.plotting.theme import load_theme
from engine.plotting.transforms import held

SHEET = Sheet(load_theme(), 14, lambda text, bold: 0.5 * len(text))
PAGE = Box(0, 0, 800, 500)
X = np.linspace(0, 10, 101)
WIDE = Axis(0, 10)


def plot(*marks, key="p", x=WIDE, y=WIDE, **details):
    return Plot(key, x, y, marks, **details)


def arranged(*rows, page=PAGE, sheet=SHEET, **details):
    return arrange(Figure(Subplots(rows), **details), page, sheet)


def of_kind(kind, arrangement):
    return [shape for shape in arrangement.shapes if isinstance(shape, kind)]


def ink(label):
    length = 0.5 * len(label.text) * label.size
    before = label.align * length
    if label.upright:
        return Box(label.x - 0.7 * label.size, label.y + before - length, label.x, label.y + before)
    return Box(label.x - before, label.y - 0.7 * label.size, label.x - before + length, label.y)


def overlap(one, other):
    across = min(one.right, other.right) > max(one.left, other.left)
    return across and min(one.bottom, other.bottom) > max(one.top, other.top)


def labels(axis, length=500):
    return [text for _, text in ticks_for(axis, length, True, SHEET)]


@pytest.mark.parametrize(
    ("axis", "expected"),
    [
        (Axis(-0.0011, 0.0011), ["−0.0010", "−0.0005", "0", "0.0005", "0.0010"]),
        (Axis(1, 3, kind="whole"), ["1", "2", "3"]),
        (Axis(1, 100, kind="log"), ["1", "2", "5", "10", "20", "50", "100"]),
        (Axis(0, 0.3, kind="percent"), ["0%", "5%", "10%", "15%", "20%", "25%", "30%"]),
        (Axis(0, 6e7, kind="date"), ["Jan 1970", "Jul 1970", "Jan 1971", "Jul 1971"]),
        (Axis(0, 30_000), ["0", "5,000", "10,000", "15,000", "20,000", "25,000", "30,000"]),
    ],
)
def test_ticks_are_round_and_plainly_written(axis, expected):
    assert labels(axis) == expected


@given(
    st.floats(),
    st.floats(),
    st.sampled_from(["number", "whole", "log", "date", "percent"]),
    st.integers(1, 3000),
)
def test_any_axis_gets_ticks_that_do_not_overlap(low, high, kind, length):
    ticks = ticks_for(Axis(low, high, kind=kind), length, True, SHEET)
    for (first, before), (second, after) in itertools.pairwise(ticks):
        assert (second - first) * length >= SHEET.width(before + after, SMALL) / 2


def test_a_short_axis_still_has_a_scale():
    assert labels(Axis(0.5, 8.5, kind="whole"), 130) == ["2", "4", "6", "8"]


@given(st.floats(-1e6, 1e6), st.floats(1e-6, 1e12), st.booleans())
def test_a_tick_says_where_it_is(low, width, across):
    axis = Axis(low, low + width)
    ticks = ticks_for(axis, 600, across, SHEET)
    assert len(ticks) >= 2
    for share, text in ticks:
        said = float(text.replace("−", "-").replace(",", ""))
        assert said == pytest.approx(value_of(axis, share), abs=width * 1e-3)


@given(st.integers(330, 1900), st.integers(330, 1000), st.integers(1, 300), st.integers(0, 24))
def test_text_stays_on_the_page_and_clear_of_other_text_and_the_data(width, height, names, keys):
    named = Axis(
        -0.5, names - 0.5, ticks=tuple((i, "long name " * (i % 9 + 1)) for i in range(names))
    )
    page = Box(0, 0, width, height)
    result = arranged(
        (
            plot(x=Axis(0, 1e5, "across " * 30), y=named, title="Title " * 20),
            plot(key="q", x=named),
        ),
        page=page,
        legend=tuple(Key(f"Model {index}", "#000000") for index in range(keys)),
        scale=Scale(-1, 1, "viridis", "y"),
        note="A long note. " * 40,
    )
    boxes = [ink(label) for label in of_kind(Label, result) if label.text]
    assert all(page.holds(*box[:2]) and page.holds(*box[2:]) for box in boxes)
    everything = boxes + [placed.area for placed in result.plots]
    assert not any(itertools.starmap(overlap, itertools.combinations(everything, 2)))


def test_drawing_areas_line_up_through_nested_layouts():
    below = Subplots(((plot(key="a"), plot(key="b")),), title="Two")
    top, left, right = arranged((plot(y=Axis(0, 1e7, "wide")),), (below,)).plots
    assert (top.area.left, top.area.right) == (left.area.left, right.area.right)
    assert left.area.top == right.area.top > top.area.bottom


def test_tiles_are_equal_squares_kept_together():
    tiles = [[plot(key=f"{r}{c}", framed=False, square=True) for c in range(3)] for r in range(3)]
    areas = [
        placed.area for placed in arranged((Subplots(tuple(map(tuple, tiles)), tight=True),)).plots
    ]
    assert len({side for area in areas for side in (area.width, area.height)}) == 1
    assert areas[1].left - areas[0].right == areas[3].top - areas[0].bottom == 2


def test_margins_hold_still_as_a_range_changes():
    assert len({arranged((plot(y=Axis(0, high)),)).plots[0].area for high in (1, 3, 12, 150)}) == 1


def test_plots_stay_put_while_a_drag_changes_the_note():
    before = Figure(Subplots(((plot(),),)), note="Short.")
    figures = [held(replace(before, note=note), before) for note in ("", "Short.", "Long. " * 90)]
    assert len({arrange(figure, PAGE, SHEET).plots[0].area for figure in figures}) == 1


def test_a_figure_without_plots_shows_its_note():
    assert (
        " ".join(label.text for label in arranged(note="Add a forest. " * 9).shapes)
        == ("Add a forest. " * 9).strip()
    )


def test_wrapping_keeps_every_word_or_says_that_it_has_not():
    assert SHEET.wrap("one two three\nfour", BODY, 60, 5) == ["one two", "three", "four"]
    assert SHEET.wrap("one two three\nfour", BODY, 60, 2) == ["one two", "three f…"]


@pytest.mark.parametrize(
    "name", ["viridis", "cividis", "magma", "plasma", "turbo", "twilight", "RdBu_r"]
)
def test_colour_maps_are_matplotlibs(name):
    from matplotlib import colormaps

    expected = 255 * colormaps[name](np.linspace(0, 1, 255))
    assert np.abs(palette(name)[:255] - expected).max() < 8


def test_an_image_has_its_first_row_at_the_bottom_and_nothing_at_nan():
    values = np.array([[-5.0, np.nan], [0.5, np.inf]])
    pixels = image_pixels(
        Image(values, (0, 1, 0, 1), Scale(0, 1, ("#000000", "#ff0000"))), "#ffffff"
    )
    assert pixels[..., 0].tolist() == [[128, 255], [0, 0]]
    assert pixels[..., 3].tolist() == [[255, 255], [255, 0]]


def test_classes_take_the_likeliest_colour_and_pale_with_doubt():
    shares = np.array([[[1, 0], [0.6, 0.4], [0, 1], [np.nan, np.nan]]])
    scale = ClassColours(("#ff0000", "#0000ff"), ("a", "b"))
    sure, unsure, other, unknown = image_pixels(Image(shares, (0, 1, 0, 1), scale), "#ffffff")[0]
    assert sure[0] == unsure[0] == other[2] == 255
    assert sure[1] < unsure[1] < 255
    assert unknown[3] == 0


@pytest.mark.parametrize("count", [2, 50, 10_000])
@pytest.mark.parametrize("sheet", [replace(SHEET, live=True), replace(SHEET, em=42)])
def test_a_tube_is_translucent_and_lies_where_its_curves_do(count, sheet):
    curves = np.random.default_rng(0).normal(7, 0.5, (count, 1)) + 0 * X
    result = arranged((plot(Tube(X, curves, "#0000ff")),), sheet=sheet)
    (picture,) = of_kind(Raster, result)
    opacity = picture.pixels[:, 50, 3] / 255
    middle = np.average(np.arange(len(opacity)) + 0.5, weights=opacity) / len(opacity)
    _, height = result.plots[0].data_at(0, picture.box.top + middle * picture.box.height)
    assert height == pytest.approx(curves.mean(), abs=0.1)
    assert 0.35 < opacity.max() < 0.9


@pytest.mark.parametrize(
    ("count", "live", "right", "is_kept"),
    [(50, True, 790, True), (50, True, 700, False), (5, True, 790, False), (50, False, 790, False)],
)
def test_a_live_tube_of_many_curves_is_stretched_a_little(count, live, right, is_kept):
    tube = Tube(X, np.linspace(6, 8, count)[:, None] + 0.1 * X, "#0000ff")

    def picture(tube, page):
        result = arranged((plot(tube),), page=page, sheet=replace(SHEET, live=live))
        return of_kind(Raster, result)[0]

    first, moved = picture(tube, PAGE), picture(tube, page := Box(4, 12, right, 500))
    afresh = picture(replace(tube), page)
    assert (moved.pixels is first.pixels) == is_kept
    assert moved.clip == afresh.clip and tuple(moved.box) == pytest.approx(afresh.box, abs=1.5)


def test_a_band_breaks_at_nan():
    high = np.where((X > 4) & (X < 5), np.nan, 3.0)
    assert len(of_kind(Area, arranged((plot(Band(X, 0 * X, high, "#000000")),)))) == 2


def read(subject, x, y):
    (placed,) = arranged((subject,)).plots
    rows = readings(placed, placed.across(x), placed.down(y), SHEET)
    return [(row.name, row.value) for row in rows]


def test_the_pointer_reads_what_is_under_it():
    subject = plot(
        Line(X, X / 2, "#000000", label="Mean"),
        Line(X, X, "#000000"),
        Band(X, X - 1, X + 1, "#000000", label="Band"),
        Band(X, X, 2.5 * X, "#000000", label="Layer", stacked=True),
        Points(np.array([8.0]), np.array([1.5]), "#000000", label="Row"),
        spots=(Spot((0, 1, 0, 1), "<b>Here</b>"),),
    )
    assert read(subject, 3.02, 9) == [
        ("x", "3"),
        ("Mean", "1.5"),
        ("Band", "2 to 4"),
        ("Layer", "4.5"),
    ]
    assert read(subject, 8.01, 1.52) == [("Row", ""), ("x", "8"), ("y", "1.5")]
    assert read(subject, 0.5, 0.5) == [("<b>Here</b>", "")]
    image = Image(np.array([[1.0, 2], [3, 4]]), (0, 10, 0, 10), Scale(0, 4, "magma"), label="Fit")
    assert read(plot(image), 7, 2)[-1] == ("Fit", "2")


def linear(colour):
    levels = np.array(rgb(colour)) / 255
    return np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)


def luminance(colour):
    return linear(colour) @ (0.2126, 0.7152, 0.0722) + 0.05


@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [("light", 4.5, 2.7), ("dark", 4.5, 4.5), ("contrast", 7, 4.5), ("greyscale", 7, 3)],
)
def test_themes_stand_out_from_their_paper(name, text, lines):
    theme = load_theme(name)

    def contrast(colour):
        ratio = luminance(colour) / luminance(theme.paper)
        return max(ratio, 1 / ratio)

    assert min(map(contrast, (theme.ink, theme.muted, theme.accent, theme.warning))) >= text
    assert min(map(contrast, theme.models)) >= lines


# Machado, Oliveira and Fernandes (2009): protanopia, deuteranopia and tritanopia in linear RGB.
VISIONS = [
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
]
TO_XYZ = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])


@pytest.mark.parametrize("name", ["light", "dark", "contrast"])
@pytest.mark.parametrize("vision", [np.eye(3), *VISIONS])
def test_colours_stay_apart_for_the_colour_blind(name, vision):
    def lab(colour):
        x, y, z = np.cbrt(TO_XYZ @ (vision @ linear(colour)).clip(0, 1))
        return np.array([116 * y, 500 * (x - y), 200 * (y - z)])

    for colours in (load_theme(name).models, load_theme(name).classes):
        pairs = itertools.combinations(map(lab, colours), 2)
        assert min(np.linalg.norm(one - other) for one, other in pairs) > 13


def test_long_names_that_differ_only_at_their_ends_can_be_told_apart():
    names = [f"Unemployment rate in February of that year, {who}" for who in ("men", "women")]
    y = Axis(-1, 2, ticks=tuple(enumerate(names)))
    texts = [label.text for label in of_kind(Label, arranged((plot(y=y),)))]
    men, women = (text for text in texts if text.startswith("Unemployment"))
    assert ("…" in men, men[-5:], women[-5:]) == (True, ", men", "women")


@pytest.mark.parametrize(
    ("height", "lines"), [(500, ["mean squared error"]), (130, ["mean squared", "error"])]
)
def test_an_upright_label_takes_a_second_line_sooner_than_be_cut(height, lines):
    found = arranged((plot(y=Axis(0, 10, "mean squared error")),), page=Box(0, 0, 800, height))
    upright = [label for label in of_kind(Label, found) if label.upright]
    assert [label.text for label in upright] == lines
    ticks = [label for label in of_kind(Label, found) if label.align == 1 and not label.upright]
    assert upright[-1].x < min(it.x - SHEET.width(it.text, SMALL) for it in ticks)


def test_names_get_room_from_all_the_plots_that_share_them():
    name = "median income of the block = 2.5"
    names = Axis(-1, 1, ticks=((0.0, name),))
    row = tuple(plot(key=str(at), y=inner_axis(names, at)) for at in range(4))
    assert name in [label.text for label in of_kind(Label, arranged(row))]


@pytest.mark.parametrize("length", [40, 70, 110, 150])
def test_thinned_values_keep_the_word_that_ends_them(length):
    texts = [*map(str, range(1, 10)), "none"]
    axis = Axis(-0.5, 9.5, ticks=tuple(enumerate(texts)))
    ticks = ticks_for(axis, length, True, SHEET)
    assert len(ticks) < 10 and ticks[-1] == (0.95, "none")
