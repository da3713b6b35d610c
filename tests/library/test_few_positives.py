"""`strategy="auto"` where a class is too small for a holdout."""

import numpy as np
import pytest
from imblearn.ensemble import BalancedRandomForestClassifier
from lightgbm import LGBMClassifier
from populations import compute_level, make_population
from sklearn.metrics import roc_auc_score

import ndsviz
from ndsviz.errors import CalibrationWarning

TEST = make_population(100, 5_000)
SELF_BALANCING_MODELS = {
    "is_unbalance": LGBMClassifier(n_estimators=30, num_leaves=4, is_unbalance=True, n_jobs=1, verbose=-1),
    "balanced forest": BalancedRandomForestClassifier(8, random_state=0),
}


def draw_rows(seed, positive_count):
    """Return features and labels with `positive_count` positives at the population's rate."""
    X, y, true_proba = make_population(seed, 3_000)
    negative_count = round(positive_count / true_proba.mean()) - positive_count
    indices = np.sort(np.r_[np.flatnonzero(y)[:positive_count], np.flatnonzero(y == 0)[:negative_count]])
    return X[indices], y[indices]


@pytest.mark.parametrize("model_name", SELF_BALANCING_MODELS)
@pytest.mark.parametrize("positive_count", [4, 8, 19])
@pytest.mark.parametrize("ratio", [2, 8])
def test_self_balancing_model_predicts_the_true_rate(model_name, positive_count, ratio):
    model = ndsviz.DownsampledClassifier(SELF_BALANCING_MODELS[model_name], ratio=ratio, random_state=0)
    model.fit(*draw_rows(positive_count, positive_count))
    assert abs(np.log(compute_level(model, TEST))) < 1.65 / np.sqrt(positive_count)  # The rate's own 90% interval.
    assert roc_auc_score(TEST.y, model.predict_proba(TEST.X)[:, 1]) >= 0.5


@pytest.mark.parametrize("role", ["groups", "time"])
def test_self_balancing_model_with_a_split_role(role):
    X, y = draw_rows(0, 15)
    model = ndsviz.DownsampledClassifier(SELF_BALANCING_MODELS["is_unbalance"], ratio=2, random_state=0)
    model.fit(X, y, **{role: np.arange(len(y)) // 5})
    assert 0.6 < compute_level(model, TEST) < 1.6


def test_named_strategy_warns():
    model = ndsviz.DownsampledClassifier(SELF_BALANCING_MODELS["balanced forest"], ratio=2, strategy="prior")
    with pytest.warns(CalibrationWarning, match="too high"):
        model.set_params(random_state=0).fit(*draw_rows(0, 12))


def test_sound_model_usually_keeps_the_formula():
    models = [ndsviz.DownsampledClassifier(ratio=2, random_state=seed).fit(*draw_rows(seed, 15)) for seed in range(10)]
    assert [model.strategy_ for model in models].count("prior") >= 8
