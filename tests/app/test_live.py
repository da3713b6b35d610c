"""The picture follows the thumb, and is always that of the stop under it."""

import re

import pytest
from browser_driver import answer, made_ahead, settle, slider
from playwright.sync_api import expect

from benchmarks.browser import CHART, drag, go, on_page, served
from ndsviz import Settings
from ndsviz.options import options_of
from ndsviz.present.choices import Choices
from ndsviz.present.pages import PAGES, overview
from ndsviz.studies import experiment

MUTE = "() => { WebSocket.prototype.send = () => {} }"
CLICK_AS_FRAMES_ARE_ASKED_FOR = """words => addEventListener("ndsviz-frames", () => {
  const asked = window.ndsvizAsked;
  queueMicrotask(() => {
    const target = [...document.querySelectorAll("summary, button")].find(each => each.innerText.includes(words));
    if (!target || window.clicked || asked === window.ndsvizAsked) return;
    window.clicked = true;
    target.click();
  });
})"""


def finding(**given):
    return overview.finding(settings := Settings.of(**given), experiment.run(settings))


@pytest.mark.parametrize(("link", "width", "height"), [("/", 1440, 900), ("/?presenter=true&data=risk", 1280, 720)])
def test_the_first_screen_needs_no_scrolling_and_no_network(visitor, url, link, width, height):
    page = visitor("about:blank")
    page.set_viewport_size({"width": width, "height": height})
    page.goto(url + link)
    page.wait_for_selector(f".st-key-drift{CHART}")
    for name in ("histograms", "means", "drift"):
        box = page.locator(f".st-key-{name}").bounding_box()
        assert box["y"] + box["height"] <= height
    assert all(
        each.startswith(url) for each in page.evaluate("performance.getEntriesByType('resource').map(e => e.name)")
    )


def test_a_drag_shows_each_stops_own_fit_with_no_server(visitor, url):
    page = visitor(url + "/?ratio=1&rows=5000")
    made_ahead(page, 60)
    page.evaluate(MUTE)
    seen = drag(slider(page, "Downsampling ratio"))
    for ratio in options_of(Settings)["ratio"].stops[1:]:
        assert seen[f"1 in {ratio:,}"] == finding(rows=5000, ratio=ratio)
    assert page.locator(".st-key-means").get_attribute("aria-label").endswith("The ratio is 1,000.")


@pytest.mark.parametrize("name", ["compare", "decisions"])
def test_the_other_pages_follow_a_drag_too_with_the_answer_above_the_sliders(visitor, url, name):
    page = visitor(f"{url}/{name}?ratio=1&rows=5000")
    page.wait_for_function("document.querySelectorAll('.st-key-ratio .ready').length === 20")
    page.evaluate(MUTE)
    seen = drag(slider(page, "Downsampling ratio"))
    for ratio in (2, 20, 200):
        assert seen[f"1 in {ratio}"] == PAGES[name].frame(Choices.of(Settings.of(rows=5000, ratio=ratio)))["answer"]
    tops = [page.locator(f".ndsviz.{name} > .{each}").bounding_box()["y"] for each in ("answer", "sliders", "charts")]
    assert tops == sorted(tops)


def test_the_costs_are_on_a_projectors_first_screen(visitor, url):
    page = visitor("about:blank")
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(url + "/decisions?presenter=true")
    page.wait_for_selector(CHART)
    for each in [page.locator(".st-key-costs"), *page.locator(".st-key-stakes input").all()]:
        assert each.bounding_box()["y"] + each.bounding_box()["height"] <= 720


def test_drifts_cure_shows_on_the_same_chart_and_back_undoes_it(visitor, url):
    page = visitor(url + "/drift?data=interaction")
    page.get_by_role("button", name="Switch to reweighting").click()
    expect(answer(page)).to_contain_text("With reweighting they show no clear drift")
    expect(page.locator(".st-key-drift_1")).to_contain_text(re.compile("Uncorrected.*Reweighting"))
    page.wait_for_url("**strategy=reweight")
    page.go_back()
    expect(answer(page)).to_have_text(re.compile(r"wrong shape\.$"))


def test_a_stop_that_is_not_ready_shows_as_waiting(visitor, url):
    page = visitor(url + "/?rows=5000&seed=7")
    expect(answer(page)).to_contain_text("Uncorrected")
    page.evaluate(MUTE)
    slider(page, "Downsampling ratio").press("End")
    slider(page, "Positive class weight").press("Home")
    expect(answer(page)).to_have_text("Fitting…")
    expect(page.locator(".ndsviz.overview .trace:visible")).to_have_count(0)


