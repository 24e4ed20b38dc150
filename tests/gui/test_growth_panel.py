"""Stepping through AdaBoost's rounds, in the window."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractSlider


def test_a_key_on_the_slider_adds_a_stump_and_its_say(qtbot, make_window, settle):
    models = [{"kind": "adaboost", "n_estimators": 2}]
    panels = {"growth": {"stage": 30}}
    window = make_window({"data": {"kind": "moons"}, "models": models, "panels": panels})
    card, sliders = window.board.cards["growth"], window.findChildren(QAbstractSlider)
    before = list(card.frame.numbers["0"]["says"])
    qtbot.keyClick(next(it for it in sliders if it.accessibleName() == "Trees"), Qt.Key.Key_Right)
    settle(window)
    assert list(card.frame.numbers["0"]["says"])[:-1] == before
    stump, _, says, _ = card.canvas.figure.layout.plots()
    assert stump.title.startswith("Tree 3, on x")
    assert len(says.marks[0].top) == 3
