"""Writes docs/settings.md from the declarations of the settings."""

import inspect
import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT))

from engine.scene.kinds import DATA_KINDS, MODEL_KINDS  # noqa: E402
from engine.scene.panels import PANELS  # noqa: E402
from engine.scene.scene import Scene  # noqa: E402
from engine.scene.settings import Setting, Settings  # noqa: E402

PAGE = ROOT / "docs" / "settings.md"
INTRODUCTION = """# Settings

Every key of a [scene file](scenes.md), which is also its key for `--set`.
`python scripts/settings_reference.py` writes this page from the code.
"""


def reference() -> str:
    parts = [INTRODUCTION, _table(map(_row, Scene.declared().items()))]
    parts += _section("Data", "`data.KEY`, with `data.kind` as in the heading", DATA_KINDS)
    parts += _section("Models", "`models.N.KEY`, with `kind` as in the heading", MODEL_KINDS)
    parts += _section(
        "Panels", "`panels.NAME.KEY`, with `kind` or else the name as in the heading", PANELS
    )
    return "\n".join(parts)


def _section(title: str, keys: str, kinds: Mapping[str, type[Settings]]) -> Iterator[str]:
    """A row that several kinds share is given once, at the end."""
    rows = {
        name: {key: _row((key, setting)) for key, setting in kind.declared().items()}
        for name, kind in kinds.items()
    }
    uses = Counter(row for own in rows.values() for row in own.values())
    shared: dict[str, str] = {}
    for row, count in uses.most_common():
        if count > 2:
            shared.setdefault(row.split("`")[1], row)
    yield f"## {title}\n\nThe keys are {keys}.\n"
    for name, kind in kinds.items():
        summary = " ".join(inspect.cleandoc(kind.__doc__ or "").split("\n\n")[0].split())
        yield f"### `{name}`\n\n{summary}\n"
        if own := [row for key, row in rows[name].items() if shared.get(key) != row]:
            yield _table(own)
        if common := [f"`{key}`" for key, row in rows[name].items() if shared.get(key) == row]:
            yield f"[Shared keys](#shared-keys-of-{title.lower()}): {', '.join(common)}.\n"
    if shared:
        yield f"### Shared keys of {title.lower()}\n"
        yield _table(shared.values())


def _row(entry: tuple[str, Setting]) -> str:
    key, setting = entry
    default = json.dumps(setting.default, ensure_ascii=False).replace("null", '"none"')
    values = setting.expected if setting.types or setting.words else "a list"
    only = f" For {setting.task} only." if setting.task else ""
    cells = (
        f"`{key}`",
        f"`{default}`",
        values,
        f"**{setting.label.rstrip(' =')}.** {setting.help}{only}",
    )
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _table(rows: Iterable[str]) -> str:
    return "\n".join(["| key | default | values | meaning |", "|---|---|---|---|", *rows, ""])


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8", newline="\n")
