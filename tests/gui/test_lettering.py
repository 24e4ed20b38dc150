import pytest

from engine.scene.edits import validated
from gui.controls.inputs import Combo
from gui.lettering import undrawable

KHITAN = "\U00018b00\U00018b01"  # Few systems have a font for this script.


def table_scene(name):
    cells = f"{name},y\n" + "".join(f"{row * 7 % 31}.5,{row % 13}.5\n" for row in range(40))
    return validated({"data": {"kind": "table", "pasted": cells, "target": "y"}})


def test_letters_that_no_font_has_get_one_note(make_window):
    assert not undrawable("Größe ρ² ≤ Возраст")
    if not undrawable(KHITAN):
        pytest.skip("a font for Khitan is installed")
    window = make_window(table_scene(f"age {KHITAN}"))
    note = window.statusBar().last_note.text()
    assert note.startswith("No installed font has letters such as KHITAN")


def test_a_closed_list_shows_the_end_of_a_long_name(qtbot):
    combo = Combo()
    qtbot.addWidget(combo)
    combo.addItems([f"{'How satisfied were you ' * 4}{end}" for end in ("at noon", "at night")])
    combo.resize(180, 30)
    first = combo.grab().toImage()
    combo.setCurrentIndex(1)
    assert combo.grab().toImage() != first
