"""What does a sample cost in log loss? Measured on validation folds of the training rows, against all rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ndsviz.engine import metrics
from ndsviz.engine.calibration import Correction, isotonic, platt
from ndsviz.engine.checks import Departures, departures, probabilistic
from ndsviz.engine.newton import log_losses, sigmoid
from ndsviz.engine.pipeline import Part, Plan
from ndsviz.engine.rows import Outcomes, joined
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.errors import Problem, attempt
from ndsviz.studies import sweep
from ndsviz.studies.experiment import RATIOS
from ndsviz.studies.setup import Setup, Stage
from ndsviz.studies.workbench import clocked, load, memo, ratio_of, train

FOLDS = 5
MANY_ROWS = 100_000  # up to which every fold is used, and every ratio
_ENOUGH = 800  # positives in validation folds
_LEAST_DRAWS = 3  # of a small sample, which show how much it varies by chance
_SMALL = 10  # the ratio above which a sample is small. A larger one costs more, and varies less.
_WORTH_IT = 0.0025  # of log loss, for a calibrator to displace the plain fit as the reference
Z = 1.2816  # for 80% intervals, whose upper end should hold 9 times in 10


@dataclass(frozen=True)
class Reference:
    """The same model on all rows, with its best sound correction. Against a raw tree, any sample would seem free."""

    plan: Plan
    loss: float
    skill: metrics.Estimate  # how much higher the loss of always predicting the true rate is, as a share of `loss`
    plain_excess: float  # of the fit with no calibrator; infinite if that gives no probabilities
    plain: Departures  # of that fit
    seconds: float  # that the plain fit to all the training rows takes
    folds: int


@dataclass(frozen=True)
class Point:
    plan: Plan
    excess: float  # over the reference's loss, as a share of that
    margin: float  # half the width of the interval for the loss of one such sample
    departures: Departures

    @property
    def low(self) -> float:
        return self.excess - self.margin

    @property
    def high(self) -> float:
        return self.excess + self.margin


@dataclass(frozen=True)
class Curve:
    """One sampler under one correction. Its points are by rising ratio, and so is their loss."""

    points: tuple[Point, ...]

    @classmethod
    def through(cls, measured: Sequence[Point]) -> "Curve":
        """The nearest that never falls, so that no single lucky or unlucky ratio decides anything."""
        ordered = sorted(measured, key=lambda each: each.plan.ratio)
        excess, high = (rising([getattr(each, name) for each in ordered]) for name in ("excess", "high"))
        smoothed = zip(ordered, excess, high, strict=True)
        return cls(tuple(replace(each, excess=mean, margin=top - mean) for each, mean, top in smoothed))

    @property
    def plan(self) -> Plan:
        return self.points[0].plan

    @property
    def ratios(self) -> list[float]:
        return [float(each.plan.ratio) for each in self.points]

    def at(self, ratio: float) -> Point:
        """Between two points it has the departures of the later."""
        later = next((each for each in self.points if float(each.plan.ratio) >= ratio), self.points[-1])
        excess, margin = (
            float(np.interp(math.log(ratio), np.log(self.ratios), [getattr(each, name) for each in self.points]))
            for name in ("excess", "margin")
        )
        return Point(later.plan._replace(ratio=ratio), excess, margin, later.departures)


def rising(values: Sequence[float]) -> list[float]:
    from scipy.optimize import isotonic_regression

    return isotonic_regression(np.array(values, float)).x.tolist()


def large(setup: Setup) -> bool:
    return len(load(setup).train.y) > MANY_ROWS


def _folds(setup: Setup) -> int:
    """Of the five, as many as it takes to hold enough positives."""
    rows = load(setup).train
    in_each = max(rows.y.sum(), 1) / FOLDS / (1 if rows.time is None else 2)
    return min(math.ceil(_ENOUGH / in_each), FOLDS) if large(setup) else FOLDS


def _parts(setup: Setup) -> list[Part]:
    """Each fold once; and if they are few, again with other draws."""
    folds = _folds(setup)
    return [Part(at, at % folds, FOLDS) for at in range(max(folds, _LEAST_DRAWS))]


class _Scored(NamedTuple):
    logits: np.ndarray
    outcomes: Outcomes
    seconds: float  # of the fit alone, scaled up to all the training rows
    usable: bool  # a model with no probabilities needs a calibrator


def _scored(setup: Setup, part: Part) -> _Scored:
    predictor, seconds = clocked(setup, part)
    logits, outcomes = predictor.on("validation")
    if not outcomes.rate:
        raise Problem("Too few positives: a validation fold has none. Use more rows.")
    whole = seconds["fit"] * len(load(setup).train.y) / (predictor.counts.positives + predictor.counts.negatives)
    return _Scored(logits, outcomes, whole, STRATEGIES[setup.strategy].holdout or probabilistic(predictor))


def _pooled(setup: Setup, keys: Sequence[str]) -> dict[str, _Scored | Problem]:
    """Each strategy's predictions of all the folds that are used."""
    folds = sweep.sweep(_each_scored, [(setup, keys, part) for part in _parts(setup)[: _folds(setup)]])

    def pooled(scored: list[Any]) -> _Scored | Problem:
        for each in scored:
            if isinstance(each, Problem):
                return each
        logits, outcomes, seconds, usable = zip(*scored, strict=True)
        return _Scored(np.concatenate(logits), joined(outcomes), min(seconds), all(usable))

    return {key: pooled([fold[key] for fold in folds]) for key in keys}


