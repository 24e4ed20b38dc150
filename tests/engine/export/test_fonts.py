import io
import re

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont
from PIL import Image

from engine.export import fonts, painter
from engine.export.formats import pdf_bytes, png_bytes, svg_bytes
from engine.export.options import ExportOptions
from engine.export.pages import Page
from engine.plotting.marks import Figure
from engine.plotting.page.sheet import FONT_FILES
from engine.scene.slides import Slide

HEADERS = "年龄收入结果"
PAGE = Page({"oob": lambda look: Figure()}, words=Slide(HEADERS, caption=f"σ {HEADERS}"))
OPTIONS = ExportOptions(width=12, height=8, dpi=72)


def write_font(path, letters):
    """A font in which each of these letters is a solid square."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    for corner in ((0, 1000), (1000, 1000), (1000, 0)):
        pen.lineTo(corner)
    pen.closePath()
    glyphs = {".notdef": TTGlyphPen(None).glyph(), "square": pen.glyph()}
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({ord(letter): "square" for letter in letters})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
    builder.setupHorizontalHeader(ascent=1000, descent=0)
    builder.setupNameTable({"familyName": "Squares", "styleName": "Regular", "psName": "Squares"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """The folder of all installed fonts, which starts with a damaged one."""

    def forget():
        for cached in (fonts._face_for, fonts._installed, painter.measure):
            cached.cache_clear()

    (tmp_path / "damaged.ttf").write_text("No font.")
    monkeypatch.setattr(
        fonts.font_manager, "findSystemFonts", lambda: list(map(str, tmp_path.iterdir()))
    )
    monkeypatch.setattr(fonts, "_warned", [])
    forget()
    yield tmp_path
    forget()


@pytest.mark.parametrize("bold", [False, True])
def test_the_typeface_has_the_signs_that_figures_use(bold):
    assert set(map(ord, "²ρσ≤≥±−×…·√")) <= set(TTFont(FONT_FILES[bold, False]).getBestCmap())


def test_any_installed_font_supplies_the_letters_that_ours_lacks(installed, caplog):
    write_font(installed / "squares.ttf", HEADERS)
    ink = np.asarray(Image.open(io.BytesIO(png_bytes(PAGE, OPTIONS))).convert("L")) < 100
    title_em = 1.6 * OPTIONS.text_size
    assert ink[:40].sum() == pytest.approx(len(HEADERS) * title_em**2, rel=0.15)
    assert b"+Squares" in pdf_bytes([PAGE], OPTIONS)
    assert len(re.findall(rb"@font-face {font-family: 'Fallback", svg_bytes(PAGE, OPTIONS))) == 2
    assert not caplog.messages


def test_with_no_such_font_there_is_one_message(installed, caplog):
    for content in (png_bytes(PAGE, OPTIONS), pdf_bytes([PAGE, PAGE], OPTIONS)):
        assert content
    assert HEADERS.encode() in svg_bytes(PAGE, OPTIONS)
    [message] = caplog.messages
    assert "No installed font has letters such as CJK" in message
