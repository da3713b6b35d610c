"""Segments and the arithmetic for many rows, against pandas, scikit-learn and SciPy."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.special import expit, logit
from scipy.stats import chi2
from sklearn import metrics as theirs

from ndsviz.auditing.study import Z99
from ndsviz.data import grouping
from ndsviz.engine import binning, blocks, segments
from ndsviz.engine.cuts import MISSING, Cut, Grouping
from ndsviz.engine.judge import judge
from ndsviz.engine.rows import Outcomes
from ndsviz.engine.segments import POOLED
from ndsviz.files.dataframes import frame_of


def cut(codes, name="c"):
    return Cut((Grouping(name, codes, [*map(str, range(codes.max() + 1)), MISSING]),))


def drawn(rows, seed=0, shifts=(0.0,), shares=None):
    random = np.random.default_rng(seed)
    logits, codes = random.normal(-3, 1.2, rows), random.choice(len(shifts), rows, p=shares)
    return logits, codes, random.random(rows) < expit(logits + np.array(shifts)[codes])


@pytest.mark.parametrize("weighted", [False, True])
def test_figures_of_levels_periods_and_bands(weighted):
    (logits, _, y), random = drawn(20_000), np.random.default_rng(1)
    table = pd.DataFrame(
        {
            "city": random.choice(["Köln", "Łódź", None], len(y)),
            "day": pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(365, size=len(y)), "D"),
            "amount": random.lognormal(3, 1, len(y)),
        }
    )
    cuts, weight = (
        grouping.cuts(frame_of(table), table.columns, slice(None), {}),
        random.uniform(1, 1 + 3 * weighted, len(y)),
    )
    found = segments.measure(expit(logits), Outcomes.of(y, weight), cuts)
    keys = {
        "city": table.city.fillna(MISSING),
        "day": table.day.dt.strftime("%Y-%m"),
        "amount": pd.cut(table.amount, [0, *cuts[2].parts[0].values, np.inf], labels=cuts[2].parts[0].levels[:-1]),
    }
    # pandas' groupby
    for name, key in keys.items():
        sums = pd.DataFrame({"rows": 1, "w": weight, "p": weight * expit(logits), "y": weight * y}).groupby(key).sum()
        assert len(found.of(name)) == len(sums)
        for each in found.of(name):
            rows, w, p, events = sums.loc[each.level]
            assert each[2:6] == approx((rows, p / w, events / w, p / events))


def test_the_interval_of_rare_events_is_the_exact_poisson_one():
    y, codes = np.arange(200_000) < 30, np.arange(200_000) % 2
    first = segments.measure(np.full(len(y), 1e-4), Outcomes.of(y), [cut(codes)]).all[0]
    # Garwood's interval for 15 events, from SciPy's chi-squared, where 10 were due
    assert (first.low, first.high) == approx((20 / chi2.ppf(0.975, 32), 20 / chi2.ppf(0.025, 30)), rel=1e-3)


def test_small_segments_are_pooled():
    logits, _, y = drawn(3_000)
    found = segments.measure(expit(logits), Outcomes.of(y), [cut(np.maximum(np.arange(3_000) - 1_999, 0))])
    assert [(each.level, each.rows) for each in found.all] == [("0", 2_000), (POOLED, 1_000)]


def test_a_segment_that_expects_few_events_is_named_if_it_has_far_more():
    codes = np.arange(10_000) // 50
    y = np.arange(10_000) % 50 < np.where(codes == 7, 25, np.where(codes == 8, 6, 2))
    found = segments.measure(np.full(len(y), 0.04), Outcomes.of(y), [cut(codes)])
    assert [(each.level, each.off) for each in found.all] == [("7", True), (POOLED, False)]


@pytest.mark.parametrize(
    ("rows", "levels", "weights"),
    [(400, [3], None), (5_000, [2, 3, 5, 12] * 4, None), (20_000, [200], None)]
    + [(10_000, [200], None), (20_000, [500, 300], None)]  # levels that each expect just too few events
    + [(20_000, [30, 5], each) for each in ("sampled", "uneven")],
)
def test_at_most_one_sound_model_in_twenty_has_a_fault(rows, levels, weights):
    alarms = 0
    for seed in range(120):
        (logits, _, y), random, weight = drawn(rows, seed), np.random.default_rng([seed, 1]), None
        if weights == "sampled":
            kept = y | (random.random(rows) < 0.02)
            logits, y, weight = logits[kept], y[kept], np.where(y[kept], 1, 50.0)
        elif weights:
            weight = random.lognormal(0, 1, rows)
        cuts = tuple(cut(random.integers(count, size=len(y)), str(at)) for at, count in enumerate(levels))
        alarms += bool(judge(logits, Outcomes.of(y, weight), cuts=cuts, z=Z99).faults)
    assert alarms <= 6


@pytest.mark.parametrize("negative_weight", [1, 7])
def test_many_rows_are_judged_as_exactly_as_few(monkeypatch, negative_weight):
    logits, codes, y = drawn(250_000, shifts=(0, 0.5))
    logits[::2] = logits[::2].round(1)  # ties
    p, weight = expit(logits), np.where(y, 1.0, negative_weight)
    many = judge(logits, Outcomes.of(y, weight), cuts=(cut(codes),))
    monkeypatch.setattr(blocks, "MANY", 10**6)
    few = judge(logits, Outcomes.of(y, weight), cuts=(cut(codes),))
    assert many.metrics.calibration_slope == approx(few.metrics.calibration_slope, abs=1e-7)
    assert many.metrics.slope_standard_error == approx(few.metrics.slope_standard_error, rel=1e-3)
    assert (*many.excess, *many.segments.all[1][2:8]) == approx((*few.excess, *few.segments.all[1][2:8]))
    # scikit-learn's metrics
    measures = theirs.log_loss, theirs.brier_score_loss, theirs.roc_auc_score, theirs.average_precision_score
    found = many.metrics.log_loss, many.metrics.brier, many.metrics.auc, many.metrics.average_precision
    assert found == approx([each(y, p, sample_weight=weight) for each in measures], rel=1e-9)
    assert expit(logit(p) + many.metrics.calibration_intercept) @ weight == approx(y @ weight)


@pytest.mark.parametrize("together", [1, 5])
def test_a_segments_interval_is_clustered_by_its_own_groups(together):
    """Only the second segment's rows repeat, so that only its interval may widen."""
    (logits, codes, y), index = drawn(40_000, shifts=(0, 0)), np.arange(40_000)
    rows = np.repeat(index, np.where(codes == 1, together, 1))
    outcomes = Outcomes(y[rows] * 1.0, np.ones(len(rows)), np.ones(len(rows)), rows)
    for each in segments.measure(expit(logits[rows]), outcomes, [cut(codes[rows])]).all:
        own = rows[codes[rows] == int(each.level)]
        # statsmodels' clustered standard error of the log of observed ÷ expected
        fit = sm.GLM(y[own] * 1.0, np.ones(len(own)), sm.families.Poisson(), exposure=expit(logits[own]))
        error = fit.fit(cov_type="cluster", cov_kwds={"groups": own}).bse[0]
        assert np.log(each.high / each.low) / 2 == approx(1.96 * error, rel=0.06)


def test_reliability_bins_are_deciles():
    logits, _, y = drawn(10_000)
    found = binning.reliability(expit(logits), Outcomes.of(y))
    # pandas' qcut
    means = pd.DataFrame({"p": expit(logits), "y": y}).groupby(pd.qcut(logits, 10)).mean()
    assert np.c_[found.predicted, found.observed] == approx(means.to_numpy())
