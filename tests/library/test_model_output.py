"""Models whose `predict_proba` returns no probabilities, and models that raise an error."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from populations import compute_level, make_population
from pytest import approx
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import ndsviz
from ndsviz.app import exploring
from ndsviz.errors import Problem

TRAIN = make_population(0, 15_000)
TEST = make_population(1, 10_000)


def make_xgboost(**parameters):
    return XGBClassifier(n_estimators=30, max_depth=2, n_jobs=1, **parameters)


def make_lightgbm(**parameters):
    return LGBMClassifier(n_estimators=60, num_leaves=4, n_jobs=1, verbose=-1, **parameters)


def compute_weighted_log_loss_derivatives(y, margins):
    """A custom objective that weighs a positive by 4, which no parameter declares."""
    proba = expit(margins)
    weight = np.where(y == 1, 4, 1)
    return weight * (proba - y), weight * proba * (1 - proba)


@pytest.mark.parametrize("positive_label", [0, 1])
@pytest.mark.parametrize("strategy", ["auto", "prior", "isotonic"])
def test_logitraw_gives_the_predictions_of_the_logistic_objective(strategy, positive_label):
    y = TRAIN.y if positive_label else 1 - TRAIN.y
    predictions = []
    # Both base scores are a margin of 0.
    for estimator in (make_xgboost(objective="binary:logitraw", base_score=0), make_xgboost(base_score=0.5)):
        model = ndsviz.DownsampledClassifier(estimator, ratio=5, strategy=strategy, random_state=0)
        predictions.append(model.fit(TRAIN.X, y).predict_proba(TEST.X))
    assert predictions[0] == approx(predictions[1], abs=1e-4)


@pytest.mark.filterwarnings("ignore:Cannot compute class probabilities")
def test_custom_objective_is_calibrated_and_served_from_its_margins(run):
    estimator = make_lightgbm(objective=compute_weighted_log_loss_derivatives)
    model = ndsviz.DownsampledClassifier(estimator, ratio=5, random_state=0).fit(TRAIN.X, TRAIN.y)
    assert compute_level(model, TEST) == approx(1, abs=0.15)
    served = run(model.correction_code(), pd.DataFrame({"score": model.estimator_.predict_proba(TEST.X[:200])}))
    assert served["score_corrected"].tolist() == approx(model.predict_proba(TEST.X[:200])[:, 1], abs=1e-9)


def test_study_of_a_margin_model_is_on_target():
    result = ndsviz.compare(make_xgboost(objective="binary:logitraw"), TRAIN.X, TRAIN.y, ratio=3, random_state=0)
    assert result.frame().set_index("strategy").loc["prior", "ratio_to_truth"] == approx(1, abs=0.15)


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (lambda proba: 100 * proba, "neither probabilities nor log-odds"),
        (lambda proba: np.nan * proba, "NaN or infinity"),
        (lambda proba: proba[:, 1:], "one column for each of the 2 classes"),
    ],
)
def test_invalid_output_is_refused_by_fit(transform, message):
    class TransformedModel(LogisticRegression):
        def predict_proba(self, X):
            return transform(super().predict_proba(X))

    with pytest.raises(Problem, match=message):
        ndsviz.DownsampledClassifier(TransformedModel(), random_state=0).fit(TRAIN.X, TRAIN.y)


def test_cross_entropy_lambda_is_refused():
    with pytest.raises(Problem, match="binary log-loss objective"):
        ndsviz.DownsampledClassifier(make_lightgbm(objective="cross_entropy_lambda")).fit(TRAIN.X, TRAIN.y)


@pytest.mark.parametrize("class_count", [3, 7])
@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame, lambda proba: proba.round(2)])
def test_correct_refuses_multiclass_probabilities(class_count, convert):
    proba = np.random.default_rng(0).dirichlet(np.ones(class_count), 50)
    proba[3] = np.nan
    with pytest.raises(Problem, match=f"{class_count} classes"):
        ndsviz.correct(convert(proba), kept=0.5)


def test_correct_accepts_the_scores_of_several_models():
    assert ndsviz.correct([[0.5, 0.5, 0.5]], kept=0.25).tolist() == [[0.2, 0.2, 0.2]]


def test_corrected_column_is_not_corrected_again():
    with pytest.raises(Problem, match="correct it twice"):
        ndsviz.correct(pd.Series([0.2], name="p_corrected"), kept=0.1)
    with pytest.raises(Problem, match="correct it twice"):
        ndsviz.DownsampledClassifier(random_state=0).fit(TRAIN.X, TRAIN.y).correction_code("p_corrected")


def test_error_on_text_labels_is_raised_without_a_second_fit():
    class FailingModel(LogisticRegression):
        def fit(self, X, y):
            if y.dtype.kind == "U":
                raise ValueError("The cost table has no entry for 'fraud'.")
            return super().fit(X, y)

    with pytest.raises(ValueError, match="cost table"):
        ndsviz.DownsampledClassifier(FailingModel()).fit(TRAIN.X, np.where(TRAIN.y, "fraud", "ok"))


def test_nested_xgboost_takes_text_labels():
    search = GridSearchCV(make_pipeline(StandardScaler(), make_xgboost()), {}, cv=2)
    model = ndsviz.DownsampledClassifier(search, ratio=5, random_state=0).fit(TRAIN.X, np.where(TRAIN.y, "yes", "no"))
    assert compute_level(model, TEST) == approx(1, abs=0.15)


class NeedsMissingColumn(LogisticRegression):
    def fit(self, X, y, sample_weight=None):
        return super().fit(X[["balance"]] if hasattr(X, "columns") else X, y)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (NeedsMissingColumn(), "KeyError.*balance"),
        (make_pipeline(make_column_transformer(("passthrough", [1, 2])), LogisticRegression()), "could not convert"),
        (make_lightgbm(learning_rate=-1), "learning_rate"),
    ],
)
def test_explore_reports_the_error_of_the_model(customers, monkeypatch, model, message):
    monkeypatch.setattr(exploring, "Dashboard", lambda *_: None)
    with pytest.raises(Problem, match=message):
        ndsviz.explore(customers, "churn", model=model, open_browser=False)
