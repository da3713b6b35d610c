"""Maps from a model's log-odds to corrected log-odds, and the ways to learn one from data."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from ndsviz.engine import newton
from ndsviz.engine.correction import odds_factor
from ndsviz.engine.newton import SUREST, to_logits
from ndsviz.engine.rows import Outcomes
from ndsviz.errors import Problem


@dataclass(frozen=True)
class Shift:
    by: float = 0.0
    slope: float = 1.0
    bound: float = math.inf  # log-odds further from 0 count as this far

    @classmethod
    def undoing(cls, beta: float, weight: float) -> "Shift":
        return cls(math.log(odds_factor(beta, weight)))

    def __call__(self, logits: np.ndarray) -> np.ndarray:
        return self.slope * (logits if self.bound == math.inf else logits.clip(-self.bound, self.bound)) + self.by


@dataclass(frozen=True)
class Steps:
    scores: np.ndarray
    probabilities: np.ndarray

    def __call__(self, logits: np.ndarray) -> np.ndarray:
        return to_logits(np.interp(newton.sigmoid(logits), self.scores, self.probabilities))


Correction = Shift | Steps


def platt(logits: np.ndarray, outcomes: Outcomes) -> Shift:
    """Scores of 0 and 1 count as twice as sure as any other. At their own log-odds they would decide the line."""
    certain = np.abs(logits) == SUREST
    bound = float(np.abs(logits[~certain]).max(initial=0) + math.log(2)) if certain.any() else math.inf
    design, start = newton.with_ones(logits.clip(-bound, bound)[:, None]), np.array([logit(outcomes.rate), 0.0])
    line = newton.minimise(design, _softened(outcomes), outcomes.weight, start=start)
    return Shift(float(line[0]), float(line[1]), bound)


def isotonic(logits: np.ndarray, outcomes: Outcomes) -> Steps:
    """As scikit-learn's `IsotonicRegression` fits it, without the seconds that importing that takes."""
    from scipy.optimize import isotonic_regression

    scores, tie = np.unique(newton.sigmoid(logits), return_inverse=True)
    apart = np.diff(scores, prepend=-1) >= 1e-15  # closer ones differ only by rounding
    scores, tie = scores[apart], (np.cumsum(apart) - 1)[tie]
    weight = np.bincount(tie, outcomes.weight)
    rates, seen = np.bincount(tie, outcomes.weight * _softened(outcomes)), weight > 0
    curve = isotonic_regression(rates[seen] / weight[seen], weights=weight[seen])
    ends = np.unique(np.r_[curve.blocks[:-1], curve.blocks[1:] - 1])
    return Steps(scores[seen][ends], curve.x[ends])


def _softened(outcomes: Outcomes) -> np.ndarray:
    """Platt's targets, just short of 0 and 1, so that few rows never yield a certain prediction."""
    positives, rows = outcomes.rate * outcomes.total, outcomes.total
    if not 0 < outcomes.rate < 1:
        raise Problem("The rows set aside for calibration are all of one class. Use more rows.")
    return np.where(outcomes.y == 1, (positives + 1) / (positives + 2), 1 / (rows - positives + 2))


def estimate_shift(logits: np.ndarray, weight: np.ndarray, trained_rate: float) -> Shift:
    """The shift under which the mean corrected score equals the prevalence that the shift implies.

    That is the fixed point of the EM algorithm of Saerens et al. (2002). The likelihood is concave in
    the prevalence, so root finding reaches the same point, in far fewer passes.
    """
    from scipy.optimize import brentq

    evidence = logits - logit(trained_rate)
    share = weight / weight.sum()

    def surplus(log_odds: float) -> float:
        return logit(np.clip(share @ newton.sigmoid(evidence + log_odds), 1e-15, 1 - 1e-15)) - log_odds

    if not (surplus(-14) > 1e-8 and surplus(14) < -1e-8):
        raise Problem("EM cannot estimate the prevalence: these scores say too little about the outcome.")
    return Shift(float(brentq(surplus, -14, 14, xtol=1e-7) - logit(trained_rate)))
