"""Synthetic rows with known true probabilities."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit


class Population(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    true_proba: np.ndarray


def make_population(seed, row_count, intercept=-4.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(row_count, 3))
    true_proba = expit(intercept + X @ [1.1, -0.6, 0.3])
    return Population(X, rng.binomial(1, true_proba), true_proba)


def compute_level(model, population):
    """Return the model's mean prediction divided by the true rate."""
    return model.predict_proba(population.X)[:, 1].mean() / population.true_proba.mean()
