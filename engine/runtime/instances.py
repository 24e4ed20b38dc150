"""A scene's panels, each with the scene and the data as it sees them."""

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from engine.data.dataset import Dataset
from engine.data.load import load_dataset
from engine.errors import InputError
from engine.runtime.panel import Instance
from engine.scene.edits import for_panel
from engine.scene.scene import Scene


@dataclass(frozen=True, eq=False)
class Instances:
    scene: Scene
    dataset: Dataset
    panels: dict[str, Instance[Any]]
    misfits: dict[str, InputError]
    """Why a panel's own changes cannot be made. It is then in `panels` without them."""
    pinned: dict[str, Instance[Any]]

    @classmethod
    def load(
        cls, scene: Scene, names: Iterable[str], earlier: "Instances | None" = None
    ) -> "Instances":
        """Reuses `earlier` data. Raises InputError if the scene's own data is not usable."""
        # By identity: edits elsewhere keep the object, while opening a file again rereads it.
        if earlier and earlier.scene.data is scene.data and earlier.scene.seed == scene.seed:
            dataset = earlier.dataset
        else:
            dataset = load_dataset(scene.data, scene.seed)
        others = [*earlier.panels.values(), *earlier.pinned.values()] if earlier else []
        known = [(scene, dataset), *((other.scene, other.dataset) for other in others)]

        def instance(name: str, whole: Scene) -> Instance[Any]:
            own = for_panel(whole, name)
            alike = (data for it, data in known if (it.seed, it.data) == (own.seed, own.data))
            known.append((own, next(alike, None) or load_dataset(own.data, own.seed)))
            return Instance(name, own.panels[name], *known[-1])

        loaded, pinned = cls(scene, dataset, {}, {}, {}), scene.pinned
        for name in names:
            try:
                loaded.panels[name] = instance(name, scene)
            except InputError as error:
                loaded.panels[name] = Instance(name, scene.panels[name], scene, dataset)
                loaded.misfits[name] = InputError(str(error), f"panels.{name}.changes")
            if pinned and name in pinned.panels:
                with contextlib.suppress(InputError):  # A ghost whose table has gone is left out.
                    loaded.pinned[name] = instance(name, pinned)
        return loaded
