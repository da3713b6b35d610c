"""The site in a real browser, opened from disk."""

import json
import os
import re
from urllib.parse import parse_qsl

import pytest
from browser_driver import slider
from firefox_driver import FIREFOX, firefox
from playwright.sync_api import expect

from benchmarks.browser import CHART, ROOT
from benchmarks.site import first_download
from ndsviz import Settings
from ndsviz.present import site
from ndsviz.present.choices import OPTIONS, Choices, among
from ndsviz.present.pages import PAGES
from ndsviz.present.pages.lesson import STEPS

TEXT = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
TEACHING = [(page or "overview", query) for page, query in re.findall(r"8501/(\w*)\?([^)]*)\)", TEXT)]
_CUT = """() => [...document.querySelectorAll(".js-plotly-plot")].flatMap(chart => {
  const box = chart.getBoundingClientRect();
  return [...chart.querySelectorAll("text")].filter(text => {
    const {left, right, width} = text.getBoundingClientRect();
    return width && text.textContent.trim() && (left < box.left - 5 || right > box.right + 5);
  }).map(text => text.textContent);
}).concat([...document.querySelectorAll(".ndsviz-table, html")]
  .filter(each => each.scrollWidth > each.clientWidth + 1).map(each => each.innerText.slice(0, 80)))"""


def answer(page):
    return page.locator("#screen .answer")


def shows(page, name, query, **settings):
    """Holds the sentence and every chart to those of the dashboard's page."""
    values = {option: OPTIONS[option].parse(option, text) for option, text in parse_qsl(query)}
    choices = Choices.of(
        Settings.of(**settings | among(values, Settings)), **{"repeats": 2 if settings else 10} | values
    )
    frame = json.loads(json.dumps(PAGES[name].frame(choices)))
    if name != "tuning":  # whose sentence has a timing in it
        expect(answer(page)).to_have_text(frame["answer"])
    page.wait_for_selector(CHART)
    for slot in (each.name for each in PAGES[name].slots if each.kind == "chart"):
        drawn = page.locator(f"#screen .st-key-{slot}").evaluate("chart => chart.data.map(({x, y}) => [x, y])")
        assert drawn == [[each["x"], each["y"]] for each in frame[slot]["data"]]


@pytest.mark.parametrize(
    ("name", "query"),
    [
        ("overview", "ratio=4.0&positive_weight=3&strategy=None"),
        ("overview", "ratio=1000&positive_weight=0.1&strategy=platt"),
        ("drift", "C=0.01&strategy=reweight"),
        ("compare", "ratio=1000&tolerance=0.5"),
        ("tuning", "tolerance=2"),
        ("decisions", "ratio=2&miss_cost=600&strategy=reweight"),
    ],
)
def test_a_link_opens_on_the_dashboards_picture(reader, name, query):
    page = reader(f"{site.file_of(name)}?{query}")
    shows(page, name, query, rows=5000)
    expect(page.locator("#ignored")).to_be_hidden()


@pytest.mark.parametrize(("name", "query"), TEACHING)
def test_the_links_of_the_demo_and_the_exercises_work(reader, name, query):
    page = reader(f"{site.file_of(name)}?{query}")
    page.wait_for_selector(CHART)
    expect(page.locator("#ignored")).to_be_hidden()
    if name != "lesson":
        shows(page, name, query, **{"rows": 5000} if query == "presenter=true" else {})


def test_the_exercises_find_their_answers_below_the_first_screen(reader):
    expect(reader("index.html?data=flights&strategy=reweight").locator("#below")).to_contain_text("By rain")
    expect(reader("tuning.html?data=risk").locator("#below")).to_contain_text("favouring the hard ones")
    expect(reader("decisions.html?miss_cost=5&alarm_cost=1").locator("#below")).to_contain_text("above 16.7%")


def test_the_sliders_move_together_and_the_link_back_and_the_menu_follow(reader):
    page = reader("index.html")
    for name, key in ("Downsampling ratio", "End"), ("Positive class weight", "Home"), ("Correction strategy", "Home"):
        slider(page, name).press(key)
        page.wait_for_timeout(100)
    assert page.url.endswith("?ratio=1000&positive_weight=0.1&strategy=none")
    shows(page, "overview", page.url.partition("?")[2], rows=5000)
    page.go_back()
    expect(slider(page, "Correction strategy")).to_have_attribute("aria-valuetext", "Prior correction")
    shows(page, "overview", "ratio=1000&positive_weight=0.1", rows=5000)
    page.get_by_role("link", name="Decisions").click()
    expect(slider(page, "Downsampling ratio")).to_have_attribute("aria-valuetext", "1 in 1,000")
    expect(page.locator("#ignored")).to_contain_text("“Positive class weight” is fixed at 1")


def test_an_example_is_never_swapped_for_other_data_without_a_word(reader):
    page = reader("index.html?data=flights&ratio=50")
    expect(answer(page)).to_contain_text("flights")
    page.get_by_role("button", name="Drop it").click()
    page.get_by_role("link", name="Compare").click()
    expect(page.locator("#ignored")).to_have_text(
        re.compile("ignored. “Data set” is fixed at gaussian on this page.Drop")
    )


def test_paper_gets_dark_labels_and_charts_of_its_own_width(reader):
    page = reader("index.html?theme=dark")
    page.wait_for_selector(CHART)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    layouts = page.locator("#screen .js-plotly-plot").evaluate_all(
        "all => all.map(({layout}) => [layout.font.color, layout.width])"
    )
    assert {colour for colour, _ in layouts} == {"rgb(29, 36, 48)"} and sum(width for _, width in layouts) <= 980


