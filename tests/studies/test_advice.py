"""The one rule of advice, over data sets, models, samplers and ratios, and against a known truth."""

import re
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import ndsviz
from benchmarks.advice import simulate
from ndsviz import Settings
from ndsviz.engine.checks import Departures
from ndsviz.engine.logistic import Logistic
from ndsviz.engine.pipeline import Plan
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.present import advice as words
from ndsviz.present import findings
from ndsviz.present.penalty import search_finding
from ndsviz.studies import advice, experiment, losses, penalty_search, work
from ndsviz.studies.losses import Curve, Point
from ndsviz.studies.workbench import sample, sensible, train

SMALL = {"trees": 5, "rounds": 5, "depth": 3}
DATA = [
    {"rows": 5_000},
    {"data": "clicks"},
    {"data": "risk"},
    {"data": "health"},
    {"data": "interaction", "rows": 20_000},
]
MODELS = [{}, {"model": "tree"}, SMALL | {"model": "boosting"}, SMALL | {"model": "forest", "min_leaf": 20}]
CASES = [
    *((data | model, 0.01 + 0.02 * bool(model)) for data, model in product(DATA, MODELS)),
    *(({"rows": 10_000, "sampler": key}, 0.01) for key in ("hard", "uniform", "oversample", "smote", "nearmiss")),
    ({"data": "interaction", "sampler": "local"}, 0.001),
    ({"data": "clicks", "model": "tree", "sampler": "smote"}, 0.01),
    ({"rows": 10_000, "positive_weight": 5}, 0.01),
    ({"rows": 200_000, "prevalence": 0.02}, 0.01),
    ({"rows": 5_000, "C": 0.001}, 0.1),
    ({"rows": 500, "seed": 3}, 0.001),
]


def assert_plain(headline, plan):
    assert len(re.findall(r"\d[\d,.]*", headline)) <= 4
    assert plan.strategy == "full" or STRATEGIES[plan.strategy].phrase.lower() in headline.lower()


@pytest.mark.parametrize(("given", "tolerance"), CASES, ids=str)
def test_there_is_one_limit_and_what_is_safe_at_a_ratio_is_safe_below_it(given, tolerance):
    settings = Settings.of(**given)
    ratios = sensible(settings, (1.5, 2, 3, 5, 10, 20, 70, 200))
    results = {ratio: advice.run(settings.but(ratio=ratio), tolerance) for ratio in ratios}
    safe = [ratio for ratio, each in results.items() if each.choice]
    assert safe == ratios[: len(safe)]
    (instead, *others) = {each.plan for each in results.values() if not each.choice} or {None}
    assert not others
    if instead:
        assert advice.run(settings.but(**instead._asdict()), tolerance).choice
        if instead.sampler == settings.sampler and instead.ratio > 1:
            assert safe == [ratio for ratio in ratios if ratio <= instead.ratio]
    if settings.sampler in advice.RANDOM:
        tuned = advice.tune(settings, tolerance, [settings.sampler]).plan
        assert safe == [ratio for ratio in ratios if ratio <= tuned.ratio]
        assert tuned.ratio == 1 or instead in (None, tuned)
    for result in results.values():
        headline, reason, rule = words.headline(result), words.reason(result), result.rule
        assert_plain(headline, result.plan)
        assert headline.startswith("Not this") == (not result.choice) and len(reason) < 640
        assert ("test rows" in reason) == bool(experiment.judged(settings.but(**result.plan._asdict())).faults)
        if point := result.choice:
            assert point.high <= tolerance and rule.skill_lost(point) <= 0.25 and words.change(point.excess) in reason
    for key in results[ratios[0]].points:
        read = [each.points[key].high for each in results.values() if each.choice and each.choice.plan.strategy == key]
        assert read == approx(sorted(read))


@pytest.mark.parametrize(("given", "tolerance"), CASES, ids=str)
def test_compare_approves_what_tuning_advises(given, tolerance):
    settings = Settings.of(**given)
    result = advice.tune(settings, tolerance)
    headline, reason, plan = words.tuning_headline(result), words.tuning_reason(result), result.plan
    assert_plain(headline, plan)
    there = advice.run(settings.but(**plan._asdict()), tolerance)
    assert there.key == ("none" if plan.strategy == "full" else plan.strategy)
    if result.answer is None:
        assert plan.ratio == 1 and headline.startswith("Keep every row")
        return
    assert there.choice.excess == approx(result.answer.excess) and words.change(result.answer.excess) in reason
    needed = [work.of(settings, each.limit.plan).total for each in result.courses if each.limit]
    assert work.of(settings, plan).total == min(needed) and f"{min(needed):,} of the" in reason


