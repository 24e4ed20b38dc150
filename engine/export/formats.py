"""Pages as the bytes of a PDF, SVG or PNG. The same page always gives the same bytes."""

import base64
import io
import re
from collections.abc import Iterable
from typing import Any

from fontTools import subset
from fontTools.ttLib import TTFont
from matplotlib.backends.backend_pdf import PdfFile, PdfPages

from engine.export.fonts import WEIGHTS, Face, faces_for
from engine.export.options import ExportOptions
from engine.export.pages import Page, compose
from engine.export.painter import painted, painting
from engine.plotting.page.shapes import Label, Shape
from engine.plotting.page.sheet import FONT_FAMILY
from engine.plotting.theme import load_theme

_MAKER = "Forestscope"


class _PdfFile(PdfFile):
    """Can write its pictures page by page. Matplotlib would hold all their pixels to the end."""

    _images: dict[object, tuple[Any, Any, Any]]
    """The pixels, name and reference of each. The last two are still needed at the end."""

    def writeImages(self) -> None:
        every = self._images
        self._images = {key: entry for key, entry in every.items() if entry[0] is not None}
        super().writeImages()
        self._images = {name: (None, name, reference) for _, name, reference in every.values()}


def pdf_bytes(pages: Iterable[Page], options: ExportOptions, token: str = "") -> bytes:
    """`token` is what the file carries, from `figure_tokens`. One page is held at a time."""
    file = io.BytesIO()
    metadata = {"Creator": _MAKER, "CreationDate": None, "Keywords": token}
    document, writer = PdfPages(file), _PdfFile(file, metadata)
    document._file = writer
    # A page may wait for its studies, and must not hold up other painters then.
    for page in pages:
        _save(compose(page, options), options, document, format="pdf")
        with painting():
            writer.writeImages()
    with painting():
        document.close()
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
    names, faces = {FONT_FAMILY: None}, ""
    for bold, italic in sorted({(label.bold, label.italic) for label in labels}):
        text = "".join(it.text for it in labels if (it.bold, it.italic) == (bold, italic))
        for place, face in enumerate(faces_for(text, bold, italic)):
            name = f"Fallback {place}" if place else FONT_FAMILY
            names[name] = None
            faces += font_face(face, name, bold, italic, text)
    # Viewers that ignore embedded fonts get the nearest common one, for which there is room.
    families = rf"\1{', '.join(map(repr, names))}, Helvetica, Arial, sans-serif"
    drawing = re.sub(r'(<text [^>]*font-family: )[^;"]*', families, file.getvalue().decode())
    return drawing.replace("</style>", f"{faces}</style>", 1).encode()


def _save(shapes: list[Shape], options: ExportOptions, file: Any, **details: Any) -> None:
    paper = "none" if options.transparent else load_theme(options.theme).paper
    with painting():
        figure = painted(shapes, options.page(), options.dpi, details["format"] == "svg")
        figure.savefig(file, dpi=options.dpi, facecolor=paper, edgecolor="none", **details)
    # These refer to each other, so their pixels would wait many pages for the garbage collector.
    for artist in figure.artists:
        vars(artist).clear()


def font_face(face: Face, name: str, bold: bool, italic: bool, text: str) -> str:
    """A style rule that holds just the letters in use."""
    font, file = TTFont(face.file, fontNumber=face.index, recalcTimestamp=False), io.BytesIO()
    options = subset.Options(hinting=False)
    if name == FONT_FAMILY:  # Other scripts need their rules for joining letters.
        options.layout_features = ["kern"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=text)
    subsetter.subset(font)
    font.flavor = "woff"
    font.save(file)
    source = f"url(data:font/woff;base64,{base64.b64encode(file.getvalue()).decode()})"
    slant = "font-style: italic; " * italic
    rule = f"font-family: '{name}'; {slant}font-weight: {WEIGHTS[bold]}; src: {source}"
    return f"@font-face {{{rule}}}"
