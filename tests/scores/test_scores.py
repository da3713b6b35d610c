import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import logit

from ndsviz import correct
from ndsviz.auditing import estimating
from ndsviz.auditing.cause_wording import causes
from ndsviz.auditing.labelling import Labelling
from ndsviz.auditing.study import Audit
from ndsviz.errors import Problem
from ndsviz.files.reading import read
from ndsviz.present.mistakes import without_labels
from ndsviz.scores.recipe import Recipe
from ndsviz.scores.rewriting import Tally
from ndsviz.scores.terms import SAMPLING, WEIGHTING
from ndsviz.words import speaking_to


# Worked by hand from questions that people ask in public.
@pytest.mark.parametrize(
    ("term", "values", "score", "expected"),
    [
        ("kept", [0.2], 0.5, 0.166667),
        ("one-in", [5], 0.9, 0.642857),
        ("counts", [900, 11_100, 900, 900], 0.5, 0.075),
        ("rates", [0.01, 0.5], 0.95, 0.161017),
        ("rates", [0.05, 0.5], 0.8, 0.173913),  # a precision
        ("one-in", [20], 0.5, 0.047619),  # a bin of sampled test rows
    ],
)
def test_worked_values(term, values, score, expected):
    assert correct(score, kept=SAMPLING[term].value(values)) == approx(expected, abs=1e-6)


def test_worked_values_of_other_kinds():
    assert np.log(SAMPLING["counts"].value([900, 11_100, 900, 900])) == approx(-2.512306, abs=1e-6)
    assert SAMPLING["sampling-strategy"].value([0.5, 0.01]) == approx(0.020202, abs=1e-6)
    assert correct(0.6, positive_weight=73.5) == approx(0.02)
    assert correct(0.5, positive_weight=WEIGHTING["class-weight"].value([2, 10])) == approx(1 / 6)
    assert WEIGHTING["balanced-weight"].value([0.1]) == approx(9)


@given(st.floats(0, 1), st.floats(1e-4, 1), st.floats(0.01, 100))
def test_a_correction_can_be_undone(score, kept, weight):
    there = correct(score, kept=kept, positive_weight=weight)
    assert 0 <= there <= 1
    assert correct(there, positive_weight=kept / weight) == approx(score, abs=1e-8)


def test_a_series_keeps_its_index_and_its_gaps():
    scores = pd.Series([0.5, None, 1], index=["c", "a", "b"], name="s", dtype="Float64")
    result = correct(scores, kept=pd.Series({"a": 1, "b": 0.5, "c": 0.25}))
    pd.testing.assert_series_equal(result, pd.Series([0.2, np.nan, 1], index=["c", "a", "b"], name="s"))
    assert scores["c"] == 0.5


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        (1.2, {}, "1.2"),
        (0.5, {"kept": 0}, "kept must"),
        (0.5, {"kept": 10}, "at most 1, not 10. For 1 in 10, give 0.1"),
        ([0.5, 1.0000001], {}, "1.0000001 at position 1"),
        ("x", {}, "numbers"),
        ([0.1, 0.2], {"kept": [1, 1, 1]}, "shape"),
    ],
)
def test_bad_arguments_are_quoted(scores, options, message):
    with pytest.raises(ValueError, match=message):
        correct(scores, **options)


def audited(table, labelling=None, **recipe):
    recipe = Recipe("score", **{"beta": 0.1} | recipe)
    return Audit.of(read(table.to_parquet()), recipe, labelling or Labelling("label"))


def test_the_right_beta_raises_no_alarm(scores):
    scores.loc[:1, "score"] = [0, 1]
    result = audited(scores)
    assert [result.raw_level.verdict, result.check.metrics.level.verdict] == ["too-high", "on-target"]
    assert result.check.faults == causes(result) == [] and len(result.curves["prior"].rows) == 10


