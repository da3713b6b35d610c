"""The main path in Debian's Firefox."""

import os
import time

import pytest
from firefox_driver import FIREFOX, firefox

from benchmarks.browser import CHART
from ndsviz import Settings
from ndsviz.present.pages import overview
from ndsviz.studies import experiment


def finding(ratio):
    return overview.finding(settings := Settings.of(rows=5000, ratio=ratio), experiment.run(settings))


@pytest.mark.skipif(not (FIREFOX or os.environ.get("CI")), reason="Firefox is not on the PATH")
def test_drag_link_back_upload_typing_and_download(url, customers, tmp_path):
    with firefox(FIREFOX, tmp_path) as tab:
        tab.in_tab("browsingContext.navigate", url=url + "/?rows=5000&ratio=1")
        tab.until("document.querySelectorAll('.st-key-ratio .ready').length === 20")
        slider, thumb, seen = tab.find(".st-key-ratio input"), "document.querySelector('.st-key-ratio input')", {}
        reach = tab.evaluate(f"{thumb}.offsetWidth") / 2 - 8
        for step in range(-20, 21):
            tab.mouse(slider, round(reach * step / 20), *{-20: ["Down"], 20: ["Up"]}.get(step, []))
            seen[tab.evaluate(f"{thumb}.ariaValueText")] = tab.evaluate("document.querySelector('h3').textContent")
        assert [seen[f"1 in {ratio}"] for ratio in (2, 10, 100)] == [finding(ratio) for ratio in (2, 10, 100)]
        tab.until("location.search.endsWith('ratio=1000')")
        tab.evaluate("history.back()")
        tab.find("h3", finding(1))

        tab.click("a", "Your data")
        customers.to_csv(table := tmp_path / "table.csv", index=False)
        tab.in_tab("input.setFiles", element=tab.find("input[type=file]"), files=[str(table)])
        tab.find("[data-testid=stDataFrame]")
        tab.find(".stApp[data-test-script-state=notRunning] button", "Use this table")
        tab.evaluate("document.querySelector('.st-key-use_table button').click()")
        tab.find(CHART)
        tab.click("a", "Decisions")
        tab.find(f".st-key-costs{CHART}")
        tab.click("input[aria-label='Cost of a miss']")
        tab.type(",5")
        tab.click("button", "Download report")
        report, deadline = tmp_path / "ndsviz-report.html", time.monotonic() + 60
        while not (report.exists() and report.read_bytes().endswith(b"</html>")) and time.monotonic() < deadline:
            time.sleep(0.1)
    assert "cost of a miss 100.5" in report.read_text(encoding="utf-8")
