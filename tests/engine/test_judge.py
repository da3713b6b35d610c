"""Every metric against an independent implementation, and each fault where it belongs and nowhere else."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn import metrics as reference

from ndsviz import Settings
from ndsviz.engine.cuts import Cut, Grouping
from ndsviz.engine.judge import judge
from ndsviz.engine.metrics import auc_change, calibration_intercept
from ndsviz.engine.models import MODELS
from ndsviz.engine.newton import to_logits
from ndsviz.engine.rows import Outcomes
from ndsviz.studies import experiment
from ndsviz.studies.workbench import train


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("key", ["none", "prior", "reweight", "platt", "isotonic"])
def test_every_metric_matches_scikit_learn_statsmodels_and_scipy(model, key):
    settings = Settings.of(rows=10_000, model=model, trees=10, rounds=20, strategy=key)
    logits, outcomes = train(settings).on("test")
    check, y, p = experiment.judged(settings), outcomes.y, expit(logits)
    found, losses = check.metrics, np.logaddexp(0, np.where(y == 1, -logits, logits))
    constant = reference.log_loss(y, np.full(len(y), y.mean()))
    assert (found.level.mean, found.level.rate) == approx((p.mean(), y.mean()))
    assert (found.log_loss, found.normalized_entropy) == approx((losses.mean(), losses.mean() / constant))
    # scikit-learn stops at 2e-16 from certain, which only the shifted zeros of a tree pass.
    assert found.log_loss == approx(reference.log_loss(y, p), rel=0.01 if model in ("tree", "forest") else 1e-9)
    assert found.brier == approx(reference.brier_score_loss(y, p))
    assert found.auc == approx(reference.roc_auc_score(y, logits))
    assert found.average_precision == approx(reference.average_precision_score(y, logits))
    assert found.calibration_intercept == approx(
        brentq(lambda a: expit(logits + a).mean() - y.mean(), -80, 80), abs=1e-4
    )
    line = sm.GLM(y, sm.add_constant(logits), sm.families.Binomial()).fit(cov_type="HC0")
    assert (found.calibration_slope, found.slope_standard_error) == approx((line.params[1], line.bse[1]), rel=1e-3)
    gaps = (losses + np.log(np.where(y == 1, y.mean(), 1 - y.mean()))) / constant
    assert check.excess == approx((gaps.mean(), gaps.std() / np.sqrt(len(y))))


def test_one_full_tree_has_a_slope_of_0_038_and_that_is_a_fault():
    check = experiment.judged(Settings.of(model="tree"))
    # Two log-odds, 69.1 apart, with observed rates of 3.1% and 31.0%.
    assert check.metrics.calibration_slope == approx((logit(0.310) - logit(0.031)) / 69.1, abs=5e-4)
    assert {"slope", "no-skill"} <= set(check.faults)


@pytest.mark.parametrize("sure", [0.02, 0.5, 0.98])
def test_the_intercept_of_scores_that_are_only_0_and_1(sure):
    logits, y = to_logits((np.arange(1000) < 1000 * sure) * 1.0), np.arange(1000) % 10 == 0
    expected = brentq(lambda a: expit(logits + a).mean() - 0.1, -80, 80)
    assert calibration_intercept(logits, Outcomes.of(y)) == approx(expected, abs=1e-4)


def test_the_change_in_auc_has_the_paired_standard_error_of_delong():
    random = np.random.default_rng(0)
    y = random.random(1500) < 0.2
    before = (y + random.normal(size=1500)).round(1)
    after = (before + random.normal(size=1500)).round()
    # DeLong, DeLong and Clarke-Pearson (1988), from every pair of a positive and a negative.
    old, new = ((np.sign(each[y][:, None] - each[~y]) + 1) / 2 for each in (before, after))
    variance = (new - old).mean(axis=1).var() / y.sum() + (new - old).mean(axis=0).var() / (~y).sum()
    change = reference.roc_auc_score(y, after) - reference.roc_auc_score(y, before)
    assert auc_change(before, after, Outcomes.of(y)) == approx((change, np.sqrt(variance)))


def world(seed, rows, spread=1.0):
    random = np.random.default_rng(seed)
    logits, shop = random.normal(-2.5, spread, rows), random.integers(8, size=rows)
    return logits, Outcomes.of(random.random(rows) < expit(logits)), Cut((Grouping("shop", shop, "abcdefgh"),))


def levelled(logits, outcomes):
    return logits + calibration_intercept(logits, outcomes)


def test_each_fault_fires_alone():
    logits, outcomes, shops = world(0, 100_000)
    assert judge(logits, outcomes, before=logits + 2, cuts=(shops,)).faults == []
    assert judge(logits + 0.15, outcomes).faults == judge(logits - 0.15, outcomes).faults == ["level"]
    for factor in (0.6, 1.5):
        assert judge(levelled(factor * logits, outcomes), outcomes).faults == ["slope"]
    assert judge(logits, outcomes, before=logits + outcomes.y).faults == ["ranking"]
    check = judge(levelled(logits + 0.5 * (shops.places() == 2), outcomes), outcomes, cuts=(shops,))
    assert (check.faults, check.segments.worst.level) == (["segment"], "c")
    # No skill is left only if the level or the slope is wrong too.
    assert judge(levelled(-logits, outcomes), outcomes).faults == ["no-skill", "slope"]
    assert judge(np.full(100_000, logit(outcomes.rate)), outcomes).faults == []


def test_a_flaw_that_is_sure_but_small_is_no_fault():
    logits, outcomes, shops = world(1, 400_000)
    slight = levelled(1.1 * logits + 0.1 * (shops.places() == 2), outcomes) + 0.04
    check = judge(slight, outcomes, before=slight + 0.02 * outcomes.y, cuts=(shops,))
    assert check.metrics.level.low > 1 and check.auc_change.value < -2 * check.auc_change.standard_error
    assert check.faults == []


def test_a_flaw_that_is_large_but_may_be_chance_is_no_fault():
    logits, outcomes, _ = world(2, 100)
    check = judge(levelled(logits, outcomes) + 0.3, outcomes)
    assert check.metrics.level.ratio > 1.2
    assert (check.faults, check.metrics.level.verdict) == ([], "inconclusive")


@pytest.mark.parametrize("rows", [500, 5_000])
def test_right_probabilities_are_seldom_faulted(rows):
    worlds = (world(seed, rows) for seed in range(300))
    found = [judge(logits, outcomes, cuts=(shops,)).faults for logits, outcomes, shops in worlds]
    rates = {name: np.mean([name in each for each in found]) for name in ("level", "slope", "no-skill", "segment")}
    assert max(rates.values()) < 0.08 and rates["no-skill"] == 0
