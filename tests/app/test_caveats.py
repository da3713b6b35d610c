"""In the dashboard and its report, a caveat is beside the number that it qualifies."""

import html

import pytest
from app_driver import frame, move, send, visit
from caveat_assertions import assert_caveat_is_beside_headline

from benchmarks.browser import CHART
from ndsviz import Settings
from ndsviz.present import decisions, report
from ndsviz.present.choices import Choices
from ndsviz.present.pages import PAGES
from ndsviz.present.pages.decisions import decided


@pytest.mark.parametrize(
    ("width", "height", "presenter"),
    [(1280, 720, False), (1280, 720, True), (390, 800, False)],
    ids=["laptop", "presenter", "phone"],
)
@pytest.mark.parametrize(
    ("link", "caveats"),
    [
        ("decisions?data=risk", ["do not plan on these figures", "example figures"]),
        ("?data=risk", ["the correction leaves it"]),
        ("compare?data=risk&rows=20000&penalty=l2&C=0.001", ["On the test rows"]),
        ("tuning?data=risk&rows=20000&penalty=l2&C=0.001", ["On the test rows"]),
    ],
    ids=["decisions", "overview", "compare", "tuning"],
)
def test_caveat_is_on_the_first_screen(visitor, url, link, caveats, width, height, presenter):
    page = visitor("about:blank")
    page.set_viewport_size({"width": width, "height": height})
    page.goto(f"{url}/{link}&presenter={presenter}")
    page.wait_for_selector(CHART)
    for text in caveats:
        assert_caveat_is_beside_headline(page, text)


def test_every_page_warns_of_target_leakage(customers):
    leaky_table = customers.assign(refunded=(customers.churn == "yes") & (customers.index % 2 == 0))
    app = send(visit("data", repeats=2), leaky_table)
    app.button(key="use_table").click().run()
    for name in PAGES:
        assert "“refunded” may give the outcome away" in frame(move(app, name))["leakage"]["text"], name


def test_first_page_of_the_report_has_every_decision_caveat():
    choices = Choices.of(Settings.of(rows=5000), miss_cost=5000, alarm_cost=15, repeats=2)
    expected_warnings = decisions.warnings(decided(choices))
    assert expected_warnings
    first_page = html.unescape(report.build(choices).partition('<section class="chapter">')[0])
    for warning in expected_warnings:
        assert warning in first_page
