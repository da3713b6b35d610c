"""Each claim of the lesson, at its step's settings."""

import numpy as np
import pytest
from pytest import approx

from ndsviz.present import findings
from ndsviz.present.pages.lesson import STEPS
from ndsviz.present.pages.lesson_pictures import flagged
from ndsviz.studies import advice, drift, experiment, losses, slopes
from ndsviz.studies.workbench import sample, train


def stops(number):
    step = STEPS[number - 1]
    return [step.settings(at) for at in range(len(step.stops))]


def answer(number):
    return STEPS[number - 1].guesses[STEPS[number - 1].right]


def test_1_more_rows_are_called_positive():
    shares = [flagged(each) for each in stops(1)]
    assert shares == sorted(shares) and shares[-1] > 3 * shares[0]
    assert len({sample(each).counts.kept_positives for each in stops(1)}) == 1
    assert answer(1) == "More"


def test_2_probabilities_inflate_and_ranking_stays():
    before, after = (experiment.measure(stops(2)[0].but(ratio=ratio), "none") for ratio in (1, 50))
    assert before.level.verdict == "on-target" and after.level.ratio > 3
    assert after.auc == approx(before.auc, abs=0.005)
    assert answer(2) == "The probabilities" and stops(2)[STEPS[1].reveal].ratio == 50


def test_3_only_the_right_beta_repairs():
    levels = [experiment.run(each).corrected.level for each in stops(3)]
    assert [each.verdict for each in levels] == ["too-high", "too-low", "on-target"]
    # Recipe A at weights 0.7 and 0.3.
    assert (levels[0].rate, levels[1].mean, levels[2].mean) == approx((0.300, 0.269, 0.299), abs=1e-3)
    assert answer(3) == "All negatives"


def test_4_weights_and_ratios_add_up():
    both = stops(4)[STEPS[3].reveal]
    assert (both.ratio, both.positive_weight, answer(4)) == (2, 5, "10")
    alone = experiment.run(both.but(ratio=10, positive_weight=1))
    assert experiment.run(both).raw.level.mean == approx(alone.raw.level.mean, rel=0.02)
    assert experiment.run(both).corrected.level.ratio == approx(1, abs=0.06)


def test_5_each_case_has_its_cause_and_reweighting_cures_the_wrong_model():
    right, strong, small, wrong, reweighted = (slopes.diagnose(each, drift.RATIOS) for each in stops(5))
    assert [each.cause for each in (right, strong, small, wrong)] == ["noise", "penalty", "small-sample", "wrong-model"]
    assert strong.movement.growth < 0 < small.movement.growth
    assert not slopes.movement(stops(5)[-1].but(ratio=reweighted.ratio)).drifts
    raw, weighted = (slopes.movement(stops(5)[0].but(ratio=200, strategy=key)) for key in ("none", "reweight"))
    assert weighted.scatter > raw.scatter
    assert answer(5) == "They drift" and stops(5)[STEPS[4].reveal].data == "interaction"


def test_6_both_shortcuts_lean_on_the_noise_features():
    free, stuck, fixed, bare = (drift.run(each, [each.strategy]) for each in stops(6))
    assert not (free.lines["none"][..., 0] == 0).any()
    assert (stuck.lines["none"][-3:, :, 0] == 0).mean() > 0.6
    taken_over = (stuck.lines["none"] - free.lines["none"])[-3:].reshape(30, -1)
    assert np.corrcoef(taken_over[:, 0], taken_over[:, 2:].sum(axis=1))[0, 1] < -0.9
    # Recipe B: 0.0153 with the noise features and 0.0186 without, against 0.0145.
    assert fixed.figure("fixed-intercept", "mean")[0].mean() == approx(0.0145, rel=0.08)
    assert bare.figure("fixed-intercept", "mean")[0].mean() == approx(0.0186, rel=0.08)
    assert answer(6) == "Sticks it at zero"


def test_7_three_ways_to_fail():
    plenty, small, wrong, tree = stops(7)
    assert findings.warnings(plenty) == [] and all(map(findings.warnings, (small, wrong, tree)))
    bins = experiment.calibration(plenty, "prior")
    assert bins.predicted == approx(bins.observed, rel=0.2)
    assert 40 < sample(small).counts.positives < 60 and len(train(small).line) == 13
    assert experiment.measure(small, "prior").calibration_slope < 0.7
    assert train(wrong, "prior").line[2] < 0 < train(wrong, "full").line[2]
    assert experiment.run(tree).corrected.level.mean == approx(experiment.run(tree).raw.level.mean)
    assert answer(7) == "The scores stay too extreme"


def test_8_the_advice():
    plenty, small, wrong, tree = map(advice.run, stops(8))
    assert plenty.key == "prior" and wrong.key == "reweight" and not (small.choice or tree.choice)
    assert small.plan.ratio > 1 and answer(8) == "Dropping fewer negatives"
    assert wrong.plan.strategy == "reweight" and tree.plan.strategy in ("platt", "isotonic")


def test_8_the_chart_draws_the_advice_below_the_line_and_agrees_with_its_words():
    for settings in stops(8):
        figure, finding = STEPS[7].show(settings)
        *curves, ring = figure["data"]
        line = figure["layout"]["shapes"][0]["y0"]
        assert ring["y"][0] < line and ("Not this far" in finding) == all(each["y"][-1] > line for each in curves)


def test_no_title_gives_its_answer_away():
    words = {2: ("inflate", "ranking"), 9: ("wrong",), 10: ("hard",)}
    assert not any(word in STEPS[number - 1].title.lower() for number, some in words.items() for word in some)


def test_9_right_on_average_and_wrong_by_segment():
    check = experiment.judged(stops(9)[STEPS[8].reveal])
    off = [each.ratio_to_truth for each in check.segments.of("temperature") if each.off]
    assert check.metrics.level.verdict == "on-target" and min(off) < 1 < max(off)
    assert answer(9) == "No"


@pytest.mark.parametrize("seed", [42, 1, 2])
def test_10_as_many_hard_negatives_lose_less(seed):
    random, hard = (each.but(seed=seed) for each in stops(10))
    assert sample(hard).counts.size == approx(sample(random).counts.size, rel=0.05)
    assert losses.point(hard).excess < 0.7 * losses.point(random).excess
    assert answer(10) == "The hard negatives"


def test_step_6_has_an_axis_on_which_its_difference_shows():
    low, high = STEPS[5].show(stops(6)[3])[0]["layout"]["yaxis"]["range"]
    assert 0 < low < 0.0145 < 0.018 < high < 0.04


@pytest.mark.parametrize("number", range(1, 11))
def test_every_position_draws_a_chart_with_a_text_alternative(number):
    for settings in stops(number):
        figure, finding = STEPS[number - 1].show(settings)
        assert figure["data"] and figure["layout"]["meta"]["alt"] and finding.endswith(".")
