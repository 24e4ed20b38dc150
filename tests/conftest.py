import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":  # There the offscreen platform knows of no fonts, and warns.
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(__file__).parents[1] / "resources" / "fonts"))

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
# For a long search: scripts/test --hypothesis-profile=long FILE
settings.register_profile("long", deadline=None, database=None, max_examples=1000)
settings.load_profile("seeded")

pytest.register_assert_rewrite("tests.released_meanings")
