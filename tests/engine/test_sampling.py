"""Hard negatives and uniform sampling, against their definitions."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from ndsviz import Settings
from ndsviz.engine.classifier import Classifier
from ndsviz.engine.logistic import Logistic
from ndsviz.engine.newton import log_losses
from ndsviz.engine.pipeline import Plan, Trainer
from ndsviz.engine.rows import Rows
from ndsviz.studies.workbench import sample, train


def world(seed, rows=20_000):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 5))
    truth = expit(-6 + x @ [2, -1.5, 1, 0, 0] + 0.5 * x[:, 0] * x[:, 1])
    return Rows(x, random.random(rows) < truth), truth


ROWS = world(0)[0]


def drawn(ratio, sampler="hard", seed=0):
    trainer = Trainer(ROWS, Logistic("none"), seed)
    return trainer.sample(Plan(ratio, sampler))


def chances(ratio):
    """π = min(1, c·(0.9·p/mean(p) + 0.1)), after Wang, Zhang and Wang (2021), with a scikit-learn pilot."""
    even, y = drawn("balanced", "undersample").draw.index, ROWS.y
    pilot = LogisticRegression(C=np.inf, tol=1e-10).fit(ROWS.x[even], y[even])
    p = expit(pilot.decision_function(ROWS.x) + np.log(y.sum() / (~y).sum()))
    need = 0.9 * p / p[~y].mean() + 0.1
    factor = brentq(lambda c: np.minimum(c * need[~y], 1).sum() - round((~y).sum() / ratio), 0, 10)
    return np.minimum(factor * need, 1)


@pytest.mark.parametrize("ratio", [1.5, 5, 20, 500])
def test_hard_chances_follow_the_formula_and_every_positive_stays(ratio):
    found = drawn(ratio)
    assert found.draw.chance == approx(chances(ratio)[found.draw.index], rel=1e-3)
    assert found.counts.kept_positives == ROWS.y.sum()


def test_hard_keeps_one_in_ratio_on_average_and_its_weights_add_up_to_all_negatives():
    draws, negatives = [drawn(20, seed=seed).draw for seed in range(40)], (~ROWS.y).sum()
    kept = [each.chance[~ROWS.y[each.index]] for each in draws]
    assert np.mean([len(each) for each in kept]) == approx(negatives / 20, rel=0.01)
    assert np.mean([(1 / each).sum() for each in kept]) == approx(negatives, rel=0.04)


@pytest.mark.parametrize("sampler", ["undersample", "hard", "uniform"])
def test_a_higher_ratio_keeps_a_subset(sampler):
    few, some, many = (set(drawn(ratio, sampler).draw.index) for ratio in (50, 10, 2))
    assert few < some < many


@pytest.mark.parametrize("key", ["prior", "reweight"])
def test_hard_fits_match_statsmodels_with_an_offset_or_weights(key):
    draw = drawn(20).draw
    y = ROWS.y[draw.index]
    undo = {"offset": -np.log(draw.chance)} if key == "prior" else {"var_weights": np.where(y, 1, 1 / draw.chance)}
    expected = sm.GLM(y * 1.0, sm.add_constant(ROWS.x[draw.index]), sm.families.Binomial(), **undo).fit().params
    assert Trainer(ROWS, Logistic("none"), 0).train(Plan(20, "hard", key)).line == approx(expected, abs=1e-4)


def excess(learner):
    """Log loss above all rows, against the truth: hard at 1 in 20, then `prior` and `reweight` at a random 1 in 5."""
    fresh, truth = world(99)
    plans = Plan(strategy="full"), Plan(20, "hard", "reweight"), Plan(5), Plan(5, strategy="reweight")
    trainers = [Trainer(world(seed)[0], learner, seed) for seed in range(6)]
    losses = [[log_losses(each.train(plan).logits(fresh.x), truth).mean() for each in trainers] for plan in plans]
    return np.mean(losses[1:], axis=1) / np.mean(losses[0]) - 1


def test_for_logistic_regression_hard_at_1_in_20_loses_no_more_than_random_at_1_in_5():
    hard, prior, reweight = excess(Logistic())
    assert hard <= min(prior, reweight, 0.005)


def test_for_boosting_hard_at_1_in_20_beats_reweighting_at_a_random_1_in_5():
    boosting = HistGradientBoostingClassifier(
        max_iter=60, max_leaf_nodes=8, l2_regularization=5, max_bins=31, early_stopping=False
    )
    hard, _, reweight = excess(Classifier(boosting))  # `prior` loses nothing on these rows, and stays ahead
    assert hard <= min(reweight, 0.01)


@pytest.mark.parametrize("ratio", [2, 10, 50])
def test_uniform_keeps_one_row_in_ratio_at_the_true_rate(ratio):
    counts = drawn(ratio, "uniform").counts
    assert counts.size == approx(20_000 / ratio, abs=1)
    assert counts.kept_positives == approx(ROWS.y.sum() / ratio, abs=0.5)


def test_boosting_trains_by_one_rule_above_and_below_10000_rows():
    many, few = (Settings.of(rows=20_000, model="boosting", rounds=70, depth=2, ratio=ratio) for ratio in (1, 10))
    assert sample(few).counts.size < 10_000 < sample(many).counts.size
    for model in (train(each).model.estimator for each in (many, few)):
        assert (model.do_early_stopping_, model.n_iter_) == (False, 70)
