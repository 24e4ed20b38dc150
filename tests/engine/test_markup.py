import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest

from engine.errors import InputError
from engine.export.formats import svg_bytes
from engine.export.html_text import html_text
from engine.export.options import ExportOptions
from engine.export.pages import compose, page_for
from engine.export.request import Request
from engine.markup import Run, escaped, formulas_in, parse, plain_text, with_values
from engine.plotting.page.maths import check_maths, formula
from engine.plotting.page.rich_text import fitted, typeset
from engine.plotting.page.shapes import Label, Maths
from engine.plotting.page.sheet import BODY, Font, Sheet
from engine.plotting.theme import load_theme
from engine.scene.edits import validated
from engine.scene.migration import migrated

SHEET = Sheet(load_theme(), 10, lambda text, *style: 0.5 * len(text))
PIECES = [
    *("*", "**", "***", "$", "$$", "\\", "{", "}", "- ", "1. ", "\n", " ", " ", " ", "_", "^", "."),
    *(
        "x",
        "word",
        "5",
        "ρ",
        "<b>",
        "&",
        '"',
        "(",
        "{a.0.b}",
        "{seed}",
        r"\frac",
        r"\alpha",
        "$x^2$",
    ),
]


def random_texts(count):
    draw = random.Random(1)
    return ["".join(draw.choices(PIECES, k=draw.randint(1, 14))) for _ in range(count)]


def is_plain(markup):
    return all(
        not marker and not any(any(run[1:]) for run in runs) for runs, marker in parse(markup)
    )


@pytest.mark.parametrize(
    "text",
    [
        "costs $5 to $10",
        "$5-$10",
        "5$ and 10$, or US$ and CA$",
        "fare ($) and tip ($), in $/km or $/h",
        "cost_$_per_$",
        "3*x1 + 2*x2",
        "(a+b)*c*d, 2**3**4 and a * b * c",
        "p < 0.05*, p < 0.01**",
        "max_features_per_node and __init__",
        r"C:\temp\new <b>a</b> [b](c) `d` # e",
        "-3 is low",
        "1.5 is high",
    ],
)
def test_ordinary_typing_stays_ordinary(text):
    assert parse(text) == (((Run(text),), ""),)


def test_the_styles_are_read():
    [(runs, _)] = parse(r"**a *b*** (*c*) ***d*** \*e\* \$f\$ $g*h*$")
    styled = [(run.text, run.bold, run.italic) for run in runs if run.bold or run.italic]
    assert styled == [("a ", 1, 0), ("b", 1, 1), ("c", 0, 1), ("d", 1, 1)]
    assert runs[-2:] == (Run(" *e* $f$ "), Run("g*h*", is_maths=True))
    assert [line.marker for line in parse("a\n- b\n* c\n12. d\n\\- e")] == ["", "•", "•", "12.", ""]
    assert formulas_in(r"R$^2$, CO$_2$, 3$\times$4, $n$th, $$y$$") == [
        "^2",
        "_2",
        r"\times",
        "n",
        "y",
    ]


def test_any_escaped_text_or_value_is_shown_as_it_is():
    for text in [*random_texts(3000), "-", "1."]:
        assert is_plain(escaped(text))
        assert plain_text(escaped(text)) == text.removesuffix("\n")
        assert with_values(escaped(text), None) == escaped(text)
        filled = with_values("{a.b} is ${a.b}", lambda key, spec, text=text: text.replace("\n", ""))
        assert is_plain(filled)
        assert plain_text(filled) == "{0} is ${0}".format(text.replace("\n", ""))


def test_any_text_is_laid_out_within_its_width_and_makes_safe_html():
    for text in random_texts(600):
        block = typeset(text, BODY, "#000", SHEET, 80, most=3)
        assert block.width <= 80.1
        assert len({shape.y for shape in block.shapes}) <= 3
        page = ElementTree.fromstring(f"<p>{html_text(text).replace('<br>', '<br/>')}</p>")
        assert {it.tag for it in page.iter()} <= {
            "p",
            "br",
            "b",
            "i",
            "ul",
            "ol",
            "li",
            "svg",
            "path",
        }
        assert "<b>" not in html_text(escaped(text))
        if not (formulas_in(text) or block.is_cut):
            shown = "".join(shape.text for shape in block.shapes)
            assert "".join(shown.split()) == "".join(plain_text(text).split())


