"""A value that the visitor chose stays, even if it equals a default that depends on another option."""

import shlex

import pytest
from browser_driver import download, settle
from playwright.sync_api import expect
from sklearn.dummy import DummyClassifier

from benchmarks.browser import CHART
from ndsviz.app import supplied
from ndsviz.app.link import Link
from ndsviz.app.supplying import table_and_model
from ndsviz.data.description import Description
from ndsviz.data.sources import SOURCES
from ndsviz.present import report
from ndsviz.present.choices import OPTIONS

RESET_WITH_DATA = {"data", "rows", "prevalence", "noise", "segment"}


def select_data_set(page, label, key):
    page.get_by_role("combobox", name="Data set").click()
    page.get_by_role("option", name=label).click()
    page.wait_for_url(f"**data={key}*")
    settle(page)


def type_value(page, label, text, commit_key):
    textbox = page.get_by_role("textbox", name=label)
    textbox.clear()
    textbox.press_sequentially(text)
    textbox.press(commit_key)
    settle(page)


def assert_typed_values_are_shown(page):
    expect(page.get_by_role("textbox", name="Cases")).to_have_value("50000")
    expect(page.get_by_role("textbox", name="Cost of a miss")).to_have_value("5000")
    expect(page.get_by_role("textbox", name="Cost of a false alarm")).to_have_value("20")


def test_typed_costs_survive_a_data_set_with_the_same_example(visitor, url):
    page = visitor(url + "/decisions?repeats=2")
    page.wait_for_selector(CHART)
    type_value(page, "Cases", "50000", "Enter")
    type_value(page, "Cost of a miss", "5000", "Enter")
    select_data_set(page, "Health survey", "health")
    report_html = download(page, page.get_by_role("button", name="Download report")).path().read_text()
    assert "--volume=50000" in report_html
    assert "--miss-cost=5000" in report_html
    page.reload()
    select_data_set(page, "Gaussian clusters", "gaussian")
    assert_typed_values_are_shown(page)


def test_retyping_the_displayed_default_makes_it_explicit(visitor, url):
    page = visitor(url + "/decisions?data=health")
    page.wait_for_selector(CHART)
    type_value(page, "Cases", "50000", "Enter")
    type_value(page, "Cost of a miss", "5000", "Tab")
    select_data_set(page, "Gaussian clusters", "gaussian")
    assert_typed_values_are_shown(page)

    page.get_by_role("button", name="More").click()
    page.get_by_test_id("stPopoverBody").get_by_role("button", name="Reset").click()
    page.wait_for_url("**/decisions?data=gaussian")
    expect(page.get_by_role("textbox", name="Cases")).to_have_value("100000")


@pytest.mark.parametrize("data", SOURCES)
def test_every_explicit_default_survives_every_data_set(data):
    defaults = Link({"data": data}).choices()
    for name in OPTIONS.keys() - RESET_WITH_DATA:
        link = Link({"data": data}).but(**{name: defaults.value(name)})
        for other_data in SOURCES:
            link = link.but(data=other_data)
            assert link.choices().value(name) == defaults.value(name), (name, other_data)


def test_explicit_cost_survives_a_change_of_source():
    link = Link({"data": "health"}).but(miss_cost=5000, volume=50_000).but(source="scores")
    stakes = link.choices().stakes
    assert (stakes.miss_cost, stakes.volume, stakes.priced) == (5000, 50_000, True)


def test_constant_default_is_omitted_from_the_link():
    assert Link({}).but(seed=7).but(seed=42).parameters == {"data": "gaussian"}


def test_model_choice_in_explore_survives_a_built_in_data_set(customers, monkeypatch):
    table, classifier = table_and_model(customers, "churn", DummyClassifier(), Description(), None, (), ())
    monkeypatch.setattr(supplied, "table", table)
    monkeypatch.setattr(supplied, "classifier", classifier)
    link = Link({}).but(model="logistic").but(data="gaussian").but(data="upload")
    assert link.settings(table).model == "logistic"
    assert link.but(model="own").but(data="gaussian").settings(table).model == "logistic"


def test_report_command_states_no_placeholder_costs():
    choices = Link({"source": "scores", "volume": "777"}).choices()
    arguments = shlex.split(report.command(choices))
    assert arguments == ["ndsviz", "report", "--data=gaussian", "--volume=777", "-o", "report.html"]
