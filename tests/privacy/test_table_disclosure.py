"""Which levels the reports and the site of a table name."""

import re

import numpy as np
import pandas as pd
import pytest
from privacy_support import find_level_numbers, format_level, make_scores, read_output
from pytest import approx
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import ndsviz
from ndsviz.data.privacy import LevelPrivacy, rank_features
from ndsviz.data.table import Roles, Table
from ndsviz.files.dataframes import frame_of
from ndsviz.present import site
from ndsviz.present.pages import lesson
from ndsviz.studies import experiment


def make_table(seed=3):
    """Return 24 levels, of which one separates the classes; a redundant copy of them; and 5 people."""
    table = make_scores(seed, level_count=24, row_count=4_000, shifted=[17])
    table = table[(table.handled_by != format_level(5)) | (table.y == 0)].head(3_500)
    table["desk"] = table.handled_by.str.replace("Agent", "Desk")
    table["manager"] = [format_level(100 + index % 5) for index in range(len(table))]
    return table


@pytest.fixture
def table_path(tmp_path):
    make_table().to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "rows.csv"


@pytest.fixture
def small_site(monkeypatch):
    monkeypatch.setattr(site, "BUDGETS", dict.fromkeys(site.BUDGETS, 0))
    monkeypatch.setattr(site, "EXAMPLES", ())
    monkeypatch.setattr(lesson, "STEPS", lesson.STEPS[1:2])


@pytest.mark.parametrize("name", ["report", "site", "drift", "tune"])
def test_command_output_names_no_level(command, table_path, tmp_path, small_site, name):
    options = [] if name == "tune" else ["--repeats=2", "--ratios=1,5"]
    command(name, "--data", table_path, "--target=y", *options, "-o", tmp_path / "output")
    text = read_output(tmp_path / "output")
    assert not find_level_numbers(text)
    assert name == "tune" or "handled_by = (level " in text


def test_python_site_lists_only_the_kept_column(tmp_path, small_site):
    ndsviz.site(make_table(1), "y", tmp_path, keep="manager", settings={"repeats": 2, "ratios": "1,5"})
    assert find_level_numbers(read_output(tmp_path)) == set(range(100, 105))


@pytest.mark.parametrize("study", [ndsviz.compare, ndsviz.tune, ndsviz.drift])
def test_library_result_names_no_level(study):
    table = make_table(2)
    model = make_pipeline(make_column_transformer(("passthrough", ["p"])), LogisticRegression())
    result = study(model, table.drop(columns="y"), table.y, random_state=0)
    assert not find_level_numbers(result.to_html() + result._repr_html_())


def test_level_that_fails_by_sampling_noise_is_not_named():
    settings = ndsviz.Settings.of(Table(frame_of(make_scores(0)), Roles("y")), ratio=200, strategy="reweight")
    segments = experiment.judged(settings).segments.all
    assert any(segment.off and segment.differs for segment in segments if segment.column == "handled_by")
    assert not find_level_numbers(" ".join(segment.level for segment in segments))


def test_json_has_the_real_names_with_the_same_estimates(command, table_path):
    arguments = ["--data", table_path, "--target=y", "--drop=desk", "--json"]
    kept = ["--keep=handled_by", "--keep=manager"]
    assert command("run", *arguments)["strategies"] == command("run", *arguments, *kept)["strategies"]

    arguments += ["--repeats=1", "--ratios=1,2"]
    numbered = command("drift", *arguments)
    listed = command("drift", *arguments, *kept)
    assert numbered["table"] == listed["table"]
    estimates = [
        {(row["ratio"], row["strategy"], row["feature"]): row["estimate"] for row in result["coefficients"]}
        for result in (numbered, listed)
    ]
    assert len(estimates[0]) > 100
    assert estimates[0] == approx(estimates[1], abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_number_is_the_same_in_coefficients_odds_ratios_and_segments(seed):
    rows = make_scores(seed, level_count=30, row_count=6_000)
    rows.loc[::50, "handled_by"] = None
    table = Table(frame_of(rows), Roles("y"))
    pseudonyms = table.privacy.get_pseudonyms("handled_by")

    whole = table.whole()
    for index, name in enumerate(whole.names[1:-1], 1):
        level = pseudonyms[name.removeprefix("handled_by = ")]
        assert np.array_equal(whole.rows.x[:, index] == 1, rows.handled_by == level)
    numbers = [int(number) for number in re.findall(r"level (\d+)", " ".join(whole.names))]
    assert numbers == sorted(numbers)

    dataset = table.dataset(seed)
    grouping = dataset.cuts()[0].parts[0]
    assert {grouping.get_label(code): grouping.levels[code] for code in range(30)} == pseudonyms
    for index, name in enumerate(dataset.names[1:-1], 1):
        code = grouping.levels.index(pseudonyms[name.removeprefix("handled_by = ")])
        assert np.array_equal(dataset.test.x[:, index] == 1, grouping.codes == code)


def test_tied_pseudonyms_are_ranked_by_label():
    names = ["z", "a", "x = (level 3)", "x = (level 1)", "x = (level 2)"]
    assert rank_features(names, np.array([0, 0, 0, 0, 1.0])).tolist() == [4, 0, 1, 3, 2]


def test_redact_message_replaces_whole_unlisted_levels():
    frame = frame_of(pd.DataFrame({"customer": ["Agent 1", "Agent 17", "Agent\t2"], "plan": ["a", "b", "basic"]}))
    privacy = LevelPrivacy(frame)
    labels = {level: pseudonym for pseudonym, level in privacy.get_pseudonyms("customer").items()}
    levels = ["Agent 17", "Agent\t2", "basic"]
    expected = [labels.get(level, level) for level in levels]
    assert privacy.redact_message(f"Unknown categories {levels}") == f"Unknown categories {expected}"
