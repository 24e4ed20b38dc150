import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QFileDialog

from engine.scene.data import TableData
from engine.scene.edits import validated
from gui.dialogs.import_dialog.dialog import ImportDialog
from tests.dependent_tables import pasted, patients

LEFT = Qt.MouseButton.LeftButton
SALES = "Sales\nid;size;town;y\n" + "".join(
    f"{at + 1};{at * 7 % 10},5;{['Bern', 'Chur', 'NA'][at % 3]};{'ab'[at % 2]}\n"
    for at in range(20)
)


@pytest.fixture
def sales(tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text(SALES)
    return path


@pytest.fixture
def wait(qtbot):
    return lambda dialog: qtbot.waitUntil(lambda: not dialog.busy, timeout=30_000)


@pytest.fixture
def previewed(qtbot, wait):
    def show(**settings):
        dialog = ImportDialog(TableData(**settings))
        qtbot.addWidget(dialog)
        with qtbot.waitActive(dialog):
            dialog.show()
        wait(dialog)
        return dialog

    return show


@pytest.fixture
def choose(qtbot, wait):
    """Open one of the dialog's lists and click an item."""

    def click(dialog, name, text):
        combo = dialog.form.inputs[name]
        qtbot.mouseClick(combo, LEFT)
        view = combo.view()
        view.setCurrentIndex(view.model().index(combo.findText(text), 0))
        qtbot.keyClick(view, Qt.Key.Key_Return)
        wait(dialog)

    return click


def shown(grid, row):
    model = grid.model()
    return [model.index(row, at).data() for at in range(model.columnCount())]


def click_cell(qtbot, grid, row, at):
    box = grid.visualRect(grid.model().index(row, at))
    qtbot.mouseClick(grid.viewport(), LEFT, pos=QPoint(box.left() + 9, box.center().y()))


def test_the_preview_shows_the_rows_and_every_guess(previewed, sales):
    dialog = previewed(path=str(sales))
    inputs = dialog.form.inputs
    assert dialog.summary.text() == "20 rows, 2 features, 2 classes"
    assert [inputs[name].currentText() for name in ("target", "task", "separator", "decimal")] == [
        "y (guessed)",
        "Classification (guessed)",
        "Semicolon (guessed)",
        "Comma, 1,5 (guessed)",
    ]
    assert inputs["header"].placeholderText() == "2 (guessed)"
    assert inputs["missing"].placeholderText() == "NA (guessed)"
    assert not inputs["sheet"].isVisible()
    assert shown(dialog.rows, 0)[0] == "Sales"
    assert shown(dialog.rows, 3) == ["3", "4.5", "missing (NA)", "a"]
    assert shown(dialog.columns, 0) == ["id", "▾ number", "left out: row numbers"]
    assert not dialog.grab().isNull()


def test_a_guessed_code_is_shown_and_can_be_overruled(previewed, qtbot, wait):
    dialog = previewed(pasted="age,y\n-999,a\n31,b\n47,a\n-999,b\n25,a\n")
    assert shown(dialog.rows, 0) == ["missing (-999)", "a"]
    assert dialog.form.inputs["missing"].placeholderText() == "-999 (guessed)"
    assert '"-999" is taken as missing in "age".' in dialog.notes.toPlainText()
    for expected in ("-999", "missing (-999)"):
        click_cell(qtbot, dialog.columns, 0, 1)
        menu = QApplication.activePopupWidget()
        qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(menu.actions()[-1]).center())
        wait(dialog)
        assert shown(dialog.rows, 0)[0] == expected


def test_columns_are_put_back_left_out_and_retyped(previewed, sales, qtbot, wait):
    dialog = previewed(path=str(sales))
    click_cell(qtbot, dialog.columns, 0, 0)
    click_cell(qtbot, dialog.columns, 2, 0)
    wait(dialog)
    click_cell(qtbot, dialog.columns, 1, 1)
    menu = QApplication.activePopupWidget()
    qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(menu.actions()[1]).center())
    wait(dialog)
    assert [shown(dialog.columns, row)[2] for row in range(3)] == [
        "feature",
        "feature, 10 levels",
        "left out: your choice",
    ]
    chosen = dialog.chosen()
    assert (chosen.keep, chosen.ignore, chosen.categories) == (("id",), ("town",), ("size",))
    qtbot.keyClicks(dialog.search, "left out")
    assert (dialog.columns.model().rowCount(), shown(dialog.columns, 0)[0]) == (1, "town")


def test_guesses_are_overruled_and_typing_is_not_lost(previewed, sales, qtbot, choose):
    dialog = previewed(path=str(sales))
    choose(dialog, "target", "size")
    assert dialog.form.inputs["task"].currentText() == "Regression (guessed)"
    qtbot.keyClicks(dialog.form.inputs["missing"], "nothing")
    with qtbot.waitSignal(dialog.accepted):
        qtbot.mouseClick(dialog.use, LEFT)
    assert dialog.chosen() == TableData(path=str(sales), target="size", missing=())


