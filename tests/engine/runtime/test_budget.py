import subprocess
import sys
from pathlib import Path

import pytest

from engine.errors import InputError
from engine.runtime.outcome import finished
from engine.scene.edits import validated

ROOT = Path(__file__).parents[3]
DEEP_BOOSTING = {"kind": "boosting", "n_estimators": 10_000, "max_depth": "none"}
FORESTS = [{"kind": "forest", "n_estimators": count} for count in range(1, 25)]
DEPTHS = list(range(1, 101))
MILLIONS = {"kind": "friedman1", "samples": 5_000_000}
CAPPED = """
import resource, runpy, sys
resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv.pop(1)),) * 2)
runpy.run_path("main.py", run_name="__main__")
"""


@pytest.mark.parametrize(
    ("data", "models", "panels", "words"),
    [
        ({"samples": 20_000, "features": 2000}, FORESTS, {"importance": {"rows": 9000}}, "rows"),
        ({"samples": 100_000}, [DEEP_BOOSTING], {"tree": {}}, "less depth"),
        ({"samples": 100_000}, [DEEP_BOOSTING], {"growth": {"stage": 9000}}, "less depth"),
        (
            {"samples": 100_000},
            [DEEP_BOOSTING | {"kind": "sklearn_boosting"}],
            {"oob": {}},
            "depth",
        ),
        (MILLIONS, FORESTS, {"oob": {}}, "rows or features, or fewer models"),
        (
            {"samples": 100_000, "features": 500},
            FORESTS,
            {"tradeoff": {"values": DEPTHS}},
            "or fewer models",
        ),
        (
            MILLIONS,
            FORESTS[:1],
            {"tradeoff": {"parameter": "data.noise", "values": [1, 2, 3, 4]}},
            "values, rows or features",
        ),
        (
            {"samples": 20_000, "features": 2000, "task": "classification"},
            FORESTS[:1],
            {"tuning": {"validation": "cross_validation", "folds": 20}},
            "folds",
        ),
    ],
)
def test_too_much_is_refused_before_a_row_is_drawn(data, models, panels, words, monkeypatch):
    monkeypatch.delattr("engine.data.generators.dataset.GeneratedDataset._draw")
    with pytest.raises(InputError, match=f"GB of memory.*limit.*{words}"):
        finished(validated({"data": data, "models": models, "panels": panels}))


def test_a_mosaics_single_fits_are_budgeted_too(tmp_path):
    table = tmp_path / "table.csv"
    rows = (f"{row % 97}.5,{row % 89}.5,c{row % 150}x\n" for row in range(900))
    table.write_text("a,b,y\n" + "".join(rows))
    scene = {"data": {"path": str(table), "target": "y"}, "models": FORESTS[:9]}
    with pytest.raises(InputError, match="fewer tiles or classes"):
        finished(validated(scene | {"panels": {"mosaic": {"tiles": 6, "repeats": 2}}}))


def test_many_rows_of_many_classes_are_refused(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("x,y\n" + "".join(f"{row % 977}.5,c{row % 500}x\n" for row in range(300_000)))
    with pytest.raises(InputError, match="fewer rows or classes"):
        finished(validated({"data": {"path": str(table), "target": "y"}, "panels": {"oob": {}}}))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ("models.0.kind=sklearn_boosting models.0.max_depth=none", "less depth"),
        ("models.1=none data.features=10", "not enough memory"),
    ],
)
def test_under_a_memory_cap_it_says_so_and_does_not_crash(overrides, words):
    sets = [f"--set={pair}" for pair in ["data.samples=5000000", *overrides.split()]]
    arguments = ["report", "resources/opening.toml", "--panel=importance", "--threads=2", *sets]
    command = [sys.executable, "-c", CAPPED, str(1500 * 2**20), *arguments]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
    assert "Traceback" not in done.stderr