@pytest.mark.parametrize(("sampler", "key"), list(product(["undersample", "uniform", "hard"], ["prior", "platt"])))
def test_a_recipe_is_charged_for_every_row_that_it_needs(sampler, key):
    settings = Settings.of(rows=20_000, ratio=20, sampler=sampler, strategy=key)
    predictor, rows = train(settings), work.of(settings, settings.plan)
    assert rows.sample == approx(predictor.counts.size, rel=0.03)
    assert rows.calibration == (len(predictor.raw("calibration")[0]) if key == "platt" else 0)
    assert (rows.total > 16_000) == (sampler == "hard")


def test_hard_negatives_are_only_the_second_answer():
    settings = Settings.of(data="risk", sampler="hard")
    result = advice.tune(settings, samplers=["undersample", "hard"])
    assert result.plan == advice.tune(settings, samplers=["undersample"]).plan
    assert sample(settings.but(**result.stored.plan._asdict())).counts.size < work.of(settings, result.plan).total
    assert advice.tune(settings, samplers=["hard"]).plan.ratio == 1


def test_no_sample_is_safe_that_loses_over_a_quarter_of_the_skill():
    """With 10% accepted, log loss alone would allow any sample of this weak model."""
    settings = Settings.of(data="risk")
    result = advice.tune(settings, 0.1)
    full, advised = (
        experiment.judged(each).metrics for each in (settings.using("full"), settings.but(**result.plan._asdict()))
    )
    # The test rows' true probabilities
    assert 1 - advised.normalized_entropy > 0.75 * (1 - full.normalized_entropy)
    assert result.plan.ratio > 1 and "a quarter of this model's skill" in words.tuning_reason(result)
    assert advice.tune(settings.but(model="tree"), 0.1).plan.ratio == 1


def test_a_fault_that_all_rows_have_too_counts_against_no_sample():
    result = advice.tune(Settings.of(data="flights"))
    assert result.plan.ratio >= 10 and result.checked.check.faults == result.checked.own == ["segment"]
    overfitted = Departures(("slope",), 0.0, 0.3)
    assert overfitted._replace(slope=0.35).beyond(overfitted) == []
    assert overfitted._replace(slope=0.6).beyond(overfitted) == ["slope"]


def test_a_curve_pools_a_lucky_ratio_with_the_one_before_it():
    points = [
        Point(Plan(ratio), excess, 0.1, Departures((), 0, 0)) for ratio, excess in [(8, 1), (2, 1), (4, 3), (16, 4)]
    ]
    curve = Curve.through(points)
    assert [curve.at(ratio).excess for ratio in (2, 2**1.5, 4, 8, 16)] == approx([1, 1.5, 2, 2, 4])


def test_the_loss_is_that_of_the_large_sample_formula():
    """For a right logistic model, prior correction adds [tr(H·H_β⁻¹) − d] ÷ 2n to the loss of a row."""
    found, due = [], []
    for seed in range(6):
        random = np.random.default_rng(seed)
        x = np.c_[np.ones(30_000), random.normal(size=(30_000, 8))]
        p = expit(x @ [-4, *[0.4] * 8])
        result = ndsviz.compare(
            ndsviz.LogisticModel(), x[:, 1:], random.random(30_000) < p, ratio=50, random_state=seed
        )
        row = result.frame().set_index("strategy").loc["prior"]
        whole, sampled = ((x.T * (p * (1 - p) * beta / (p + beta * (1 - p)))) @ x for beta in (1, 0.02))
        found.append(row.excess_log_loss * row.log_loss)
        due.append((np.trace(whole @ np.linalg.inv(sampled)) - 9) / 2 / 30_000)
    assert np.mean(found) == approx(np.mean(due), rel=0.4)


def test_where_the_rate_rises_with_time_the_advice_is_that_of_the_estimator():
    random = np.random.default_rng(0)
    x, time = random.normal(size=(40_000, 3)), np.arange(40_000)
    y = random.random(40_000) < expit(-4.5 + x[:, 0] + time / 20_000)
    tuned = ndsviz.tune(LogisticRegression(), x, y, time=time, random_state=0)
    automatic = ndsviz.DownsampledClassifier(ratio=tuned.ratio, random_state=0).fit(x, y, time=time)
    assert tuned.strategy == automatic.strategy_ == "platt" and tuned.ratio > 1


