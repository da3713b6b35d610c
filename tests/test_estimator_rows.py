"""`DownsampledClassifier` on rows as they really come, and its correction behind the raw model."""

from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from lightgbm import LGBMClassifier
from optional import optional
from pytest import approx
from scipy.special import expit
from sklearn import config_context
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks
from xgboost import XGBClassifier

from ndsviz import DownsampledClassifier, Encoder, LogisticModel
from ndsviz.errors import Problem

LIGHT = {"n_estimators": 40, "n_jobs": 1, "verbose": -1}


def population(seed, rows=40_000):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 3))
    truth = expit(-3.6 + x @ [1, -0.6, 0.3])
    return x, (random.random(rows) < truth).astype(int), truth


(X, Y, _), (NEW, NEW_Y, TRUTH) = population(0), population(1)


def level(model, label=1):
    return model.predict_proba(NEW)[:, list(model.classes_).index(label)].mean() / TRUTH.mean()


@pytest.mark.parametrize(
    ("strategy", "one_in"),  # at 100 the positives are the commoner, and the negatives too few for a calibrator
    [*product(["auto", "prior", "reweight", "full"], [5, 100]), ("platt", 5), ("isotonic", 5)],
)
def test_rows_that_a_warehouse_sampled(strategy, one_in):
    x, y, _ = population(2, 150_000)
    keep = (y == 1) | (np.arange(len(y)) % one_in == 0)
    model = DownsampledClassifier(ratio=2, strategy=strategy, kept=1 / one_in, random_state=0).fit(x[keep], y[keep])
    assert level(model) == approx(1, abs=0.12) and model.positive_label_ == 1
    assert model.beta_ == approx(1 / one_in / (1 if strategy == "full" else 2), rel=0.01)


def test_in_sampled_rows_words_need_the_positive_named_and_any_model_takes_them():
    words, model = np.where(Y, "fraud", "ok"), XGBClassifier(n_estimators=30, max_depth=2, n_jobs=1)
    with pytest.raises(Problem, match="name the positive one with positive="):
        DownsampledClassifier(model, kept=0.5).fit(X, words)
    fitted = DownsampledClassifier(model, ratio=5, positive="fraud", random_state=0).fit(X, words)
    assert level(fitted, "fraud") == approx(1, abs=0.12)


@pytest.mark.parametrize(
    "inner",
    [
        make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced")),
        GridSearchCV(LogisticRegression(), {"class_weight": ["balanced"]}, cv=2),
        HistGradientBoostingClassifier(class_weight="balanced", max_depth=2, random_state=0),
        RandomForestClassifier(20, class_weight="balanced", min_samples_leaf=100, random_state=0),
        LGBMClassifier(class_weight="balanced", max_depth=2, **LIGHT | {"n_estimators": 100}),
    ],
    ids=lambda each: type(each).__name__,
)
def test_balanced_classes_with_sample_weights(inner):
    keep = (Y == 1) | (np.arange(len(Y)) % 4 == 0)
    model = DownsampledClassifier(inner, ratio=2, strategy="prior", random_state=0)
    assert level(model.fit(X[keep], Y[keep], sample_weight=4 - 3 * Y[keep])) == approx(1, abs=0.2)


@pytest.mark.parametrize("seed", range(2))
def test_with_several_rows_for_each_account_it_is_calibrated_on_other_accounts(seed):
    x, y, _ = population(seed + 5, 5_000)
    groups = np.arange(5_000).repeat(6)
    model = DownsampledClassifier(LGBMClassifier(**LIGHT), ratio=4, random_state=seed)
    model.fit(x[groups], y[groups], groups=groups)
    assert log_loss(NEW_Y, model.predict_proba(NEW)) < log_loss(NEW_Y, np.full(len(NEW_Y), Y.mean()))


