"""Validate sample weights, which say how many rows of the population each row stands for."""

import math

import numpy as np

from ndsviz.errors import Problem
from ndsviz.words import amount, control, percent

MIN_CLASS_WEIGHT_RATIO = 1.25  # Between the mean weights of the classes, if their weights hardly overlap.
MIN_BALANCING_RATIO = 3  # Between the mean weights of the classes, if their weights overlap.
OVERLAP_QUANTILE = 0.05
BALANCED_LOG_ODDS = 0.2  # A weighted rate from 45% to 55% counts as balanced.
MAX_RARE_EVENT_SHARE = 0.1  # Of the rows. Positives that are this rare were not downsampled.
KEPT_TOLERANCE = 0.1  # The relative gap within which weights restate `kept`.


def validate_weights(weight: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return `weight` if it is finite and non-negative, and gives each class of `y` a positive total."""
    is_invalid = ~(np.isfinite(weight) & (weight >= 0))
    if is_invalid.any():
        raise Problem(
            f"sample_weight must be 0 or more, but is {weight[is_invalid][0]} at position {is_invalid.argmax():,}."
        )
    if not (weight[y].any() and weight[~y].any()):
        raise Problem("sample_weight is 0 for every row of one class. Each class needs a weight above zero.")
    return weight


def prepare_population_weights(weight: np.ndarray, y: np.ndarray, kept: float) -> np.ndarray:
    """Return validated weights whose non-zero values have a mean of at least 1.

    Penalties and minimum leaf weights are relative to the total weight. Under weights that sum to 1 a model would be
    regularized as if it had one row.
    """
    validate_weights(weight, y)
    is_used = weight > 0
    reject_class_weights(weight[is_used], y[is_used])
    _reject_restated_sampling(weight[is_used], y[is_used], kept)
    return weight / min(weight[is_used].mean(), 1)


def reject_class_weights(weight: np.ndarray, y: np.ndarray) -> None:
    """Raise `Problem` if `weight` rebalances the classes. The rebalanced rate would be taken for the true one."""
    is_rare = y if y.mean() <= 0.5 else ~y
    rare_weight = weight[is_rare]
    common_weight = weight[~is_rare]
    weight_ratio = rare_weight.mean() / common_weight.mean()
    if weight_ratio < MIN_CLASS_WEIGHT_RATIO:
        return
    weighted_log_odds = math.log(rare_weight.sum()) - math.log(common_weight.sum())
    if _is_heavier_throughout(rare_weight, common_weight):
        # Sampling balances a table, so weights that undo it leave the classes less balanced than the rows are.
        row_imbalance = math.log(len(common_weight) / len(rare_weight))
        is_rebalancing = weighted_log_odds <= row_imbalance or y.mean() <= MAX_RARE_EVENT_SHARE
    else:
        is_rebalancing = weight_ratio >= MIN_BALANCING_RATIO and abs(weighted_log_odds) <= BALANCED_LOG_ODDS
    if not is_rebalancing:
        return
    remedy = control(
        page="Clear the weight column, and set the class weight instead.",
        command="Leave out --weight, and give a class weight with --positive-weight.",
        python="Leave out sample_weight, and give a class weight to the model or as positive_weight.",
    )
    raise Problem(
        f"The sample weights look like class weights: a row of the rarer class weighs {amount(weight_ratio)} times as "
        f"much as another, which raises its rate from {percent(is_rare.mean())} to "
        f"{percent(rare_weight.sum() / weight.sum())}. Sample weights must say how many rows of the population each "
        f"row stands for. {remedy} If the rarer class really was downsampled, name the other label as the positive "
        "one, and state the share kept in place of the weights."
    )


def _reject_restated_sampling(weight: np.ndarray, y: np.ndarray, kept: float) -> None:
    """Raise `Problem` if the negatives' weights already undo the sampling that `kept` states."""
    weight_ratio = weight[~y].mean() / weight[y].mean()
    is_restated = weight_ratio >= MIN_CLASS_WEIGHT_RATIO and abs(weight_ratio * kept - 1) <= KEPT_TOLERANCE
    if is_restated and np.ptp(weight[y]) == 0 and np.ptp(weight[~y]) == 0:  # Aggregated counts vary within a class.
        raise Problem(
            f"The sampling is stated twice: the share kept is {kept:.3g}, and a negative also weighs "
            f"{amount(weight_ratio)} times as much as a positive. Give only one of them. For two stages of sampling, "
            "give the product as the share kept."
        )


def _is_heavier_throughout(weight: np.ndarray, other_weight: np.ndarray) -> bool:
    """Return whether nearly every value of `weight` exceeds nearly every value of `other_weight`."""
    return bool(np.quantile(weight, OVERLAP_QUANTILE) > np.quantile(other_weight, 1 - OVERLAP_QUANTILE))
