"""What the sampling did, what the correction left, and what the model gets wrong anyway."""

import re
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ndsviz import Settings
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.present import findings
from ndsviz.present.choices import Choices
from ndsviz.present.pages import decisions, overview
from ndsviz.studies import experiment, verdict
from ndsviz.words import percent


def test_flights_weather_is_the_models_fault_and_the_remedy_clears_it():
    choices = Choices.of(Settings.of(data="flights"))
    found, remark = verdict.of(choices.settings), overview.PAGE.frame(choices)["remark"]
    assert found.own_segment == found.full.segments.worst == verdict.of(choices.settings.but(ratio=1)).own_segment
    assert found.left_segment.level == "June"
    assert remark["tone"] == "caution" and remark["text"].startswith(
        "The sampling made the mean prediction 14× too high, and the correction leaves it 6% too high. "
        "The model has a fault of its own. Even on all rows, where “rain” is "
    )
    assert remark["action"]["values"] == {"model": "boosting", "strategy": "platt"}
    assert not experiment.judged(Settings.of(data="flights", **remark["action"]["values"])).faults
    warning = decisions.PAGE.frame(choices)["warning"]
    assert "failed" not in warning["text"] and warning["action"] == remark["action"]


def test_uncorrected_flights_are_first_told_to_correct():
    step = overview.next_step(Choices.of(Settings.of(data="flights", strategy="none")))
    assert step["values"] == {"strategy": "prior"} and "passes" not in step["label"]


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("link", [{"data": "flights"}, {"model": "tree", "rows": 5000}, {"data": "risk", "rows": 2500}])
def test_with_every_row_kept_nothing_is_blamed_on_sampling(link, strategy):
    if strategy != "fixed-intercept" or "model" not in link:
        chosen = Settings.of(**link, ratio=1, strategy=strategy)
        assert not re.search("sampl", " ".join([*findings.remark(chosen).values(), *findings.warnings(chosen)]))


def test_a_class_weight_is_named_as_the_cause():
    text = findings.remark(Settings.of(rows=20_000, ratio=1, positive_weight=10, strategy="none"))["text"]
    assert text.startswith("The class weight made the mean prediction 2.")


@settings(max_examples=40)
@given(
    st.sampled_from(
        [{"data": "risk"}, {"data": "health"}, {"rows": 5000}, {"rows": 5000, "model": "tree"}, {"data": "interaction"}]
    ),
    st.sampled_from([1, 5, "balanced", 200]),
    st.sampled_from([1, 20]),
    st.sampled_from(["none", "prior", "reweight", "platt", "rough-beta", "full"]),
)
def test_every_fault_is_told_and_ends_in_a_step_that_does_what_it_says(link, ratio, weight, strategy):
    link = link | {"ratio": ratio, "positive_weight": weight, "strategy": strategy}
    frame = overview.PAGE.frame(Choices.of(Settings.of(**link)))
    if "problem" in frame or not (before := verdict.of(Settings.of(**link))).check.faults:
        assert "action" not in frame["remark"]
        return
    step = frame["remark"]["action"]
    assert frame["remark"]["text"].endswith(".") and (before.left or before.own)
    if "values" not in step:
        assert step["label"].startswith("No change")
        return
    after = verdict.of(Settings.of(**link | step["values"]))
    assert step["label"].endswith(("passes every check", "no check then fails")) == (not after.check.faults)
    assert not after.check.grave() or not after.check.grave(after.left)


def test_a_full_trees_mean_is_the_same_figure_before_and_after_the_shift():
    result = experiment.run(chosen := Settings.of(model="tree", rows=10_000))
    before, _, _, after = re.findall(r"\d[\d,]*\d", overview.finding(chosen, result))
    assert before == after and percent(result.raw.level.mean) == percent(result.corrected.level.mean)


def test_figures_that_are_said_to_be_those_of_all_rows_are():
    claims = 0
    for seed, strength in product(range(6), (0.02, 0.05, 0.1)):
        chosen = Settings.of(data="risk", rows=10_000, penalty="l2", C=strength, ratio=3, seed=seed)
        if "Even on all rows, the probabilities are underconfident" in (text := findings.remark(chosen)["text"]):
            claims += 1
            assert f"slope {experiment.measure(chosen, 'full').calibration_slope:.2f}," in text
    assert 0 < claims < 18


def test_a_fault_of_the_models_own_has_one_figure_on_every_page():
    choices = Choices.of(Settings.of(data="risk", rows=100_000, penalty="l2", C=0.001, ratio=2))
    pages = overview.PAGE.frame(choices)["remark"], decisions.PAGE.frame(choices)["warning"]
    first, second = (re.search(r"calibration slope ([\d.]+)", each["text"])[1] for each in pages)
    assert float(first) == float(second) == round(verdict.of(choices.settings).full.metrics.calibration_slope, 2)
