"""What do these settings do to the probabilities, before and after the correction?"""

from dataclasses import dataclass

import numpy as np

from ndsviz.engine import metrics
from ndsviz.engine.binning import Reliability, reliability
from ndsviz.engine.calibration import Shift
from ndsviz.engine.histogram import Histogram, Kind, Scale, histogram
from ndsviz.engine.judge import Fault, Judgement, judge
from ndsviz.engine.metrics import Level, Metrics
from ndsviz.engine.newton import sigmoid
from ndsviz.engine.pipeline import Part, Plan
from ndsviz.errors import Problem
from ndsviz.studies.setup import Setup, Stage
from ndsviz.studies.workbench import load, memo, train
from ndsviz.words import how_far, listing, percent

RATIOS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1_000)
STOPS = (1, 1.5, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 500, 1_000)  # of the slider


@dataclass(frozen=True)
class Distribution:
    """Where one set of predictions lies."""

    level: Level
    histogram: Histogram


@dataclass(frozen=True)
class Experiment:
    raw: Distribution
    corrected: Distribution
    strategy: str
    faults: list[Fault]  # of the corrected scores
    sampler: str

    @property
    def verdict(self) -> str:
        """The one sentence outside `present`: handed-out scripts and `ndsviz run` print it."""
        raw, corrected = self.raw.level, self.corrected.level
        standing = {"on-target": "on target", "inconclusive": "too few positives to tell them apart"}
        sentence = (
            f"Uncorrected, the model predicts {percent(raw.mean)} where the truth is {percent(raw.rate)}: "
            f"{standing.get(raw.verdict) or how_far(raw.ratio)}"
        )
        if self.strategy != "none":
            sentence += (
                f". {'With the full data' if self.strategy == 'full' else 'Corrected'}: {percent(corrected.mean)}"
            )
            if corrected.off:
                sentence += f", {'still ' if corrected.verdict == raw.verdict else ''}{how_far(corrected.ratio)}"
        others = [fault for fault in self.faults if fault != "level"]
        return (
            f"{sentence}; it fails the {listing(others)} check{'s' if others[1:] else ''}."
            if others
            else f"{sentence}."
        )


def run(setup: Setup, scale: Kind = "odds") -> Experiment:
    raw, corrected = (distribution(setup.using(key), scale) for key in ("none", setup.strategy))
    return Experiment(raw, corrected, setup.strategy, judged(setup).faults, setup.sampler)


@memo(Stage.PLAN)
def distribution(setup: Setup, scale: Kind) -> Distribution:
    logits, outcomes = train(setup).on("test")
    p = sigmoid(logits)
    return Distribution(
        metrics.level(p, outcomes),
        histogram(p, outcomes, Scale.around(outcomes.rate, _lowest(setup.but(**Plan()._asdict())), scale)),
    )


@memo(Stage.PLAN)
def _lowest(setup: Setup) -> float:
    """Where the corrected scores at 1:1 begin. It sets the axis, so that no slider of the sampling moves that."""
    try:
        logits, outcomes = train(setup).on("test")
    except Problem:
        return 0.0
    return float(np.quantile(sigmoid(logits), 0.01, weights=outcomes.weight, method="inverted_cdf"))


def judged(setup: Setup, key: str | None = None) -> Judgement:
    """The check on the test rows. Every page and command marks a strategy by this, and by nothing else."""
    return _judged(setup.using(key or setup.strategy))


@memo(Stage.PLAN)
def _judged(setup: Setup) -> Judgement:
    predictor = train(setup)
    (raw, outcomes), correction = predictor.raw("test"), predictor.correction
    reorders = not isinstance(correction, Shift) or correction.slope <= 0
    return judge(correction(raw), outcomes, before=raw if reorders else None, cuts=load(setup).cuts())


def measure(setup: Setup, key: str) -> Metrics:
    return judged(setup, key).metrics


@memo(Stage.PLAN)
def level(setup: Setup, repeat: int) -> Level:
    logits, outcomes = train(setup, part=Part(repeat)).on("test")
    return metrics.level(sigmoid(logits), outcomes)


def calibration(setup: Setup, key: str) -> Reliability:
    return _calibration(setup.using(key))


@memo(Stage.PLAN)
def _calibration(setup: Setup) -> Reliability:
    logits, outcomes = train(setup).on("test")
    return reliability(sigmoid(logits), outcomes)
