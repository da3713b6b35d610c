"""Whether a correction holds for a model, which its parameters cannot say and rows that it has not seen can."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ndsviz.engine import metrics
from ndsviz.engine.classifier import Fitted
from ndsviz.engine.judge import Fault, judge
from ndsviz.engine.newton import sigmoid
from ndsviz.engine.pipeline import CALIBRATE, Part, Predictor, Trainer
from ndsviz.engine.rows import Outcomes, Rows, weighted_back
from ndsviz.engine.strategies import CALIBRATION_PARTS

_LEAST = 5 * CALIBRATION_PARTS  # rows of a class, below which those set aside could neither test nor calibrate
MIN_CHECKED_POSITIVES = 5
MAX_LEVEL_ERROR = 1.25  # The cap on the tolerated factor between mean prediction and true rate.
_CLOSE, _PLAIN = 1.05, 1.15  # mean prediction ÷ true rate, before the allowance for chance
_CHECKED = 3_000, 20_000  # rows of each class: enough for most sound models, and to settle a gap as wide as `_PLAIN`


class Departures(NamedTuple):
    """How predictions of rows that were set aside depart from the truth."""

    faults: tuple[Fault, ...]
    level: float  # how far from 1, as a logarithm
    slope: float

    def beyond(self, other: "Departures") -> list[Fault]:
        """The faults that are clearly larger here. Loss of skill is not among them, as it is measured more surely."""
        larger = {"level": self.level > other.level + math.log(_CLOSE), "slope": self.slope > other.slope + 0.1}
        return [fault for fault in self.faults if larger.get(fault)]


def departures(logits: np.ndarray, outcomes: Outcomes, rows: Rows, luck: float = 0.0) -> Departures:
    """By the judge, except for the level. `luck` is its standard deviation between samples, if that is known."""
    level = metrics.level(sigmoid(logits), outcomes)
    # The rows set aside have the training rate by design, so the level's chance is the fit's own draw, not theirs.
    close = min(_CLOSE + _chance(rows), MAX_LEVEL_ERROR)
    if rows.group is not None or rows.weight is not None or rows.beta != 1:
        # Groups and times cannot be dealt so evenly, and a calibrator would only learn the chance in a few heavy rows.
        close = max(close, _CLOSE * level.high / level.ratio)
    if rows.beta != 1:  # an earlier sampling changes no slope, which its rows show more surely as they were sampled
        outcomes = replace(outcomes, weight=outcomes.weight * np.where(outcomes.y == 1, 1, rows.beta))
    check, off = judge(logits - math.log(rows.beta), outcomes), abs(math.log(level.ratio))
    faults: list[Fault] = ["level"] if off >= math.log(close) or luck > max(_CLOSE - 1, _chance(rows)) else []
    faults += [each for each in check.faults if each != "level"]
    slope = check.metrics.calibration_slope
    return Departures(tuple(faults), max(off, luck), 0.0 if slope is None else abs(math.log(max(slope, 1e-3))))


def testable(trainer: Trainer) -> bool:
    """Whether both classes are among the rows set aside and among the rest, which groups or time may prevent."""
    if min(trainer.rows.y.sum(), (~trainer.rows.y).sum()) < _LEAST:
        return False
    if trainer.rows.group is None:
        return True
    aside, y = trainer.roles(Part(holdout=True)) == CALIBRATE, trainer.rows.y
    return all(side.any() and not side.all() for side in (y[aside], y[~aside]))


def probabilistic(predictor: Predictor) -> bool:
    """Only a fitted model can say: a stack has no `predict_proba` until it has chosen its last step."""
    return not isinstance(predictor.model, Fitted) or hasattr(predictor.model.estimator, "predict_proba")


def _chance(rows: Rows) -> float:
    """About two standard errors of the level of a sound model that was trained at 1:1."""
    return 2 / math.sqrt(rows.y.sum())


def plainly_off(predictor: Predictor) -> float | None:
    """A bound on mean prediction ÷ true rate, if even that is far from 1. It needs no second fit.

    A model flatters the positives that it has seen, so they count as nothing towards "too high". Negatives that
    were dropped are unseen; with none dropped, a model that is too low on its own rows is still too low.
    """
    rows = predictor.trainer.rows
    if rows.y.sum() < MIN_CHECKED_POSITIVES:
        return None
    weight, plain = weighted_back(rows.y, rows.weight, rows.beta), _PLAIN + _chance(rows)
    classes, events = (np.flatnonzero(~rows.y), np.flatnonzero(rows.y)), max(weight @ rows.y, 1e-300)
    for most in _CHECKED:
        shares, variance = [], 0.0
        for index in classes:
            some = index[:: len(index) // most + 1]
            scored = Outcomes.of(rows.y[some], weight[some] + 1e-300)
            mean = metrics.estimate(sigmoid(predictor.logits(rows.features(some))), scored)
            scale = weight[index].sum() / events
            shares.append(mean.value * scale)
            variance += (mean.standard_error * scale) ** 2 * (len(some) < len(index))
        low, high, reach = shares[0], sum(shares), 2 * math.sqrt(variance)
        if not reach or (low + reach < plain and high - reach > 1 / plain):
            break
    return low if low > plain else high if high < 1 / plain else None
