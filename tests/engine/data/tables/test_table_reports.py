"""Small, awkward tables, all the way from the file to the numbers."""

import pytest

from engine.runtime.outcome import finished
from engine.scene.edits import validated


@pytest.fixture
def report(saved):
    def run(rows, panels, **model):
        path = saved("x,y\n" + "".join(f"{x},{y}\n" for x, y in rows))
        data = {"kind": "table", "path": str(path), "target": "y", "holdout": 0}
        scene = validated({"data": data, "models": [{"kind": "forest", **model}], "panels": panels})
        return finished(scene).report()

    return run


@pytest.mark.parametrize("labels", ["ab", "01", "12", "38"])
def test_the_labels_of_classes_make_no_difference(report, labels):
    rows = [(x, labels[x > 50]) for x in [*range(10), *range(100, 110)]]
    numbers = report(rows, {"oob": {}}, n_estimators=1)
    assert numbers["data"]["task"] == "classification"
    assert numbers["panels"]["oob"][0]["oob_error"] == [0]


@pytest.mark.parametrize(
    "rows",
    [
        [(20180131, 0), (20180132, 1)],
        [(0, 0), (0, 0), (0, 0), ("", 1), ("", 1)],
        [("2018-01-31 12:00:00", "a"), ("2018-01-31 12:00:01", "b")],
    ],
)
def test_rows_that_barely_differ_are_told_apart(report, rows):
    numbers = report(rows, {"oob": {}}, kind="tree")
    assert numbers["panels"]["oob"][0]["train_error"] == [0]


def test_a_constant_target_has_no_important_feature(report):
    numbers = report([(x * x, 1234.567) for x in range(12)], {"importance": {}})
    assert not numbers["panels"]["importance"][0]["impurity"]["x"]
    assert any("never varies" in note for note in numbers["notes"])


def test_resamples_may_lack_a_class_and_invent_no_truth(report):
    rows = [(x * x, "ab"[x == 9]) for x in range(10)]
    tubes = report(rows, {"tubes": {"repeats": 50}}, n_estimators=5)["panels"]["tubes"][0]
    assert tubes["bias2"] is None and tubes["noise"] is None and tubes["bias2_plus_noise"] > 0
