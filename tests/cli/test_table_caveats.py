"""Every output on a table reports leaking and excluded columns."""

import html
import re

import pytest
from privacy_support import read_output
from sklearn.linear_model import LogisticRegression

import ndsviz
from ndsviz.present import site
from ndsviz.present.pages import lesson

LEAKAGE_WARNING = "“refunded” may give the outcome away"
EXCLUSION_NOTE = "“id” is left out"


@pytest.fixture
def table(customers):
    refunded = (customers.churn == "yes") & (customers.id % 3 == 0)
    return customers[["id", "share", "churn"]].assign(refunded=refunded.astype(int))


@pytest.fixture
def data_options(table, tmp_path):
    table.to_csv(tmp_path / "rows.csv", index=False)
    return ["--data", tmp_path / "rows.csv", "--target=churn"]


def assert_has_caveats(text):
    text = " ".join(html.unescape(text).split())
    assert LEAKAGE_WARNING in text
    assert EXCLUSION_NOTE in text


@pytest.mark.parametrize("name", ["tune", "drift"])
def test_study_has_the_caveats_of_run(command, data_options, tmp_path, name):
    expected = command("run", *data_options, "--json")
    result = command(name, *data_options, "--json", "-o", tmp_path / "result.html")
    assert result["notes"] == expected["notes"]
    assert expected["warnings"][0] in result["warnings"]
    assert_has_caveats((tmp_path / "result.html").read_text("utf-8"))
    assert_has_caveats(command(name, *data_options))


def test_report_has_the_caveats(command, data_options, tmp_path):
    assert_has_caveats(command("report", *data_options, "--repeats=2", "-o", tmp_path / "report.html"))
    assert_has_caveats((tmp_path / "report.html").read_text("utf-8"))


def test_every_site_page_has_the_caveats(command, data_options, tmp_path, monkeypatch):
    monkeypatch.setattr(site, "BUDGETS", dict.fromkeys(site.BUDGETS, 0))
    monkeypatch.setattr(site, "EXAMPLES", ())
    monkeypatch.setattr(lesson, "STEPS", lesson.STEPS[1:2])
    assert_has_caveats(command("site", *data_options, "--repeats=2", "-o", tmp_path / "site"))
    for page in site.BUDGETS:
        text = read_output(tmp_path / "site" / site.file_of(page))
        frame_scripts = re.findall(r"[0-9a-f]{20}\.js", text)
        assert_has_caveats(
            text + "".join(read_output(tmp_path / "site" / site.ASSETS / name) for name in frame_scripts)
        )


@pytest.mark.parametrize("study", [ndsviz.compare, ndsviz.tune, ndsviz.drift])
def test_library_warns_of_leakage_in_a_data_frame(table, study):
    result = study(LogisticRegression(), table[["share", "refunded"]], table.churn, random_state=0)
    assert LEAKAGE_WARNING in result.warnings[0]
    assert LEAKAGE_WARNING in repr(result)
    assert LEAKAGE_WARNING in result.to_html()