def test_moves_by_keyboard_are_kept_across_pages_in_a_copied_link_and_by_back(visitor, url):
    page = visitor(url + "/?ratio=2&rows=5000")
    expect(answer(page)).to_contain_text("Uncorrected")
    for _ in range(4):  # faster than the server answers
        slider(page, "Positive class weight").press("ArrowRight")
    page.wait_for_url("**positive_weight=4")
    on_page(page, "Split by class").click()
    page.wait_for_url("**split=true")
    go(page, "Decisions")
    expect(answer(page)).to_contain_text("forecast")
    expect(slider(page, "Positive class weight")).to_have_attribute("aria-valuetext", "4")
    go(page, "Overview")
    expect(on_page(page, "w = 4.")).to_be_visible()
    settle(page)
    other = visitor(page.url)
    expect(answer(other)).to_have_text(finding(rows=5000, ratio=2, positive_weight=4))
    expect(other.locator(".st-key-histograms")).to_contain_text("positives")
    slider(other, "Downsampling ratio").press("ArrowRight")
    other.wait_for_url("**ratio=3*")
    other.go_back()
    expect(slider(other, "Downsampling ratio")).to_have_attribute("aria-valuetext", "1 in 2")
    expect(answer(other)).to_have_text(finding(rows=5000, ratio=2, positive_weight=4))


def clicking_as_frames_are_asked_for(visitor, address, words):
    """The browser then sends both in one request, which runs only the fragment that makes frames."""
    page = visitor("about:blank")
    page.add_init_script(f"({CLICK_AS_FRAMES_ARE_ASKED_FOR})({words!r})")
    page.goto(address)
    return page


@pytest.mark.parametrize(
    ("link", "words", "shown"),
    [
        ("/tuning?data=risk", "If the sample is stored", "favouring the hard ones"),
        ("/?rows=5000", "Take it home", "A script that reproduces"),
        ("/lesson?step=2&guesses=2a", "Next", "3 of 10."),
    ],
)
def test_a_click_that_travels_with_a_request_for_frames_is_not_lost(visitor, url, link, words, shown):
    page = clicking_as_frames_are_asked_for(visitor, url + link, words)
    expect(on_page(page, shown).first).to_be_visible()


def test_a_download_that_travels_with_a_request_for_frames_is_sent(visitor, url):
    page = clicking_as_frames_are_asked_for(visitor, url + "/?rows=5000", "Download report")
    assert page.wait_for_event("download").suggested_filename == "ndsviz-report.html"


def test_a_warning_offers_its_remedy_in_one_click(visitor, url):
    page = visitor(url + "/?data=risk")
    page.get_by_role("button", name="Switch to").click()
    expect(page.locator(".slot-remark")).not_to_have_attribute("data-tone", "fault")
    expect(answer(page)).to_contain_text("Uncorrected")
    expect(answer(page)).not_to_contain_text("fault")


def test_the_first_move_after_a_restart_is_not_lost(visitor):
    with served() as first:
        page = visitor(first.url + "/?rows=5000&ratio=2")
        made_ahead(page, 60)
    port = int(first.url.rpartition(":")[2])
    with served(port=port):
        page.wait_for_selector('.stApp[data-test-connection-state="CONNECTED"]')
        page.wait_for_timeout(2000)
        slider(page, "Downsampling ratio").press("ArrowRight")
        page.wait_for_url("**ratio=3")
        expect(answer(page)).to_have_text(finding(rows=5000, ratio=3))
        expect(slider(page, "Downsampling ratio")).to_have_attribute("aria-valuetext", "1 in 3")


def test_on_a_phone_the_finding_is_uncovered_and_a_swipe_on_a_chart_scrolls(browser, url):
    page = browser.new_page(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True)
    page.goto(url + "/?rows=5000")
    expect(answer(page)).to_contain_text("Uncorrected")
    page.wait_for_selector(CHART)
    answer(page).tap(trial=True)
    chart = page.locator(".st-key-histograms")
    chart.scroll_into_view_if_needed()
    top, touch = chart.bounding_box()["y"], page.context.new_cdp_session(page)
    for kind, y in [("touchStart", 200), *(("touchMove", y) for y in range(190, 40, -15))]:
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 200, "y": top + y}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_timeout(300)
    assert chart.bounding_box()["y"] < top - 50
    page.close()


def ready(page, name):
    return page.locator(f".st-key-{name} .marks .ready").count()


def test_the_track_shows_which_stops_are_ready_and_the_ratio_comes_first(visitor, url):
    page = visitor("about:blank")
    page.add_init_script("""addEventListener("ndsviz-frames", () => {
      const keys = [...window.ndsvizFrames.keys()].map(key => key.split("|"));
      const ratios = new Set(keys.map(([, ratio]) => ratio));
      if (keys.some(([, , weight]) => weight !== "1")) window.ratiosFirst ??= ratios.size;
    })""")
    page.goto(url + "/?rows=5000&seed=5")
    made_ahead(page, 60)
    assert page.evaluate("window.ratiosFirst") == ready(page, "ratio") == 20
    page.evaluate(MUTE)
    slider(page, "Positive class weight").press("End")
    assert (ready(page, "positive_weight"), ready(page, "ratio")) == (20, 1)
