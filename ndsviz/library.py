"""The studies on your own data and model, from Python."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.exceptions import FitFailedWarning

from ndsviz.data import description
from ndsviz.data.description import Description, features, vector, without
from ndsviz.data.labels import Labels, read_labels
from ndsviz.data.own import Arrays
from ndsviz.engine.classifier import Classifier, fresh, has_rows
from ndsviz.engine.pipeline import Plan
from ndsviz.engine.sampling import Balanced
from ndsviz.engine.splitting import seed_of
from ndsviz.errors import Problem
from ndsviz.files.dataframes import column_of, frame_of
from ndsviz.files.frame import Frame
from ndsviz.numpydoc import sharing
from ndsviz.pacing import ProgressBar, watched_by, watcher
from ndsviz.present.results import ComparisonResult, DriftResult, TuningResult
from ndsviz.studies import advice, comparison, failures
from ndsviz.studies import drift as drift_study
from ndsviz.studies.setup import OwnSetup

_documented = sharing(
    data="""\
estimator : classifier
    Any scikit-learn classifier. It is copied, and never changed.
X : data frame, array, sparse matrix or list
    The features, which go to the model as they are.
y : array-like
    Two labels, matched to the rows by position.""",
    tolerance="""\
tolerance : float, default=0.01
    The share by which log loss may exceed that of the same model on all rows.""",
    sampler="""\
sampler : str, default="undersample"
    Or "hard", "uniform", "groups", "oversample", "smote" or "nearmiss".""",
    rest=f"""\
{description.PARAMETERS}
{description.OUTCOME}
params : mapping, optional
    Parameters for the model's `fit`, such as an `eval_set`. None may have a value for each row.
random_state : int, RandomState or None, default=None
    Fixes the splits and the samples.""",
    trouble="""\
Raises
------
ndsviz.errors.Problem
    A `ValueError` that names what is wrong with the input. If every fit fails, the model's error is its cause.

Warns
-----
sklearn.exceptions.FitFailedWarning
    If some fits fail. It quotes the error, and so does the result's `warnings`.""",
)


@_documented
def compare(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    ratio: float | Balanced = "balanced",
    sampler: str = "undersample",
    tolerance: float = 0.01,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    kept: float = 1.0,
    positive: Any = None,
    params: Mapping[str, Any] | None = None,
    random_state: Any = None,
) -> ComparisonResult:
    """Find which correction this model should use at one ratio.

    The choice is made on validation folds of 70% of the rows. The rest give the figures of the checks.

    Parameters
    ----------
    {data}
    ratio : float or "balanced", default="balanced"
        Keep 1 negative in this many, or as many as there are positives.
    {sampler}
    {tolerance}
    {rest}

    Returns
    -------
    ComparisonResult
        `strategy` is the correction to use, and `code` trains as advised. `frame()` has every strategy's figures.

    {trouble}
    """
    rows, plan = Description(groups, time, sample_weight, kept, positive), Plan(ratio, sampler).checked()
    with _study(estimator, X, y, rows, params, random_state, plan) as (setup, failed), watcher().open_ended():
        result = ComparisonResult(advice.run(setup, _share(tolerance)), comparison.run(setup, 1))
    return result.warned(failed)


@_documented
def tune(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    tolerance: float = 0.01,
    samplers: Sequence[str] | None = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    kept: float = 1.0,
    positive: Any = None,
    params: Mapping[str, Any] | None = None,
    random_state: Any = None,
) -> TuningResult:
    """Find the recipe that needs the fewest rows and loses at most `tolerance`, and how much time it saves.

    The choice is made on validation folds of 70% of the rows. The rest give the figures of the checks.

    Parameters
    ----------
    {data}
    {tolerance}
    samplers : sequence of str, optional
        The samples that you can draw. By default "undersample" (negatives at random) and "uniform" (any rows at
        random). "groups" keeps the negatives of whole groups. "hard" (negatives that a pilot model picks) adds a
        second answer, `stored`, for a sample that is stored or trained on many times.
    {rest}

    Returns
    -------
    TuningResult
        `ratio`, `sampler` and `strategy` are the advice, and `speedup` is how many times as fast it trains as all
        rows do. `code` trains by it, where `estimator`, `X`, `y` and any array that was given here are defined under
        those names. `sql["DuckDB"]` and `sql["Spark SQL"]` draw its sample from a table `training` with the columns
        `id` and `y`.

    {trouble}
    """
    rows = Description(groups, time, sample_weight, kept, positive)
    keys = advice.RANDOM if samplers is None else _several(samplers)
    with _study(estimator, X, y, rows, params, random_state, Plan()) as (setup, failed):
        result = TuningResult(advice.tune(setup, _share(tolerance), keys))
    return result.warned(failed)


