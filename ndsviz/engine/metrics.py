"""How good predictions are. Every function honours weights, merged rows and true probabilities."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import entr, logit

from ndsviz.engine import newton
from ndsviz.engine.blocks import rowwise, summed
from ndsviz.engine.merging import merged
from ndsviz.engine.rows import Outcomes
from ndsviz.errors import Problem, attempt

Z95 = 1.959964
Verdict = Literal["too-high", "too-low", "on-target", "inconclusive"]


class Estimate(NamedTuple):
    value: float
    standard_error: float


@dataclass(frozen=True)
class Level:
    """The mean prediction against the true rate, with an interval for their ratio."""

    mean: float
    rate: float
    variance: float  # the variance of the ratio's logarithm
    z: float = Z95

    @property
    def ratio(self) -> float:
        return self.mean / self.rate

    @property
    def low(self) -> float:
        return self.ratio / self._reach

    @property
    def high(self) -> float:
        return self.ratio * self._reach

    @property
    def _reach(self) -> float:
        return math.exp(min(self.z * math.sqrt(self.variance), 50))

    @property
    def verdict(self) -> Verdict:
        if self.low > 1 and self.ratio > 1.05:
            return "too-high"
        if self.high < 1 and self.ratio < 0.95:
            return "too-low"
        return "on-target" if self.low >= 0.8 and self.high <= 1.25 else "inconclusive"

    @property
    def off(self) -> bool:
        return self.verdict in ("too-high", "too-low")


@dataclass(frozen=True)
class Metrics:
    level: Level
    log_loss: float
    normalized_entropy: float
    brier: float
    auc: float
    average_precision: float
    calibration_intercept: float
    calibration_slope: float | None  # None when the scores are constant or separate the classes
    slope_standard_error: float


def level(p: np.ndarray, outcomes: Outcomes, z: float = Z95) -> Level:
    """The interval is the delta method's for the log of a ratio of two means over the same rows."""
    if not 0 < outcomes.rate < 1:
        missing = "positives" if outcomes.rate == 0 else "negatives"
        raise Problem(f"The rows to measure on hold no {missing}. Use more rows.")
    mean = max(outcomes.mean(p), 1e-300)
    variance = _variance(lambda y, p: p / mean - y / outcomes.rate, outcomes, p)
    return Level(mean, outcomes.rate, variance + outcomes.training_variance, z)


def variance_of_mean(deviations: np.ndarray, outcomes: Outcomes) -> float:
    """The sampling variance of a weighted mean, given each row's deviation from it."""
    return _variance(lambda _, each: each, outcomes, deviations)


def _variance(deviation: Callable[..., np.ndarray], outcomes: Outcomes, *columns: np.ndarray) -> float:
    """`deviation` takes the labels and the columns."""
    if outcomes.group is not None:
        sums = np.bincount(outcomes.group, weights=outcomes.weight * deviation(outcomes.y, *columns))
        return float(sums @ sums) / outcomes.total**2

    def squares(weight: np.ndarray, count: np.ndarray, *some: np.ndarray) -> float:
        shares = weight * deviation(*some)
        return float(shares @ (shares / count))

    return summed(squares, outcomes.weight, outcomes.count, outcomes.y, *columns) / outcomes.total**2


def _mean(formula: Callable[..., np.ndarray], outcomes: Outcomes, *columns: np.ndarray) -> float:
    total = summed(lambda weight, *some: weight @ formula(*some), outcomes.weight, *columns)
    return float(total) / outcomes.total


def estimate(values: np.ndarray, outcomes: Outcomes) -> Estimate:
    mean = outcomes.mean(values)
    return Estimate(mean, math.sqrt(_variance(lambda _, each: each - mean, outcomes, values)))


def log_loss(logits: np.ndarray, outcomes: Outcomes) -> float:
    return _mean(newton.log_losses, outcomes, logits, outcomes.y)


def entropy(rate: float) -> float:
    """The log loss of always predicting the true rate."""
    return float(entr(rate) + entr(1 - rate))


def accuracy(logits: np.ndarray, outcomes: Outcomes) -> float:
    return outcomes.mean(np.where(logits > 0, outcomes.y, 1 - outcomes.y))


def measure(logits: np.ndarray, outcomes: Outcomes, z: float = Z95) -> Metrics:
    p = rowwise(newton.sigmoid, logits)
    where, loss = level(p, outcomes, z), log_loss(logits, outcomes)
    brier = _mean(lambda y, p: y * (1 - 2 * p) + p * p, outcomes, outcomes.y, p)
    del p
    intercept = calibration_intercept(logits, outcomes)
    return Metrics(
        where,
        loss,
        loss / entropy(where.rate),
        brier,
        *ranking(logits, outcomes),
        intercept,
        *_slope(logits, outcomes, intercept),
    )