def test_all_rows_get_isotonic_calibration_where_only_that_helps():
    random = np.random.default_rng(0)
    x = random.normal(size=(20_000, 1))
    y = random.random(20_000) < np.where(x[:, 0] > 1, 0.4, 0.02)
    assert ndsviz.compare(LogisticRegression(), x, y, ratio=1, random_state=0).strategy == "isotonic"


def test_a_sample_of_whole_groups_keeps_enough_of_them():
    random = np.random.default_rng(0)
    x = random.normal(size=(30_000, 2))
    y, groups = random.random(30_000) < expit(x[:, 0] - 3), np.arange(30_000) % 300
    tuned = ndsviz.tune(LogisticRegression(), x, y, groups=groups, samplers=["groups"], random_state=0)
    assert 1 < tuned.ratio <= 7 and "under 30 groups" in tuned.details


def test_a_tree_is_measured_against_a_calibrated_tree():
    settings = Settings.of(rows=20_000, model="tree", strategy="platt")
    result = advice.tune(settings)
    assert losses.reference(settings).plan.strategy == result.plan.strategy == "platt"
    assert all(point.excess > -0.1 for each in result.courses for point in each.curve.points)


def test_where_positives_are_common_uniform_rows_are_the_cheapest():
    result = advice.tune(Settings.of())
    assert (result.plan.sampler, result.plan.strategy) == ("uniform", "prior")
    assert work.of(result.rule.setup, result.plan).total < 8_272  # the positives alone


def test_with_many_positives_advice_costs_few_rows_of_fitting(monkeypatch):
    fitted, real = [], Logistic.fit
    monkeypatch.setattr(Logistic, "fit", lambda self, task: fitted.append(len(task.y)) or real(self, task))
    assert advice.tune(Settings.of(data="risk", rows=480_000, seed=5)).answer
    assert sum(fitted) < 3 * 480_000


def test_the_speed_up_is_stated_only_where_there_is_time_to_save():
    result = advice.tune(Settings.of(data="clicks"))

    def headline(seconds, speedup):
        rule = replace(result.rule, reference=replace(result.rule.reference, seconds=seconds))
        return words.tuning_headline(replace(result, rule=rule, speedup=speedup))

    assert re.fullmatch(r"Keep 1 .*, with .*\. Training is 4× faster, for 0\.\d% more log loss\.", headline(5, 4.3))
    assert "little to save" in headline(0.01, 4.3) and "no faster" in headline(5, 0.9)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"strategy": "none"}, "nothing corrects"),
        ({"rows": 20_000, "model": "tree"}, "overfits"),
        ({"rows": 5_000, "C": 0.001}, "Raise C"),
        ({"data": "risk"}, "only 52 positives"),
        ({"data": "interaction"}, "depends on the mix of classes"),
        ({"strategy": "rough-beta"}, "is a mistake"),
    ],
)
def test_a_warning_names_the_likely_cause(given, cause):
    assert cause in findings.warnings(Settings.of(**given))[-1]


def test_the_search_answers_yes_or_no_and_a_flat_line_has_no_single_best():
    flat = penalty_search.Search([1, 10], np.ones((2, 5, 5, 2, 3)), [], "prior")
    assert flat.best("natural") == {1: [0, 1, 2, 3, 4], 10: [0, 1, 2, 3, 4]}
    assert search_finding(flat).startswith("No.")
    flat.sums[0, 0, ..., 0] = flat.sums[1, 3, ..., 0] = 0.9
    assert search_finding(flat) == "Yes. The best C is 0.01 at ratio 1; 10 at ratio 10."


@pytest.mark.filterwarnings("ignore::ndsviz.errors.CalibrationWarning")
def test_on_simulated_uploads_the_advice_is_safe_and_near_the_highest_ratio():
    cases = [("logistic", rows, rate) for rows in (10_000, 20_000) for rate in (0.01, 0.03, 0.1)] * 5
    found, shares = np.array([simulate(*case, seed, [0.01])[0] for seed, case in enumerate(cases)]).T
    assert np.mean(found <= 0.01) >= 0.9 and np.median(shares) >= 0.3


def test_the_advice_says_why_it_is_not_the_lowest_loss():
    found = advice.run(Settings.of())
    assert found.key == "prior" and found.points["reweight"].high < found.choice.low
    assert "simplest that is safe, though the loss is lower with reweighting" in words.reason(found)
    assert "simplest" not in words.reason(advice.run(Settings.of(data="clicks", ratio=2)))