def _each_scored(setup: Setup, keys: Sequence[str], part: Part) -> dict[str, _Scored | Problem]:
    """One task for all, so that they share their fits on any joblib backend."""
    return {key: attempt(_scored, setup.but(strategy=key), part) for key in keys}


def reference(setup: Setup) -> Reference:
    return _reference(setup.using("full"))


@memo(Stage.PLAN)
def _reference(full: Setup) -> Reference:
    found = _pooled(full, ["full"])
    if isinstance(plain := found["full"], Problem) or not plain.usable or _calibrator_may_gain(plain):
        found |= _pooled(full, ["platt", "isotonic"])
    fits = {key: each for key, each in found.items() if not isinstance(each, Problem) and each.usable}
    if not fits:
        cause = next(each for each in found.values() if isinstance(each, Problem))
        raise Problem(f"There is no advice, as cross-validation fails even on all rows. {cause}") from cause
    losses = {key: metrics.log_loss(each.logits, each.outcomes) for key, each in fits.items()}
    key = min(losses, key=lambda key: losses[key] * (1 + _WORTH_IT * list(found).index(key)))
    (logits, outcomes, *_), first = fits[key], next(iter(fits.values()))
    constant = log_losses(np.array(math.log(outcomes.rate / (1 - outcomes.rate))), outcomes.y)
    return Reference(
        full.plan._replace(strategy=key),
        losses[key],
        metrics.estimate((constant - log_losses(logits, outcomes.y)) / losses[key], outcomes),
        losses.get("full", math.inf) / losses[key] - 1,
        departures(first.logits, first.outcomes, load(full).train),
        (first if isinstance(plain, Problem) else plain).seconds,
        _folds(full),
    )


def _calibrator_may_gain(plain: _Scored) -> bool:
    """Whether one would if it took no rows from the fit. Steps fit any noise, so they are judged on other rows."""
    every, even, odd = slice(None), slice(0, None, 2), slice(1, None, 2)

    def gains(calibrator: Callable[..., Correction], learned: slice, judged: slice) -> bool:
        curve = attempt(calibrator, plain.logits[learned], plain.outcomes.at(learned))
        logits, outcomes = plain.logits[judged], plain.outcomes.at(judged)
        after = 0.0 if isinstance(curve, Problem) else metrics.log_loss(curve(logits), outcomes)
        return metrics.log_loss(logits, outcomes) > (1 + _WORTH_IT) * after

    return gains(platt, every, every) or gains(isotonic, even, odd) or gains(isotonic, odd, even)


