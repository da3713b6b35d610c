"""Drift, Compare and Tuning beside plain scikit-learn loops, which must reach the same answers."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from imblearn.under_sampling import RandomUnderSampler
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_limits

from ndsviz import Settings, correct
from ndsviz.engine.pipeline import CALIBRATE, VALIDATE, Part
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.studies import cache, comparison, drift, penalty_search
from ndsviz.studies.workbench import load, trainer


def _sampled(x: np.ndarray, y: np.ndarray, kept: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    return RandomUnderSampler(sampling_strategy={0: kept}, random_state=seed).fit_resample(x, y)


def _training(settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    rows = load(settings).train
    return rows.features(np.arange(len(rows.y))), rows.y.astype(int)


def plain_drift(settings: Settings) -> np.ndarray:
    x, y = _training(settings)
    fits = [
        LogisticRegression(tol=1e-7).fit(*_sampled(x, y, round((y == 0).sum() / ratio), settings.seed + repeat))
        for ratio in drift.RATIOS
        for repeat in range(10)
    ]
    return np.reshape([np.r_[fit.intercept_, fit.coef_[0]] for fit in fits], (len(drift.RATIOS), 10, -1))


def _plain_strategy(settings: Settings, key: str, repeat: int) -> np.ndarray:
    x, y = _training(settings)
    test, seed = load(settings).test.x, settings.seed + repeat
    if key == "full":
        return LogisticRegression(tol=1e-7).fit(x, y).predict_proba(test)[:, 1]
    if key in ("platt", "isotonic"):
        bench, part = trainer(settings), Part(repeat, holdout=True)
        positives, negatives = bench.classes(part)  # the same rows as ours
        kept, aside = np.r_[positives, negatives[: len(positives)]], bench.roles(part) == CALIBRATE
        model = LogisticRegression(tol=1e-7).fit(x[kept], y[kept])
        calibrator = (
            LogisticRegression(C=np.inf)
            if key == "platt"
            else IsotonicRegression(y_min=1e-4, y_max=1 - 1e-4, out_of_bounds="clip")
        )
        calibrator.fit(model.decision_function(x[aside])[:, None], y[aside])
        scores = model.decision_function(test)[:, None]
        return calibrator.predict_proba(scores)[:, 1] if key == "platt" else calibrator.predict(scores)
    beta = y.sum() / (y == 0).sum()
    weight = {"reweight": 1 / beta, "log-reweight": np.log1p(1 / beta)}.get(key, 1)
    model = LogisticRegression(tol=1e-7, class_weight={0: weight, 1: 1}, fit_intercept=key != "fixed-intercept")
    raw = model.fit(*_sampled(x, y, y.sum(), seed)).predict_proba(test)[:, 1]
    if key == "em":
        scores, rate, before = model.predict_proba(x)[:, 1], 0.5, 0.0
        while abs(rate - before) > 1e-7:
            before, rate = rate, correct(scores, kept=rate / (1 - rate)).mean()
        return correct(raw, kept=rate / (1 - rate))
    return correct(raw, kept={"prior": beta, "rough-beta": y.mean(), "fixed-intercept": y.mean()}.get(key, 1))


def plain_compare(settings: Settings) -> np.ndarray:
    """For each strategy: the metrics of its first fit, then the mean prediction over ten draws."""
    y, table = load(settings).test.outcomes.y, []
    for key in STRATEGIES:
        draws = [_plain_strategy(settings, key, repeat) for repeat in range(1 if key == "full" else 10)]
        p = draws[0]
        LogisticRegression(C=np.inf).fit(logit(p)[:, None], y)  # the calibration slope
        table.append([log_loss(y, p), brier_score_loss(y, p), roc_auc_score(y, p), np.mean(draws)])
    return np.array(table)


def our_compare(settings: Settings) -> np.ndarray:
    result = comparison.run(settings)
    measured = [(check.metrics, np.mean(result.ratios[key])) for key, check in result.checks.items()]
    return np.array([[each.log_loss, each.brier, each.auc, ratio * each.level.rate] for each, ratio in measured])


def plain_search(settings: Settings, folds: int = 20) -> np.ndarray:
    x, y = _training(settings)
    x, grids = x - x.mean(axis=0), []  # liblinear needs centred features to leave the intercept free
    for ratio in penalty_search.RATIOS:
        splits = []
        for part in (Part(0, fold, folds) for fold in range(folds)):
            positives, negatives = trainer(settings).classes(part)
            kept = np.r_[positives, negatives[: round(len(negatives) / ratio)]]
            splits.append((kept, np.flatnonzero(trainer(settings).roles(part) == VALIDATE)))
        beta = (len(kept) - len(positives)) / len(negatives)

        def score(model: Any, x: np.ndarray, y: np.ndarray, beta: float = beta) -> float:
            return log_loss(y, expit(model.decision_function(x) + np.log(beta)), labels=[0, 1])

        model = LogisticRegression(l1_ratio=1, solver="liblinear", intercept_scaling=1e3, tol=1e-6)
        search = GridSearchCV(model, {"C": penalty_search.GRID}, scoring=score, cv=splits, refit=False)
        grids.append(search.fit(x, y).cv_results_["mean_test_score"])
    return np.array(grids)


def _timed(work: Callable[[Settings], np.ndarray], settings: Settings) -> tuple[float, np.ndarray]:
    times = []
    for _ in range(3):
        cache.shared.clear()
        load(settings)
        started = time.perf_counter()
        result = work(settings)
        times.append(time.perf_counter() - started)
    return float(np.median(times)), result


def run() -> Iterator[Sequence[str]]:
    yield "Study", "ndsviz", "Plain loop", "Faster by", "Goal", "Largest difference"
    cases: list[tuple[str, Settings, Callable[..., Any], Callable[..., Any], int]] = [
        ("Drift, `gaussian`", Settings.of(), lambda each: drift.run(each, ["none"]).lines["none"], plain_drift, 2),
        ("Compare, `gaussian`", Settings.of(), our_compare, plain_compare, 4),
        (
            "Tuning C, `clicks`, 20 folds",
            Settings.of(data="clicks"),
            lambda each: penalty_search.run(each, 20).grid("natural"),
            plain_search,
            4,
        ),
    ]
    with threadpool_limits(1):  # which is the faster setting for the plain loops too
        for name, settings, ours, plain, goal in cases:
            (mine, answer), (theirs, expected) = _timed(ours, settings), _timed(plain, settings)
            gap = np.abs(answer - expected).max()
            yield name, f"{mine:.2f} s", f"{theirs:.2f} s", f"{theirs / mine:.1f}×", f"{goal}×", f"{gap:.0e}"
