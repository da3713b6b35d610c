import warnings

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.ensemble import BalancedRandomForestClassifier
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as imbalanced_pipeline
from lightgbm import LGBMClassifier
from optional import optional
from pytest import approx
from scipy.special import expit
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks
from xgboost import XGBClassifier

from ndsviz import DownsampledClassifier, Settings
from ndsviz.data.own import Arrays
from ndsviz.engine.classifier import Classifier
from ndsviz.engine.newton import sigmoid
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.errors import CalibrationWarning, Problem
from ndsviz.studies.workbench import load, train

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(60_000, 2))
TRUTH = expit(-4.25 + X @ [1.2, -0.5])  # 3% on average
Y = RANDOM.random(len(X)) < TRUTH
NEW = RANDOM.normal(size=(20_000, 2))
NEW_TRUTH = expit(-4.25 + NEW @ [1.2, -0.5])
NEW_Y = RANDOM.random(len(NEW)) < NEW_TRUTH
LIGHT = {"n_estimators": 40, "n_jobs": 1, "verbose": -1}

# Each shifts its scores by other than its parameters declare, or has no probabilities to shift.
UNRULY = {
    "is_unbalance": LGBMClassifier(is_unbalance=True, **LIGHT),
    "neg_bagging": LGBMClassifier(neg_bagging_fraction=0.2, bagging_freq=1, **LIGHT),
    "smote": imbalanced_pipeline(SMOTE(random_state=0), LogisticRegression()),
    "balanced forest": BalancedRandomForestClassifier(10, random_state=0),
    "balanced_subsample": RandomForestClassifier(10, class_weight="balanced_subsample", random_state=0),
    "tree": DecisionTreeClassifier(random_state=0),
}
OTHERS = {
    "scale_pos_weight": XGBClassifier(n_estimators=30, scale_pos_weight=30, n_jobs=1),
    "stack": StackingClassifier([("a", LogisticRegression()), ("b", DecisionTreeClassifier(max_depth=4))]),
    "svm": LinearSVC(),
    "bayes": GaussianNB(),
    "neighbours": KNeighborsClassifier(),
}


def fitted(inner=None, x=X, y=Y, params=(), **options):
    return DownsampledClassifier(inner, **{"ratio": 5, "random_state": 0} | options).fit(x, y, **dict(params))


def level(model):
    """Mean prediction ÷ the generator's true rate, on new rows."""
    return model.predict_proba(NEW)[:, 1].mean() / NEW_TRUTH.mean()


def impossible(estimator):
    reason = "a repeated row has more chances to be sampled than a weighted one"
    names = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    return {} if estimator.ratio == 1 else dict.fromkeys(names, reason)


