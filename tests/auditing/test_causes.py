"""With one planted cause, that cause comes first."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit

import ndsviz
from benchmarks import audits


@pytest.mark.parametrize("cause", audits.PLANTED)
def test_the_planted_cause_is_named_nine_times_in_ten(cause):
    # For a segment and for late labels, the hundred positives are those of the half that is at fault.
    positives = 200 if cause in ("segment", "late-labels") else 100
    assert audits.named(cause, positives, range(40))[cause] >= 36


def world(rows=60_000, centre=-2.0):
    random = np.random.default_rng(0)
    kind = pd.Series(random.choice(list("abcd"), rows), name="kind")
    logits = random.normal(centre, 1, rows) + 1.5 * (kind == "b")
    return random.random(rows) < expit(logits), logits, kind


@pytest.mark.parametrize(("stated", "weight"), [(1, 1), (0.5, 1), (0.01, 1), (1, 3)])
def test_a_wrong_beta_is_no_difference_between_segments_whose_rates_differ(stated, weight):
    y, logits, kind = world()
    result = ndsviz.audit(y, expit(logits + np.log(10 * weight)), kept=stated, positive_weight=weight, by=kind)
    assert (result.cause, result.beta_that_fits) == ("beta", approx(0.1, rel=0.04))
    assert "“kind” is" not in repr(result) and result.to_dict()["cause"] == "beta"


def test_beside_a_bad_segment_the_beta_is_that_of_the_other_rows():
    y, logits, kind = world()
    result = ndsviz.audit(y, expit(logits + np.log(10) + 1.0 * (kind == "c")), by=kind)
    assert (result.cause, result.beta_that_fits) == ("beta", approx(0.1, rel=0.04))
    assert "Besides, the rate where “kind” is “c” differs" in repr(result) and result.strategy == "segment"


def test_a_wrong_slope_is_not_blamed_on_the_segments_that_it_sets_apart():
    y, logits, kind = world()
    assert ndsviz.audit(y, expit(2 * logits + 1), by=kind).cause == "slope"


def test_a_small_slope_error_on_many_rows_does_not_hide_a_forgotten_beta():
    y, logits, _ = world(400_000)
    assert ndsviz.audit(y, expit(1.1 * logits + 2.5)).cause == "beta"


@pytest.mark.parametrize("kept", [1, 0.1])
def test_a_weak_models_other_column_is_known_whatever_beta_was_stated(kept):
    random = np.random.default_rng(0)
    logits = random.normal(-3, 0.3, 10_000)
    result = ndsviz.audit(random.random(10_000) < expit(logits), expit(-logits - np.log(10)), kept=kept)
    assert (result.cause, result.beta_that_fits, result.strategy) == ("other-class", None, "prior")


def test_sound_scores_have_no_cause():
    y, logits, kind = world()
    result = ndsviz.audit(y, expit(logits), by=kind)
    assert (result.faults, result.cause, result.beta_that_fits) == ([], None, approx(1, abs=0.04))


def test_scores_that_were_corrected_twice_are_told_so():
    y, logits, _ = world()
    result = ndsviz.audit(y, expit(logits - np.log(10)))
    assert "applied twice" in repr(result) and result.beta_that_fits == approx(10, rel=0.04)


SPELLINGS = {
    "dates": lambda day: day,
    "ISO text": lambda day: day.dt.strftime("%Y-%m-%d"),
    "months": lambda day: day.dt.strftime("%Y-%m"),
    "months as numbers": lambda day: day.dt.strftime("%Y%m").astype(int),
    "days as numbers": lambda day: day.dt.strftime("%Y%m%d").astype(int),
    "quarters": lambda day: day.dt.to_period("Q").astype(str),
}


@pytest.mark.parametrize("bad_segment", [0, 1.5])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_late_labels_are_never_repaired_into_the_scores(spelling, bad_segment):
    (y, logits, kind), random = world(), np.random.default_rng(1)
    age = pd.Series(random.integers(365, size=len(y)))
    day = SPELLINGS[spelling](pd.Timestamp("2025-12-31") - pd.to_timedelta(age, "D"))
    arrived = random.random(len(y)) > np.exp(-age / 30)
    result = ndsviz.audit(y & arrived, expit(logits + bad_segment * (kind == "c")), by={"day": day, "kind": kind})
    assert "Positives drop at the end of “day”" in repr(result) and result.strategy == "prior"
    assert bad_segment or result.cause == "late-labels"
