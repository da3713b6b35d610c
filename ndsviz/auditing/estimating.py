"""A β that only the file can give: the pooled one, or an estimate of one that is unknown."""

import math
from dataclasses import replace

import numpy as np

from ndsviz.auditing import cases
from ndsviz.auditing.labelling import Labelling
from ndsviz.engine.calibration import estimate_shift
from ndsviz.engine.metrics import calibration_intercept
from ndsviz.engine.rows import Outcomes
from ndsviz.errors import Problem
from ndsviz.files.frame import Frame
from ndsviz.scores.recipe import Recipe
from ndsviz.scores.terms import TRAINED_RATE, TRUE_RATE


def settled(frame: Frame, recipe: Recipe) -> Recipe:
    """With the pooled β filled in, if that is the one to undo."""
    if not recipe.pooled:
        return recipe
    logits, betas = cases.scores(frame, recipe)
    assert betas is not None
    return replace(recipe, beta=cases.pooled_beta(betas[~np.isnan(logits)]))


def estimate(
    frame: Frame, recipe: Recipe, labelling: Labelling | None, true_rate: float | None, trained_rate: float = 0.5
) -> Recipe:
    """The recipe with an estimate of β. Labels are best, then the true rate, then EM."""
    if labelling:
        if labelling.like_training:
            raise Problem("β cannot be estimated from rows that were sampled at that same unknown β.")
        known = cases.of(frame, recipe, labelling)
        shift, source = calibration_intercept(known.raw, known.outcomes), "labels"
    else:
        logits = cases.scores(frame, recipe)[0]
        logits = cases.finite(logits[~np.isnan(logits)])
        ones = np.ones(len(logits))
        if true_rate is not None:
            shift, source = calibration_intercept(logits, Outcomes.of(ones * TRUE_RATE.check(true_rate))), "rate"
        else:
            shift, source = estimate_shift(logits, ones, TRAINED_RATE.check(trained_rate)).by, "em"
    return replace(recipe, beta=math.exp(min(max(shift, -50), 50)) * recipe.positive_weight, estimated=source)
