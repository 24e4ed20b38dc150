"""The web page as a student meets it, in Chromium, from a file and with no network."""

import contextlib
import os
import shutil

import pytest

from engine.export.options import ExportOptions
from engine.runtime.outcome import finished
from engine.scene.edits import changed, validated
from engine.scene.steps import at_step
from tests.web_lesson import LESSON, NOISE, lesson_in, page_bytes, values_of

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
PHONE, LAPTOP = {"width": 390, "height": 760}, {"width": 1366, "height": 680}
ODD = "<b id=odd>&amp;</b></script><!--'\""

# The full checks install it, so there these tests fail rather than go unnoticed.
pytestmark = pytest.mark.skipif(
    not (CHROMIUM or os.environ.get("FORESTSCOPE_NEEDS_BROWSER")),
    reason="chromium is not installed",
)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])
        with contextlib.closing(launched):
            yield launched


@pytest.fixture(scope="module")
def content():
    return page_bytes()


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a page. It must ask for nothing else, and break no rule of its own policy."""
    context, file, faults = browser.new_context(offline=True), tmp_path / "lesson.html", []

    def open_page(content, size=LAPTOP):
        file.write_bytes(content)
        page = context.new_page()
        page.set_viewport_size(size)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        allowed = (file.as_uri(), "data:")
        page.on("request", lambda it: it.url.startswith(allowed) or faults.append(it.url))
        page.goto(file.as_uri())
        return page

    yield open_page
    context.close()
    assert faults == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def picture(page):
    """Once the browser has decoded it."""
    return page.locator("#picture").evaluate("it => it.decode().then(() => it.src)")


def test_buttons_and_keys_step_through_questions_and_answers(opened, content):
    page = opened(content)
    assert page.title() == "Leaves"
    assert page.inner_text("h2 b") == "full"
    assert page.get_by_role("img", name="v^2").is_visible()
    assert "Tree" in page.get_attribute("#picture", "alt")
    evidence = picture(page)
    page.keyboard.press("ArrowRight")
    assert page.inner_text("h2") == "Question"
    assert picture(page) == evidence
    assert "average" not in page.inner_text("body")
    press(page, "Show the answer")
    assert page.inner_text("h2") == "Calmer"
    assert page.inner_text("#question") == "What do large leaves do?"
    assert page.inner_text("#caption") == "They average noise away."
    assert picture(page) != evidence
    press(page, "Step 4")
    assert page.get_by_role("listitem").all_inner_texts() == ["one", "two"]
    assert page.is_hidden("#picture")
    assert page.is_disabled("#next")
    page.keyboard.press("ArrowLeft")
    assert page.inner_text("h2") == "Exercise"
    assert page.inner_text("[aria-current]") == "3"


def test_a_choice_is_marked_only_once_it_is_answered(opened, content):
    page = opened(content)
    press(page, "Next")
    page.get_by_role("radio", name="Raise the variance").check()
    assert not page.locator(".right, .wrong").count()
    press(page, "Show the answer")
    assert page.inner_text(".right span") == "Lower it"
    assert page.inner_text(".wrong span") == "Raise the variance"


def test_a_slider_says_what_the_picture_and_the_numbers_are_of(opened, content):
    page = opened(content)
    slider, own = page.get_by_role("slider", name="Noise"), picture(page)
    assert slider.get_attribute("aria-valuetext") == "2"
    pictures = []
    slider.press("Home")
    for _ in range(rungs := int(slider.get_attribute("max")) + 1):
        noise = slider.get_attribute("aria-valuetext")
        view = changed(at_step(LESSON, 0), {NOISE: noise})
        variance = finished(view).numbers["tubes"]["0"]["variance"]
        assert page.inner_text("#caption").startswith(f"At noise {noise} ")
        assert page.inner_text("#caption").endswith(f" is {variance:.3f}.")
        pictures.append(picture(page))
        slider.press("ArrowRight")
    assert len(set(pictures)) == rungs >= 3
    slider.press("Home")
    press(page, "Reset")
    assert picture(page) == own
    page.get_by_role("checkbox", name="Truth").uncheck()
    assert picture(page) not in pictures


def test_controls_that_were_not_worked_out_together_move_each_other(opened):
    scene = changed(LESSON, {"steps.0.controls": [NOISE, "panels.tubes.layout"]})
    content = page_bytes(scene, seconds=2.0, handout=False, step=0)
    held = values_of(lesson_in(content)["steps"][0])
    page = opened(content)
    slider, choice = page.get_by_role("slider"), page.get_by_role("combobox")
    slider.press("Home")
    assert (slider.get_attribute("aria-valuetext"), "Overlaid") not in held
    choice.select_option(label="Overlaid")
    assert slider.get_attribute("aria-valuetext") == "2"
    assert page.inner_text("#caption").startswith("At noise 2 ")
    assert page.is_visible("#hint")


def test_an_exercise_says_when_its_goal_is_met(opened, content):
    page = opened(content)
    press(page, "Step 3")
    said = [page.get_by_role("status").inner_text()]
    for _ in range(int(page.get_by_role("slider").get_attribute("max"))):
        page.get_by_role("slider").press("ArrowRight")
        said.append(page.get_by_role("status").inner_text())
    assert said[0].endswith("not yet")
    assert any(text.endswith(", met") for text in said)
    for text in said:
        assert text.endswith(", met") == (float(text.split("now ")[1].split(",")[0]) < 6)
    assert "Middling" not in page.inner_text("body")


def test_a_phone_gets_a_picture_of_its_own_and_no_sideways_scroll(opened, content):
    page = opened(content)
    wide = picture(page)
    page.set_viewport_size(PHONE)
    page.wait_for_selector("#picture[width='768']")
    assert picture(page) != wide
    assert page.locator("#picture").bounding_box()["width"] == 390
    for step in range(1, 5):
        press(page, f"Step {step}")
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.locator("#next").bounding_box()["y"] < PHONE["height"] - 40


def test_users_text_stays_text(opened, tmp_path):
    column, table = "<i id=odd>x</i>", tmp_path / "private folder" / "table.csv"
    table.parent.mkdir()
    table.write_text(
        f"{column},z,y\n" + "".join(f"{n % 7},{n % 3},{n * 0.37}\n" for n in range(40))
    )
    step = dict.fromkeys(("title", "question", "caption"), ODD) | {
        "choices": [ODD, "W" * 200],
        "evidence": "own",
        "goals": [{"number": "data.holdout", "value": 1, "label": ODD}],
        "controls": ["panels.tubes.feature", "models.0.max_depth"],
    }
    scene = {
        "title": f"</title>{ODD} $script",
        "data": {"kind": "table", "path": str(table), "target": "y"},
        "models": [{"kind": "tree", "name": ODD}, {"kind": "tree"}],
        "panels": {"tubes": {"repeats": 4}},
        "steps": [step],
    }
    content = page_bytes(validated(scene), options=ExportOptions(theme="dark"))
    page = opened(content, PHONE)
    press(page, "Show the answer")
    assert page.title() == page.inner_text("h1") == scene["title"]
    for part in ("h2", "#question", "#caption", "#choices span"):
        assert page.inner_text(part) == ODD
    assert ODD in page.inner_text("#goals")
    assert page.get_by_role("slider", name=f"{ODD}: depth").is_visible()
    assert column in page.locator("option").all_inner_texts()
    assert not page.locator("#odd").count()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(22, 26, 33)"
    assert b"private folder" not in content
    assert b"14.43" not in content


def test_a_worksheet_has_no_answer_to_show(opened):
    page = opened(page_bytes(worksheet=True))
    press(page, "Next")
    page.get_by_role("radio", name="Lower it").check()
    press(page, "Next")
    assert page.inner_text("h2") == "Exercise"
    assert page.inner_text("#goals").startswith("Goal: error under 6: now ")
    assert page.get_by_role("slider").is_enabled()
