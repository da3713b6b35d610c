"""The built-in data sets against their published and exact values.

Recipe A (`gaussian`) follows a blog post on calibration after downsampling: `make_classification` with 100,000 rows,
5 features and 10% positives, cut to 1:1 by `RandomUnderSampler`, under default logistic regression. Its figures here
come from those stock calls. The post's own β is the one that `rough-beta` uses.

Recipe B (`clicks`) follows a blog post on logistic regression under negative downsampling: 10,000 rows, one binary
signal that lifts the rate from 1% to 10%, ten noise features and an L1 penalty. The post prints 10 data sets. The
figures here are from 400, fitted to convergence apart from this package, with the intercept unpenalised.
"""

import numpy as np
import pytest
from imblearn.under_sampling import RandomUnderSampler
from pytest import approx
from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split

from ndsviz import Settings
from ndsviz.engine import metrics
from ndsviz.engine.pipeline import Part
from ndsviz.errors import Problem, attempt
from ndsviz.present import findings
from ndsviz.studies import drift, experiment
from ndsviz.studies.workbench import load, sample, train


# Recipe A, computed with stock scikit-learn and imbalanced-learn calls.
@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("none", (0.27346, 0.33522, 0.92492)),
        ("rough-beta", (0.09531, 0.18249, 0.92492)),
        ("prior", (0.10083, 0.18171, 0.92492)),
        ("full", (0.10250, 0.18154, 0.92354)),
    ],
)
def test_recipe_a(key, expected):
    result = experiment.measure(Settings.of(), key)
    assert (result.level.mean, result.log_loss, result.auc) == approx(expected, abs=5e-5)


def test_recipe_a_in_words():
    assert findings.counts(sample(Settings.of()).counts) == "8,272 positives, 8,272 of 71,728 negatives kept, β = 0.115"
    assert experiment.run(Settings.of()).verdict == (
        "Uncorrected, the model predicts 27.3% where the truth is 10.5%: 2.6× too high. Corrected: 10.1%."
    )


@pytest.mark.parametrize("ratio", [2, 7, 300])
def test_the_sample_is_the_one_that_the_stock_calls_give(ratio):
    x, y = make_classification(20_000, n_features=5, weights=[0.9, 0.1], random_state=42)
    x, _, y, _ = train_test_split(x, y, test_size=0.2, random_state=0)
    sampler = RandomUnderSampler(sampling_strategy={0: round((y == 0).sum() / ratio)}, random_state=42)
    ours = sample(Settings.of(rows=20_000, ratio=ratio)).batch.x
    assert np.sort(ours.sum(axis=1)) == approx(np.sort(sampler.fit_resample(x, y)[0].sum(axis=1)))


@pytest.mark.parametrize(("ratio", "weight"), [(10, 5), (3, 0.2), (1, 4), (5, "balanced")])
def test_prior_undoes_sampling_and_weight_together(ratio, weight):
    settings = Settings.of(data="clicks", rows=1_000_000, ratio=ratio, positive_weight=weight)
    assert experiment.measure(settings, "prior").level.ratio == approx(1, abs=0.03)
    assert train(settings).line[:2] == approx([-4.5951, np.log(11)], abs=0.25)


# Recipe B: mean and standard deviation over 400 data sets, of the intercept, the signal and Σ noise².
@pytest.mark.parametrize(
    ("ratio", "key", "expected", "mean"),
    [
        (1, "none", [(-4.78, 0.67), (2.35, 0.18), (0.55, 0.35)], 0.0146),
        (10, "none", [(-2.43, 0.76), (2.36, 0.23), (0.66, 0.41)], 0.1151),
        (100, "none", [(0.02, 0.97), (2.24, 0.46), (1.07, 0.73)], 0.5322),
        (100, "prior", [(-4.60, 0.96), (2.24, 0.46), (1.07, 0.73)], 0.0152),
        (100, "reweight", [(-4.55, 2.41), (3.21, 1.17), (5.92, 5.42)], 0.0231),
        (100, "log-reweight", [(-1.46, 1.28), (2.51, 0.61), (1.98, 1.28)], 0.2196),
        (100, "fixed-intercept", [(-4.23, 0.08), (2.26, 0.48), (0.95, 0.68)], 0.0153),
    ],
)
def test_recipe_b(ratio, key, expected, mean):
    result = drift.run(Settings.of(data="clicks"), [key], [ratio], 200)
    found = result.lines[key][0, :, 0], result.lines[key][0, :, 1], result.scatter(key)
    for values, (centre, spread) in zip(found, expected, strict=True):
        assert values.mean() == approx(centre, abs=3.5 * spread * np.sqrt(1 / 200 + 1 / 400))
    assert result.figure(key, "mean").mean() == approx(mean, rel=0.15 if key == "reweight" else 0.05)


def test_risk_keeps_its_slope_after_the_shift():
    settings = Settings.of(data="risk")
    runs = {}
    for key in ("none", "prior"):
        fitted = [attempt(train, settings, key, Part(repeat)) for repeat in range(200)]
        found = [metrics.measure(*each.on("test")) for each in fitted if not isinstance(each, Problem)]
        runs[key] = np.median(
            [[each.auc, each.calibration_intercept, each.calibration_slope] for each in found], axis=0
        )
    # van den Goorbergh (2021), table S5: medians of AUC, calibration intercept and slope.
    assert np.all(np.abs(runs["none"] - [0.73, -4.93, 0.57]) < [0.02, 0.15, 0.05])
    assert abs(runs["prior"][1]) < 0.6
    assert runs["prior"][2] == approx(runs["none"][2])
    assert "leaves that slope" in " ".join(findings.warnings(settings))


def test_downsampling_flips_the_diet_coefficient_and_weights_bring_it_back():
    settings = Settings.of(data="interaction", rows=1_000_000)
    # Solved exactly, after Fithian and Hastie (2014).
    assert load(settings).truth[2] == approx(1.388, abs=1e-3)
    assert train(settings, "full").line[2] == approx(1.388, abs=0.06)
    assert train(settings, "prior").line[2] == approx(-0.825, abs=0.1)
    assert train(settings, "reweight").line[2] == approx(1.388, abs=0.15)
    assert train(settings.but(sampler="local"), "prior").line[2] == approx(1.388, abs=0.1)


@pytest.mark.parametrize("data", ["clicks", "risk", "interaction"])
@pytest.mark.parametrize("prevalence", [0.001, 0.5])
def test_the_prevalence_slider_sets_the_true_rate(data, prevalence):
    assert load(Settings.of(data=data, prevalence=prevalence)).test.outcomes.rate == approx(prevalence, rel=0.03)


def test_health_keeps_each_person_on_one_side():
    data = load(Settings.of(data="health"))
    assert (data.rows, data.positives) == (20_190, 302)
    assert not {"hlthg", "hlthf"} & set(Settings.of(data="health").dataset().columns)
    assert not set(data.train.group) & set(data.test.outcomes.group)