@parametrize_with_checks(
    [DownsampledClassifier(), DownsampledClassifier(ratio=2, strategy="reweight"), DownsampledClassifier(ratio=1)],
    expected_failed_checks=impossible,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", UNRULY | OTHERS)
@pytest.mark.parametrize("ratio", [5, "balanced"])
def test_auto_is_within_15_percent_around_any_model(name, ratio):
    assert level(fitted((UNRULY | OTHERS)[name], ratio=ratio)) == approx(1, abs=0.15)


def test_catboost_with_its_own_weights_and_categories():
    catboost = optional("catboost")
    quiet = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    inner = catboost.CatBoostClassifier(30, auto_class_weights="Balanced", cat_features=["kind"], **quiet)
    frame = pd.DataFrame({"x": X[:, 0], "kind": np.where(X[:, 1] > 0, "a", "b")})
    model = fitted(inner, frame)
    assert model.strategy_ == "platt" and not inner.is_fitted()
    assert model.predict_proba(frame)[:, 1].mean() == approx(TRUTH.mean(), rel=0.15)


@pytest.mark.parametrize(
    "inner", [None, LogisticRegression(class_weight={True: 4}), LGBMClassifier(max_depth=3, **LIGHT)]
)
@pytest.mark.parametrize("seed", range(3))
def test_auto_is_prior_on_all_rows_where_the_formula_holds(inner, seed):
    auto, prior = (fitted(inner, strategy=key, random_state=seed) for key in ("auto", "prior"))
    assert auto.strategy_ == "prior"
    assert np.array_equal(auto.predict_proba(NEW), prior.predict_proba(NEW))


@pytest.mark.parametrize("name", UNRULY)
def test_a_named_strategy_that_is_plainly_off_warns_and_auto_calibrates(name):
    with pytest.warns(CalibrationWarning, match="too low" if name == "balanced_subsample" else "too high"):
        assert not 0.5 < level(fitted(UNRULY[name], strategy="prior")) < 2
    auto, platt = (fitted(UNRULY[name], strategy=key) for key in ("auto", "platt"))
    assert auto.strategy_ == "platt"
    assert np.array_equal(auto.predict_proba(NEW), platt.predict_proba(NEW))


def test_a_model_with_no_probabilities_is_calibrated_even_on_few_rows():
    assert 8 <= Y[:500].sum() < 20
    assert fitted(LinearSVC(), X[:500], Y[:500]).strategy_ == "platt"
    with pytest.raises(Problem, match="no predict_proba"):
        fitted(LinearSVC(), strategy="prior")


@pytest.mark.parametrize("sampler", ["hard", "uniform", "oversample"])
@pytest.mark.parametrize("strategy", ["auto", "prior", "reweight"])
def test_samplers(sampler, strategy):
    model = fitted(sampler=sampler, strategy=strategy)
    assert np.abs(model.predict_proba(NEW)[:, 1] - NEW_TRUTH).mean() < 0.003
    assert model.beta_ == approx(1 if sampler == "uniform" else 0.2, rel=0.02)


@pytest.mark.parametrize("name", ["smote", "neighbours"])
def test_hard_sampling_around_a_model_that_takes_no_weights(name):
    model = fitted((UNRULY | OTHERS)[name], sampler="hard")
    assert model.strategy_ == "platt" and level(model) == approx(1, abs=0.15)


# A weight of 3 on the positives with x0 > 0 triples the odds there, and nowhere else.
WEIGHT = np.where(Y & (X[:, 0] > 0), 3.0, 1.0)
WEIGHTED = expit(-4.25 + X @ [1.2, -0.5] + np.log(3) * (X[:, 0] > 0))
WIDE = np.c_[X, X[:, 0] > 0]


@pytest.mark.parametrize("strategy", ["auto", "prior", "reweight", "platt", "isotonic"])
@pytest.mark.parametrize("unit", [1, 1e-4])
def test_sample_weight_in_any_unit(strategy, unit):
    inner = make_pipeline(StandardScaler(), LogisticRegression(C=1 / unit))
    p = fitted(inner, WIDE, strategy=strategy, params={"sample_weight": WEIGHT * unit}).predict_proba(WIDE)[:, 1]
    assert p.mean() == approx(WEIGHTED.mean(), rel=0.06)
    assert np.abs(p - WEIGHTED).mean() < 0.01


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("outer", ["none", "pipeline", "search"])
def test_weights_and_fit_parameters_arrive(routing, outer):
    class Offset(LogisticRegression):
        def fit(self, X, y, sample_weight=None, first=None, note=None):
            assert note == "hello" and np.array_equal(first, X[:, 0])
            return super().fit(X, y, sample_weight)

    params = {"sample_weight": WEIGHT, "first": X[:, 0], "note": "hello"}
    with config_context(enable_metadata_routing=routing), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The scoring .* does not support sample_weight")
        inner = Offset().set_fit_request(**dict.fromkeys(params, True)) if routing else Offset()
        model = DownsampledClassifier(inner, ratio=5, random_state=0)
        if outer == "pipeline":
            model = make_pipeline("passthrough", model)
            params = params if routing else {f"downsampledclassifier__{key}": each for key, each in params.items()}
        elif outer == "search":
            model = GridSearchCV(model, {"ratio": [2, 5]}, scoring=lambda *_: 0, cv=2, error_score="raise")
        p = model.fit(WIDE, Y, **params).predict_proba(WIDE)[:, 1]
    assert np.abs(p - WEIGHTED).mean() < 0.005


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    ("make", "params", "rounds"),
    [
        (
            lambda: LGBMClassifier(**LIGHT | {"n_estimators": 1_000}),
            {"eval_X": NEW, "eval_y": NEW_Y, "callbacks": [lightgbm.early_stopping(5, verbose=False)]},
            "best_iteration_",
        ),
        (
            lambda: XGBClassifier(n_estimators=1_000, early_stopping_rounds=5, n_jobs=1),
            {"eval_set": [(NEW, NEW_Y)], "verbose": False},
            "best_iteration",
        ),
        (
            lambda: HistGradientBoostingClassifier(max_iter=1_000, early_stopping=True, n_iter_no_change=5),
            {"X_val": NEW, "y_val": NEW_Y},
            "n_iter_",
        ),
    ],
)
def test_early_stopping_on_rows_at_the_natural_rate(make, params, rounds, routing):
    with config_context(enable_metadata_routing=routing):
        inner = make().set_fit_request(**dict.fromkeys(params, True)) if routing else make()
        model = fitted(inner, X[: len(NEW)], Y[: len(NEW)], params)  # as many as the validation rows, which stay whole
    assert 5 <= getattr(model.estimator_, rounds) < 300
    assert level(model) == approx(1, abs=0.15)


