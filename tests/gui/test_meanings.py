from PySide6.QtCore import Qt

from gui.controls.meaning import Meaning
from tests.gui.test_controls import enter

SCENE = {
    "data": {"formula": "x1 + x2 + x3", "samples": 40},
    "models": [{"kind": "forest", "n_estimators": 5}],
    "panels": {"oob": {}},
}


def said(section):
    return [line.text() for line in section.findChildren(Meaning) if line.isVisible()]


def test_the_sidebar_says_what_words_and_shares_come_to(make_window, control, settle, qtbot):
    window = make_window(SCENE)
    models = window.sidebar.models

    def typed(key, text):
        enter(qtbot, control(window, key).field, text)
        settle(window)
        return said(models)

    assert said(models) == ["sqrt = 1 of 3"]
    assert typed("data.formula", "x1 + x9") == ["sqrt = 3 of 9"]
    for text, meaning in {"log2": 3, "auto": 9, "0.5": 4, "20": 9}.items():
        assert typed("models.0.max_features", text) == [f"{text} = {meaning} of 9"]
    assert typed("models.0.max_features", "2") == []
    assert typed("models.0.min_samples_leaf", "0.11") == ["0.11 = 5 of 40 rows"]

    qtbot.mouseClick(models.cards[0].form.fold, Qt.MouseButton.LeftButton)
    assert {"auto = Squared error", "0.5 = 20 of 40 rows"} < set(
        typed("models.0.max_samples", "0.5")
    )
    window.document.edit({"data.task": "classification"})
    settle(window)
    assert "auto = Gini" in said(models)


def test_a_librarys_features_are_its_encoded_columns(make_window):
    models = [
        {"kind": "forest"},
        {"kind": "sklearn_forest", "n_estimators": 2},
        {"kind": "adaboost"},
    ]
    window = make_window(
        {"data": {"kind": "holiday"}, "models": models, "panels": {"bootstrap": {}}}
    )
    meanings = ["sqrt = 2 of 5", "auto = 3 of 9 encoded columns", "auto = 1"]
    assert said(window.sidebar.models) == meanings


def test_a_class_share_sets_the_threshold_until_one_is_typed(make_window, control, settle, qtbot):
    data = {"formula": "x", "noise": 0, "task": "classification", "class_share": 0.03}
    window = make_window(SCENE | {"data": data})
    [line] = said(window.sidebar.data)
    assert line.startswith("Class share sets it to ") and abs(float(line.split()[-1]) - 9.7) < 0.03
    enter(qtbot, control(window, "data.threshold").field, "4")
    settle(window)
    assert (window.document.dataset.threshold, said(window.sidebar.data)) == (4, [])
