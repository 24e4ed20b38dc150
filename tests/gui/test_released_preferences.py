import shutil
from pathlib import Path

from tests.released_meanings import FOLDER, check_whole, meaning_of


def test_released_preferences_and_unsaved_work_come_back(make_window, tmp_path):
    (tmp_path / "preferences" / "unsaved").mkdir(parents=True)
    shutil.copy(FOLDER / "window.ini", tmp_path / "preferences")
    shutil.copy(FOLDER / "recovery.json", tmp_path / "preferences" / "unsaved")
    window, lesson = make_window(), Path("/course/week 1, café.toml")
    preferences, page = window.preferences, meaning_of("table.svg")["framing"]["options"]
    assert (preferences.theme_name, preferences.text_size) == ("dark", 14)
    assert preferences.recent == [Path("/course/figure.pdf"), lesson]
    assert {key: getattr(preferences.export_options, key) for key in page} == page
    assert window.restoreGeometry(preferences.geometry)

    window.files.recover(at_once=True)
    check_whole(window.document.scene, meaning_of("recovery.json"))
    assert (window.document.path, window.document.dirty) == (lesson, True)