@_documented
def drift(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    ratios: Sequence[float] = drift_study.RATIOS,
    strategies: Sequence[str] = ("none", "prior"),
    repeats: int = 5,
    sampler: str = "undersample",
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    kept: float = 1.0,
    positive: Any = None,
    params: Mapping[str, Any] | None = None,
    random_state: Any = None,
) -> DriftResult:
    """Follow the coefficients, or else the predictions, as the ratio grows, and find why the slopes move.

    Parameters
    ----------
    {data}
    ratios : sequence of float, default=(1, 2, 5, 10, 20, 50, 100, 200)
        Keep 1 negative in each of these.
    strategies : sequence of str, default=("none", "prior")
        The corrections to follow.
    repeats : int, default=5
        Samples at each ratio.
    {sampler}
    {rest}

    Returns
    -------
    DriftResult
        `frame()` has a row for each fit. For a logistic model, `cause` is "noise", "penalty", "small-sample" or
        "wrong-model", or None if it cannot be told; and `coefficients` has those of an unpenalised fit to all rows,
        in each column's own unit, with their standard errors.

    {trouble}
    """
    rows = Description(groups, time, sample_weight, kept, positive)
    keys = [Plan(strategy=each).checked().strategy for each in _several(strategies)]
    if not (
        isinstance(repeats, Integral) and repeats >= 1 and all(isinstance(each, Real) and each >= 1 for each in ratios)
    ):
        raise Problem(f"repeats and each of ratios must be at least 1, not {repeats!r} and {ratios!r}.")
    with _study(estimator, X, y, rows, params, random_state, Plan(sampler=sampler).checked()) as (setup, failed):
        result = DriftResult(setup, drift_study.run(setup, keys, ratios, repeats))
    return result.warned(failed)


def _several(keys: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([keys] if isinstance(keys, str) else keys))


def _share(tolerance: float) -> float:
    if not (isinstance(tolerance, Real) and 0 < tolerance < 1):
        raise Problem(f"tolerance is a share between 0 and 1, such as 0.01 for 1%, not {tolerance!r}.")
    return tolerance


@contextmanager
def _study(
    estimator: Any, X: Any, y: Any, rows: Description, params: Mapping[str, Any] | None, random_state: Any, plan: Plan
) -> Iterator[tuple[OwnSetup, list[str]]]:
    """The setup, whose store is emptied at the end, and a list that then says which fits failed."""
    table, classifier = own_rows(estimator, X, y, rows, params)
    setup = OwnSetup(table, classifier, seed_of(random_state), *plan)
    messages: list[str] = []
    try:
        with watched_by(ProgressBar()), failures.collected() as failed:
            yield setup, messages
    finally:
        setup.store.clear()
    for message in failures.described(failed):
        messages.append(message)
        warnings.warn(message, FitFailedWarning, stacklevel=4)


def own_rows(
    estimator: Any, X: Any, y: Any, rows: Description, params: Mapping[str, Any] | None = None
) -> tuple[Arrays, Classifier]:
    X = features(X)
    y = vector("y", y, size := X.shape[0])
    labels = read_labels(Frame({"y": column_of(y)}), "y", rows.positive, sampled=rows.kept != 1)
    if len(labels.y) < size:
        raise Problem(f"y has no label in {size - len(labels.y):,} rows. Leave those rows out first.")
    classifier = as_classifier(estimator, y, labels, params)
    splitter, weight = rows.splitter(X, size), rows.weights(X, labels.y)
    X = without(X, rows.named(X).values())
    frame, rows = frame_of(X) if hasattr(X, "columns") else None, replace(rows, positive=classifier.labels.tolist()[1])
    return Arrays(classifier.matrix(X), labels.y, frame, rows, splitter, weight), classifier


def as_classifier(estimator: Any, y: Any, labels: Labels, params: Mapping[str, Any] | None = None) -> Classifier:
    """The model is copied."""
    scores = {"predict_proba", "decision_function"} & {*dir(estimator), *dir(type(estimator))}
    if isinstance(estimator, type) or not (scores and hasattr(estimator, "fit") and hasattr(estimator, "get_params")):
        raise Problem(
            f"The model must be a scikit-learn classifier, such as LogisticRegression(), not {estimator!r:.60}."
        )
    if not isinstance(params, Mapping | None):
        raise Problem(f"params must be a mapping of fit parameters, not {params!r:.60}.")
    if per_row := [name for name, value in (params or {}).items() if has_rows(name, value, len(labels.y))]:
        raise Problem(f"params[{per_row[0]!r}] has a value for each row, which only sample_weight= and groups= may.")
    pair = np.asarray(y)[labels.index[[labels.y.argmin(), labels.y.argmax()]]].tolist()
    return Classifier(fresh(estimator), pair, params)
