"""Windows lets only administrators and developers make symbolic links."""

import contextlib
import tempfile
from pathlib import Path

import pytest


def _can_link():
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "link")
        with contextlib.suppress(OSError):
            link.symlink_to("target")
        return link.is_symlink()


needs_symlinks = pytest.mark.skipif(not _can_link(), reason="this user cannot make symbolic links")
