"""Copies of a row stay on one side of every split, and rows that are equal by chance do not."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from populations import compute_level, make_population
from pytest import approx
from scipy import sparse
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

import ndsviz
from ndsviz.engine.duplicates import find_copy_groups, hash_rows
from ndsviz.errors import Problem

X, Y, _ = make_population(0, 3_000, intercept=-3)
TEST = make_population(1, 10_000, intercept=-3)
FOREST = RandomForestClassifier(15, random_state=0)


def draw_oversampled_indices(positive_count):
    """Return shuffled row indices, in which positives are drawn with replacement up to `positive_count`."""
    rng = np.random.default_rng(0)
    copies = rng.choice(np.flatnonzero(Y), positive_count - Y.sum())
    return rng.permutation(np.r_[np.arange(len(Y)), copies])


def compute_kept(indices):
    """Return the β that undoes the oversampling in `indices`."""
    return (Y.sum() / Y[indices].sum()) / ((Y == 0).sum() / (Y[indices] == 0).sum())


def find_groups(x, y):
    return find_copy_groups(partial(hash_rows, x), y == 1)


@pytest.mark.parametrize(
    "convert",
    [
        np.asarray,
        sparse.csr_array,
        pl.DataFrame,
        lambda x: pd.DataFrame(x).assign(text="a", missing=np.nan, day=pd.Timestamp("2024-01-01", tz="UTC")),
        lambda x: x.astype(object),
        lambda x: x.tolist(),
        lambda x: [f"document {row}" for row in x],
    ],
)
def test_groups_are_the_original_rows_in_every_container(convert):
    indices = draw_oversampled_indices(1_000)
    assert np.array_equal(find_groups(convert(X[indices]), Y[indices]), pd.factorize(indices)[0])


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int8])
def test_distinct_rows_of_small_integers_have_distinct_hashes(dtype):
    x = np.random.default_rng(0).integers(-1, 2, (100_000, 12)).astype(dtype)
    assert len(np.unique(hash_rows(x, np.arange(len(x))))) == len(np.unique(x, axis=0))


@pytest.mark.parametrize("feature_count", [1, 4, 8, 12, 16])
@pytest.mark.parametrize("intercept", [-4, -1, 2])
def test_binary_features_are_not_taken_for_copies(feature_count, intercept):
    rng = np.random.default_rng(feature_count)
    flags = rng.integers(0, 2, (6_000, feature_count))
    y = rng.binomial(1, expit(intercept + (flags - 0.5) @ rng.normal(scale=0.7, size=feature_count)))
    assert find_groups(flags, y) is None


def test_category_that_determines_the_label_is_not_taken_for_copies():
    store = np.random.default_rng(0).integers(0, 100, 5_000)
    assert find_groups(store[:, None], store < 15) is None


@pytest.mark.parametrize(
    "indices", [draw_oversampled_indices(600), draw_oversampled_indices(2_800), np.arange(len(Y)).repeat(3)], ids=len
)
def test_auc_is_that_on_new_rows(indices):
    expected = roc_auc_score(TEST.y, FOREST.fit(X[indices], Y[indices]).predict_proba(TEST.X)[:, 1])
    result = ndsviz.compare(FOREST, X[indices], Y[indices], ratio=1, kept=compute_kept(indices), random_state=0)
    assert result.frame().set_index("strategy").loc["none", "auc"] == approx(expected, abs=0.08)


def test_command_finds_copies_that_have_their_own_ids(command, tmp_path):
    indices = draw_oversampled_indices(2_000)
    table = pd.DataFrame(X[indices]).add_prefix("x").assign(id=range(len(indices)), y=Y[indices])
    table.to_csv(tmp_path / "rows.csv", index=False)
    arguments = ["run", "--data", tmp_path / "rows.csv", "--model=forest", "--trees=10", "--min-leaf=1", "--json"]
    assert f"give --true-rate {Y.mean():.3g}" in command(*arguments, fails=True)
    result = command(*arguments, f"--true-rate={Y.mean()}")
    assert result["strategies"]["none"]["auc"] < 0.85
    assert f"{len(indices) - len(Y):,} rows are copies" in " ".join(result["warnings"])


@pytest.mark.parametrize("has_time", [False, True])
@pytest.mark.parametrize("positive_count", [600, (Y == 0).sum()])
def test_oversampled_table_is_refused_until_its_rate_is_stated(positive_count, has_time):
    indices = draw_oversampled_indices(positive_count)
    roles = {"time": indices} if has_time else {}
    with pytest.raises(Problem, match=f"looks oversampled.* kept={compute_kept(indices):.3g}"):
        ndsviz.DownsampledClassifier().fit(X[indices], Y[indices], **roles)
    with pytest.raises(Problem, match="looks oversampled"):
        ndsviz.tune(LogisticRegression(), X[indices], Y[indices], **roles)
    model = ndsviz.DownsampledClassifier(kept=compute_kept(indices), random_state=0)
    assert compute_level(model.fit(X[indices], Y[indices], **roles), TEST) == approx(1, abs=0.25)


def test_named_groups_declare_the_repeats_real():
    indices = draw_oversampled_indices(600)
    model = ndsviz.DownsampledClassifier(ratio=1, random_state=0).fit(X[indices], Y[indices], groups=indices)
    assert model.predict_proba(X[indices])[:, 1].mean() == approx(Y[indices].mean(), rel=0.15)


def test_copies_do_not_narrow_the_intervals_of_odds_ratios():
    errors = []
    for repeat_count in (1, 3):
        rows = {"X": X.repeat(repeat_count, axis=0), "y": Y.repeat(repeat_count)}
        result = ndsviz.drift(LogisticRegression(), **rows, ratios=[1], repeats=1, random_state=0)
        errors.append([row["standard_error"] for row in result.coefficients if row["strategy"] == "reweight"])
    assert errors[1] == approx(errors[0], rel=0.01)


def test_estimator_does_not_calibrate_on_copies():
    model = ndsviz.DownsampledClassifier(FOREST, ratio=2, random_state=0).fit(X.repeat(4, axis=0), Y.repeat(4))
    assert log_loss(TEST.y, model.predict_proba(TEST.X)) < log_loss(TEST.y, np.full(len(TEST.y), Y.mean()))


@pytest.mark.parametrize("seed", range(6))
def test_two_by_two_table_gives_the_closed_form(seed):
    cells = np.random.default_rng(seed).integers([20, 60, 40, 900], [60, 200, 100, 2_000])
    exposure = pd.DataFrame({"exposed": np.repeat([1, 1, 0, 0], cells)})
    result = ndsviz.drift(LogisticRegression(), exposure, np.repeat([1, 0, 1, 0], cells), repeats=2, random_state=seed)
    row = next(row for row in result.coefficients if row["feature"] == "exposed")
    assert row["estimate"] == approx(np.log(cells) @ [1, -1, -1, 1], abs=1e-5)
    assert row["standard_error"] == approx(np.sqrt(np.sum(1 / cells)), abs=1e-5)
