"""Pages as the bytes of a PDF, SVG or PNG. The same page always gives the same bytes."""

import base64
import io
import re
from collections.abc import Iterable
from typing import Any

from fontTools import subset
from fontTools.ttLib import TTFont
from matplotlib.backends.backend_pdf import PdfPages

from engine.export.options import ExportOptions
from engine.export.pages import Page, compose
from engine.export.painter import WEIGHTS, painted, painting
from engine.plotting.page.shapes import Label, Shape
from engine.plotting.page.sheet import FONT_FAMILY, FONT_FILES
from engine.plotting.theme import load_theme

_MAKER = "Forestscope"


def pdf_bytes(pages: Iterable[Page], options: ExportOptions, token: str = "") -> bytes:
    """`token` is what the file carries, from `figure_tokens`."""
    # Composed first: a page may wait for its studies, and must not hold up other painters then.
    composed = [compose(page, options) for page in pages]
    file = io.BytesIO()
    metadata = {"Creator": _MAKER, "CreationDate": None, "Keywords": token}
    with painting(), PdfPages(file, metadata=metadata) as document:
        for shapes in composed:
            _save(shapes, options, document, format="pdf")
    return file.getvalue()


def png_bytes(page: Page, options: ExportOptions, token: str = "") -> bytes:
    file = io.BytesIO()
    metadata = {"Software": _MAKER, "Comment": token}
    _save(compose(page, options), options, file, format="png", metadata=metadata)
    return file.getvalue()


def svg_bytes(page: Page, options: ExportOptions, token: str = "") -> bytes:
    shapes, file = compose(page, options, roomy=True), io.BytesIO()
    metadata = {"Creator": _MAKER, "Date": None, "Description": token}
    _save(shapes, options, file, format="svg", metadata=metadata)
    labels = [shape for shape in shapes if isinstance(shape, Label)]
    faces = "".join(_font_face(labels, bold) for bold in sorted({label.bold for label in labels}))
    # Viewers that ignore embedded fonts get the nearest common one, for which there is room.
    families = rf"\1'{FONT_FAMILY}', Helvetica, Arial, sans-serif"
    drawing = re.sub(r'(<text [^>]*font-family: )[^;"]*', families, file.getvalue().decode())
    return drawing.replace("</style>", f"{faces}</style>", 1).encode()


def _save(shapes: list[Shape], options: ExportOptions, file: Any, **details: Any) -> None:
    paper = "none" if options.transparent else load_theme(options.theme).paper
    with painting():
        figure = painted(shapes, options.page(), options.dpi)
        figure.savefig(file, dpi=options.dpi, facecolor=paper, edgecolor="none", **details)


def _font_face(labels: list[Label], bold: bool) -> str:
    """A style rule that holds just the letters in use."""
    font, file = TTFont(FONT_FILES[bold], recalcTimestamp=False), io.BytesIO()
    subsetter = subset.Subsetter(subset.Options(layout_features=["kern"], hinting=False))
    subsetter.populate(text="".join(label.text for label in labels if label.bold == bold))
    subsetter.subset(font)
    font.flavor = "woff"
    font.save(file)
    source = f"url(data:font/woff;base64,{base64.b64encode(file.getvalue()).decode()})"
    face = f"font-family: '{FONT_FAMILY}'; font-weight: {WEIGHTS[bold]}; src: {source}"
    return f"@font-face {{{face}}}"
