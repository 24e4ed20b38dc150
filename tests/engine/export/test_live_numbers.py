import numpy as np
import pytest

from engine.errors import InputError
from engine.export.live_numbers import LiveNumbers, offered_keys, value_text
from engine.export.pages import page_for
from engine.export.render import render
from engine.export.request import Request
from engine.markup import parse, plain_text
from engine.runtime.outcome import finished
from engine.scene.edits import changed, validated

AWKWARD = "- **$a$** {data.noise} \\"
SCENE = validated(
    {
        "data": {"formula": "2*x", "samples": 20, "noise": 0.5},
        "models": [{"kind": "tree", "name": AWKWARD}, {"kind": "forest", "n_estimators": 30}],
        "panels": {
            "tubes": {"repeats": 20},
            "oob": {},
            "effects": {},
            "more-noise_2": {"kind": "oob", "changes": {"data.noise": 2}},
        },
    }
)


@pytest.fixture(scope="module")
def numbers():
    return LiveNumbers(SCENE, finished(SCENE).numbers)


def test_the_report_and_the_settings_are_named(numbers):
    variance = numbers.findings["tubes"]["0"]["variance"]
    text = "{tubes.0.variance:.3f} {data.noise} {models.1.n_estimators} {models.0.max_depth} {seed}"
    assert numbers.checked(text) == f"{variance:.3f} 0.5 30 none 0"
    assert numbers.checked("{more-noise_2.1.trees.-1:.1%}") == "3000.0%"
    assert [value_text(1200), value_text(-0.1234), value_text(-0.01, "+.1f")] == [
        "1,200",
        "−0.123",
        "+0.0",
    ]


def test_a_curve_is_read_at_any_point(numbers):
    errors = numbers.findings["oob"]["1"]["oob_error"]
    assert numbers.value("oob.1.out_of_bag@25") == errors[24]
    assert numbers.value("oob.1.out_of_bag@24.5") == pytest.approx(np.mean(errors[23:25]))
    assert numbers.value("tubes.1.truth@3") == pytest.approx(6)
    assert numbers.value("tubes.1.mean@x=3") == pytest.approx(6, abs=0.5)
    assert numbers.value("effects.1.partial_dependence@5") == pytest.approx(10, abs=1.5)


def test_all_that_is_offered_can_be_read(numbers):
    for panel, found in numbers.findings.items():
        points = [key for key in offered_keys(found, 1) if "@" in key]
        assert points
        assert all(isinstance(numbers.value(f"{panel}.1.{key}"), float) for key in points)


@pytest.mark.parametrize(
    "text", ["{a, b} and {0.5, 1.5}", "{oob.0.trees:999999999}", r"$x^{2} \frac{a.b}{0.5}$"]
)
def test_other_braces_are_left(numbers, text):
    assert numbers.checked(text) == text


def test_scattered_points_are_no_curve():
    scene = changed(SCENE, {"panels": {"dartboard": {"repeats": 20}}})
    with pytest.raises(InputError, match="No curve"):
        LiveNumbers(scene, finished(scene).numbers).value("dartboard.0.refit@0")


def test_a_value_is_never_markup(numbers):
    [(runs, marker)] = parse(numbers.checked("{models.0.name}, *so* ${data.noise}-${data.noise}"))
    assert not marker
    assert [run.text for run in runs] == [f"{AWKWARD}, ", "so", " $0.5-$0.5"]
    assert plain_text(numbers.checked(r"\{data.noise}")) == "{data.noise}"


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        ("tube.0.variance", 'Did you mean "tubes"'),
        ("tubes.2.variance", "from 0 to 1"),
        ("tubes.0.varaince", 'Did you mean "variance"'),
        ("tubes.0.__class__", 'no "__class__"'),
        ("tubes.0.variance.real", "no part"),
        ("tubes.0.misclassification", "not defined"),
        ("oob.1.oob_error", "several numbers"),
        ("oob.1.oob_error.30", "from 0 to 29"),
        ("oob.1.out_of_bag@31", "from 1 to 30"),
        ("oob.1.out_of_bag@many", "not a number"),
        ("oob.1.outofbag@3", 'Did you mean "out_of_bag"'),
        ("data.nois", 'Did you mean "noise"'),
        ("models.5.max_depth", "models.5"),
    ],
)
def test_one_that_never_comes_says_why(numbers, key, cause):
    assert numbers.fill(f"{{{key}}}") == "…"
    with pytest.raises(InputError, match=cause):
        numbers.checked(f"{{{key}}}")


def test_one_that_is_still_worked_out_is_no_error():
    assert LiveNumbers(SCENE, {}).checked("{tubes.0.variance} {data.noise}") == "… 0.5"


def test_a_panels_title_has_its_own_settings_and_numbers():
    scene = changed(SCENE, {"panels.more-noise_2.title": "Noise {data.noise}"})
    assert page_for(Request(scene, step=None)).headings["more-noise_2"][0] == "Noise 2"
    scene = changed(SCENE, {"panels.oob.title": "{tubes.0.variance}"})
    with pytest.raises(InputError, match="only its own"):
        page_for(Request(scene, step=None))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"steps": [{}, {"title": "{tubes.0.nope}"}]}, r"Step 2: The live number \{tubes.0.nope"),
        ({"steps": [{"question": r"$\nope$"}]}, r"Step 1: .*unknown command \\nope"),
        ({"panels.oob.y_label": "$x^$"}, "needs something after"),
    ],
)
def test_render_refuses_and_writes_nothing(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        render(changed(SCENE, changes), tmp_path / "out.pdf")
    assert not list(tmp_path.iterdir())
