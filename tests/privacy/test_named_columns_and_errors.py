"""Columns that the user names in a table, and levels that a model's error quotes."""

import pytest
from app_driver import enter, move, send, visit
from privacy_support import find_level_numbers, make_scores
from sklearn.compose import make_column_transformer
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import ndsviz
from ndsviz.data.table import Roles, Table
from ndsviz.files.dataframes import frame_of


def test_kept_column_is_listed_in_segments():
    table = Table(frame_of(make_scores(0, row_count=3_000)), Roles("y", keep=("Handled By",)))
    grouping = table.dataset(0).cuts()[0].parts[0]
    assert find_level_numbers(" ".join(map(grouping.get_label, range(60)))) == set(range(60))


def test_form_field_lists_a_column():
    app = send(visit("data"), make_scores(0, row_count=3_000))
    assert any("numbered for privacy" in caption.value for caption in app.caption)
    app = enter(app, "List the levels of", ["handled_by"])
    assert not any("numbered for privacy" in caption.value for caption in app.caption)


def test_pages_explain_numbered_levels():
    app = send(visit("data"), make_scores(0, row_count=3_000))
    app.button(key="use_table").click().run()
    assert any("numbered for privacy" in caption.value for caption in move(app, "drift").caption)


def test_model_error_names_no_level():
    """A small sample lacks some levels, and the encoder's error then quotes them."""
    table = make_scores(0, level_count=100, row_count=3_000)
    encoder = make_column_transformer((OneHotEncoder(), ["handled_by"]), remainder="passthrough")
    model = make_pipeline(encoder, LogisticRegression())
    with pytest.warns(FitFailedWarning):
        result = ndsviz.drift(model, table.drop(columns="y"), table.y, ratios=[1, 200], repeats=1, random_state=0)
    assert "unknown categories ['(level " in result.warnings[0]
    assert not find_level_numbers(result.to_html())
