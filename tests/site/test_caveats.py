"""In every mode of the site, a caveat is beside the number that it qualifies."""

import pytest
from caveat_assertions import assert_caveat_is_beside_headline

from benchmarks.browser import CHART


@pytest.mark.parametrize(
    ("mode", "width", "height"),
    [("", 1280, 720), ("presenter=true", 1280, 720), ("embed=true", 640, 360), ("", 390, 800)],
    ids=["laptop", "presenter", "embed", "phone"],
)
@pytest.mark.parametrize(
    ("link", "caveats"),
    [
        ("decisions.html?ratio=1000", ["do not plan on these figures", "example figures"]),
        ("index.html?data=flights", ["fault of its own"]),
    ],
    ids=["decisions", "overview"],
)
def test_caveat_is_on_the_first_screen(reader, link, caveats, mode, width, height):
    page = reader(f"{link}&{mode}", width, height)
    page.wait_for_selector(CHART)
    for text in caveats:
        assert_caveat_is_beside_headline(page, text)
