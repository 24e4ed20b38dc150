import json
import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from PIL import Image

import gui.shell.app
import gui.shell.display
from engine.scene.files import scene_from_text
from engine.scene.lessons import lesson_names
from engine.scene.panels import PANELS
from main import run

ROOT = Path(__file__).parent.parent
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
SALES = "town,agent,area,price\n" + "".join(
    f"{'ABC'[n % 3]},{'PQ'[n % 2]},{n * 7 % 41},{n * 7 % 41 * 30 + n}\n" for n in range(60)
)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)


def commands(page):
    lines = [shlex.split(line, comments=True) for line in "".join(blocks(page, "sh")).splitlines()]
    return [words[1:] for words in lines if words[:1] == ["forestscope"]]


def anchors(text):
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^a-z0-9_ -]", "", title.lower()).replace(" ", "-") for title in headings}


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_the_documented_commands_work_in_order(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("scene.toml").write_text(blocks("docs/scenes.md", "toml")[0], "utf-8")
    Path("sales.csv").write_text(SALES, "utf-8")
    opened = []
    monkeypatch.setattr(gui.shell.display, "check_display", lambda: None)
    monkeypatch.setattr(gui.shell.app, "run", lambda scene, *_: opened.append(scene) or 0)
    for arguments in commands(page):
        assert run(arguments) == 0, (arguments, capsys.readouterr().err)
        printed = capsys.readouterr().out
        match arguments:
            case ["render", *_]:
                assert Path(arguments[arguments.index("-o") + 1]).stat().st_size > 5000
            case ["report", *_]:
                assert json.loads(printed)["panels"]
            case ["lessons"]:
                assert [line.split()[0] for line in printed.splitlines()] == lesson_names()
            case _:
                assert opened.pop().panels


@pytest.mark.parametrize("text", [text for page in PAGES for text in blocks(page, "toml")])
def test_the_documented_scenes_are_valid(text):
    assert scene_from_text(text).panels


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    for link in re.findall(r"\]\(([^):]+)\)", PAGES[page]):
        file, _, anchor = link.partition("#")
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.is_file(), link
        assert not anchor or anchor in anchors(target.read_text("utf-8")), link


def test_every_page_and_panel_is_listed():
    assert all(f"]({page})" in PAGES["README.md"] for page in PAGES if page.startswith("docs/"))
    assert re.findall(r"^\| \[`(\w+)`\]", PAGES["docs/panels.md"], re.MULTILINE) == list(PANELS)


def test_the_settings_reference_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "settings_reference.py"))
    hint = "Run scripts/settings_reference.py."
    assert script["PAGE"].read_text("utf-8") == script["reference"](), hint


def test_the_script_makes_every_picture(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts" / "pictures.py", tmp_path], check=True)
    for kept in (ROOT / "docs" / "pictures").iterdir():
        with Image.open(kept) as old, Image.open(tmp_path / kept.name) as new:
            assert new.size == old.size
            assert new.getcolors(256) is None, "It has too few colours to be a plot."


def test_every_requirement_is_pinned_within_its_bounds():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    lines = (ROOT / "constraints.txt").read_text("utf-8").replace("_", "-")
    pins = dict(re.findall(r"(?m)^([\w-]+)[=<]=([\d.]+)", lines))
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for wanted in map(Requirement, group):
            is_for_intel_macs = "x86_64" in str(wanted.marker)
            assert is_for_intel_macs or pins[wanted.name] in wanted.specifier, wanted


def test_no_pin_shuts_out_a_system_that_has_only_older_builds():
    lines = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    on_intel_macos_12 = {
        "llvmlite": "0.45.1",
        "numba": "0.62.1",
        "numpy": "2.3.5",
        "PySide6-Essentials": "6.9.3",
        "shiboken6": "6.9.3",
    }
    for wanted in map(Requirement, lines[1:] + project["dependencies"]):
        if newest := on_intel_macos_12.get(wanted.name.replace("_", "-")):
            assert newest in wanted.specifier, wanted
