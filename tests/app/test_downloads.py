"""A download is what the screen shows, and belongs to its visitor."""

import re

import pandas as pd
import pytest
from browser_driver import SlowLink, download, settle
from playwright.sync_api import expect
from pytest import approx

from benchmarks.browser import CHART, on_page, upload, use_scores


def test_a_beta_that_was_typed_but_not_entered_is_the_one_used(visitor, url, tmp_path):
    (tmp_path / "model_v1.2.csv").write_text("id,score\n1,0.5\n2,0.9\n")
    page = visitor(url + "/scores")
    upload(page, tmp_path / "model_v1.2.csv")
    expect(on_page(page, "2 rows and 2 columns")).to_be_visible()
    for beta in (0.2, 0.05, 0.5):
        page.get_by_role("textbox", name="Share kept").fill(str(beta))
        file = download(page, page.get_by_role("button", name="corrected file"))
        assert pd.read_csv(file.path()).score_corrected[0] == approx(beta / (1 + beta))
        assert file.suggested_filename == f"model_v1.2_corrected_beta_{beta}_weight_1.csv"


def test_a_cost_that_was_typed_but_not_entered_is_in_the_report(visitor, url):
    page = visitor(url + "/decisions?rows=2500")
    page.wait_for_selector(CHART)
    page.get_by_role("textbox", name="Cost of a miss").fill("777")
    assert "cost of a miss 777" in download(page, page.get_by_role("button", name="Download report")).path().read_text()


def test_two_visitors_get_their_own_large_files_from_no_address(visitor, url, tmp_path):
    pages = []
    for secret in ("alice", "bobby"):
        rows = [f"{secret if at == 30_000 else 'other'},0.3" for at in range(100_000)]
        (tmp_path / "s.csv").write_text("\n".join(["name,score", *rows]))
        pages.append(visitor(url + "/scores"))
        use_scores(pages[-1], tmp_path / "s.csv")
    for page, secret in zip(pages, ("alice", "bobby"), strict=True):
        file = download(page, page.get_by_role("button", name="corrected file"))
        assert set(pd.read_csv(file.path()).name) == {"other", secret}
        assert file.url.startswith("blob:")


def test_a_button_removes_a_file_its_results_and_its_error(visitor, url, tmp_path):
    page = visitor(url + "/scores")
    for content, shown in (b"score\n0.5\n0.2\n", "2 rows and 1 column"), (b"\x89PNG\0\0", "could not be read"):
        (path := tmp_path / f"{len(content)}.csv").write_bytes(content)
        upload(page, path)
        expect(on_page(page, shown)).to_be_visible()
        settle(page)
        page.get_by_role("button", name=re.compile("Remove the file|Dismiss")).click()
        expect(on_page(page, "Its real probability")).to_be_visible()
        expect(page.get_by_text(shown)).to_have_count(0)


def test_a_download_says_that_it_is_under_way_until_it_has_arrived(visitor, url):
    page = visitor(url + "/?seed=77")
    page.wait_for_selector(CHART)
    page.evaluate("""() => new MutationObserver(() => {  // polling could miss a note that stands for a moment
      window.noted ||= document.querySelector(".st-key-notices")?.innerText.includes("Preparing and sending");
    }).observe(document.body, {childList: true, subtree: true})""")
    with page.expect_download():
        page.get_by_role("button", name="Download report").click()
    assert page.evaluate("window.noted")
    expect(page.get_by_text("Preparing and sending")).to_have_count(0)


@pytest.mark.parametrize("slow", [False, True])
def test_a_move_while_a_file_is_on_its_way_neither_loses_nor_doubles_it(visitor, url, slow):
    page, files = visitor("about:blank"), []
    link = SlowLink(page)
    page.on("download", lambda file: files.append(file))
    page.goto(url + "/decisions?rows=2500")
    page.wait_for_selector(CHART)
    settle(page)
    if slow:
        link.hold()
    with page.expect_download():
        page.get_by_role("button", name="Download report").click()
        if slow:
            link.wait_for(b"</html>")
        page.get_by_role("textbox", name="Cost of a miss").fill("777")
        page.keyboard.press("Enter")
        if slow:
            link.wait_for(b"miss_cost=777")
            link.release()
    page.wait_for_url("**miss_cost=777")
    page.wait_for_timeout(3000)
    assert len(files) == 1
