"""The tree that the diagram draws."""

from collections.abc import Iterator
from dataclasses import dataclass

from engine.data.dataset import Dataset
from engine.panels.tree_diagram.outline import Outline, Reader
from engine.runtime.budget import Need
from engine.runtime.task import Task
from engine.scene.models import Model
from engine.stats import memory
from engine.stats.grown_tree import grown_tree


@dataclass(frozen=True)
class OneTree:
    dataset: Dataset
    model: Model
    seed: int
    number: int
    part: int
    """The class whose tree is taken from a stage of boosting that has one for each."""
    branch: str
    point: tuple[float, ...] | None

    def needs(self) -> Iterator[Need]:
        rows = self.dataset.training_rows
        return memory.fitting(self.dataset, self.model, rows, 2 * self.number)

    def run(self, task: Task) -> Outline:
        tree = grown_tree(task, self.dataset, self.model, self.seed, self.number, self.part)
        return Reader(tree, self.dataset).outline(self.branch, self.point)