def test_a_cure_is_one_click_and_back_undoes_it(reader):
    page = reader("drift.html?data=clicks&<b>=1")
    expect(page.locator("#ignored")).to_contain_text("There is no setting “<b>”")
    page = reader("index.html?strategy=none")
    page.get_by_role("button", name="Switch to prior correction").click()
    expect(answer(page)).to_contain_text("Corrected")
    page.go_back()
    expect(answer(page)).not_to_contain_text("Corrected")


def test_the_sentence_and_sliders_work_before_plotly_has_come(browser, folder):
    page = browser.new_page()
    largest = max((folder / site.ASSETS).iterdir(), key=lambda each: each.stat().st_size)
    page.route(f"**/{largest.name}", lambda route: None)
    page.goto((folder / "index.html").as_uri(), wait_until="commit")
    expect(answer(page)).to_contain_text("Corrected")
    slider(page, "Correction strategy").press("Home")
    expect(answer(page)).to_have_text(re.compile(r"are\.$"))
    assert page.evaluate("window.Plotly") is None
    page.close()
    assert first_download(browser, folder / "index.html") < 1_700_000


def test_the_whole_lesson(reader):
    page = reader("lesson.html")
    for number, step in enumerate(STEPS, 1):
        expect(page.locator("h3:visible")).to_have_text(f"{number} of 10. {step.title}")
        expect(page.get_by_text(step.answer)).to_have_count(0)
        page.get_by_role("radio", name=step.guesses[0], exact=True).check()
        expect(page.get_by_role("status").first).to_have_text(f"{step.feedback(0)} {step.answer}")
        expect(page.locator("#screen > .text")).to_have_text(step.show(step.settings(step.reveal))[1])
        if number < len(STEPS):
            page.get_by_role("button", name="Next").click()
    again = reader(page.url)
    again.get_by_role("button", name="Back").click()
    expect(slider(again, "Correction")).to_have_attribute("aria-valuetext", "Reweighting")


def test_both_themes_reach_the_charts_and_presenter_mode_fits_a_projector(reader):
    page = reader("index.html", color_scheme="dark")
    page.wait_for_selector(CHART)
    paper = "() => document.querySelector('.js-plotly-plot').layout.paper_bgcolor"
    assert page.evaluate(paper) == "#11151c"
    page.get_by_role("button", name="Light or dark").click()
    page.wait_for_function(f"({paper})() === '#fff'")
    page.get_by_role("switch", name="Presenter mode").click()
    expect(page.locator("html")).to_have_css("font-size", "19px")
    box = page.locator(".st-key-histograms").bounding_box()
    assert box["y"] + box["height"] <= 720 and "presenter=true" in page.url


LINKS = [*site.PAGE_FILES, *(f"lesson.html?step={number}&stop={each.reveal}" for number, each in enumerate(STEPS, 1))]


@pytest.mark.parametrize("link", LINKS)
def test_on_a_phone_no_figure_is_cut(reader, link):
    page = reader(link, 390, 800, has_touch=True, is_mobile=True)
    page.wait_for_selector(CHART)
    page.wait_for_timeout(700)
    assert page.evaluate(_CUT) == []


@pytest.mark.parametrize("link", LINKS)
def test_embedded_it_is_only_the_sentence_caveats_sliders_and_charts_and_fills_its_frame(reader, link):
    page = reader(f"{link}{'&' if '?' in link else '?'}embed=true", 640, 360)
    page.wait_for_selector(CHART)
    hidden = page.locator("nav, footer, .slot-note, fieldset, .remark:is([data-tone=good], [data-tone=plain])")
    expect(hidden.and_(page.locator(":visible"))).to_have_count(0)
    for width, height in (640, 360), (1600, 900):
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_timeout(300)
        box = page.locator("#screen .charts").bounding_box()
        assert 0.95 * height < box["y"] + box["height"] <= height and box["height"] > height / 2
        assert box["width"] > 0.93 * width and page.evaluate(_CUT) == []


def test_a_deck_gets_its_keys_back(reader, folder, tmp_path):
    (tmp_path / "deck.html").write_text(f"""<iframe width=800 height=450 src="{folder.as_uri()}/index.html?embed=true">
      </iframe><script>heard = []; onkeydown = event => heard.push(event.key);
      onmessage = event => heard.push(JSON.parse(event.data).method)</script>""")
    page = reader((tmp_path / "deck.html").as_uri())
    frame, steps = page.frame_locator("iframe"), page.evaluate("history.length")
    slider(frame, "Downsampling ratio").click(position={"x": 3, "y": 8})
    expect(slider(frame, "Downsampling ratio")).to_have_attribute("aria-valuetext", "keep all")
    page.wait_for_timeout(200)
    page.keyboard.press("ArrowRight")
    slider(frame, "Downsampling ratio").press("ArrowRight")
    slider(frame, "Downsampling ratio").press("PageDown")
    page.wait_for_function("heard.length === 2")
    assert page.evaluate("[heard, history.length]") == [["ArrowRight", "next"], steps]
    expect(slider(frame, "Downsampling ratio")).to_have_attribute("aria-valuetext", "1 in 2")


@pytest.mark.skipif(not (FIREFOX or os.environ.get("CI")), reason="Firefox is not on the PATH")
def test_firefox_opens_it_from_disk_and_goes_back(folder, tmp_path):
    with firefox(FIREFOX, tmp_path) as tab:
        tab.in_tab("browsingContext.navigate", url=f"{folder.as_uri()}/index.html?strategy=none")
        tab.find(CHART)
        tab.click("button", "Switch to prior correction")
        tab.find("h3", "Corrected")
        tab.evaluate("history.back()")
        tab.until("document.querySelector('h3').textContent.endsWith('are.')")
        assert tab.evaluate("location.search") == "?strategy=none"
