"""The screen, its link and its downloads agree, whatever a visitor does."""

import pytest
from app_driver import answer as answer_of
from app_driver import enter, labelled, visit, words
from browser_driver import SlowLink, answer, download, made_ahead, settle, slider
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

import ndsviz
from benchmarks import walks
from benchmarks.browser import CHART, go, on_page, use_scores
from ndsviz import Settings
from ndsviz.app import typed
from ndsviz.app.link import Link
from ndsviz.errors import Problem, attempt
from ndsviz.present.decisions import about
from ndsviz.studies import drift


@pytest.mark.parametrize("seed", range(4))
def test_random_walks(browser, url, seed):
    walks.visit(browser, url, seed, walks=3)


def there_and_back(page, name, share=0.95):
    thumb = slider(page, name)
    box, start = thumb.bounding_box(), thumb.evaluate("each => each.value / each.max")
    for at, place in enumerate([start, share, start]):
        page.mouse.move(box["x"] + 9 + place * (box["width"] - 18), box["y"] + box["height"] / 2, steps=4)
        page.mouse.down() if at == 0 else page.wait_for_timeout(700)
    page.mouse.up()


def test_a_drag_that_pauses_and_returns_leaves_link_and_download_where_they_were(visitor, url):
    page = visitor(url + "/drift?data=clicks&seed=12")
    there_and_back(page, "C", 0.15)
    page.wait_for_url("**/drift?data=clicks&seed=12")
    table = download(page, page.get_by_role("button", name="as CSV")).path().read_text()
    assert table == drift.run(Settings.of(data="clicks", seed=12)).csv()


def test_after_a_nudge_and_back_reset_and_another_data_set_still_apply(visitor, url):
    page = visitor(url + "/?rows=5000&ratio=5")
    made_ahead(page, 20)
    there_and_back(page, "Downsampling ratio")
    page.get_by_role("button", name="More").click()
    page.get_by_test_id("stPopoverBody").get_by_role("button", name="Reset").click()
    expect(slider(page, "Downsampling ratio")).to_have_attribute("aria-valuetext", "equal classes")
    page.keyboard.press("Escape")
    there_and_back(page, "Prevalence")
    page.get_by_role("combobox", name="Data set").click()
    page.get_by_role("option", name="Ad clicks").click()
    expect(answer(page)).to_contain_text("ads to be clicked")
    on_page(page, "Split by class").click()  # the widgets hidden in More would now send their old values
    page.wait_for_url("**/?data=clicks&split=true")


def test_back_undoes_one_step_also_of_a_hidden_widget_and_of_the_menu(visitor, url):
    page = visitor(start := url + "/?data=risk&ratio=2")
    page.get_by_role("button", name="More").click()
    page.get_by_role("textbox", name="Seed").fill("7")
    page.keyboard.press("Enter")
    page.wait_for_url("**seed=7*")
    page.keyboard.press("Escape")
    go(page, "Decisions")
    expect(answer(page)).to_contain_text("forecast")
    page.go_back()
    page.wait_for_url("**/?data=risk&seed=7&ratio=2")
    page.go_back()
    page.wait_for_url(start)
    on_page(page, "Split by class").click()
    page.wait_for_url(start + "&split=true")


def test_moves_that_overtake_the_servers_answers_never_cut_the_connection(visitor, url):
    link = SlowLink(page := visitor("about:blank"))
    page.goto(url + "/?rows=2500&ratio=2")
    made_ahead(page, 60)
    link.hold()
    go(page, "Decisions")
    link.wait_for(b"forecast")
    go(page, "Overview")
    link.wait_for(b"Split by class")
    link.release()
    on_page(page, "Split by class").click()
    page.wait_for_url("**split=true")


def test_a_warning_that_appears_takes_no_boxs_focus_or_text(visitor, url):
    page = visitor(url + "/decisions")
    page.get_by_role("textbox", name="Cost of a miss").fill("5000")
    (alarm := page.get_by_role("textbox", name="Cost of a false alarm")).fill("15")
    expect(on_page(page, "Flagging everything costs")).to_be_visible()
    expect(alarm).to_be_focused()
    page.keyboard.type("0\n")
    expect(answer(page)).to_contain_text("costs 3.36 million more")