def test_format_1_texts_show_what_they_did():
    for text in random_texts(1500):
        raw = {"format": 1, "steps": [{"caption": text}], "panels": {"oob": {"title": text}}}
        scene = migrated(raw)
        caption = with_values(scene["steps"][0]["caption"], lambda key, spec: "N")
        assert is_plain(caption)
        assert plain_text(caption) == text.replace("{a.0.b}", "N").removesuffix("\n")
        assert plain_text(scene["panels"]["oob"]["title"]) == text.removesuffix("\n")


def test_a_list_hangs_and_a_tall_formula_gets_room():
    block = typeset("- aaa bbb ccc", BODY, "#000", SHEET, 50)
    assert [(it.text, it.x) for it in block.shapes] == [("•", 9), ("aaa bbb", 13), ("ccc", 13)]
    block = typeset(r"a $\dfrac{1}{B}$ b", BODY, "#000", SHEET)
    _, maths, after = block.shapes
    set_as = formula(maths.source)
    assert 10 * set_as.ascent < maths.y < block.height - 10 * set_as.descent
    assert after.x == pytest.approx(maths.x + 10 * set_as.width + 5)


def test_text_shrinks_to_its_room_and_then_is_cut():
    block = fitted("word " * 20, Font(30), "#000", SHEET, (200, 60))
    assert (block.is_cut, block.height <= 61, block.shapes[0].size < 30) == (False, True, True)
    block = fitted("word " * 100_000, Font(30), "#000", SHEET, (200, 60))
    assert block.is_cut
    assert block.shapes[-1].text.endswith("…")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (r"\sigam", r"unknown command \\sigam"),
        (r"\frac{a}", r"expected \\frac"),
        ("x^{2", "without its partner"),
        ("x^2^3", "double superscript"),
        ("a + 5%", r"needs \\%"),
        ("x_{树}", "letter that maths lacks"),
        (r"\rho = {tubes.0.rho:.2f}", "outside the dollar signs"),
        ("{" * 200 + "x" + "}" * 200, "nested more than"),
        (r"\hat" * 120 + " x", "nested too deeply|too large"),
        ("x" * 501, "longer than"),
        (r"\hspace{9999999}x", "too large"),
        ("x$ $" * 100 + "x", "at most 100"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_maths_says_why(source, cause):
    with pytest.raises(InputError, match=cause):
        check_maths(f"${source}$")


def test_threads_get_the_same_formulas():
    sources = [rf"\frac{{{at}}}{{\sqrt{{x_{at % 10}}}}} \le 1" for at in range(40)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(formula.__wrapped__, sources))
    for source, found in zip(sources, together, strict=True):
        assert np.array_equal(np.vstack(found.contours), np.vstack(formula(source).contours))


def test_text_without_maths_needs_no_matplotlib():
    code = (
        "import sys, gui.shell.window, engine.export.html_text as h;"
        "h.html_text('**a** $5'); assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_file_has_words_as_text_and_maths_as_outlines():
    panel = {"repeats": 5, "title": "*Two* fits", "y_label": r"$\hat{y}$ in **mm**"}
    models = [{"kind": "tree", "name": "*a* $b$"}]
    page = page_for(Request(validated({"models": models, "panels": {"tubes": panel}}), step=None))
    shapes = compose(page, ExportOptions())
    labels = {shape.text: shape for shape in shapes if isinstance(shape, Label)}
    [maths] = [shape for shape in shapes if isinstance(shape, Maths)]
    assert (labels["Two"].italic, labels["mm"].bold, "*a* $b$" in labels) == (True, True, True)
    assert (maths.upright, maths.x) == (True, labels["mm"].x)
    assert maths.y > labels["in"].y > labels["mm"].y
    drawing = svg_bytes(page, ExportOptions()).decode()
    # A word that meets another style is an outline too, as the viewer may lack the typeface.
    assert re.search(r"opacity: 0[;\"][^>]*>Two</text>", drawing)
    assert not re.search(r"opacity: 0[;\"][^>]*>\*a\* \$b\$</text>", drawing)
    assert "font-style: italic; font-weight: 700; src" in drawing
