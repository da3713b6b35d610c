import io

import joblib
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import logit

from benchmarks.studies import our_compare, plain_compare, plain_search
from ndsviz import Settings
from ndsviz.engine import strategies
from ndsviz.engine.calibration import Shift
from ndsviz.engine.judge import judge
from ndsviz.engine.rows import Outcomes
from ndsviz.pacing import Watcher, watched_by
from ndsviz.present import advice as words
from ndsviz.present import slopes
from ndsviz.present.decisions import threshold_note
from ndsviz.studies import advice, cache, comparison, decisions, drift, experiment, penalty_search
from ndsviz.studies.decisions import Decisions, Scored, Stakes

CLICKS = Settings.of(data="clicks")


def test_the_raw_intercept_follows_its_theoretical_line():
    result = drift.run(settings := Settings.of(data="clicks", rows=200_000, noise=0, positive_weight=3))
    assert result.theory() == approx(-4.5951 + np.log(3 * result.ratios), abs=0.005)
    assert drift.mean_of(result.lines["none"][..., 0]) == approx(result.theory(), abs=0.05)
    assert slopes.reason(explained := slopes.Explained.of(settings, result)).endswith("as the formula predicts.")
    assert explained.cause == "noise"


@pytest.mark.parametrize("keys", [["full", "none"], ["none", "full"], ["prior", "none"]])
def test_the_theory_line_and_the_headline_follow_the_uncorrected_fit(keys):
    result = drift.run(CLICKS, keys)
    assert result.theory() == approx(-4.5951 + np.log(result.ratios), abs=0.01)
    words = slopes.reason(slopes.Explained.of(CLICKS, result))
    assert "Uncorrected, the intercept moves" in words and words.endswith("as the formula predicts.")


def test_the_drift_table_has_every_fit():
    result = drift.run(CLICKS, ["none", "reweight"], [1, 10], 3)
    table = pd.read_csv(io.StringIO(result.csv()))
    assert len(table) == 12
    assert list(table["coefficient: signal"][6:]) == approx(list(result.lines["reweight"][..., 1].ravel()))


def test_compare_matches_a_plain_loop_of_scikit_learn_fits():
    assert our_compare(Settings.of()) == approx(plain_compare(Settings.of()), abs=1e-4)


def test_compare_fits_once_what_strategies_share(fits):
    cache.shared.clear()
    comparison.run(Settings.of(rows=5000), repeats=3)
    assert len(fits) == 3 * 5 + 1


def test_one_full_tree_defeats_prior_and_gets_another_recommendation():
    settings = Settings.of(rows=20_000, prevalence=0.02, ratio=50, model="tree")
    assert experiment.measure(settings, "prior").level.verdict == "too-high"
    result = advice.run(settings)
    assert result.key in ("platt", "isotonic")
    assert result.plan.strategy in ("platt", "isotonic")


def test_a_forests_certain_scores_do_not_spoil_platt_scaling():
    settings = Settings.of(rows=20_000, model="forest")
    assert experiment.measure(settings, "platt").brier < 1.05 * experiment.measure(settings, "isotonic").brier


def test_a_tie_goes_to_the_simpler_method():
    result = advice.run(Settings.of(ratio=5))
    assert result.key == "prior" and result.points["platt"].high < 0.01


def test_advice_at_the_extremes():
    assert words.headline(advice.run(Settings.of(ratio=1))) == "No correction is needed for logistic regression."
    assert words.headline(advice.run(Settings.of(data="risk"))).startswith("Not this far")


def test_the_highest_ratio_is_the_last_within_the_tolerance():
    results = [advice.tune(Settings.of(), tolerance, ["undersample"]).courses[0] for tolerance in (0.0025, 0.01, 0.02)]
    strict, usual, lax = (each.limit for each in results)
    assert strict.plan.ratio < usual.plan.ratio <= lax.plan.ratio
    following = experiment.STOPS[experiment.STOPS.index(usual.plan.ratio) + 1]
    assert usual.high <= 0.01 < results[1].curve.at(following).high


@pytest.mark.parametrize("key", ["prior", "reweight"])
def test_naive_loss_grows_with_the_ratio_and_natural_loss_does_not(key):
    result = penalty_search.run(CLICKS.but(strategy=key), folds=20)
    # Recipe B's trial: 0.073, 0.496 and 2.17 on sampled folds, and 0.073 throughout at the natural rate.
    assert result.grid("sampled").min(axis=1) == approx([0.073, 0.496, 2.17], rel=0.15)
    natural = result.grid("natural").min(axis=1)
    assert natural == approx([natural[0]] * 3, rel=0.06)


def test_the_search_matches_grid_search_cv():
    assert penalty_search.run(CLICKS, 20).grid("natural") == approx(plain_search(CLICKS), abs=1e-4)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_sweeps_run_on_any_joblib_backend(backend):
    here = drift.run(CLICKS, repeats=2).lines["prior"]
    cache.shared.clear()
    with joblib.parallel_config(backend, n_jobs=2):
        assert drift.run(CLICKS, repeats=2).lines["prior"] == approx(here)


def test_a_sweep_can_be_abandoned_between_fits(fits):
    class Impatient(Watcher):
        def checkpoint(self):
            if len(fits) == 8:
                raise InterruptedError

    cache.shared.clear()
    with watched_by(Impatient()), pytest.raises(InterruptedError):
        drift.run(CLICKS)
    assert len(fits) == 8


def test_decisions_by_hand():
    raw, outcomes = np.array([0.1, 0.3, 0.6, 0.9]), Outcomes.of(np.array([0, 0, 1, 0]), np.array([6.0, 2, 1, 1]))
    corrected = raw / (5 - 4 * raw)
    scored = Scored(raw, corrected, outcomes, judge(logit(corrected), outcomes), "prior", 0.2)
    result = Decisions(Stakes(1000, 2, 5, 1), scored)
    # A miss that costs 5 false alarms is a threshold of 1/6, or of 0.5 with β = 0.2 (Elkan 2001).
    assert (result.corrected.threshold, result.moved.threshold) == approx((1 / 6, 0.5))
    assert (result.events, result.raw.events) == approx((100, 270))
    assert (result.raw.flagged, result.raw.precision, result.raw.recall, result.raw.cost) == approx((400, 0.25, 1, 300))
    assert (
        (result.corrected.flagged, result.corrected.cost)
        == (result.moved.flagged, result.moved.cost)
        == approx((200, 100))
    )


def test_a_threshold_is_matched_by_share_when_the_models_differ():
    result = Decisions(Stakes(), decisions.scored(Settings.of(strategy="reweight")))
    assert result.moved.flagged == approx(result.corrected.flagged)
    assert "about as many" in threshold_note(result)


def test_a_new_strategy_is_one_entry(monkeypatch):
    entry = strategies.Strategy("Half", "Half the shift.", lambda each: Shift(np.log(each.beta) / 2), kind="heuristic")
    monkeypatch.setitem(strategies.STRATEGIES, "half", entry)
    found = comparison.run(CLICKS, 2).checks
    assert found["prior"].metrics.level.mean < found["half"].metrics.level.mean < found["none"].metrics.level.mean
    assert experiment.run(CLICKS.but(strategy="half")).corrected.level.off