def test_the_usual_mistakes(scores):
    assert "corrected before" in causes(audited(scores.assign(score=correct(scores.score, kept=0.1))))[0]
    assert "other class" in causes(audited(scores.assign(score=1 - scores.score)))[0]
    assert float(re.search(r"β = ([\d.]+) would", causes(audited(scores, beta=0.3))[0])[1]) == approx(0.1, rel=0.05)
    tally = Tally().add(np.array([0.011]), np.array([0.001]))
    assert "corrected already" in without_labels(Recipe("score", 0.1), tally, 0.01)[0]
    for scale, values in {"logit": logit(scores.score), "percent": 100 * scores.score}.items():
        with speaking_to("command"), pytest.raises(Problem, match=f"--scale {scale}"):
            audited(scores.assign(score=values))
        found = audited(scores.assign(score=values), scale=scale).cases.corrected
        assert found == approx(audited(scores).cases.corrected)


def test_sampled_rows_are_weighted_back_each_by_its_own_rate(scores):
    beta = np.where(np.arange(len(scores)) % 2, 0.1, 0.5)
    table = scores.assign(score=correct(scores.score, kept=0.1, positive_weight=beta), beta=beta)
    table = table[(table.label == 1) | (np.random.default_rng(5).random(len(table)) < beta)]
    level = audited(table, Labelling("label", like_training=True), beta_column="beta").check.metrics.level
    assert (level.rate, level.mean) == approx([scores.label.mean()] * 2, rel=0.05)


def test_an_unknown_beta_is_estimated_three_ways(scores):
    frame, rate = read(scores.to_parquet()), scores.label.mean()
    trained = rate / (rate + 0.1 * (1 - rate))
    for arguments in (Labelling("label"), None), (None, rate), (None, None, trained):
        assert estimating.estimate(frame, Recipe("score"), *arguments).beta == approx(0.1, rel=0.25)


def test_sampling_strategy_is_the_minority_over_the_majority():
    # 900 positives and 100 negatives, with the positives cut to 200: negatives are kept 4.5 times as often.
    assert (
        SAMPLING["sampling-strategy"].value([0.5, 0.9]) == approx(4.5) == SAMPLING["counts"].value([900, 100, 200, 100])
    )


@pytest.mark.parametrize(
    ("term", "values", "message"),
    [
        ("sampling-strategy", [2, 0.01], "cannot be 2"),
        ("sampling-strategy", [0.05, 0.1], "from 0.111111 to 1"),
        ("kept", [10], "For 1 in 10"),
        ("rates", [0.5, 0.01], "swapped"),
        ("rates", [0.6, 0.1], "swapped"),
        ("counts", [900, 900, 900, 11_100], "swapped"),
    ],
)
def test_figures_that_cannot_be_meant_are_refused(term, values, message):
    with pytest.raises(Problem, match=message):
        SAMPLING[term].value(values)


def test_both_columns_of_predict_proba_still_sum_to_one():
    assert correct(np.array([[0.5, 0.5], [0.1, 0.9]]), kept=0.2) == approx(np.array([[5, 1], [15 / 7, 27 / 7]]) / 6)
    two_models = pd.DataFrame({"a": [0.5, 0.5], "b": [0.5, 0.9]})
    assert correct(two_models, kept=0.2).to_numpy() == approx(np.array([[1, 1], [1, 27 / 7]]) / 6)


def test_a_polars_series_comes_back_as_one():
    result = correct(pl.Series("s", [0.5, None]), kept=pl.Series([0.25, 1]))
    assert (result.name, result.to_list()) == ("s", [0.2, None])


def test_a_repair_is_judged_only_on_rows_that_it_did_not_see():
    random = np.random.default_rng(0)
    noise = pd.DataFrame({"score": random.random(300), "label": (random.random(300) < 0.2) * 1})
    # No fit to other rows can be expected to beat the constant, while on its own rows every fit does.
    tried = audited(noise).tried
    assert all(tried[key].check.metrics.normalized_entropy > 1 for key in ("platt", "isotonic"))