def test_on_a_phone_a_swipe_across_a_slider_moves_it_and_one_along_the_page_does_not(browser, url):
    with browser.new_page(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True) as page:
        page.goto(link := url + "/?rows=5000")
        page.wait_for_selector(CHART)
        thumb, touch = slider(page, "Prevalence"), page.context.new_cdp_session(page)

        def swipe(right, down):
            box = thumb.bounding_box()
            for step in range(12):
                point = {"x": box["x"] + 25 + right * step, "y": box["y"] + 12 + down * step}
                kind = "touchMove" if step else "touchStart"
                touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
                page.wait_for_timeout(30)
            touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
            settle(page)
            return thumb.bounding_box()["y"] - box["y"]

        assert swipe(1, -12) < -50
        assert thumb.get_attribute("aria-valuetext") == "10%" and page.url == link
        swipe(40, 0)
        page.wait_for_url("**prevalence=0.5")
        thumb.tap(position={"x": 3, "y": 12})
        page.wait_for_url("**prevalence=0.001")


@pytest.mark.parametrize(
    ("label", "text", "name", "value"),
    [
        ("Cost of a miss", "2,50", "miss_cost", "2.5"),
        ("Cost of a miss", "$ 1,250.50", "miss_cost", "1250.5"),
        ("Cases", "1e6", "volume", "1000000"),
        ("Cases", "250.000", "volume", "250000"),
        ("Threshold (%)", "12,125 %", "threshold", "12.125"),
    ],
)
def test_a_typed_figure_is_that_figure(label, text, name, value):
    app = enter(visit("decisions", rows=2500), label, text)
    assert app.query_params[name] == value and labelled(app, label).value == text


@pytest.mark.parametrize(
    ("text", "message"),
    [("5,000", "Type 5 or 5000"), ("-5", "must be a number from"), ("lots", "not a number"), ("", "needs a")],
)
def test_a_figure_that_cannot_be_taken_is_named_beside_its_box_and_changes_nothing(text, message):
    app = visit("decisions", rows=2500)
    before = answer_of(app)
    assert message in words(enter(app, "Cost of a miss", text)) and "still uses 100" in words(app)
    assert answer_of(app) == before and "miss_cost" not in app.query_params


def test_beta_takes_a_decimal_comma_and_is_refused_beside_its_box():
    assert enter(visit("scores"), "Share kept", "0,25").metric[0].value == "0.2"
    app = enter(visit("scores"), "Share kept", "10")
    assert "For 1 in 10, give 0.1" in words(app) and not app.metric


@given(st.integers(0, 10**12), st.integers(0, 4), st.booleans(), st.booleans())
def test_a_typed_figure_is_never_read_as_another(digits, decimals, grouped, european):
    value = digits / 10**decimals
    text = f"{value:{',' * grouped}.{decimals}f}".translate(str.maketrans(",.", ".,") if european else {})
    found = attempt(typed.figure, text)
    assert found == value or (isinstance(found, Problem) and text[-4:-3] in ",.")


def test_an_unknown_parameter_is_named_until_the_link_is_rid_of_it():
    app = visit(rows=2500, c=0.01)
    assert "ignored. There is no setting “c”. Did you mean “C”?" in app.warning[0].value
    assert not enter(app, "Seed", 1).warning and "c" not in app.query_params


def test_a_link_holds_all_that_a_later_choice_depends_on():
    nudged = Link({"data": "clicks"}).but(penalty="l2").but(penalty="l1")
    assert nudged == Link({"data": "clicks", "penalty": "l1"})
    assert nudged.but(data="gaussian").settings().penalty == "l1"
    assert Link({"data": "clicks"}).but(data="gaussian").settings().penalty == "l2"


def test_a_figure_that_is_typed_and_left_by_a_tap_on_a_link_is_kept(browser, url, tmp_path, scores):
    scores.to_csv(tmp_path / "s.csv", index=False)
    with browser.new_page(viewport={"width": 1280, "height": 720}, has_touch=True) as page:
        page.goto(url + "/decisions?rows=5000")
        page.get_by_role("textbox", name="Cost of a miss").fill("333")
        page.get_by_test_id("stTopNavLink").filter(has_text="Your scores").tap()
        page.wait_for_url("**/scores?*miss_cost=333")
        use_scores(page, tmp_path / "s.csv")
        page.wait_for_selector(CHART)
        page.get_by_role("textbox", name="Share kept").fill("0.1")
        page.get_by_role("link", name="See it in money").tap()
        events = about(ndsviz.correct(scores.score, kept=0.1).mean() * 100_000)
        expect(on_page(page, f"which forecasts {events} events")).to_be_visible()


def test_no_report_is_made_while_a_box_holds_a_figure_that_was_not_taken():
    app = enter(visit("decisions", rows=2500), "Cost of a miss", "1,250").button(key="report").click().run()
    assert "Nothing was downloaded, as the figure under “Cost of a miss”" in words(app)
    assert "ndsviz_save" not in [each.proto.component_name for each in app.get("bidi_component")]
