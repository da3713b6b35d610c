"""Sample weights: their unit, zeros, class weights passed as sample weights, and aggregated rows."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from populations import compute_level, make_population
from pytest import approx
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight

import ndsviz
from ndsviz.errors import Problem

X, Y, _ = make_population(0, 8_000, intercept=-3)
TEST = make_population(1, 8_000, intercept=-3)
ROW_WEIGHT = np.random.default_rng(2).uniform(0.5, 1.5, len(Y))
BALANCING_WEIGHT = compute_sample_weight("balanced", Y)


def make_cell_counts(seed, cell_count):
    """Return an aggregated table, with one row for each class of each cell, and the cells' true probabilities."""
    rng = np.random.default_rng(seed)
    cells = rng.normal(scale=0.6, size=(cell_count, 2))
    true_proba = expit(-3.5 + cells @ [1, -0.5])
    totals = rng.integers(500, 5_000, cell_count)
    positive_counts = rng.binomial(totals, true_proba)
    weight = np.r_[positive_counts, totals - positive_counts]
    return np.r_[cells, cells], np.repeat([1, 0], cell_count), weight, np.tile(true_proba, 2)


@pytest.mark.parametrize(
    "weight",
    [
        BALANCING_WEIGHT,
        BALANCING_WEIGHT / len(Y),
        BALANCING_WEIGHT * ROW_WEIGHT,
        np.where(Y, 3, 1),
        np.where(Y, 1_000, 1),
        np.where(Y, 6, 1) * ROW_WEIGHT,
    ],
    ids=[
        "balanced",
        "balanced and normalized",
        "balanced times row weights",
        "partial",
        "far past balance",
        "partial times row weights",
    ],
)
def test_class_weights_are_refused(weight, command, tmp_path):
    with pytest.raises(Problem, match="look like class weights"):
        ndsviz.DownsampledClassifier().fit(X, Y, sample_weight=weight)
    with pytest.raises(Problem, match="look like class weights"):
        ndsviz.tune(LogisticRegression(), X, Y, sample_weight=weight)
    with pytest.raises(Problem, match="look like class weights"):
        ndsviz.audit(Y, np.linspace(0.01, 0.2, len(Y)), sample_weight=weight)
    pd.DataFrame({"x": X[:, 0], "w": weight, "y": Y}).to_csv(tmp_path / "rows.csv", index=False)
    assert "--positive-weight" in command("run", "--data", tmp_path / "rows.csv", "--weight=w", fails=True)


@pytest.mark.parametrize("step", [5, 30])
def test_weights_that_undo_downsampling_are_accepted(step):
    is_kept = (Y == 1) | (np.arange(len(Y)) % step == 0)
    model = ndsviz.DownsampledClassifier(ratio=1, positive=1, random_state=0)
    model.fit(X[is_kept], Y[is_kept], sample_weight=np.where(Y[is_kept], 1, step))
    assert compute_level(model, TEST) == approx(1, abs=0.2)


def test_sampling_that_is_stated_twice_is_refused():
    with pytest.raises(Problem, match="stated twice"):
        ndsviz.DownsampledClassifier(kept=0.1).fit(X, Y, sample_weight=np.where(Y, 1, 10))


def test_weights_with_a_step_prefix_are_sample_weights():
    weight = np.where(Y, 1, 5) * ROW_WEIGHT
    predictions = []
    for name in ("sample_weight", "logisticregression__sample_weight"):
        model = ndsviz.DownsampledClassifier(make_pipeline(StandardScaler(), LogisticRegression()), random_state=0)
        predictions.append(model.fit(X, Y, **{name: weight}).predict_proba(X))
    assert np.array_equal(*predictions)


def test_plain_logistic_model_accepts_class_weights():
    expected = LogisticRegression(tol=1e-10).fit(X, Y, BALANCING_WEIGHT)
    assert ndsviz.LogisticModel().fit(X, Y, BALANCING_WEIGHT).coef_ == approx(expected.coef_, abs=1e-5)


