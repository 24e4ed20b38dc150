import os

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
# For a long search: scripts/test --hypothesis-profile=long FILE
settings.register_profile("long", deadline=None, database=None, max_examples=1000)
settings.load_profile("seeded")

pytest.register_assert_rewrite("tests.released_meanings")
