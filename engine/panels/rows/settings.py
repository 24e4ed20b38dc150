"""Settings of the rows panel."""

from typing import Literal

from engine.scene.listing import ListingSettings


class RowsSettings(ListingSettings):
    """The data itself, with each model's prediction of each row when it had not seen that row."""

    heading = "Rows"
    kind: Literal["rows"] = "rows"
