"""`compare`, `tune` and `drift` on a user's own data and model. The truth is the generator's."""

import json
import pickle
import sys

import joblib
import numpy as np
import pandas as pd
import plotly.graph_objects as go
import polars as pl
import pytest
import tqdm
from lightgbm import LGBMClassifier
from pytest import approx
from scipy import sparse
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier

import ndsviz
from ndsviz.data.description import Description
from ndsviz.engine.classifier import PROBE_ROW_COUNT
from ndsviz.errors import Problem
from ndsviz.library import own_rows
from ndsviz.studies.setup import OwnSetup

RANDOM, ROWS = np.random.default_rng(0), 6_000
X = RANDOM.normal(size=(ROWS, 2))
KIND = RANDOM.choice(["red", "green", "blue"], ROWS)
Y = (RANDOM.random(ROWS) < expit(-3 + X[:, 0] + 1.5 * (KIND == "red"))).astype(int)
WORDS = np.where(Y, "fraud", "ok")
FRAME = pd.DataFrame({"x": X[:, 0], "kind": pd.Categorical(KIND)}, index=RANDOM.permutation(ROWS))
TEXTS = [f"{'high' if x > 0 else 'low'} {kind}" for x, kind in zip(X[:, 0], KIND, strict=True)]

LINE = LogisticRegression()
LIGHT = LGBMClassifier(n_estimators=12, learning_rate=0.3, num_leaves=4, n_jobs=1, verbose=-1)
ENCODED = make_pipeline(make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough"), LINE)
INPUTS = {
    "pandas": (LIGHT, FRAME, pd.Series(Y, FRAME.index)),
    "polars": (ENCODED, pl.from_pandas(FRAME), pl.Series(WORDS)),
    "polars categories": (LIGHT, pl.from_pandas(FRAME), Y == 1),
    "words for a model that takes none": (XGBClassifier(n_estimators=10, max_depth=2, n_jobs=1), X, WORDS),
    "words that a parameter names": (LogisticRegression(class_weight={"fraud": 5}), X, WORDS),
    "sparse": (LINE, sparse.coo_matrix(X), Y),
    "lists": (LINE, X.tolist(), Y.tolist()),
    "text": (make_pipeline(CountVectorizer(), LINE), TEXTS, Y),
}


class Spy(LogisticRegression):
    """It learns from `x` alone, and notes every frame that it is given."""

    def fit(self, X, y, sample_weight=None):
        self.seen_ = X
        return super().fit(X[["x"]], y, sample_weight)

    def predict_proba(self, X):
        is_output_probe = len(X) <= 2 * PROBE_ROW_COUNT and X.index.isin(self.seen_.index).all()
        if not is_output_probe:
            Spy.calls.append((self.seen_, X))
        return super().predict_proba(X[["x"]])


@pytest.fixture
def calls():
    Spy.calls = []
    return Spy.calls


def by_strategy(*args, **options):
    return (
        ndsviz.compare(*args, **{"ratio": 3, "tolerance": 0.1, "random_state": 0} | options)
        .frame()
        .set_index("strategy")
    )


@pytest.mark.parametrize("name", INPUTS)
def test_each_kind_of_data(name):
    table = by_strategy(*INPUTS[name])
    assert table.ratio_to_truth["none"] > 2 and table.auc["prior"] > 0.7
    assert table.ratio_to_truth[["prior", "platt", "full"]].tolist() == approx([1, 1, 1], abs=0.1)
    means = ndsviz.drift(*INPUTS[name], ratios=[1, 10], repeats=1, random_state=0).frame()
    assert means[means.strategy == "prior"].mean_prediction.tolist() == approx([Y.mean()] * 2, rel=0.15)


def test_frames_arrive_untouched_and_groups_stay_apart(calls):
    frame = FRAME.assign(shop=np.arange(ROWS) // 20, copy=np.arange(ROWS) // 20)
    by_strategy(Spy(), frame, Y, groups="shop")
    for trained, scored in calls:
        assert trained.dtypes.equals(frame.dtypes.drop("shop"))
        if not trained.index.isin(scored.index).all():  # EM scores the training rows themselves
            assert not set(trained["copy"]) & set(scored["copy"])
    assert len(calls) > 20


def test_the_check_is_on_the_latest_rows(calls):
    days = pd.Series(pd.date_range("2020", periods=ROWS, freq="h", tz="UTC")[::-1], FRAME.index)
    ndsviz.drift(Spy(), FRAME.assign(day=days), Y, time=days, ratios=[2], repeats=1)
    ((trained, scored),) = calls
    assert trained.day.max() < scored.day.min() and len(scored) == 0.3 * ROWS


def test_two_settings_of_one_estimator_are_told_apart():
    model = LogisticRegression()
    first = by_strategy(model, X, Y)
    assert by_strategy(model.set_params(C=1e-4), X, Y).log_loss["prior"] > 1.05 * first.log_loss["prior"]
    pd.testing.assert_frame_equal(by_strategy(model.set_params(C=1), X, Y), first)
    assert not hasattr(model, "coef_")


def test_rows_that_were_sampled_or_weighted_give_the_true_rate():
    kept = (Y == 1) | (np.arange(ROWS) % 2 == 0)
    for data in {"kept": 0.5}, {"sample_weight": 2 - Y[kept]}, {"sample_weight": (2 - Y[kept]) / 1e4}:
        table = by_strategy(LogisticRegression(C=1e6), X[kept], Y[kept], **data)
        assert table.mean_prediction[["prior", "platt"]].tolist() == approx([Y.mean()] * 2, rel=0.1)


def test_a_weight_stays_on_the_label_1_where_that_is_the_commoner():
    means = ndsviz.drift(LIGHT, X, 1 - Y, ratios=[1], repeats=1, random_state=0).frame().mean_prediction
    model = XGBClassifier(n_estimators=20, max_depth=2, scale_pos_weight=0.2, n_jobs=1)
    raw, corrected = ndsviz.drift(model, X, 1 - Y, ratios=[1], repeats=1, random_state=0).frame().mean_prediction
    assert raw > 2 * means[0] and corrected == approx(Y.mean(), rel=0.1)


def test_drift_gives_coefficients_in_the_features_own_units():
    frame = pd.DataFrame({"x": 10 * X[:, 0], "red": KIND == "red"})
    table = ndsviz.drift(make_pipeline(StandardScaler(), LINE), frame, Y, ratios=[1, 10], random_state=0).frame()
    means = table.groupby(["strategy", "ratio"]).mean()
    assert means["coefficient: x"].tolist() == approx([0.1] * 4, abs=0.015)
    assert means.intercept.tolist() == approx([-3, -3 + np.log(10), -3, -3], abs=0.2)


def test_tune_gives_a_plan_that_trains_and_the_same_on_any_backend():
    tuned = ndsviz.tune(LINE, X, WORDS, tolerance=0.02, random_state=0)
    assert tuned.ratio >= 5
    names = {"estimator": LINE, "X": X, "y": WORDS}
    exec(tuned.code, names)
    assert names["model"].predict_proba(X)[:, 0].mean() == approx(Y.mean(), rel=0.2)
    with joblib.parallel_config("loky", n_jobs=2):
        pd.testing.assert_frame_equal(
            ndsviz.tune(LINE, X, WORDS, tolerance=0.02, random_state=0).frame(), tuned.frame()
        )


def test_a_worker_keeps_its_data_between_tasks():
    sent = pickle.dumps(OwnSetup(*own_rows(LINE, X, Y, Description()), 0))
    assert pickle.loads(sent).table is pickle.loads(sent).table


@pytest.mark.parametrize("study", ["compare", "tune", "drift"])
def test_a_result_draws_itself(study, tmp_path):
    result = getattr(ndsviz, study)(LINE, X, Y, random_state=0)
    assert result.finding.endswith(".") and repr(result).startswith(result.finding)
    assert isinstance(result.plot(), go.Figure) and result.plot().data
    assert len(json.loads(json.dumps(result.to_dict(), allow_nan=False))["table"]) == len(result.frame())
    result.write_html(tmp_path / "result.html")
    assert result.finding in (tmp_path / "result.html").read_text(encoding="utf-8")
    assert result.finding in result._repr_html_()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"estimator": LogisticRegression}, "must be a scikit-learn classifier"),
        ({"estimator": LinearRegression()}, "must be a scikit-learn classifier"),
        ({"X": None}, "X must be .* not NoneType"),
        ({"X": pl.LazyFrame({"x": X[:, 0]})}, r"lazy LazyFrame. Pass X.collect\(\)"),
        ({"X": FRAME}, "Your model failed .* could not convert string"),
        ({"X": FRAME[["x", "x"]]}, "More than one column is called “x”"),
        ({"X": X[:30], "y": Y[:30]}, "Too few positives"),
        ({"y": Y[1:]}, "each of the 6,000 rows"),
        ({"y": 0 * Y}, "only one class"),
        ({"y": np.r_[np.nan, Y[1:]]}, "no label in 1 rows"),
        ({"ratio": 0.5}, "ratio must be"),
        ({"tolerance": 1}, "0.01 for 1%"),
        ({"random_state": "a"}, "not 'a'"),
        ({"groups": "shop"}, "X is not a data frame"),
        ({"groups": KIND}, "3 groups"),
        ({"groups": KIND, "time": Y}, "not both"),
        ({"time": KIND}, "numbers or whole dates"),
        ({"kept": 5}, "For 1 in 5, give 0.2"),
        ({"kept": "a"}, "one number"),
        ({"sample_weight": KIND}, "must be numbers"),
        ({"sample_weight": -Y}, "0 or more"),
        ({"params": 3}, "must be a mapping"),
        ({"params": {"offset": Y}}, "a value for each row"),
    ],
)
def test_bad_input(given, message):
    with pytest.raises(Problem, match=message):
        ndsviz.compare(**{"estimator": LINE, "X": X, "y": Y} | given)


@pytest.mark.parametrize("call", [ndsviz.tune, ndsviz.compare])
@pytest.mark.parametrize("terminal", [True, False])
def test_a_call_shows_one_bar_of_progress_on_a_terminal_only(call, terminal, monkeypatch, capsys):
    bars, real = [], tqdm.tqdm

    def at_once(**options):
        bars.append(real(**options | {"delay": 0}))
        return bars[-1]

    monkeypatch.setattr(tqdm, "tqdm", at_once)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    call(LINE, X, Y, random_state=0)
    assert ("Fitting" in capsys.readouterr().err) == terminal == len(bars) and all(each.n > 10 for each in bars)


@pytest.mark.parametrize("call", [ndsviz.tune, ndsviz.compare])
def test_a_model_with_no_probabilities_is_advised_a_calibrator_and_its_code_runs(call):
    result = call(LinearSVC(), X, Y, tolerance=0.3, random_state=0)
    exec(result.code, names := {"estimator": LinearSVC(), "X": X, "y": Y})
    assert result.strategy in ("platt", "isotonic")
    assert names["model"].predict_proba(X)[:, 1].mean() == approx(Y.mean(), rel=0.1)
