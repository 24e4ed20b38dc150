"""Any text at all can be parsed, filled with live numbers, laid out and written to a file."""

import contextlib
import functools
import math
from xml.etree import ElementTree

from hypothesis import example, given, settings
from hypothesis import strategies as st

from engine.errors import InputError
from engine.export.formats import pdf_bytes, svg_bytes
from engine.export.html_text import html_text
from engine.export.live_numbers import LiveNumbers, offered_keys
from engine.export.options import ExportOptions
from engine.export.pages import Page
from engine.export.painter import measure
from engine.markup import escaped, formulas_in, parse, plain_text, with_values
from engine.plotting.page.maths import formula
from engine.plotting.page.rich_text import typeset
from engine.plotting.page.sheet import BODY, Sheet
from engine.plotting.theme import load_theme
from engine.runtime.outcome import finished
from engine.scene.edits import validated
from engine.scene.panels import PANELS
from engine.scene.slides import Slide
from tests.trying import MARKUP, MATHS, model, panel, untidy

SHEET = Sheet(load_theme(), 10, measure)
FEW = settings(max_examples=settings().max_examples // 20)


def lines_of(text):
    return "\n".join(text.splitlines())


@given(MARKUP)
def test_escaped_text_is_shown_as_it_is(text):
    assert plain_text(escaped(text)) == lines_of(text)
    assert with_values(escaped(text), None) == escaped(text)


@given(MARKUP, st.sampled_from(["1", "−2.5", "a", "-", "*", "$", "\\", "1.", "…", "(a)"]))
@example("$_{\r{$x$", "1")
def test_a_live_value_makes_no_formula_and_unmakes_none(text, value):
    assert formulas_in(with_values(text, lambda key, spec: value)) == formulas_in(text)


@given(MARKUP, st.floats(30, 400), st.integers(1, 5))
def test_text_keeps_to_its_room_and_loses_no_word_unsaid(text, width, most):
    block = typeset(text, BODY, "#000", SHEET, width, most)
    assert block.width <= 1.05 * width + 25
    assert all(math.isfinite(it.x) and 0 < it.y < block.height for it in block.shapes)
    if not (formulas_in(text) or block.is_cut):
        shown, typed = "".join(it.text for it in block.shapes), plain_text(text)
        assert list(filter(str.isalnum, shown)) == list(filter(str.isalnum, typed))


@given(MARKUP)
def test_html_has_no_tag_that_was_typed(text):
    printable = "".join(it for it in html_text(text) if it.isprintable())
    page = ElementTree.fromstring(f"<p>{printable.replace('<br>', '<br/>')}</p>")
    assert {it.tag for it in page.iter()} <= {"p", "br", "b", "i", "ul", "ol", "li", "svg", "path"}
    assert len(page.findall(".//li")) == sum(bool(line.marker) for line in parse(text))


@given(MATHS)
def test_a_formula_is_set_or_says_why_not(source):
    found = formula(source)
    assert len(found.fault) < 600
    assert all(0 <= side <= 150 for side in (found.width, found.ascent, found.descent))


@FEW
@given(st.lists(MARKUP, min_size=5, max_size=5))
def test_a_slide_of_any_words_makes_a_pdf_and_a_valid_svg(texts):
    title, question, caption, *choices = texts
    page = Page({}, words=Slide(title, question, tuple(choices), 0, caption))
    options = ExportOptions(dpi=50)
    assert ElementTree.fromstring(svg_bytes(page, options)).tag.endswith("svg")
    assert pdf_bytes([page], options).rstrip().endswith(b"%%EOF")


@functools.cache
def numbers_and_keys():
    panels = {name: panel(name)[name] for name in PANELS}
    scene = validated({"data": untidy("price"), "models": [model("forest")], "panels": panels})
    found = finished(scene).numbers
    keys = [f"{name}.0.{key}" for name in found for key in offered_keys(found[name], 0)]
    return LiveNumbers(scene, found), keys


ENDINGS = ["", ".0", ".-1", ".x", "@", "@1", "@nan", "@1e999", "@size=2", "@town=Ayr", "=", ".²"]
FORMATS = ["", ":", ":.2f", ":+,.9e", ":,", ":%", ":.0", ":+", ":.0g"]


@given(st.randoms(use_true_random=True))
def test_a_mistyped_live_number_has_a_value_or_is_explained(random):
    numbers, keys = numbers_and_keys()
    settings = ["seed", "data.holdout", "data.pasted", "models.0.name", "panels.oob.zoom.x"]
    for key in [*random.choices(keys, k=20), *settings, f"{random.choice(list(PANELS))}.extras"]:
        stem = random.choice([key, key.partition("@")[0], key.rpartition(".")[0]])
        text = f"{{{stem}{random.choice(ENDINGS)}{random.choice(FORMATS)}}}"
        shown = numbers.fill(text)
        with contextlib.suppress(InputError):
            assert numbers.checked(text) == shown