@pytest.mark.parametrize("study", [ndsviz.compare, ndsviz.tune, ndsviz.drift])
def test_normalized_weights_give_the_result_of_weights_with_mean_one(study):
    tables = [
        study(ndsviz.LogisticModel(), X, Y, sample_weight=ROW_WEIGHT / divisor, random_state=0).frame()
        for divisor in (ROW_WEIGHT.mean(), ROW_WEIGHT.sum())
    ]
    pd.testing.assert_frame_equal(*tables, rtol=1e-6, atol=1e-9)


def test_rows_of_zero_weight_are_the_same_as_absent_rows():
    weight = np.random.default_rng(3).integers(0, 3, len(Y))
    is_used = weight > 0
    all_rows = {"X": X, "y": Y, "sample_weight": weight}
    used_rows = {name: values[is_used] for name, values in all_rows.items()}
    results = [ndsviz.drift(LogisticRegression(), **rows, repeats=2, random_state=0) for rows in (all_rows, used_rows)]
    assert results[0].to_dict() == results[1].to_dict()
    models = [ndsviz.DownsampledClassifier(ratio=4, random_state=0).fit(**rows) for rows in (all_rows, used_rows)]
    assert np.array_equal(models[0].predict_proba(X), models[1].predict_proba(X))


@pytest.mark.parametrize("ratio", ["balanced", 5])
@pytest.mark.parametrize("cell_count", [2, 8, 40, 400])
def test_auto_equals_a_plain_fit_on_aggregated_rows(cell_count, ratio):
    for seed in range(10):
        cells, y, weight, _ = make_cell_counts(seed, cell_count)
        model = ndsviz.DownsampledClassifier(ratio=ratio, random_state=seed).fit(cells, y, sample_weight=weight)
        expected = LogisticRegression().fit(cells, y, weight)
        assert model.predict_proba(cells) == approx(expected.predict_proba(cells))


@pytest.mark.parametrize("seed", range(3))
def test_study_keeps_the_cells_of_an_aggregated_table_whole(seed):
    cells, y, weight, _ = make_cell_counts(seed, 100)
    result = ndsviz.compare(LogisticRegression(), cells, y, sample_weight=weight, ratio=1, random_state=seed)
    full_fit = result.frame().set_index("strategy").loc["full"]
    assert [full_fit["ratio_to_truth"], full_fit["calibration_slope"]] == approx([1, 1], abs=0.15)
    assert "aggregated into 100 cells" in result.warnings[0]


def test_auto_undoes_an_undeclared_weight_on_aggregated_rows():
    class SelfWeightingModel(LogisticRegression):
        def fit(self, X, y, sample_weight=None):
            return super().fit(X, y, sample_weight * np.where(y, 6, 1))

    cells, y, weight, true_proba = make_cell_counts(0, 40)
    model = ndsviz.DownsampledClassifier(SelfWeightingModel(), random_state=0).fit(cells, y, sample_weight=weight)
    assert model.predict_proba(cells)[:, 1] == approx(true_proba, rel=0.15)


def test_auto_keeps_the_formula_for_a_sound_model_under_heavy_weights():
    strategies = []
    for seed in range(20):
        rows = make_population(seed, 3_000)
        weight = np.random.default_rng([seed, 1]).lognormal(0, 2, len(rows.y))
        model = ndsviz.DownsampledClassifier(ratio=1, random_state=seed).fit(rows.X, rows.y, sample_weight=weight)
        strategies.append(model.strategy_)
    assert strategies.count("prior") >= 19


def test_auto_calibrates_a_self_balancing_model_under_weights():
    booster = LGBMClassifier(n_estimators=40, num_leaves=4, is_unbalance=True, n_jobs=1, verbose=-1)
    model = ndsviz.DownsampledClassifier(booster, ratio=3, random_state=0).fit(X, Y, sample_weight=ROW_WEIGHT)
    assert compute_level(model, TEST) == approx(1, abs=0.2)