def test_a_bad_line_number_is_explained_and_not_accepted(previewed, sales, qtbot):
    dialog = previewed(path=str(sales))
    qtbot.keyClicks(dialog.form.inputs["header"], "two")
    qtbot.mouseClick(dialog.use, LEFT)
    assert dialog.isVisible() and "Header line must be a whole number" in dialog.banner.text.text()


def test_an_ambiguous_date_must_be_settled_first(previewed, choose):
    dialog = previewed(pasted="when\ty\n01/02/2024\t1.5\n03/04/2024\t2\n")
    assert not dialog.use.isEnabled() and shown(dialog.rows, 0)[0] == "01/02/2024"
    assert dialog.banner.text.text().endswith("Set the date order.")
    choose(dialog, "date_order", "Month first")
    assert dialog.use.isEnabled() and shown(dialog.rows, 0)[0] == "2024-01-02"


def test_choices_about_absent_columns_are_dropped_aloud(previewed, sales):
    dialog = previewed(path=str(sales), target="old", ignore=("gone", "town"), dates=("lost",))
    assert dialog.chosen() == TableData(path=str(sales), target="y", ignore=("town",))
    assert 'no "gone"' in dialog.notes.toPlainText()


def test_an_opened_table_joins_the_scene_and_can_be_reviewed(
    window, sales, when_asked, qtbot, wait, settle, choose
):
    def confirm(dialog):
        wait(dialog)
        qtbot.mouseClick(dialog.use, LEFT)

    when_asked(confirm)
    window.files.open(sales)
    settle(window)
    assert (window.document.dataset.rows, window.document.dataset.target) == (20, "y")

    when_asked(lambda dialog: (wait(dialog), choose(dialog, "target", "size"), confirm(dialog)))
    window.tables.review()
    settle(window)
    assert window.document.dataset.target == "size"


def test_a_bad_file_leaves_the_scene_as_it_was(window, sales, when_asked, qtbot, wait):
    sales.write_bytes(b"")
    before, seen = window.document.scene, []

    def look(dialog):
        wait(dialog)
        seen.append((dialog.banner.text.text(), dialog.use.isEnabled()))
        qtbot.keyClick(dialog, Qt.Key.Key_Escape)

    when_asked(look)
    window.files.open(sales)
    assert seen == [("The table is empty.", False)] and window.document.scene is before


@pytest.mark.parametrize("edited", [False, True])
def test_a_moved_table_is_asked_for_and_checked(
    window, sales, when_asked, qtbot, wait, monkeypatch, edited
):
    data = TableData(path=str(sales), target="size", holdout=0.1)
    scene = validated({"seed": 5, "data": data.for_export(), "panels": {"oob": {}}})
    moved = sales.rename(sales.with_name("moved.csv"))
    moved.write_text(SALES + "21;3,5;Bern;a\n" * edited)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(moved), ""))
    offers = []

    def find(dialog):
        wait(dialog)
        while dialog.banner.isVisible() and len(offers) < 3:
            offers.append(dialog.banner.button.text())
            qtbot.keyClick(dialog.focusWidget(), Qt.Key.Key_Return)
            wait(dialog)
        dialog.accept() if dialog.focusWidget() is dialog.use else dialog.reject()

    when_asked(find)
    assert window.files.open_scene(scene)
    assert offers == ["Find it…"] + ["Use it anyway"] * edited
    found = data.model_copy(update={"path": str(moved)})
    assert window.document.scene == scene.model_copy(update={"data": found})


def test_the_split_is_shown_and_can_be_changed(previewed, choose):
    dialog = previewed(**pasted(patients()))
    split, group = (dialog.form.inputs[name] for name in ("split", "group"))
    assert split.currentText() == "Whole groups (guessed)"
    assert group.currentText() == "patient_id (guessed)"
    assert shown(dialog.columns, 0)[2] == "left out: the groups' identifier"
    assert "40 groups" in dialog.notes.toPlainText()
    choose(dialog, "split", "Random rows")
    assert shown(dialog.columns, 0)[2] == "feature" and not group.isVisible()
    choose(dialog, "split", "The latest rows")
    assert group.currentText() == "The rows' order (guessed)"
    choose(dialog, "group", "b")
    assert (dialog.chosen().split, dialog.chosen().group) == ("time", "b")


def test_groups_that_cannot_be_guessed_are_asked_for(previewed, choose, sales):
    dialog = previewed(path=str(sales))
    choose(dialog, "split", "Whole groups")
    assert not dialog.use.isEnabled() and dialog.form.inputs["group"].isVisible()
    choose(dialog, "group", "size")
    assert dialog.use.isEnabled() and "10 groups" in dialog.notes.toPlainText()
