from dataclasses import astuple

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit
from sklearn import metrics as reference
from statsmodels.stats.proportion import proportion_confint

from ndsviz.engine.binning import reliability
from ndsviz.engine.calibration import estimate_shift
from ndsviz.engine.histogram import Scale, histogram
from ndsviz.engine.metrics import Level, level, measure
from ndsviz.engine.rows import Outcomes, Rows

SEEDS = st.integers(0, 10**6)


def scored(seed, rows=300, decimals=1):
    random = np.random.default_rng(seed)
    logits = random.normal(-1, 1.5, rows).round(decimals)
    return logits, (random.random(rows) < expit(0.7 * logits - 0.5)).astype(float), random.integers(1, 5, rows) * 1.0


@given(SEEDS)
def test_weighted_metrics_with_ties_match_scikit_learn_and_statsmodels(seed):
    logits, y, weight = scored(seed)
    p, result = expit(logits), measure(logits, Outcomes.of(y, weight))
    assert result.log_loss == approx(reference.log_loss(y, p, sample_weight=weight))
    assert result.brier == approx(reference.brier_score_loss(y, p, sample_weight=weight))
    assert result.auc == approx(reference.roc_auc_score(y, p, sample_weight=weight))
    assert result.average_precision == approx(reference.average_precision_score(y, p, sample_weight=weight))
    assert result.normalized_entropy == approx(1 - reference.d2_log_loss_score(y, p, sample_weight=weight))
    common = {"family": sm.families.Binomial(), "freq_weights": weight}
    assert result.calibration_intercept == approx(
        sm.GLM(y, np.ones(300), offset=logits, **common).fit().params[0], abs=1e-5
    )
    assert result.calibration_slope == approx(sm.GLM(y, sm.add_constant(logits), **common).fit().params[1], abs=1e-5)


@given(SEEDS)
def test_merging_identical_rows_changes_nothing(seed):
    logits, y, _ = scored(seed, decimals=0)
    distinct, pattern = np.unique(logits, return_inverse=True)
    merged = Rows(distinct[:, None], y == 1, pattern, beta=0.5).whole()
    apart = Rows(logits[:, None], y == 1, beta=0.5).whole()
    first, second = (astuple(measure(each.x[:, 0], each.outcomes)) for each in (merged, apart))
    assert len(merged.x) < 30
    assert (*first[0], *first[1:]) == approx((*second[0], *second[1:]), abs=1e-5)


@pytest.mark.parametrize("copies", [1, 4])
def test_the_interval_covers_the_truth_95_times_in_100(copies):
    random, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        p = expit(random.normal(-2, 1, 1000))
        y, group = np.repeat(random.random(1000) < p, copies) * 1.0, np.repeat(np.arange(1000), copies)
        result = level(np.repeat(p, copies), Outcomes(y, np.ones(len(y)), np.ones(len(y)), group))
        covered += result.low < 1 < result.high
    assert 930 < covered < 970


@pytest.mark.parametrize(
    ("ratio", "error", "verdict"),
    [
        (1.2, 0.01, "too-high"),
        (0.9, 0.01, "too-low"),
        (1.04, 0.001, "on-target"),
        (1.1, 0.06, "on-target"),
        (1.2, 0.2, "inconclusive"),
    ],
)
def test_verdicts(ratio, error, verdict):
    assert Level(0.1 * ratio, 0.1, error**2).verdict == verdict


def test_reliability_has_equal_bins_and_wilson_intervals():
    logits, y, _ = scored(0, 1000, 9)
    bins = reliability(expit(logits), Outcomes.of(y))
    hits = y[np.argsort(logits)].reshape(10, 100).sum(axis=1)
    assert list(bins.rows) == [100] * 10
    assert np.array([bins.low, bins.high]) == approx(np.array(proportion_confint(hits, 100, method="wilson")), abs=1e-6)


@pytest.mark.parametrize("sizes", [[1000], [950, 50], [50, 950], [20, 960, 20]])
def test_tied_scores_each_get_their_own_bin(sizes):
    p = np.repeat(np.linspace(0, 1, len(sizes)), sizes)
    assert list(reliability(p, Outcomes.of(np.arange(1000) % 2)).rows) == sizes


def test_constant_scores_have_no_slope():
    result = measure(np.zeros(10), Outcomes.of(np.arange(10) < 2))
    assert (result.calibration_slope, result.auc) == (None, 0.5)
    assert result.calibration_intercept == approx(np.log(2 / 8))


@pytest.mark.parametrize("kind", ["odds", "log", "linear"])
def test_histograms_lose_no_row(kind):
    p = np.array([0, 1e-9, 0.0123, 0.51, 1])
    found = histogram(p, Outcomes.of(np.array([0, 0, 1, 0, 1])), Scale.around(0.4, 0.001, kind))
    assert found.shares == approx(np.histogram(p, found.scale.edges)[0] / 5)
    assert found.positives.sum() == approx(0.4)


def test_em_reaches_the_fixed_point_of_the_published_iteration():
    random = np.random.default_rng(0)
    logits = 2 * random.normal(np.where(random.random(5000) < 0.1, 1, -1))
    p, rate = expit(logits), 0.5
    for _ in range(500):  # Saerens, Latinne and Decaestecker (2002)
        rate = np.mean(rate * p / (rate * p + (1 - rate) * (1 - p)))
    assert estimate_shift(logits, np.ones(5000), 0.5).by == approx(np.log(rate / (1 - rate)), abs=1e-5)
