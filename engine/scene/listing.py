"""What the settings of a panel that lists rows share, and the window's table edits."""

from engine.scene.panel_settings import PanelSettings
from engine.scene.settings import setting


class ListingSettings(PanelSettings):
    """Which rows are listed, and in what order. None of it refits anything."""

    search: str = setting(
        "", "Search", "Lists the rows that hold each of these words, numbers or dates.", visual=True
    )
    worst_first: bool = setting(
        False, "Worst first", "Sorts by the mean size of the models' errors.", visual=True
    )
    sort: str = setting(
        "", "Sort by", "A column's name. Left empty, the order is the data's own.", visual=True
    )
    descending: bool = setting(False, "Descending", "Sorts from the largest down.", visual=True)
    selected_only: bool = setting(
        False, "Selected only", "Lists just the selected rows.", visual=True
    )
