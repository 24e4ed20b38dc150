"""The GUI thread does no work that grows with a table's file."""

import threading

import engine.scene.data.table
import gui.dialogs.tables
from engine.scene.atomic import version_of
from engine.scene.data import TableData
from engine.sources import table_scene


def test_a_figures_table_is_hashed_once_and_off_the_gui_thread(
    window, settle, tmp_path, monkeypatch
):
    path, threads = tmp_path / "rows.csv", []
    path.write_text("x,y\n" + "".join(f"{row % 7},{row * 1.5}\n" for row in range(40)))
    data = TableData(path=str(path), target="y", sha256=version_of(path))

    def hashing(path):
        threads.append(threading.current_thread())
        return version_of(path)

    monkeypatch.setattr(engine.scene.data.table, "version_of", hashing)
    monkeypatch.setattr(gui.dialogs.tables, "_QUICKLY_HASHED_BYTES", 0)
    assert window.files.open_scene(table_scene(data))
    settle(window)
    assert window.document.dataset.rows == 40
    [thread] = threads
    assert thread is not threading.main_thread()
    path.write_text("x,y\n1,2\n")
    assert gui.dialogs.tables.is_lost(data)
