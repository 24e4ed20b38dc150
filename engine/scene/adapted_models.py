"""Settings of the models that other libraries fit."""

from typing import Literal

from engine.scene.models import MAX_TREES, Model
from engine.scene.settings import setting


class Baggable(Model):
    """A model that is fitted once, or many times over on bootstrap samples."""

    bags: int | None = setting(
        None, "Bagged copies", "Average this many copies, each fitted to a bootstrap sample.",
        low=1, high=MAX_TREES, slider=(1, 200), log=True,
    )  # fmt: skip


class Linear(Baggable):
    """Least squares for numbers, logistic regression for classes."""

    title = "Linear"
    kind: Literal["linear"] = "linear"


AdaptedModel = Linear
