"""Marked-up text as HTML, in which nothing that a user typed can be a tag."""

import html
import itertools

from engine.markup import BULLET, Paragraph, Run, parse
from engine.plotting.page.maths import formula

_UNITS = 200
"""To an em, in a formula's outline."""


def html_text(text: str) -> str:
    """Lines parted by `<br>`, with `b`, `i`, lists, and formulas as SVG in the text's colour."""
    parts = []
    for tag, group in itertools.groupby(parse(text), _list_tag):
        lines = [(it.marker, "".join(map(_run, it.runs))) for it in group]
        if not tag:
            parts.append("<br>".join(line for _, line in lines))
            continue
        items = (
            f"<li>{line}</li>" if tag == "ul" else f'<li value="{int(marker[:-1])}">{line}</li>'
            for marker, line in lines
        )
        parts.append(f"<{tag}>{''.join(items)}</{tag}>")
    return "".join(parts)


def _list_tag(paragraph: Paragraph) -> str:
    return paragraph.marker and ("ul" if paragraph.marker == BULLET else "ol")


def _run(run: Run) -> str:
    if run.is_maths:
        return _svg(run.text)
    text = f"<i>{html.escape(run.text)}</i>" if run.italic else html.escape(run.text)
    return f"<b>{text}</b>" if run.bold else text


def _svg(source: str) -> str:
    contours, width, ascent, descent, fault = formula(source)
    if fault:
        return html.escape(f"${source}$")
    path = "".join(
        "M" + " ".join(f"{value:.1f}" for value in contour.ravel() * _UNITS) + "Z"
        for contour in contours
    )
    box = " ".join(f"{side * _UNITS:.1f}" for side in (0, -ascent, width, ascent + descent))
    style = f"width:{width:.3f}em;max-width:100%;vertical-align:{-descent:.3f}em;overflow:visible"
    return (
        f'<svg role="img" aria-label="{html.escape(source)}" viewBox="{box}" style="{style}">'
        f'<path fill="currentColor" d="{path}"/></svg>'
    )
