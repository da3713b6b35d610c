"""Each claim of docs/teaching.md, at the settings of its own links and across the moves that it asks for."""

import re
from urllib.parse import parse_qsl

import numpy as np
import pytest
from app_driver import visit
from pytest import approx

from benchmarks.browser import ROOT
from ndsviz import Settings
from ndsviz.options import options_of
from ndsviz.present.pages.lesson import STEPS
from ndsviz.studies import advice, decisions, drift, experiment
from ndsviz.studies.decisions import Decisions, Stakes
from ndsviz.studies.workbench import train

TEXT = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
LINKS = [(page or "overview", dict(parse_qsl(query))) for page, query in re.findall(r"8501/(\w*)\?([^)]*)\)", TEXT)]
DEMO, EXERCISES = LINKS[:7], LINKS[7:]
OPTIONS = options_of(Settings)


def settings(link):
    return Settings.of(**{name: value for name, value in link[1].items() if name in OPTIONS})


@pytest.mark.parametrize(("page", "link"), LINKS)
def test_every_link_opens_as_it_is(page, link):
    assert not any("ignored" in each.value for each in visit(page, **link).warning)


def test_minute_2_the_auc_stays_at_every_stop():
    checks = [experiment.measure(STEPS[1].settings(at), "none") for at in range(len(STEPS[1].stops))]
    assert np.ptp([each.auc for each in checks]) < 0.005 and (np.diff([each.level.mean for each in checks]) > 0).all()


def test_minute_4_the_lower_histogram_holds_at_every_ratio_and_weight():
    for ratio in (*OPTIONS["ratio"].stops, "balanced"):
        for weight in (*OPTIONS["positive_weight"].stops[::3], "balanced"):
            result = experiment.run(settings(DEMO[2]).but(ratio=ratio, positive_weight=weight))
            assert (result.faults, result.corrected.level.verdict) == ([], "on-target")


def test_minute_7_only_the_right_beta_repairs():
    assert [experiment.judged(settings(DEMO[3]), key).faults for key in ("rough-beta", "prior")] == [["level"], []]


def test_minute_8_reweighting_is_noisier():
    raw, reweighted = (
        each[-1, :, 1].std() for each in drift.run(settings(DEMO[4]), ["none", "reweight"]).lines.values()
    )
    assert reweighted > 1.5 * raw


def test_the_exercises_answers():
    first, second, tree, flights, risk, costs = map(settings, EXERCISES)
    assert np.diff([train(first.but(ratio=ratio), "none").line[0] for ratio in (1, 10, 100)]) == approx(
        [2.3, 2.3], abs=0.05
    )
    assert experiment.measure(second.but(positive_weight=0.1), "none").level.ratio == approx(1, abs=0.02)
    means = {key: experiment.measure(tree, key).level for key in ("none", "prior", "platt", "isotonic")}
    assert means["prior"].mean == approx(means["none"].mean) and not (means["platt"].off or means["isotonic"].off)
    check = experiment.judged(flights)
    dry = check.segments.of("rain")[0]
    assert (
        check.metrics.level.verdict == "on-target"
        and dry.level == "up to 0 inches"
        and dry.off
        and dry.ratio_to_truth > 1.4
    )
    tuned = advice.tune(risk, samplers=advice.Drawable().samplers)
    assert tuned.plan.sampler == "undersample" and tuned.stored.plan.ratio > tuned.plan.ratio
    result = Decisions(Stakes(miss_cost=5, alarm_cost=1), decisions.scored(costs))
    assert (result.corrected.threshold, result.moved.threshold) == approx((1 / 6, 0.63), abs=0.005)
