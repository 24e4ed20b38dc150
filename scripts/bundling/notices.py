"""The licence notices of all that a bundle holds, gathered by where each file came from."""

import re
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from scripts.bundling.places import HERE, ROOT

PREFACE = """Forestscope includes the following works of others, each under its own licence.

Qt and PySide6 are used unchanged under the GNU LGPL, version 3, which is given below with the GPL
that it extends. They are shared libraries in the PySide6 and shiboken6 folders, and you may replace
them. Their source is at https://download.qt.io/official_releases/, and the notices of the code that
Qt itself includes are at https://doc.qt.io/qt-6/licenses-used-in-qt.html.
"""
_NOTICE = re.compile(r"(?i)(licen[cs]e|copying|notice|authors)(?!.*\.pyc?$)")


def notices(collected: Iterable[tuple[str, str | None, str]]) -> str:
    """From PyInstaller's list of names, sources and kinds."""
    sources = {Path(source) for _, source, _ in collected if source and Path(source).is_absolute()}
    packages = [
        package
        for package in metadata.distributions()
        if package.name != "forestscope"
        and not sources.isdisjoint(map(package.locate_file, package.files or ()))
    ]
    python, library = Path(sys.base_prefix), Path(sysconfig.get_path("stdlib"))
    # A system's own Python shares its prefix with all the system's libraries.
    known = ROOT, Path(sys.prefix), library if python == Path("/usr") else python
    others = [file for file in sources if not any(map(file.is_relative_to, known))]
    parts = {
        "Source Sans Pro": _read([ROOT / "resources" / "fonts" / "LICENSE.txt"]),
        "Python": _read([*python.glob("LICENSE*"), *library.glob("LICENSE*")]),
        **dict(sorted(map(_package_notice, packages))),
        **dict(sorted(_system_notices(others))),
        **{file.stem: _read([file]) for file in sorted((HERE / "licences").iterdir())},
    }
    rule = "=" * 80
    sections = (f"\n{rule}\n{name}\n{rule}\n\n{text}\n" for name, text in parts.items())
    return PREFACE + "".join(sections)


def _package_notice(package: metadata.Distribution) -> tuple[str, str]:
    files = [file for file in package.files or () if _NOTICE.search(file.as_posix())]
    text = _read(map(Path, map(package.locate_file, files)))
    if package.name == "liac-arff":  # Its notice is the comment that opens its one module.
        text = _read([Path(package.locate_file("arff.py"))]).partition("\n\n")[0]
    named = package.metadata.get("License-Expression") or package.metadata.get("License")
    return f"{package.name} {package.version}", text or f"Under {named}. See the last sections."


def _system_notices(libraries: Iterable[Path]) -> Iterator[tuple[str, str]]:
    """Debian's notices, and the standard licences that they refer to."""
    for library in libraries:
        if sys.platform != "linux" or not Path("/var/lib/dpkg").exists():
            sys.exit(f"No licence is known for {library}. On Linux, build on Debian or Ubuntu.")
        # The path that dpkg knows may be in /lib or in /usr/lib.
        search = ["dpkg-query", "--search", f"*/{library.parent.name}/{library.name}"]
        package = subprocess.check_output(search, text=True).partition(":")[0]
        text = _read([Path("/usr/share/doc", package, "copyright")])
        yield package, text
        for file in Path("/usr/share/common-licenses").iterdir():
            if str(file) in text:
                yield str(file.resolve()), _read([file])


def _read(files: Iterable[Path]) -> str:
    return "\n\n".join(file.read_text("utf-8", "replace").strip() for file in files)
