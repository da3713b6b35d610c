"""The main paths in a real browser."""

import json
import subprocess
import sys
import zipfile

import psutil
import pytest
from browser_driver import answer, download, settle, slider
from playwright.sync_api import expect

from benchmarks.browser import CHART, ROOT, go, on_page, served, upload, use_scores
from ndsviz import Settings
from ndsviz.present.pages import overview
from ndsviz.present.pages.lesson import STEPS
from ndsviz.studies import experiment


def test_a_deep_link_works_as_a_fresh_servers_first_request(visitor):
    with served([sys.executable, "-m", "streamlit", "run", "app.py"], ROOT) as server:
        page = visitor(server.url + "/drift?data=clicks&C=2")
        expect(answer(page)).to_contain_text("the slopes")
        expect(page.get_by_test_id("stTopNavLink")).to_have_count(8)
        assert page.url.endswith("/drift?data=clicks&C=2")


def test_an_upload_is_one_visitors_and_its_text_stays_text(visitor, url, customers, tmp_path):
    name = "![x](http://a.invalid/x.png) :smile: <b>$y$</b> a -> b -- c"
    customers.rename(columns={"churn": name, "share": "<a href='//a.invalid'>z</a>"}).to_csv(
        tmp_path / "t.csv", sep=";", index=False
    )
    page = visitor(url + "/data")
    upload(page, tmp_path / "t.csv")
    expect(page.get_by_test_id("stAlert")).to_contain_text("2,000 rows")
    assert name in page.get_by_test_id("stAlert").inner_text().replace("\u2060", "")
    page.get_by_role("button", name="Use this table").click()
    page.wait_for_selector(CHART)
    go(page, "Drift")
    expect(answer(page)).to_contain_text("the slopes")
    expect(page.locator(".st-key-coefficients")).to_contain_text("<a href=")
    assert not page.get_by_test_id("stMain").locator("a:not(.modebar-btn), img").count()
    assert page.url.endswith("/drift?data=upload")
    assert "odds_ratio" in download(page, page.get_by_role("button", name="odds ratios")).path().read_text()
    assert download(page, page.get_by_role("button", name="as CSV")).path().read_text().startswith("strategy,ratio")
    other = visitor(page.url)
    expect(on_page(other, "never carries the file")).to_be_visible()
    assert not other.locator(CHART).count()


def test_scores_come_back_with_one_more_column(visitor, url, tmp_path):
    (tmp_path / "s.csv").write_text("id,score\n007,0.75\n008,0\n")
    page = visitor(url + "/scores")
    use_scores(page, tmp_path / "s.csv")
    lines = download(page, page.get_by_role("button", name="corrected file")).path().read_text().split()
    assert (lines[0], lines[1][:14], lines[2]) == ("id,score,score_corrected", "007,0.75,0.375", "008,0,0")


def test_hard_negatives_are_worked_out_when_their_fold_is_opened(visitor, url):
    page = visitor(url + "/tuning?data=risk")
    expect(answer(page)).to_contain_text("Keep 1 negative in")
    settle(page)
    assert not page.get_by_text("favouring the hard ones").count()
    on_page(page, "If the sample is stored").click()
    expect(on_page(page, "favouring the hard ones")).to_be_visible()


def test_the_whole_lesson(visitor, url):
    page = visitor(url + "/lesson")
    for number, step in enumerate(STEPS, 1):
        expect(answer(page)).to_have_text(f"{number} of 10. {step.title}")
        settle(page)
        assert f"step={number}" in page.url or number == 1
        expect(page.get_by_text(step.answer)).to_have_count(0)
        page.get_by_test_id("stRadio").get_by_text(step.guesses[step.right], exact=True).click()
        expect(on_page(page, step.answer)).to_be_visible()
        expect(on_page(page, step.show(step.settings(step.reveal))[1])).to_be_visible()
        expect(page.locator(CHART).first).to_be_visible()
        settle(page)
        if number < len(STEPS):
            page.get_by_role("button", name="Next").click()
    page.get_by_role("link", name="Open in the dashboard").click()
    expect(answer(page)).to_contain_text("logistic regression")
    assert "/compare?" in page.url and "sampler=hard" in page.url
    go(page, "Lesson")
    expect(answer(page)).to_contain_text("10 of 10")
    page.get_by_role("button", name="Back").click()
    expect(slider(page, "Correction")).to_have_attribute("aria-valuetext", "Reweighting")  # as its answer is showing


def test_the_report_opens_on_its_own_ratio_and_slides_with_the_network_blocked(visitor, url, tmp_path):
    page = visitor(url + "/?rows=5000&ratio=30")
    expect(answer(page)).to_contain_text("of every 1,000")
    finding = answer(page).inner_text()
    download(page, page.get_by_role("button", name="Download report")).save_as(tmp_path / "report.html")
    reader, trouble = visitor("about:blank"), []
    reader.context.set_offline(True)
    reader.on("request", lambda request: request.url.startswith("file:") or trouble.append(request.url))
    reader.on("pageerror", lambda error: trouble.append(error))
    reader.goto((tmp_path / "report.html").as_uri())
    expect(reader.locator("h1")).to_have_text(finding)
    expect(answer(reader)).to_have_text(finding)
    expect(slider(reader, "Downsampling ratio")).to_have_attribute("aria-valuetext", "1 in 30")
    expect(reader.locator(".js-plotly-plot")).to_have_count(16)
    slider(reader, "Downsampling ratio").press("Home")
    expect(answer(reader)).to_have_text(
        overview.finding(unsampled := Settings.of(rows=5000, ratio=1), experiment.run(unsampled))
    )
    assert not trouble


@pytest.mark.parametrize(("image", "start"), [("png", b"\x89PNG"), ("svg", b"<svg")])
def test_charts_save_as_images(visitor, url, image, start):
    page = visitor(f"{url}/decisions?image={image}")
    page.wait_for_selector(CHART)
    page.locator(".js-plotly-plot").hover()
    assert download(page, page.locator(".modebar-btn").first).path().read_bytes().startswith(start)


@pytest.mark.parametrize("path", ["", "drift", "compare", "decisions", "lesson"])
def test_nothing_spills_over_at_phone_width(visitor, url, path):
    page = visitor("about:blank")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{url}/{path}?rows=10000")
    page.wait_for_selector(CHART)
    settle(page)
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
    assert page.get_by_role("figure").first.get_attribute("aria-label")


def test_the_wheel_runs_outside_the_checkout(visitor, tmp_path, monkeypatch):

    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))

    def python(*words):
        return subprocess.run([sys.executable, *words], cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    assert str(tmp_path) in python("-c", "from ndsviz.app.home import HOME; print(HOME)")
    assert json.loads(python("-m", "ndsviz", "run", "--data=health", "--json"))["positives"] == 302
    assert "Wrote" in python("-m", "ndsviz", "report", "--data=clicks", "-o", "report.html")
    with served(folder=tmp_path) as server:
        page = visitor(server.url + "/lesson")
        expect(page.get_by_role("button", name="Next")).to_have_css("background-color", "rgb(31, 111, 203)")
        listening = {each.laddr.ip for each in psutil.Process(server.pid).net_connections() if each.status == "LISTEN"}
        assert listening == {"127.0.0.1"}
