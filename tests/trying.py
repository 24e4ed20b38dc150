"""Taking a scene all the way, through numbers, figures and drawing, and listing what went wrong."""

import json
import re
from functools import partial

import numpy as np
from hypothesis import strategies as st

from engine.export.numbers import csv_bytes
from engine.export.options import ExportOptions
from engine.export.pages import Page, compose, plots_for
from engine.export.painter import painted, painting
from engine.export.request import Request
from engine.plotting.page.shapes import Label
from engine.runtime.outcome import finished
from engine.runtime.report import report_text
from engine.scene.edits import validated
from engine.scene.kinds import MODEL_KINDS
from engine.scene.panels import PANELS

_TINY = {"repeats": 3, "trials": 2, "steps": 2, "folds": 2, "tiles": 1, "n_estimators": 3}
_TINY |= {"samples": 20}
_OPTIONS = ExportOptions(dpi=50)

_SIGNS = ["*", "**", "***", "$", "$$", "\\", "{", "}", "- ", "12. ", "٣. ", "\n", "\r", "\u2028"]
_SIGNS += [" ", " ", "\t", "_", "^", ".", "(", "x", "word", "5", "ρ", "树", "שלום", "🌲", "\u0301"]
_SIGNS += ["<b>", "&", '"', "]]>", "\0", "\uffff", "{a.0.b}", "{seed:.1f}", "$x^2$", "$n$", "$^2$"]
_COMMANDS = r"\frac \dfrac \sqrt \hat \sum \left( \right) \left. \text \mathbb \overline \binom"
_COMMANDS += r" \hspace{-9} \! \, \substack \\ \operatorname \limits \middle| \phantom \$ \{"
MATHS = st.lists(
    st.sampled_from([*_COMMANDS.split(), "{x}", "{}", "{", "}", "[3]", *"x1^_' -%&ρé\0"]),
    min_size=1,
    max_size=8,
).map("".join)
MARKUP = st.lists(
    st.one_of(*[st.sampled_from(_SIGNS)] * 2, st.text(max_size=2), MATHS.map("${}$".format)),
    max_size=12,
).map("".join)


def tiny(kind, /, **settings):
    """Settings of this kind that make little work."""
    return {name: size for name, size in _TINY.items() if name in kind.declared()} | settings


def model(kind, **settings):
    return tiny(MODEL_KINDS[kind], kind=kind, **settings)


def panel(name, **settings):
    sweep = {"parameter": "max_depth", "values": [1, 3]} if name == "tradeoff" else {}
    return {name: tiny(PANELS[name], **sweep | settings)}


def ends(kind):
    """Each declared setting with each of its words, and with both ends of its range."""
    for name, setting in kind.declared().items():
        values = [*setting.words, *[None] * (type(None) in setting.types)]
        values += [not setting.default] * (bool in setting.types)
        values += [1e-300, 1.0] * setting.takes_fraction
        if setting.high is not None:
            values += map(int if int in setting.types else float, (setting.low, setting.high))
        yield from ((name, value) for value in values if repr(value) != repr(setting.default))


def pasted(target, holdout=0.25, **columns):
    """A table's settings. Cells that are None are left empty."""
    rows = zip(*columns.values(), strict=True)
    lines = [columns, *(["" if cell is None else str(cell) for cell in row] for row in rows)]
    text = "\n".join(",".join(line) for line in lines)
    return {"kind": "table", "pasted": text, "target": target, "holdout": holdout}


def untidy(target):
    """Categories, dates and gaps. The target is "price", "sold" or "grade"."""
    random, rows = np.random.default_rng(0), range(40)
    size = random.uniform(1, 9, 40).round(2)
    return pasted(
        target,
        size=[None if row % 7 == 0 else size[row] for row in rows],
        town=[random.choice(["Ayr", "Bath", "Cork", None]) for _ in rows],
        day=[None if row == 3 else f"2024-0{random.integers(1, 9)}-1{row % 9}" for row in rows],
        price=(size * 3 + random.normal(size=40)).round(2),
        sold=random.choice(["yes", "no"], 40),
        grade=random.choice(["a", "b", "c"], 40),
    )


def faults(data, models, panels, paint=False, view=None):
    """Raises InputError if the scene is refused, and any exception that a figure meets.

    With a `view`, which is the rest of the scene, the panels share a page, as in an export.
    """
    scene = validated({"data": data, "models": models, "panels": panels} | (view or {}))
    outcome = finished(scene)
    numbers = json.loads(report_text(outcome.report()))
    csv_bytes(outcome)
    found = [note for note in numbers["notes"] if "Forestscope failed" in note or _odd(note)]
    pages = {name: Page({name: partial(outcome.figure, name)}) for name in panels}
    for name, page in ({"page": plots_for(Request(scene), outcome)} if view else pages).items():
        shapes = compose(page, _OPTIONS)
        found += [f"{name}: {it.text}" for it in shapes if isinstance(it, Label) and _odd(it.text)]
        found += [] if shapes else [f"{name} is blank, and does not say why"]
        if paint:
            with painting():
                painted(shapes, _OPTIONS.page(), _OPTIONS.dpi).draw_without_rendering()
    return found


def _odd(text):
    return re.search(r"\b(nan|inf)\b|np\.(float|int)", text)
