"""Coefficients against independent solvers and the conditions for an optimum."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import optimize, sparse
from scipy.special import expit

from ndsviz import Settings
from ndsviz.engine.learner import Task
from ndsviz.engine.logistic import Logistic
from ndsviz.errors import Problem
from ndsviz.studies.workbench import sample, train


def oracle(x, y, weight, settings):
    """L-BFGS-B on the stated objective, with each coefficient split into its positive and negative part."""
    design = np.c_[np.ones(len(y)), x]
    penalised = np.r_[float(settings.penalize_intercept), np.ones(x.shape[1])] / settings.C
    l1, l2 = (penalised * (settings.penalty == each) for each in ("l1", "l2"))

    def objective(parts):
        up, down = np.split(parts, 2)
        line = up - down
        logits = design @ line
        slope = design.T @ (weight * (expit(logits) - y)) + l2 * line
        value = weight @ (np.logaddexp(0, logits) - y * logits) + l1 @ (up + down) + l2 @ line**2 / 2
        return value, np.r_[slope + l1, l1 - slope]

    parts = np.zeros(2 * design.shape[1])
    for _ in range(3):
        options = {"ftol": 0, "gtol": 1e-10, "maxiter": 5000, "maxcor": 30}
        parts = optimize.minimize(objective, parts, jac=True, bounds=[(0, None)] * len(parts), options=options).x
    return np.subtract(*np.split(parts, 2))


@pytest.mark.parametrize("data", ["gaussian", "clicks", "health"])
@pytest.mark.parametrize("penalty", ["l1", "l2"])
@pytest.mark.parametrize(
    ("strength", "ratio", "intercept"), [(0.01, 1, False), (1, 100, False), (1, 50, True), (100, 5, False)]
)
def test_within_a_thousandth_of_an_independent_solver(data, penalty, strength, ratio, intercept):
    settings = Settings.of(
        data=data,
        rows=20_000,
        penalty=penalty,
        C=strength,
        ratio=ratio,
        penalize_intercept=intercept,
        positive_weight=2,
    )
    batch = sample(settings).batch
    y = batch.outcomes.y
    assert train(settings, "none").line == approx(
        oracle(batch.x, y, batch.outcomes.count * (1 + y), settings), abs=1e-3
    )


@pytest.mark.parametrize("data", ["risk", "interaction", "health"])
def test_unpenalised_fit_matches_statsmodels(data):
    settings = Settings.of(data=data, penalty="none", ratio=5)
    batch = sample(settings).batch
    expected = sm.GLM(
        batch.outcomes.y, sm.add_constant(batch.x), sm.families.Binomial(), freq_weights=batch.outcomes.count
    )
    assert train(settings, "none").line == approx(expected.fit().params, abs=1e-5)


@given(st.integers(0, 10**6), st.sampled_from([0.001, 0.1, 1, 1000]), st.booleans(), st.sampled_from([1, 1e4]))
def test_l1_meets_its_optimality_conditions_even_with_ties_and_copies(seed, strength, as_sparse, heavy):
    random = np.random.default_rng(seed)
    x = (random.random((60, 6)) < 0.4).astype(float)
    x = np.c_[x, x[:, 0], x[:, 1] + x[:, 2], np.zeros(60)]
    y = np.r_[0, 1, random.random(58) < expit(2 * x[2:, 0] - 1)]
    weight = np.where(y == 1, 1, heavy)
    line = Logistic("l1", strength).fit(Task(sparse.csr_array(x) if as_sparse else x, y, weight)).line
    residual = weight * (y - expit(line[0] + x @ line[1:]))
    pull, active = strength * (x.T @ residual), np.abs(line[1:]) > 1e-8
    assert abs(residual.sum()) < 1e-3
    assert np.all(np.abs(pull) < 1.01)
    assert pull[active] == approx(np.sign(line[1:][active]), abs=0.01)


def test_a_wide_sparse_fit_is_as_tight():
    random = np.random.default_rng(0)
    x = sparse.csr_array((np.ones(6000), (np.arange(6000), random.integers(600, size=6000))))
    y = (random.random(6000) < 0.2).astype(float)
    expected = oracle(x.toarray(), y, np.ones(6000), Settings())
    assert Logistic().fit(Task(x, y, np.ones(6000))).line == approx(expected, abs=1e-3)


@pytest.mark.parametrize("y", [[0, 0, 0, 1, 1, 1], [0, 1, 0, 1, 1, 1]], ids=["complete", "quasi"])
def test_separation_is_a_message(y):
    x = np.array([[0.0], [0], [0], [1], [1], [1]])
    with pytest.raises(Problem, match="Perfect separation"):
        Logistic("none").fit(Task(x, np.array(y, float), np.ones(6)))


def test_an_extreme_row_is_not_separation():
    x, y = np.array([[-1.0], [-1], [-1], [1], [1], [1], [60]]), np.array([0.0, 0, 1, 0, 1, 1, 1])
    assert Logistic("none").fit(Task(x, y, np.ones(7))).line == approx([0, np.log(2)], abs=1e-5)


def test_a_steep_fit_is_not_separation():
    random = np.random.default_rng(3)
    x = np.c_[random.random(12_000) < 0.5, random.normal(size=12_000)]
    y = (random.random(12_000) < expit(-100 - 180 * x[:, 0] - 100 * x[:, 1])).astype(float)
    with np.errstate(over="ignore"):
        expected = sm.Logit(y, sm.add_constant(x)).fit(disp=0, maxiter=100).params
    assert Logistic("none").fit(Task(x, y, np.ones(len(y)))).line == approx(expected, abs=1e-3)