def test_lightgbm_gets_the_categories_of_a_polars_frame():
    frame = pl.DataFrame({"x": X[:, 0], "kind": pl.Series(np.where(X[:, 1] > 0, "a", "b"), dtype=pl.Categorical)})
    model = fitted(LGBMClassifier(**LIGHT), frame, params={"eval_X": frame[:500], "eval_y": Y[:500]})
    assert sorted(model.estimator_.booster_.pandas_categorical[0]) == ["a", "b"]
    assert model.predict_proba(frame)[:, 1].mean() == approx(TRUTH.mean(), rel=0.15)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ratio": 0.5}, "ratio must be .* not 0.5"),
        ({"strategy": "magic"}, "not 'magic'"),
        ({"sampler": "magic"}, "not 'magic'"),
        ({"y": np.arange(len(X)) % 3}, "3 classes"),
        ({"params": {"sample_weight": ~Y}}, "0 for every row of one class"),
        ({"inner": KNeighborsClassifier(), "strategy": "reweight"}, "takes sample_weight"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(Problem, match=message):
        fitted(**options)


@pytest.mark.parametrize("labels", [(0, 1), (1, -1), ("ok", "fraud"), (False, True)])
@pytest.mark.parametrize("strategy", ["prior", "reweight", "platt", "isotonic", "full"])
def test_true_probabilities_with_any_labels_and_a_class_weight(labels, strategy):
    inner = LogisticRegression(class_weight={labels[1]: 4})
    model = DownsampledClassifier(inner, ratio=5, strategy=strategy, random_state=0).fit(X, np.array(labels)[Y * 1])
    p = model.predict_proba(X)[:, list(model.classes_).index(labels[1])]
    assert np.abs(p - TRUTH).mean() < 0.01
    assert p.mean() == approx(TRUTH.mean(), rel=0.05)


@pytest.mark.parametrize(
    ("inner", "strategy"),
    [
        (make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced")), "prior"),
        (make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced")), "reweight"),
        (GridSearchCV(LogisticRegression(), {"class_weight": [{True: 3}]}, cv=2), "prior"),
        (HistGradientBoostingClassifier(class_weight="balanced", max_depth=2, random_state=0), "prior"),
        (LinearSVC(), "platt"),
    ],
)
def test_other_models(inner, strategy):
    model = DownsampledClassifier(inner, ratio=3, strategy=strategy, random_state=0).fit(X, Y)
    assert model.predict_proba(X)[:, 1].mean() == approx(TRUTH.mean(), rel=0.07)


def test_in_a_search_on_a_frame_with_text():
    frame = pd.DataFrame({"x": X[:, 0], "kind": np.where(X[:, 1] > 0, "a", "b")}, index=np.arange(len(X))[::-1])
    inner = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough"), LogisticRegression()
    )
    grid = {"downsampledclassifier__strategy": ["none", "prior"]}
    search = GridSearchCV(
        make_pipeline(DownsampledClassifier(inner, random_state=0)), grid, scoring="neg_log_loss", cv=2
    )
    assert search.fit(frame, pd.Series(Y, frame.index)).best_params_ == {"downsampledclassifier__strategy": "prior"}


@pytest.mark.filterwarnings("ignore::ndsviz.errors.CalibrationWarning")
@pytest.mark.parametrize("sampler", ["undersample", "uniform", "hard"])
@pytest.mark.parametrize("key", STRATEGIES)
def test_it_is_the_dashboards_fit_of_the_same_model(key, sampler):
    inner = LogisticRegression(class_weight={1: 2})
    settings = Settings.of(
        Arrays(X[:8_000], X[:8_000, 0] + Y[:8_000] + NEW[:8_000, 0] / 2 > 1.5),
        Classifier(inner),
        ratio=5,
        sampler=sampler,
    )
    rows = load(settings).train
    model = fitted(inner, rows.x, rows.y * 1, strategy=key, sampler=sampler, random_state=settings.seed)
    assert np.array_equal(model.predict_proba(NEW)[:, 1], sigmoid(train(settings, key).logits(NEW)))


@pytest.mark.filterwarnings("ignore::ndsviz.errors.CalibrationWarning")
@pytest.mark.parametrize("key", STRATEGIES)
def test_it_agrees_with_the_dashboards_own_solver(key):
    settings = Settings.of(rows=10_000)
    data = load(settings)
    inner = LogisticRegression(tol=1e-10, solver="newton-cholesky")
    model = fitted(inner, data.train.x, data.train.y, ratio="balanced", strategy=key, random_state=settings.seed)
    assert model.predict_proba(data.test.x)[:, 1] == approx(expit(train(settings, key).logits(data.test.x)), abs=1e-4)
