"""With Decisions on "Your scores", a downloaded report has the figures of those scores."""

import html

import pytest
from app_driver import move, send, visit, words
from browser_driver import answer, download, settle
from playwright.sync_api import expect

from benchmarks.browser import CHART, go, use_scores


def download_report(page):
    report_file = download(page, page.get_by_role("button", name="Download report"))
    return html.unescape(report_file.path().read_text(encoding="utf-8"))


def test_reports_price_the_scores_that_decisions_shows(visitor, url, scores, tmp_path):
    scores.to_csv(tmp_path / "scores.csv", index=False)
    page = visitor(url + "/decisions?rows=2500&repeats=2&miss_cost=100")
    expect(answer(page)).to_contain_text("forecast")
    experiment_headline = answer(page).inner_text()
    go(page, "Your scores")
    use_scores(page, tmp_path / "scores.csv")
    page.get_by_role("link", name="See it in money").click()
    expect(answer(page)).to_contain_text("Deciding on")
    scores_headline = answer(page).inner_text()
    assert scores_headline != experiment_headline

    # The typed cost equals the fraud example's, and still counts as entered.
    assert scores_headline in download_report(page)

    go(page, "Overview")
    expect(answer(page)).to_contain_text("of every 1,000")
    page.wait_for_selector(CHART)
    settle(page)
    report_html = download_report(page)
    assert report_html.count(scores_headline) == 2
    assert "What it costs on your scores" in report_html
    assert experiment_headline not in report_html


@pytest.mark.parametrize(("has_upload", "reason"), [(False, "no file is loaded"), (True, "Say how the model")])
def test_report_is_refused_without_usable_scores(has_upload, reason, scores):
    app = visit("scores", source="scores", rows=2500)
    if has_upload:
        send(app, scores)
    move(app, "overview").button(key="report").click().run()
    assert "Nothing was downloaded" in words(app)
    assert reason in words(app)
    assert "ndsviz_save" not in [component.proto.component_name for component in app.get("bidi_component")]