def calibration_intercept(logits: np.ndarray, outcomes: Outcomes) -> float:
    """The shift that makes the mean prediction equal the true rate: Newton's steps, kept inside a bracket."""
    target = float(logit(outcomes.rate))
    low, high, shift = target - float(logits.max()), target - float(logits.min()), 0.0

    def moments(some: np.ndarray, weight: np.ndarray) -> np.ndarray:
        p = newton.sigmoid(some + shift)
        return np.array([weight @ p, weight @ (p * p)]) / outcomes.total

    while high - low > 1e-9:
        shift = shift if low <= shift <= high else (low + high) / 2
        mean, square = summed(moments, logits, outcomes.weight).tolist()
        mean = min(max(mean, 1e-300), 1 - 1e-16)
        gap = target - float(logit(mean))
        step = gap * mean * (1 - mean) / max(mean - square, 1e-300)
        if abs(step) < 1e-4 or abs(gap) < 1e-12:
            return shift + step * (abs(step) < 1e-4)
        low, high = (shift, high) if gap > 0 else (low, shift)
        shift += step
    return (low + high) / 2


def ranking(logits: np.ndarray, outcomes: Outcomes) -> tuple[float, float]:
    """AUC and average precision from one sort. Tied scores count as one threshold."""
    flagged, hits = _thresholds_by_class(logits, outcomes) or _thresholds(logits, outcomes)
    new_hits, false_alarms = np.diff(hits, prepend=0), np.diff(flagged - hits, prepend=0)
    auc = false_alarms @ (hits - new_hits / 2) / (hits[-1] * (flagged[-1] - hits[-1]))
    return float(auc), float(new_hits @ (hits / np.maximum(flagged, 1e-300)) / hits[-1])


def _thresholds(logits: np.ndarray, outcomes: Outcomes) -> tuple[np.ndarray, np.ndarray]:
    """The weight of all rows, and of the positives, from the highest score down to each threshold."""
    order = np.argsort(-logits)
    ends = np.r_[np.flatnonzero(np.diff(logits[order])), len(order) - 1]
    weight = outcomes.weight[order]
    return np.cumsum(weight)[ends], np.cumsum(weight * outcomes.y[order])[ends]


def _thresholds_by_class(logits: np.ndarray, outcomes: Outcomes) -> tuple[np.ndarray, np.ndarray] | None:
    """If each class has one weight, its scores can be sorted alone, which is much faster than ordering rows.

    Only the thresholds just above and at each positive's score matter.
    """
    positive = outcomes.y == 1
    weights = outcomes.weight[positive.argmax()], outcomes.weight[positive.argmin()]
    if (outcomes.y != positive).any() or (~positive & (outcomes.weight != weights[1])).any():
        return None
    if (outcomes.weight[positive] != weights[0]).any():
        return None
    scores, counts = np.unique(-logits[positive], return_counts=True)
    negatives = logits[~positive]
    np.negative(negatives, out=negatives).sort()
    passed = np.column_stack([np.searchsorted(negatives, scores, side) for side in ("left", "right")])
    hits = weights[0] * np.r_[0, np.repeat(np.cumsum(counts), 2)]
    return hits + weights[1] * np.r_[passed.ravel(), len(negatives)], hits


def auc_change(before: np.ndarray, after: np.ndarray, outcomes: Outcomes) -> Estimate:
    """With DeLong's standard error for two scores of the same rows."""
    (old, old_parts), (new, new_parts) = _placements(before, outcomes), _placements(after, outcomes)
    return Estimate(new - old, math.sqrt(variance_of_mean(new_parts - old_parts, outcomes)))


def _placements(scores: np.ndarray, outcomes: Outcomes) -> tuple[float, np.ndarray]:
    """The AUC, and each row's influence on it."""
    rank, y, rate = np.unique(scores, return_inverse=True)[1], outcomes.y, outcomes.rate
    positives, negatives = (np.bincount(rank, outcomes.weight * each) for each in (y, 1 - y))
    beaten = ((np.cumsum(negatives) - negatives / 2) / negatives.sum())[rank]
    beating = 1 - ((np.cumsum(positives) - positives / 2) / positives.sum())[rank]
    auc = outcomes.mean(y * beaten) / rate
    return auc, y * (beaten - auc) / rate + (1 - y) * (beating - auc) / (1 - rate)


def _slope(logits: np.ndarray, outcomes: Outcomes, intercept: float) -> tuple[float | None, float]:
    scores, entries, _ = merged(logits, outcomes)
    positive, negative = scores[entries.y > 0], scores[entries.y < 1]
    if positive.min() >= negative.max() or positive.max() <= negative.min() or np.ptp(scores) < 1e-9:
        return None, math.inf
    design = newton.with_ones(scores[:, None])
    # Where scores are all but certain the likelihood is flat at a slope of 1, and a search from there never moves.
    start = np.array([intercept, 1.0] if np.ptp(scores) < 30 else [logit(outcomes.rate), 0.0])
    line = attempt(newton.minimise, design, entries.y, entries.weight, start=start)
    if isinstance(line, Problem):
        return None, math.inf
    inverse = np.linalg.pinv(newton.hessian(design, entries.weight, newton.sigmoid(design @ line)))[1]
    influence = rowwise(
        lambda x, y: (inverse[0] + inverse[1] * x) * (y - newton.sigmoid(line[0] + line[1] * x)), logits, outcomes.y
    )
    # The rows' influences add up to one more of Newton's steps, which makes good what merging them lost.
    slope = float(line[1] + outcomes.weight @ influence)
    return slope, outcomes.total * math.sqrt(variance_of_mean(influence, outcomes))
