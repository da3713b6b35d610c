"""Why slopes drift: against published trials, and against causes that were planted."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import ndsviz
from benchmarks.causes import CAUSES, named, planted
from ndsviz import Settings
from ndsviz.engine.classifier import Fitted
from ndsviz.present.charts import drift as charts
from ndsviz.present.choices import Choices
from ndsviz.present.pages.drift import PAGE
from ndsviz.studies import drift, slopes

STRONG = {"data": "risk", "rows": 100_000, "penalty": "l2", "C": 0.001}


# The sizes are those of separate trials at 1 in 200, with scikit-learn's solver.
@pytest.mark.parametrize(
    ("given", "size", "cause"),
    [
        ({}, 0.24, "wrong-model"),
        ({"data": "interaction"}, 1.31, "wrong-model"),
        ({"data": "flights"}, 0.28, "wrong-model"),
        (STRONG, 0.54, "penalty"),
        ({"data": "clicks", "rows": 300_000}, 0.05, "noise"),
    ],
)
def test_the_size_and_the_cause(given, size, cause):
    found = slopes.diagnose(Settings.of(**given), drift.RATIOS)
    assert (found.movement.drift, found.cause) == (approx(size, abs=0.06), cause)


@pytest.mark.filterwarnings("ignore")  # scikit-learn's, of samples that are nearly separated
@pytest.mark.parametrize("cause", CAUSES)
def test_a_planted_cause_is_named(cause):
    assert sum(named(cause, seed) == cause for seed in range(500, 506)) >= 5


@pytest.mark.parametrize(
    ("given", "headline", "changes"),
    [
        ({}, "shrink by 22%, because the model has the wrong shape.", {"strategy": "reweight"}),
        (STRONG, "shrink by 54%, because the penalty weighs more on fewer rows.", {"C": "0.1"}),
        ({"data": "risk"}, "because the sample is too small.", {"ratio": "20", "ratios": "1,2,5,10,20"}),
    ],
)
def test_the_page_says_how_far_and_why_and_its_cure_helps(given, headline, changes):
    choices = Choices.of(Settings.of(**given))
    frame = PAGE.frame(choices)
    assert frame["answer"].endswith(headline) and frame["remark"]["action"]["values"] == changes
    before = slopes.diagnose(choices.settings, drift.RATIOS).movement.drift
    cured = Settings.of(**given | {name: value for name, value in changes.items() if name != "ratios"})
    assert slopes.movement(cured.but(ratio=20 if "ratios" in changes else 200)).drift < before / 2


def test_once_the_cure_is_on_the_chart_the_headline_says_what_it_did():
    frame = PAGE.frame(Choices.of(Settings.of(data="interaction", strategy="reweight")))
    assert frame["answer"].endswith("wrong shape. With reweighting they show no clear drift.")
    assert "action" not in frame["remark"]


def test_it_says_so_when_it_cannot_tell():
    found = slopes.diagnose(Settings.of(C=0.003), drift.RATIOS)
    assert (found.cause, set(found.shares)) == (None, {"penalty", "wrong-model"})
    assert PAGE.frame(Choices.of(Settings.of(C=0.003)))["answer"].endswith("these rows cannot tell why.")


def test_a_sampler_that_picks_rows_by_their_features_is_not_taken_for_a_small_sample():
    found = slopes.diagnose(Settings.of(rows=5000, sampler="nearmiss"), [20])
    assert (found.cause, found.doubt) == (None, "sampler")


def test_the_command_python_and_any_number_of_repeats_give_one_cause(tmp_path, command):
    model, x, y, _ = planted("wrong-model", 1)
    table = pd.DataFrame(x * 1000 + 5000).add_prefix("x")  # the cause does not depend on the columns' units
    table.assign(y=y.astype(int)).to_csv(tmp_path / "t.csv", index=False)
    printed = command("drift", "--data", tmp_path / "t.csv", "--target", "y", "--repeats", "1", "--json")
    result = ndsviz.drift(make_pipeline(StandardScaler(), model), table, y, random_state=42)
    assert printed["cause"] == result.cause == "wrong-model"
    assert printed["slope_drift"] == approx(result.to_dict()["slope_drift"], abs=0.01)


def test_a_model_with_no_slopes_has_no_cause():
    x = np.random.default_rng(0).normal(size=(2000, 2))
    y = np.random.default_rng(1).random(2000) < expit(x[:, 0] - 2)
    result = ndsviz.drift(DecisionTreeClassifier(max_depth=2), x, y, ratios=[1, 5], repeats=1)
    assert (result.cause, result.coefficients) == (None, [])
    assert "Choose a higher ratio" in ndsviz.drift(LogisticRegression(), x, y, ratios=[1], repeats=1).finding


@pytest.mark.filterwarnings("ignore")  # scikit-learn's, of fits that do not converge
@pytest.mark.parametrize(
    ("rows", "width", "unit", "options", "cause"),
    [
        (4000, 20, 1, {}, "small-sample"),
        (4000, 20, 1, {"C": 1e6}, "small-sample"),
        (40_000, 4, 1, {"fit_intercept": False}, "wrong-model"),
        (40_000, 4, 1e5, {}, None),
    ],
)
def test_a_model_with_no_penalty_is_never_said_to_suffer_from_one(rows, width, unit, options, cause):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, width))
    y = random.random(rows) < expit(x[:, :4].sum(axis=1) / 2 - 3.8)
    x[:, 0] = x[:, 0] * unit + 10 * (unit - 1)
    assert ndsviz.drift(LogisticRegression(**{"C": np.inf} | options), x, y, repeats=1, random_state=0).cause == cause


@pytest.mark.filterwarnings("ignore")  # scikit-learn's, of fits that do not converge
@pytest.mark.parametrize("options", [{"max_iter": 30}, {"solver": "saga", "max_iter": 20}])
def test_a_solver_that_stops_short_is_not_taken_for_a_penalty(options):
    random = np.random.default_rng(2)
    x = random.normal(size=(40_000, 6))
    y = random.random(len(x)) < expit(x @ random.normal(size=6) / 2 - 4)
    x = x * [1, 10, 30_000, 0.1, 300, 3] + [0, 40, 50_000, 0.5, 700, 2000]
    model = LogisticRegression(**options, random_state=0)
    result = ndsviz.drift(model, x, y, ratios=[1, 50], repeats=1, random_state=0)
    assert result.cause is None and "cannot tell" in result.finding


@pytest.mark.parametrize("kind", ["number", "flag"])
def test_a_column_that_separates_the_classes_is_named_and_no_sample_is_blamed(kind):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(6000, 3))).add_prefix("x")
    y = random.random(6000) < expit(table.x0 - 2.5)
    table["leak"] = 3 * y + random.random(6000) if kind == "number" else 1 * (y & (random.random(6000) < 0.3))
    result = ndsviz.drift(LogisticRegression(), table, y, repeats=1, random_state=0)
    assert result.cause is None and "follow from “leak” without error" in result.finding


def test_a_rare_level_with_one_outcome_does_not_hide_the_penalty():
    model, x, y, ratio = planted("penalty", 500)
    rare = np.isin(np.arange(len(y)), np.flatnonzero(~y)[:15])
    assert ndsviz.drift(model, np.c_[x, rare], y, ratios=[1, ratio], repeats=1, random_state=0).cause == "penalty"


@pytest.mark.parametrize(
    "scaler", [StandardScaler(), StandardScaler(with_mean=False), MinMaxScaler((-1, 2)), MaxAbsScaler(), RobustScaler()]
)
def test_slopes_behind_a_scaler_give_the_models_own_log_odds(scaler):
    random = np.random.default_rng(0)
    x = random.normal(size=(500, 3))
    y, x = random.random(500) < expit(x[:, 0]), x * [1e4, 1, 0.01] + [5e4, -3, 0]
    model = make_pipeline(scaler, LogisticRegression()).fit(x, y)
    line = Fitted(model, width=3).line
    assert line[0] + x @ line[1:] == approx(model.decision_function(x), abs=1e-9)


def test_a_slopes_name_stands_where_its_line_ends():
    result = drift.run(Settings.of(data="flights"), repeats=1)
    names = charts.signals(result)["data"][-1]["text"]
    by_end = sorted(result.signals, key=lambda at: result.lines["none"][-1, 0, at])
    assert by_end != sorted(result.signals, key=lambda at: result.reference[at])
    assert [each.strip()[:5] for each in names] == [result.names[at - 1][:5] for at in by_end]
