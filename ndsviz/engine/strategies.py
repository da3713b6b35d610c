"""The table of correction strategies. A new entry here appears on every page, command and report."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ndsviz.engine.calibration import Correction, Shift, estimate_shift, isotonic, platt
from ndsviz.engine.correction import odds_factor, rescale
from ndsviz.engine.learner import Learner
from ndsviz.engine.rows import Outcomes
from ndsviz.engine.sampling import SAMPLERS, Counts

CALIBRATION_PARTS = 4  # one of which is set aside for the strategies that need it


@dataclass(frozen=True)
class Evidence:
    """All that a correction may use. None of it comes from test rows."""

    counts: Counts
    beta: float  # what is left to undo; less than the counts show when a pilot model has undone the rest
    weight: float  # the training weight of a positive, over that of a negative
    scores: Callable[[Any], tuple[np.ndarray, Outcomes]]  # raw log-odds of the "calibration" or "training" rows


@dataclass(frozen=True)
class Strategy:
    label: str
    explanation: str
    correct: Callable[[Evidence], Correction] = lambda evidence: Shift()
    weights: Callable[[Counts], tuple[float, float]] | None = None  # its own, for a positive and a negative
    kind: Literal["sound", "heuristic", "mistake", "reference"] = "sound"  # only sound ones are recommended
    effort: int = 9  # a tie goes to the lowest
    holdout: bool = False  # needs rows set aside before sampling
    slow: bool = False  # its correction is worth remembering
    intercept: bool = True
    local: bool = False  # has a meaning under local case-control sampling

    @property
    def phrase(self) -> str:
        """The label as it stands inside a sentence."""
        if self.label == "Uncorrected":
            return "no correction"
        return self.label if self.label.startswith("Platt") or self.label[:2].isupper() else self.label.lower()

    @property
    def shortcut(self) -> bool:
        return self.kind in ("heuristic", "mistake")

    @property
    def title(self) -> str:
        return f"{self.label} ({self.kind})" if self.shortcut else self.label


def _estimated(evidence: Evidence) -> Shift:
    logits, outcomes = evidence.scores("training")
    # The labels serve only to say at what rate the model was trained, as the counts would if no row had a weight.
    trained = rescale(outcomes.rate, 1 / odds_factor(evidence.beta, evidence.weight))
    return estimate_shift(logits, outcomes.weight, trained)


def _inverse_weights(counts: Counts) -> tuple[float, float]:
    return 1, 1 / counts.beta


STRATEGIES = {
    "none": Strategy("Uncorrected", "The raw scores, as the model gives them.", effort=0, local=True),
    "prior": Strategy(
        "Prior correction",
        "Shifts every score by one amount in log-odds, which undoes the sampling and the class weight.",
        lambda evidence: Shift.undoing(evidence.beta, evidence.weight),
        effort=1,
        local=True,
    ),
    "reweight": Strategy(
        "Reweighting",
        "Trains with each kept negative weighted 1/β. Right on average, but noisy at high ratios.",
        weights=_inverse_weights,
        effort=2,
    ),
    "platt": Strategy(
        "Platt scaling",
        "Trains on three quarters of the rows, and fits a shift and a slope in log-odds on the unsampled rest.",
        lambda evidence: platt(*evidence.scores("calibration")),
        effort=3,
        holdout=True,
        local=True,
    ),
    "isotonic": Strategy(
        "Isotonic calibration",
        "Trains on three quarters of the rows, and fits a rising curve on the unsampled rest. Needs many positives.",
        lambda evidence: isotonic(*evidence.scores("calibration")),
        effort=4,
        holdout=True,
        local=True,
    ),
    "em": Strategy(
        "EM estimation",
        "Estimates the true rate from unlabelled scores, then shifts to it. Needs no β, but trusts the model.",
        _estimated,
        effort=5,
        slow=True,
    ),
    "log-reweight": Strategy(
        "Log reweighting",
        "Trains with negatives weighted ln(1 + 1/β). Less noisy than reweighting, and still biased.",
        weights=lambda counts: (1, math.log1p(1 / counts.beta)),
        kind="heuristic",
    ),
    "fixed-intercept": Strategy(
        "Fixed intercept",
        "Trains with balanced weights and no intercept, then sets it to ln(true rate). Right only by luck.",
        lambda evidence: Shift(math.log(evidence.counts.prevalence)),
        lambda counts: (counts.size / 2 / counts.kept_positives, counts.size / 2 / counts.kept_negatives),
        kind="heuristic",
        intercept=False,
    ),
    "rough-beta": Strategy(
        "Rough β",
        "The right formula with the wrong β: negatives kept ÷ all rows, instead of ÷ all negatives.",
        lambda evidence: Shift.undoing(evidence.beta * (1 - evidence.counts.prevalence), evidence.weight),
        kind="mistake",
    ),
    "full": Strategy(
        "Full data",
        "No sampling and no class weight: the reference for every comparison.",
        weights=_inverse_weights,  # all 1, unless the table was downsampled before it came here
        kind="reference",
        local=True,
    ),
}


def obstacle(key: str, sampler: str, learner: Learner) -> str | None:
    """Why a strategy does not apply to this sampler and model, if it does not."""
    strategy, how = STRATEGIES[key], SAMPLERS[sampler]
    if how.local and not learner.linear:
        return "Local case-control sampling works only with the built-in logistic regression. Change the sampler."
    if not (strategy.intercept or learner.has_intercept):
        return f"{strategy.label} needs a model with an intercept. Choose another strategy, or logistic regression."
    if how.local and not strategy.local:
        return f"{strategy.label} assumes one β for all rows, which local case-control lacks. Choose another strategy."
    weighted = strategy.weights or (how.piloted and not (strategy.holdout or key == "none"))
    if weighted and not learner.takes_weights and strategy.kind != "reference":
        return f"{strategy.label} needs a model whose fit takes sample_weight here. Choose Platt scaling."
    return None
