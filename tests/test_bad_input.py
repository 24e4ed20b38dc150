"""Scenes, overrides and figures, mangled at random: each is read, or refused in a few words."""

import base64
import os
import random
import re
import zlib

import pytest

from engine.errors import InputError
from engine.export.embedded import scene_token
from engine.scene.files import scene_text
from engine.scene.kinds import DATA_KINDS, MODEL_KINDS
from engine.scene.lessons import LESSON_FOLDER, lesson_names
from engine.scene.panels import PANELS
from engine.scene.scene import Scene
from engine.scene.step import Step
from engine.scene.steps import at_step, begun
from engine.sources import open_source, opening_scene
from main import run

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 250))
GROUPS = {
    "": [Scene],
    "data.": DATA_KINDS.values(),
    "models.0.": MODEL_KINDS.values(),
    "models.2.": MODEL_KINDS.values(),
    "steps.0.": [Step],
    **{f"panels.{name}.": [kind] for name, kind in PANELS.items()},
}
VALUES = [
    *("0", "1", "-1", "1.0", "2.5", "nan", "-inf", "1e999", "9" * 400, "0x" + "f" * 5000, "true"),
    *('""', '"none"', '"\\u0000"', f'"{"long " * 999}"', '"²"', '"table"', '"forest"', '"moons"'),
    *("[]", "[[]]", "[{}]", '[1, "a"]', "{}", "{kind = 1}", "{kind = []}", '{kind = "tree"}'),
    *("1979-05-27", "07:32:00", '{"data.kind" = {}}', '{"" = 1}', '{"panels.x.y" = 1}'),
    *("[" * 300 + "]" * 300, "{a=" * 150 + "1" + "}" * 150, "{data = {" + "a." * 3000 + "a = 1}}"),
]
RAW_VALUES = ["none", "", "\0", "\udcff", "9" * 5000, "1,2", "[", "٣", "moons", "table", "1\nx=2"]


def any_key(dice):
    prefix = dice.choice([*GROUPS, "data.", "models.0.", ""])
    name = dice.choice(list(dice.choice(list(GROUPS[prefix])).model_fields))
    odd = [prefix[:-1], f"{prefix}{name}.0", f"{prefix}{name}.a.b", prefix + "x" * 3000]
    return dice.choice([prefix + name] * 8 + odd)


def mangled(dice):
    lesson = LESSON_FOLDER / f"{dice.choice(lesson_names())}.toml"
    lines = lesson.read_text("utf-8").splitlines()
    for _ in range(dice.randint(1, 2)):
        at, key, value = dice.randrange(len(lines)), any_key(dice), dice.choice(VALUES)
        lines[at] = dice.choice(
            [
                "",
                lines[at][: dice.randrange(40)],
                dice.choice(lines),
                re.sub("=.*", lambda _, value=value: f"= {value}", lines[at], count=1),
                f"{key.rpartition('.')[2]} = {value}",
                f'[[steps]]\nchanges = {{"{key}" = {value}}}',
                f"[[steps]]\nchanges = {value}",
            ]
        )
    return "\n".join(lines)


def check(source, overrides=()):
    """Whether it opens. If so, it can be shown and saved too."""
    try:
        scene = open_source(source, None, overrides)
        scene_text(begun(scene)).encode()
        for index in range(len(scene.steps)):
            at_step(scene, index)
        scene_token(scene)
    except InputError as error:
        assert 10 < len(str(error)) < 700
        return False
    return True


def test_a_mangled_scene(tmp_path):
    dice, path, opened = random.Random(0), tmp_path / "scene.toml", []
    for _ in range(ROUNDS):
        path.write_text(mangled(dice), "utf-8")
        opened.append(check(path))
    assert any(opened) and not all(opened)


def test_any_override():
    dice, opened = random.Random(0), []
    for _ in range(4 * ROUNDS):
        pairs = [(any_key(dice), dice.choice(VALUES + RAW_VALUES)) for _ in range(2)]
        overrides = [f"{key}={value}" for key, value in pairs[: dice.randint(1, 2)]]
        opened.append(check(dice.choice([None] * 9 + lesson_names()[:1]), overrides))
    assert any(opened) and not all(opened)


def test_a_figure_whose_scene_is_damaged(tmp_path):
    dice, path = random.Random(0), tmp_path / "figure.svg"
    token = scene_token(opening_scene()).encode()
    path.write_bytes(token)
    assert check(path)
    for _ in range(ROUNDS // 4):
        at, packed = dice.randrange(len(token)), zlib.compress(mangled(dice).encode())
        foreign = b"forestscope-scene:" + base64.urlsafe_b64encode(packed) + b"."
        for content in (token[:at], token[:at] + dice.randbytes(1) + token[at + 1 :], foreign):
            path.write_bytes(content)
            check(path)


@pytest.mark.parametrize(
    "arguments",
    [
        ["report", "\0"],
        ["report", "x" * 5000],
        ["report", "{scene}", "--set", "data.kind=table", "--set", "data.path=\0"],
        ["report", "{scene}", "--set", "data.formula=\udcff"],
        ["report", "{scene}", "--set", "seed=" + "9" * 5000],
        ["report", "{scene}", "--step", "9" * 5000],
        ["report", "{scene}", "--" + "x" * 5000],
        ["render", "{scene}", "-o", "x" * 5000 + ".png"],
        ["render", "{scene}", "-o", "x" * 5000 + "/a.png"],
    ],
    ids=lambda arguments: ascii(arguments[-1][:20]),
)
def test_odd_arguments_exit_2_with_a_short_message(arguments, tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scene.toml").write_text("[panels.oob]")
    assert run([argument.format(scene="scene.toml") for argument in arguments]) == 2
    printed = capfd.readouterr()
    assert not printed.out
    assert 10 < len(printed.err) < 800