def point(setup: Setup, hopeless: float = math.inf) -> Point:
    """With many rows, a loss that the first draw shows to be beyond `hopeless` is measured no further."""
    setup = setup.using(setup.strategy)
    if large(setup) and math.isfinite(hopeless) and (first := _point(setup, 1)).low > hopeless:
        return first
    return _point(setup, len(_parts(setup)) if ratio_of(setup) > _SMALL else _folds(setup))


def curve(setup: Setup, top: float) -> Curve:
    """With the setup's own sampler and correction, up to this ratio."""
    tried = (attempt(point, setup.but(ratio=each)) for each in [*(each for each in RATIOS if 1 < each < top), top])
    return Curve.through([each for each in tried if isinstance(each, Point)])


@memo(Stage.PLAN)
def _point(setup: Setup, draws: int) -> Point:
    base = reference(setup)
    found = sweep.sweep(_against, [(setup, base.plan, part) for part in _parts(setup)[:draws]])
    for each in found:
        if isinstance(each, Problem):
            raise each
    folds = min(draws, base.folds)
    logits, outcomes, *figures = zip(*found, strict=True)
    data = load(setup)
    share = len(data.train.y) * (FOLDS - 1) / FOLDS / (data.rows if setup.table else len(data.train.y))
    excess, errors, divergences = np.array(figures[:3]) / base.loss
    luck = math.sqrt(share * np.var(figures[3], ddof=1)) if draws > 1 else 0.0
    seen = departures(np.concatenate(logits[:folds]), joined(outcomes[:folds]), data.train, luck)
    return Point(setup.plan, *_predicted(excess, errors, divergences, folds, share), seen)


def _predicted(
    excess: np.ndarray, errors: np.ndarray, divergences: np.ndarray, folds: int, share: float
) -> tuple[float, float]:
    """The loss of one more sample, and its margin, if each of these draws was from this share of its rows."""
    scoring = float(np.mean(errors**2))
    # The divergence has none of the labels' chance in it. What they add to it counts as far as it is beyond chance.
    added = float(excess.mean() - divergences.mean())
    mean = float(divergences.mean()) + added * max(1 - 2 * scoring / folds / max(added**2, 1e-300), 0)
    if len(excess) == 1:
        return mean, Z * math.sqrt(2 * scoring)
    draw = math.sqrt(max(divergences.var(ddof=1), excess.var(ddof=1) - 2 * scoring * (folds > 1)))
    # The part of the loss that is the draw's luck falls in step with the rows. It is about twice its own deviation.
    luck = min(2 * draw, max(mean, 0))
    return mean - (1 - share) * luck, Z * math.sqrt(scoring / folds + (share * draw) ** 2)


class _Draw(NamedTuple):
    logits: np.ndarray
    outcomes: Outcomes
    excess: float  # of log loss over the reference's
    error: float  # the standard one, of that
    divergence: float  # the excess as it would be if the reference were the truth
    level: float  # the logarithm of the mean prediction ÷ the reference's


def _against(setup: Setup, base: Plan, part: Part) -> _Draw | Problem:
    scored = attempt(_scored, setup, part)
    if isinstance(scored, Problem):
        return scored
    logits, outcomes, *_ = scored
    base_logits, base_losses, base_p = _baseline(setup.but(**base._asdict()), part)
    excess = metrics.estimate(log_losses(logits, outcomes.y) - base_losses, outcomes)
    divergence = excess.value + outcomes.mean((outcomes.y - base_p) * (logits - base_logits))
    level = math.log(outcomes.mean(sigmoid(logits)) / outcomes.mean(base_p))
    return _Draw(logits, outcomes, *excess, divergence, level)


@memo(Stage.PLAN)
def _baseline(setup: Setup, part: Part) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    logits, outcomes = train(setup, part=part).on("validation")
    return logits, log_losses(logits, outcomes.y), sigmoid(logits)
