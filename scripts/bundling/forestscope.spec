# PyInstaller's recipe for every system. build.py runs it, once the kernels and the icon are made.

import re
import sys
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.depend.bindepend import get_imports
from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs

from engine.data.tables.formats import TABLE_SUFFIXES
from engine.export.embedded import FIGURE_SUFFIXES
from engine.scene.files import SCENE_SUFFIX
from scripts.bundling.notices import notices
from scripts.bundling.places import HERE, ROOT, VERSION, WORK

BOOSTERS = [name for name in ("xgboost", "lightgbm") if find_spec(name)]
OWN = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for package in ("engine", "gui")
    for file in (ROOT / package).rglob("*.py")
]
FOUND_BY_NAME = [
    *(f"sklearn.{name}" for name in "compose ensemble linear_model neighbors svm tree".split()),
    *("matplotlib.backends.backend_" + name for name in ("agg", "pdf", "svg")),
    "PySide6.QtSvg",
    *BOOSTERS,
]
UNUSED_MODULES = """
    distutils pip pkg_resources readline setuptools sqlite3 tkinter matplotlib.pyplot
    pyarrow.flight pyarrow._flight pyarrow._azurefs pyarrow._gcsfs pyarrow._s3fs
    PIL._avif PySide6.QtNetwork PySide6.QtDBus
""".split()
UNUSED_FILES = re.compile(
    r"""
    pyarrow/(include|includes|src|tests)/ | arrow_(python_)?(flight|azure|gcs|s3) | \.(lib|pyx|pxd|pxi)$
    | PySide6/.*(translations/|opengl32sw|Qt6?(Egl|Network|Pdf|Qml|Quick|Virtual))
    | plugins/(egldevice|generic|wayland-graphics|xcbgl)
    | plugins/.*q(direct2d|eglfs|gtk3|linuxfb|minimal|pdf|tiff|tvirtual|vkkhr|vnc|webp)
    # Windows has had these since version 10.
    | (?i:^(api-ms-win-.*|ucrtbase|mscms|icuuc)\.dll)
    # Every Linux desktop has these, and its own drivers and font settings need its own.
    | ^lib(stdc\+\+|gcc_s|fontconfig|freetype|expat|png16|brotli\w+|X11|X11-xcb|gbm|z)\.so
    """,
    re.VERBOSE,
)


def is_unused(name, source, kind):
    paths = (name, source) if kind == "SYMLINK" else (name,)
    return any(UNUSED_FILES.search(Path(path).as_posix()) for path in paths)


def is_system(name, source, kind):
    return kind == "BINARY" and source.startswith(("/lib", "/usr/lib")) and "python" not in source


found = Analysis(
    [HERE / "launch.py"],
    pathex=[ROOT],
    hiddenimports=OWN + FOUND_BY_NAME,
    excludes=UNUSED_MODULES,
    binaries=[library for name in BOOSTERS for library in collect_dynamic_libs(name)],
    datas=[
        (WORK / "compiled", "engine/runtime/compiled"),
        *collect_data_files("resources"),
        *(file for name in BOOSTERS for file in collect_data_files(name, includes=["VERSION*"])),
    ],
    hooksconfig={"matplotlib": {"backends": "Agg"}},
    # The kernel cache's key reads its sources, and one reader of tables is run as a script.
    module_collection_mode={"engine": "pyz+py"},
)
# This hook would have matplotlib list the system's fonts again in every run.
scripts = [script for script in found.scripts if script[0] != "pyi_rth_mplconfig"]
files = [file for file in found.binaries + found.datas if not is_unused(*file)]
if sys.platform == "linux":  # The plugins that were left out had brought all of GTK along.
    ours = [file for file in files if file[2] in ("BINARY", "EXTENSION") and not is_system(*file)]
    needed = {name for _, source, _ in ours for name, _ in get_imports(source)}
    files = [file for file in files if file[0] in needed or not is_system(*file)]
(WORK / "NOTICES.txt").write_text(notices([*files, *found.pure, *scripts]), "utf-8")
files.append(("NOTICES.txt", str(WORK / "NOTICES.txt"), "DATA"))

modules = PYZ(found.pure)
icon = None if sys.platform == "linux" else str(WORK / "icon.png")
# A program on Windows either opens a console or cannot print to one, so there it comes as both.
consoles = {"forestscope": False} | ({"console": True} if sys.platform == "win32" else {})
executables = [
    EXE(modules, scripts, exclude_binaries=True, name=name, console=console, icon=icon)
    for name, console in consoles.items()
]
folder = COLLECT(*executables, files, name="forestscope")

DOCUMENTS = (
    ("Scene", "Editor", [SCENE_SUFFIX]),
    ("Table", "Viewer", TABLE_SUFFIXES),
    ("Figure", "Viewer", FIGURE_SUFFIXES),
)
BUNDLE(  # It does nothing on other systems.
    folder,
    name="Forestscope.app",
    icon=icon,
    version=VERSION,
    bundle_identifier="org.forestscope.Forestscope",
    info_plist={
        "LSMinimumSystemVersion": "14.0",
        "NSPrincipalClass": "NSApplication",
        "CFBundleDocumentTypes": [
            {
                "CFBundleTypeName": name,
                "CFBundleTypeRole": role,
                "CFBundleTypeExtensions": [suffix.lstrip(".") for suffix in suffixes],
                "LSHandlerRank": "Alternate",  # Offered under Open With, and never the default.
            }
            for name, role, suffixes in DOCUMENTS
        ],
    },
)
