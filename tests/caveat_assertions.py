"""Assertions on the position of a caveat in a real browser."""

from playwright.sync_api import expect

MAX_GAP_PIXELS = 120  # room for one other caveat between the headline and this one
# One script finds and measures the elements, because the caveat is redrawn when its action button arrives.
MEASURE_POSITIONS = """text => {
  const screen = document.querySelector(".ndsviz:has(.answer)");
  const containsText = element => element.textContent.toLowerCase().includes(text.toLowerCase());
  const caveat = [...screen?.querySelectorAll("*") ?? []]
    .find(element => containsText(element) && ![...element.children].some(containsText));
  return caveat?.checkVisibility() && {
    caveatTop: caveat.getBoundingClientRect().top,
    headlineBottom: screen.querySelector(".answer").getBoundingClientRect().bottom,
    slidersTop: screen.querySelector(".sliders").getBoundingClientRect().top,
  };
}"""


def assert_caveat_is_beside_headline(page, text):
    """Assert that `text` is visible below the headline, above the sliders and charts, and inside the viewport."""
    screen = page.locator(".ndsviz:has(.answer)").first
    caveat = screen.get_by_text(text)
    expect(caveat).to_be_visible()
    expect(caveat).to_be_in_viewport(ratio=1)
    positions = page.wait_for_function(MEASURE_POSITIONS, arg=text).json_value()
    assert 0 <= positions["caveatTop"] - positions["headlineBottom"] <= MAX_GAP_PIXELS
    assert positions["caveatTop"] < positions["slidersTop"]