def test_it_is_calibrated_on_the_latest_rows_and_their_column_is_no_feature():
    day = np.arange(len(Y)) % 40
    y = Y * ((day < 30) | (np.arange(len(Y)) // 40 % 2))  # the rate halves in the last quarter
    frame = pd.DataFrame(X, columns=list("abc")).assign(day=day)
    model = DownsampledClassifier(ratio=3, random_state=0).fit(frame, y, time="day")
    assert model.strategy_ == "platt" and model.feature_names_in_.tolist() == list("abc")
    assert model.predict_proba(frame)[:, 1].mean() == approx(y[day >= 30].mean(), rel=0.1)
    assert np.array_equal(model.predict_proba(frame), model.predict_proba(frame[list("abc")]))


@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_a_search_that_takes_them_and_no_other_model(routing):
    names = np.array([f"u{at}" for at in np.arange(len(Y)) // 8])

    class Watched(GroupKFold):
        def split(self, X, y=None, groups=None):
            assert len(groups) == len(X) and set(groups) <= set(names)
            return super().split(X, y, groups)

    with config_context(enable_metadata_routing=routing):
        for cv in Watched(2), 2:
            model = DownsampledClassifier(GridSearchCV(LogisticRegression(), {"C": [1]}, cv=cv), random_state=0)
            assert level(model.fit(X, Y, groups=names)) == approx(1, abs=0.12)
        if routing:
            cross_validate(model, X, Y, cv=GroupKFold(2), params={"groups": names}, error_score="raise")


def test_weights_reach_a_pipeline_inside_a_search():
    search = GridSearchCV(make_pipeline(StandardScaler(), LogisticRegression()), {"logisticregression__C": [1]}, cv=2)
    model = DownsampledClassifier(search, ratio=10, sampler="hard", strategy="reweight", random_state=0).fit(X, Y)
    assert level(model) == approx(1, abs=0.1)


@pytest.mark.parametrize("sampler", ["smote", "nearmiss"])
def test_polars_with_imbalanced_learns_samplers(sampler):
    def predictions(convert):
        model = DownsampledClassifier(ratio=2, sampler=sampler, strategy="platt", random_state=0)
        return model.fit(convert(X[:5_000]), Y[:5_000]).predict_proba(convert(NEW))

    assert predictions(pl.DataFrame) == approx(predictions(np.asarray), abs=1e-6)


@pytest.mark.parametrize("order", [["ok", "fraud"], ["fraud", "ok"]])
@pytest.mark.parametrize("strategy", ["auto", "isotonic"])
def test_catboost_with_its_classes_in_any_order_and_served_without_ndsviz(order, strategy, run):
    quiet = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    inner = optional("catboost").CatBoostClassifier(40, class_names=order, **quiet)
    model = DownsampledClassifier(inner, ratio=10, strategy=strategy, random_state=0).fit(X, np.where(Y, "fraud", "ok"))
    p = model.predict_proba(NEW)[:, 0]
    assert roc_auc_score(NEW_Y, p) > 0.75 and level(model, "fraud") == approx(1, abs=0.15)
    assert f"predict_proba(X)[:, {order.index('fraud')}]" in model.correction_code()["Python"]
    raw = model.estimator_.predict_proba(NEW[:500])[:, order.index("fraud")]
    assert run(model.correction_code(), pd.DataFrame({"score": raw})).score_corrected.tolist() == approx(p[:500])


@pytest.mark.parametrize("strategy", ["prior", "platt", "isotonic"])
def test_the_corrections_code_behind_the_booster_alone(strategy, run):
    model = DownsampledClassifier(LGBMClassifier(**LIGHT), ratio=20, strategy=strategy, kept=0.5, random_state=0)
    model.fit(X, Y)
    served = run(model.correction_code("p raw"), pd.DataFrame({"p raw": model.estimator_.booster_.predict(NEW[:500])}))
    assert served["p raw_corrected"].tolist() == approx(model.predict_proba(NEW[:500])[:, 1], abs=1e-9)


def test_the_corrections_code_behind_a_model_with_no_probabilities(run):
    model = DownsampledClassifier(LinearSVC(), ratio=5, random_state=0).fit(X, 1 - Y)
    assert "decision_function(X), negated" in model.correction_code()["DuckDB"]
    served = run(model.correction_code(), pd.DataFrame({"score": -model.estimator_.decision_function(NEW[:500])}))
    assert served.score_corrected.tolist() == approx(model.predict_proba(NEW[:500])[:, 0], abs=1e-9)


@parametrize_with_checks([LogisticModel()])
def test_scikit_learns_checks_of_our_logistic_model(estimator, check):
    check(estimator)


def test_our_logistic_model_matches_statsmodels():
    model = LogisticModel("none").fit(X, Y)
    assert np.r_[model.intercept_, model.coef_[0]] == approx(
        sm.Logit(Y, sm.add_constant(X)).fit(disp=0).params, abs=1e-5
    )


def test_the_encoder_knows_a_level_by_its_value_and_not_by_its_place():
    frame = pd.DataFrame({"n": np.arange(50.0), "shop": [7] * 30 + [9] * 15 + [8] * 5})
    encoder = Encoder(["n", "shop"], ["shop"]).fit(frame)
    assert encoder.get_feature_names_out().tolist() == ["n", "shop = 9", "shop = (rare levels)"]
    found = encoder.transform(pd.DataFrame({"shop": [9, 1, None, 7], "n": [24.5, None, 24.5, 24.5], "other": 0}))
    assert found.tolist() == [[0, 1, 0], [0, 0, 1], [0, 0, 1], [0, 0, 0]]
