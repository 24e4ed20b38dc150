import pytest
from fontTools.ttLib import TTFont

from engine.plotting.page.sheet import FONT_FILES


@pytest.mark.parametrize("bold", [False, True])
def test_the_typeface_has_the_signs_that_figures_use(bold):
    assert set(map(ord, "²ρσ≤≥±−×…·√")) <= set(TTFont(FONT_FILES[bold]).getBestCmap())
