"""Tries a built app as its user would: with no Python, another folder and nothing compiled.

It goes through what PyInstaller cannot see from the imports, and fails if a kernel is compiled.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from engine.runtime.library_threads import ONE_THREAD_EACH
from scripts.bundling.places import HERE, ROOT

_KEPT = ("SYSTEMROOT", "TEMP", "TMP", "TMPDIR", "USERPROFILE", "WINE", "DISPLAY", "XAUTHORITY")
_SHEET = """<office:document-content><office:body><office:spreadsheet><table:table table:name="a">
{}</table:table></office:spreadsheet></office:body></office:document-content>"""


def check(executable: Path) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        home = Path(name)
        environment = {key: value for key, value in os.environ.items() if key.startswith(_KEPT)}
        environment |= {"HOME": name, "FORESTSCOPE_SCRATCH_KERNELS": str(home / "kernels")}
        environment |= ONE_THREAD_EACH
        if sys.platform == "linux" and "DISPLAY" not in environment:
            environment["QT_QPA_PLATFORM"] = "offscreen"
        if ffmpeg := shutil.which("ffmpeg"):
            environment["PATH"] = str(Path(ffmpeg).parent)

        def run(*arguments: str | Path, status: int = 0) -> subprocess.CompletedProcess[bytes]:
            print("Trying", *arguments, flush=True)
            command = [executable, *arguments]
            done = subprocess.run(
                command, input=b"", capture_output=True, cwd=home, env=environment, timeout=900
            )
            if done.returncode != status:
                sys.exit(
                    f"It ended with {done.returncode}:\n{done.stderr.decode(errors='replace')}"
                )
            return done

        assert run("-P", ROOT / "tests" / "benchmarks" / "start.py").stdout, "There was no plot."
        assert json.loads(run("report", "tree-vs-forest").stdout)["panels"]
        tables = _write_tables(home)
        (home / "damaged.dta").write_bytes((home / "table.dta").read_bytes()[:200])
        assert b"Stata file" in run("report", "damaged.dta", "--target", "y", status=2).stderr
        boosters = [kind for kind in ("xgboost", "lightgbm") if find_spec(kind)]
        run("-P", HERE / "tour.py", "--tables", *tables, "--boosters", *boosters)


def _write_tables(folder: Path) -> list[str]:
    """A file for each library that reads tables."""
    rows = [(n % 11 / 2, "éàü"[n % 3], n * n % 37 / 3) for n in range(60)]
    frame = pd.DataFrame(rows, columns=["x", "kind", "y"])
    frame.to_csv(folder / "table.csv", index=False, encoding="cp1252")
    frame.to_csv(folder / "table.csv.xz", index=False)
    frame.to_json(folder / "table.json", orient="records")
    frame.assign(day=pd.date_range("2020", periods=60, tz="UTC")).to_parquet(folder / "table.pq")
    frame.to_stata(folder / "table.dta", write_index=False)
    header = "@relation a\n@attribute x real\n@attribute kind string\n@attribute y real\n@data\n"
    (folder / "table.arff").write_text(header + frame.to_csv(index=False, header=False), "utf-8")
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    lines = ("".join(map(cell.format, row)) for row in [frame.columns, *rows])
    sheet = _SHEET.format("".join(f"<table:table-row>{line}</table:table-row>" for line in lines))
    with zipfile.ZipFile(folder / "table.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", sheet)
    return [file.name for file in sorted(folder.glob("table.*"))]


if __name__ == "__main__":
    check(Path(sys.argv[1]).resolve())
