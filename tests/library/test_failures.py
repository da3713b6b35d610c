"""A fit that fails is never passed over in silence, and is blamed on what failed."""

import re
import traceback

import joblib
import numpy as np
import pandas as pd
import pytest
from app_driver import visit
from lightgbm import LGBMClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression

import ndsviz
from ndsviz.app import supplied
from ndsviz.data.table import Roles, Table
from ndsviz.engine.classifier import Classifier
from ndsviz.errors import Problem
from ndsviz.files.dataframes import frame_of
from ndsviz.studies import experiment, failures

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(4_000, 2))
Y = X[:, 0] + RANDOM.logistic(size=4_000) > 2.5
STUDIES = {"compare": {"ratio": 3}, "tune": {}, "drift": {"strategies": ["prior", "reweight"], "repeats": 1}}


def fragile(always=False):
    class Fragile(LogisticRegression):  # defined here, so that it travels to workers by value
        def fit(self, X, y, sample_weight=None):
            if always or sample_weight is not None:
                raise MemoryError("out of room")
            return super().fit(X, y)

    return Fragile()


@pytest.mark.parametrize("backend", ["sequential", "loky"])
@pytest.mark.parametrize("study", STUDIES)
def test_some_failures_are_one_warning_and_show_in_the_result(study, backend):
    with joblib.parallel_config(backend, n_jobs=2), pytest.warns(FitFailedWarning, match="out of room") as caught:
        result = getattr(ndsviz, study)(fragile(), X, Y, random_state=0, **STUDIES[study])
    (warning,) = result.warnings
    assert [(str(each.message), each.filename) for each in caught] == [(warning, __file__)]
    assert "reweighting" in warning and "MemoryError: out of room" in warning
    assert warning in repr(result) and warning in result.to_html() and result.to_dict()["warnings"] == [warning]


@pytest.mark.parametrize("backend", ["sequential", "loky"])
@pytest.mark.parametrize("study", STUDIES)
def test_if_all_fail_the_models_traceback_is_kept(study, backend):
    with joblib.parallel_config(backend, n_jobs=2), pytest.raises(Problem, match="out of room") as caught:
        getattr(ndsviz, study)(fragile(always=True), X, Y, **STUDIES[study])
    assert re.search(r"in fit\n(.*\n)?MemoryError: out of room", "".join(traceback.format_exception(caught.value)))


@pytest.mark.parametrize("sampler", ["smote", "nearmiss"])
def test_a_samplers_failure_is_the_samplers(sampler):
    model, x = LGBMClassifier(n_estimators=2, n_jobs=1, verbose=-1), np.where(X > 2, np.nan, X)
    for call in ndsviz.compare, lambda model, *rows, **plan: ndsviz.DownsampledClassifier(model, **plan).fit(*rows):
        with pytest.raises(Problem, match=r"(?is)^the sampler (smote|nearmiss) failed.*NaN"):
            call(model, x, Y, sampler=sampler)


@pytest.fixture
def supplied_model(monkeypatch):
    monkeypatch.setattr(supplied, "table", Table(frame_of(pd.DataFrame({"x": X[:, 0], "y": Y})), Roles("y")))
    monkeypatch.setattr(supplied, "classifier", Classifier(fragile()))


def test_a_page_says_so_also_when_its_results_come_from_the_cache(supplied_model):
    for _ in range(2):
        assert "out of room" in visit("tuning").warning[0].value


def test_a_page_that_ends_early_says_so_too(supplied_model, monkeypatch):
    def judged(settings, key=None):
        failures.report({settings.plan: "out of room"})
        return real(settings, key)

    real = experiment.judged
    monkeypatch.setattr(experiment, "judged", judged)
    assert "out of room" in visit(presenter=True).warning[0].value
