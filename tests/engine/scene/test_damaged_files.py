"""A scene file with any damage opens and can be saved, or is refused in a sentence."""

import contextlib
import copy
import datetime
import math
import tomllib

import tomli_w
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import InputError
from engine.scene.files import scene_from_text, scene_text
from engine.scene.instances import differences, letter_of, setting_title
from engine.scene.slides import slide_of, worksheet_slide
from engine.scene.steps import at_step, begun
from engine.scene.table_sources import table_files
from tests.released_meanings import FOLDER

NEWEST = """
format = 2
selection = "3, 5-9"
lettered = true
maximised = "twin"
shown_step = 1
data = {kind = "table", pasted = 1, target = "b"}
models = [{kind = "tree"}, {kind = "forest", n_estimators = 5}]
layout = {across = ["tubes", {down = ["twin", "tree"], sizes = [1, 2]}]}
pinned = {"data.holdout" = 0.5, "panels.tubes.repeats" = 5}
pasted = [{cells = "a,b\\n1,2\\n3,4"}]

[panels]
tubes = {zoom = {x = [0.1, 0.5]}, annotations = [{kind = "arrow", x = [1, 2], y = [3, 4]}]}
twin = {kind = "tubes", title = "*a*", changes = {"models.1.max_depth" = 2, seed = 1}}
tree = {row = 2, probe = ["a=1"], x_range = [0, 1]}

[[steps]]
question = "Which?"
choices = ["a", "b"]
answer = "B"
goals = [{number = "tubes.0.error", value = 1}]
controls = ["seed", "panels.twin.changes.seed"]
changes = {"panels.twin.changes.seed" = 2, "layout.sizes" = [1, 3], pinned = {seed = 4}}

[[steps]]
text_only = true
changes = {"panels.tubes.annotations.0.text" = "a", "models.0" = "none", data = {kind = "moons"}}
"""
RELEASED = ("lesson", "typed", "table", "pasted", "painted", "lesson-left-midway")
TEXTS = [NEWEST] * 5 + [(FOLDER / f"{name}.toml").read_text("utf-8") for name in RELEASED]
FILES = [tomllib.loads(text) for text in TEXTS]


def places(value):
    """Each group in plain values, with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


KEYS = sorted({key for file in FILES for _, key in places(file) if isinstance(key, str)})
KEYS += ["", ".", "0", "9", "-1", "²", "path", "steps.0", "steps.0.changes", "models.0.kind"]
ODD = [0, 1, -1, 2**70, 10**308, 0.5, 1e308, math.nan, math.inf, True, [], {}, [[]], [{}]]
ODD += ["", "none", "\0", "{}", "[1, 2]", "table", "tubes", "x" * 5000, datetime.date(2024, 1, 1)]
ODD += [datetime.time(1), ["none"], {"kind": []}, {"kind": "none"}]


def damage(raw, random):
    group, key = random.choice(list(places(raw)))
    other, other_key = random.choice(list(places(raw)))
    value = copy.deepcopy(random.choice([random.choice(ODD), other[other_key]]))
    match random.randrange(5):
        case 0:
            del group[key]
        case 1 | 2 if isinstance(group, dict):
            new_key = ".".join(random.choices(KEYS, k=random.randint(1, 2)))
            group[random.choice([new_key, f"{key}.{new_key}"])] = value
        case _:
            group[key] = value


@contextlib.contextmanager
def perhaps_refused():
    try:
        yield
    except InputError as error:
        assert 10 < len(str(error)) < 900


def open_and_save(text):
    """What the window does with a file, short of fitting."""
    scene = None
    with perhaps_refused():
        scene = scene_from_text(text, FOLDER)
    if scene is None:
        return
    shown = begun(scene)
    table_files(shown)
    again = scene_from_text(scene_text(shown, FOLDER), FOLDER)
    assert len(again.steps) == len(scene.steps)
    for index in range(len(scene.steps) or 1):
        view = None
        with perhaps_refused():
            view = at_step(scene, index)
        if view is None:
            continue
        assert not view.panels or at_step(again, index) == view
        for name in view.panels:
            letter_of(view, name), differences(view, name, view.panels)
        if scene.steps:
            worksheet_slide(shown, index)
            for key in slide_of(shown, index).controls:
                with perhaps_refused():
                    setting_title(view, key)


def test_the_undamaged_files_open():
    for text in TEXTS:
        scene = scene_from_text(text, FOLDER)
        assert all(at_step(scene, index).panels for index in range(len(scene.steps)))


@given(st.randoms(use_true_random=True))
def test_values_that_are_lost_mistyped_or_misplaced(random):
    for _ in range(5):
        raw = copy.deepcopy(random.choice(FILES)) | {"format": random.choice([1, 2])}
        for _ in range(random.choice([1, 1, 2, 3])):
            damage(raw, random)
        open_and_save(tomli_w.dumps(raw))


@given(st.sampled_from(TEXTS), st.floats(0, 1), st.integers(0, 3000), st.text(max_size=3))
def test_text_that_is_cut_short_or_overwritten(text, share, lost, typed):
    place = int(share * len(text))
    open_and_save(text[:place] + typed + text[place + lost :])
