"""The estimator's `auto` strategy: keep the formula unless validation rows show that it fails."""

import math
from dataclasses import replace

import numpy as np

from ndsviz.engine import checks, metrics
from ndsviz.engine.calibration import Shift, platt
from ndsviz.engine.newton import log_losses, sigmoid
from ndsviz.engine.pipeline import Part, Plan, Predictor, Trainer
from ndsviz.engine.rows import Outcomes, Rows, joined
from ndsviz.engine.sampling import SAMPLERS
from ndsviz.engine.strategies import obstacle
from ndsviz.errors import Problem, attempt

FOLD_COUNT = 5
MIN_EFFECTIVE_ROW_COUNT = 100  # Of each class, for a holdout of weighted rows.
MIN_LOSS_REDUCTION = 1.5  # In paired standard errors. A sound model exceeds it about 1 time in 100.
MAX_AGGREGATED_LEVEL_ERROR = 1.05
MAX_IN_SAMPLE_LEVEL_ERROR = 1.5  # After cross-validation, for a model that may have memorized its positives.


def train_with_auto_correction(trainer: Trainer, plan: Plan, is_aggregated: bool) -> tuple[str, Predictor]:
    """Return the key of the strategy that was chosen, and the predictor that it gives."""
    strategy = "reweight" if SAMPLERS[plan.sampler].piloted else "prior"  # Hard negatives are drawn to be weighted.
    if obstacle(strategy, plan.sampler, trainer.learner):
        return "platt", trainer.train(plan.using("platt"))

    rows = trainer.rows
    plan = plan.using(strategy)
    if is_aggregated and rows.group is None:
        return _validate_in_sample(trainer, plan)
    if checks.testable(trainer) and not _has_few_effective_rows(rows):
        return _validate_on_holdout(trainer, plan)
    return _validate_out_of_fold(trainer, plan)


def _has_few_effective_rows(rows: Rows) -> bool:
    """Return whether unequal weights leave a class with a small Kish effective sample size."""
    if rows.weight is None or rows.time is not None or np.ptp(rows.weight) == 0:
        return False
    class_weights = (rows.weight[rows.y], rows.weight[~rows.y])
    return any(weight.sum() ** 2 < MIN_EFFECTIVE_ROW_COUNT * (weight @ weight) for weight in class_weights)


def _validate_on_holdout(trainer: Trainer, plan: Plan) -> tuple[str, Predictor]:
    """Test the formula on a quarter of the rows, and fit Platt scaling to that quarter if it fails."""
    trial = trainer.train(plan, Part(holdout=True))
    raw_logits, outcomes = trial.raw("calibration")
    if checks.probabilistic(trial) and not _needs_calibration(trial.correction(raw_logits), outcomes, trainer):
        return plan.strategy, trainer.train(plan)
    if plan.strategy != "prior":
        return "platt", trainer.train(plan.using("platt"))
    return "platt", replace(trial, correction=platt(raw_logits, outcomes))


def _validate_out_of_fold(trainer: Trainer, plan: Plan) -> tuple[str, Predictor]:
    """Test the formula on cross-validated predictions, where a holdout would have too few rows of a class."""
    predictor = trainer.train(plan)
    predictions = _predict_out_of_fold(trainer, plan)
    if predictions is None:
        if not checks.probabilistic(predictor):
            return "platt", trainer.train(plan.using("platt"))
        return _match_training_rate(plan.strategy, predictor, checks.MAX_LEVEL_ERROR)

    logits, outcomes = predictions
    strategy = plan.strategy
    if not checks.probabilistic(predictor) or _needs_calibration(logits, outcomes, trainer):
        strategy = "platt"
        predictor = _append_calibrator(predictor, _fit_small_sample_calibrator(logits, outcomes))
    # The final fit can differ in kind from those of the folds: with a few more rows a tree makes its first split.
    return _match_training_rate(strategy, predictor, MAX_IN_SAMPLE_LEVEL_ERROR)


