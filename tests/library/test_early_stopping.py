"""Early stopping sees validation rows with the class mix of the training sample."""

import numpy as np
import pytest
from lightgbm import LGBMClassifier, early_stopping
from optional import optional
from populations import compute_level, make_population
from pytest import approx
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss
from sklearn.pipeline import Pipeline
from xgboost import XGBClassifier

import ndsviz

TRAIN = make_population(0, 30_000)
VALIDATION = make_population(1, 20_000)


def make_lightgbm(**parameters):
    return LGBMClassifier(n_estimators=300, num_leaves=4, n_jobs=1, verbose=-1, **parameters)


def make_lightgbm_params(indices=slice(None)):
    callbacks = [early_stopping(10, verbose=False)]
    return {"eval_X": VALIDATION.X[indices], "eval_y": VALIDATION.y[indices], "callbacks": callbacks}


def fit_model(estimator, params, strategy="prior"):
    model = ndsviz.DownsampledClassifier(estimator, ratio=10, strategy=strategy, random_state=0)
    return model.fit(TRAIN.X, TRAIN.y, **params)


def assert_near_true_loss(model):
    """A booster that stops in its first rounds loses over 10%."""
    true_loss = log_loss(VALIDATION.y, VALIDATION.true_proba)
    assert log_loss(VALIDATION.y, model.predict_proba(VALIDATION.X)) < 1.035 * true_loss
    assert compute_level(model, VALIDATION) == approx(1, abs=0.2)


@pytest.mark.parametrize("parameters", [{"scale_pos_weight": 5}, {"class_weight": "balanced"}, {"is_unbalance": True}])
def test_lightgbm_with_a_class_weight(parameters):
    model = fit_model(make_lightgbm(**parameters), make_lightgbm_params(), "auto")
    assert 10 < model.estimator_.best_iteration_ < 300
    assert_near_true_loss(model)


def test_xgboost_in_a_pipeline_with_two_validation_sets():
    booster = XGBClassifier(n_estimators=300, max_depth=2, scale_pos_weight=5, early_stopping_rounds=10, n_jobs=1)
    eval_set = [(TRAIN.X[:2_000], TRAIN.y[:2_000]), (VALIDATION.X, VALIDATION.y)]
    model = fit_model(Pipeline([("booster", booster)]), {"booster__eval_set": eval_set, "booster__verbose": False})
    assert 5 < model.estimator_[-1].best_iteration < 290
    assert_near_true_loss(model)


@pytest.mark.parametrize("validation_labels", [("no", "yes"), (0, 1)])
def test_xgboost_with_text_labels(validation_labels):
    booster = XGBClassifier(n_estimators=300, max_depth=2, early_stopping_rounds=10, n_jobs=1)
    eval_set = [(VALIDATION.X, np.array(validation_labels)[VALIDATION.y])]
    model = ndsviz.DownsampledClassifier(booster, ratio=10, strategy="prior", random_state=0)
    assert_near_true_loss(model.fit(TRAIN.X, np.where(TRAIN.y, "yes", "no"), eval_set=eval_set, verbose=False))


def test_histogram_gradient_boosting_with_a_class_weight():
    booster = HistGradientBoostingClassifier(max_depth=2, class_weight="balanced", early_stopping=True)
    assert_near_true_loss(fit_model(booster, {"X_val": VALIDATION.X, "y_val": VALIDATION.y}))


def test_catboost_gets_subsampled_validation_rows():
    options = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    booster = optional("catboost").CatBoostClassifier(150, 0.1, 2, scale_pos_weight=5, **options)
    assert_near_true_loss(fit_model(booster, {"eval_set": (VALIDATION.X, VALIDATION.y), "early_stopping_rounds": 10}))


def test_validation_loss_is_weighted_by_the_inverse_of_the_correction():
    booster = fit_model(make_lightgbm(scale_pos_weight=5), make_lightgbm_params()).estimator_
    rate_ratio = TRAIN.y.mean() / (1 - TRAIN.y.mean()) / (VALIDATION.y.mean() / (1 - VALIDATION.y.mean()))
    weight = np.where(VALIDATION.y, 50 * rate_ratio, 1)
    expected = log_loss(VALIDATION.y, booster.predict_proba(VALIDATION.X), sample_weight=weight)
    assert booster.best_score_["valid_0"]["binary_logloss"] == approx(expected, rel=1e-3)


def test_downsampled_validation_rows_are_not_adjusted_twice():
    is_kept = (VALIDATION.y == 1) | (np.arange(len(VALIDATION.y)) % 10 == 0)
    assert_near_true_loss(fit_model(make_lightgbm(), make_lightgbm_params(is_kept)))