def _fit_small_sample_calibrator(logits: np.ndarray, outcomes: Outcomes) -> Shift:
    """Fit an intercept, and a slope only if that measurably lowers the loss."""
    intercept_only = Shift(metrics.calibration_intercept(logits, outcomes))
    with_slope = platt(logits, outcomes)
    if with_slope.slope > 0 and _has_lower_loss(with_slope(logits), intercept_only(logits), outcomes):
        return with_slope
    return intercept_only


def _validate_in_sample(trainer: Trainer, plan: Plan) -> tuple[str, Predictor]:
    """Test the formula on the training rows of an aggregated table.

    A split would separate the positives of a cell from its negatives. New rows fall in the same cells, so the mean
    prediction on the training rows is that on new rows.
    """
    predictor = trainer.train(plan)
    if checks.probabilistic(predictor):
        return _match_training_rate(plan.strategy, predictor, MAX_AGGREGATED_LEVEL_ERROR)
    return "platt", _append_calibrator(predictor, platt(*predictor.on("training")))


def _match_training_rate(strategy: str, predictor: Predictor, max_level_error: float) -> tuple[str, Predictor]:
    """Shift the log-odds if the mean prediction on all training rows misses their rate by over `max_level_error`."""
    logits, outcomes = predictor.on("training")
    level_ratio = metrics.level(sigmoid(logits), outcomes).ratio
    if 1 / max_level_error < level_ratio < max_level_error:
        return strategy, predictor
    return "platt", _append_calibrator(predictor, Shift(metrics.calibration_intercept(logits, outcomes)))


def _predict_out_of_fold(trainer: Trainer, plan: Plan) -> tuple[np.ndarray, Outcomes] | None:
    """Return corrected log-odds and their outcomes, or None if the folds that can be fitted lack a class."""
    y = trainer.rows.y
    if min(y.sum(), (~y).sum()) < FOLD_COUNT:
        return None
    # With few positives in all, the latest rows alone cannot show a rate, so the folds ignore time.
    if trainer.rows.time is not None:
        trainer = replace(trainer, rows=replace(trainer.rows, time=None, group=None))
    fold_logits = []
    fold_outcomes = []
    for fold_index in range(FOLD_COUNT):
        predictor = attempt(trainer.train, plan, Part(fold=fold_index, folds=FOLD_COUNT))
        if isinstance(predictor, Problem):
            return None
        logits, outcomes = predictor.on("validation")
        fold_logits.append(logits)
        fold_outcomes.append(outcomes)
    return np.concatenate(fold_logits), joined(fold_outcomes)


def _needs_calibration(logits: np.ndarray, outcomes: Outcomes, trainer: Trainer) -> bool:
    """Return whether validation rows fail a check. With weights, a calibrator must also lower their loss.

    A few heavy rows can fail a check by chance, and a calibrator would then learn that chance.
    """
    if not checks.departures(logits, outcomes, trainer.rows).faults:
        return False
    return trainer.rows.weight is None or _has_lower_loss(platt(logits, outcomes)(logits), logits, outcomes)


def _has_lower_loss(candidate_logits: np.ndarray, baseline_logits: np.ndarray, outcomes: Outcomes) -> bool:
    """Return whether the candidate's log loss is lower than the baseline's beyond chance.

    The empirical standard error misses heavy rows that could have had the other label, so it is floored at the one
    that the baseline's probabilities imply.
    """
    loss_reduction = log_losses(baseline_logits, outcomes.y) - log_losses(candidate_logits, outcomes.y)
    estimate = metrics.estimate(loss_reduction, outcomes)
    proba = sigmoid(baseline_logits)
    row_deviations = np.sqrt(proba * (1 - proba)) * np.abs(candidate_logits - baseline_logits)
    model_error = math.sqrt(metrics.variance_of_mean(row_deviations, replace(outcomes, group=None)))
    return estimate.value > MIN_LOSS_REDUCTION * max(estimate.standard_error, model_error)


def _append_calibrator(predictor: Predictor, calibrator: Shift) -> Predictor:
    """Return the predictor with `calibrator` applied after its own shift."""
    shift = predictor.correction
    assert isinstance(shift, Shift)
    combined = replace(calibrator, by=calibrator.by + calibrator.slope * shift.by)
    return replace(predictor, correction=combined)
