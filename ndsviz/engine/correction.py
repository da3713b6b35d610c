"""The identity behind everything: logit(raw score) = logit(p) − ln β + ln w."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ndsviz.engine.corrected_columns import require_uncorrected
from ndsviz.errors import Problem

MAX_ROUNDING_ERROR = 0.005  # Of a probability that is stored with two decimals.


def odds_factor(kept: Any, positive_weight: Any) -> Any:
    """By how much the odds of a raw score must be multiplied to give those of the probability."""
    return kept / positive_weight


def rescale(scores: Any, factor: Any) -> Any:
    """The scores with their odds multiplied. Scores of 0 and 1 stay as they are, and so do missing ones."""
    odds = scores * factor
    return odds / (odds + (1 - scores))


def check_kept(kept: ArrayLike) -> np.ndarray:
    values = np.asarray(kept, dtype=float)
    if (bad := ~((values >= 1e-12) & (values <= 1))).any():
        value = values[bad].flat[0]
        hint = (
            f" For 1 in {value:g}, give {1 / value:.6g}; for {value:g}%, give {value / 100:.6g}." if value > 1 else ""
        )
        raise Problem(f"The share of negatives kept must be above 0 and at most 1, not {value:.12g}.{hint}")
    return values


def correct(scores: Any, *, kept: ArrayLike = 1.0, positive_weight: ArrayLike = 1.0) -> Any:
    """Turn the scores of a model trained on sampled or weighted rows into probabilities.

    Parameters
    ----------
    scores : float, array-like, Series or data frame
        Raw probabilities. Two columns whose rows sum to 1 are taken as `predict_proba` gives them: the second is
        the positive class. The probabilities of three or more classes are refused.
    kept : float or array-like, default=1.0
        β: negatives kept ÷ negatives before sampling. One for each row is matched by position, or by index between
        two pandas Series.
    positive_weight : float or array-like, default=1.0
        w: the training weight of a positive when a negative weighs 1. If positives were cut, the share of them kept.

    Returns
    -------
    float, ndarray, Series or data frame
        A number for a number, the same kind for a pandas or polars object, and else an array.

    Examples
    --------
    >>> round(correct(0.5, kept=0.2), 6)
    0.166667
    >>> correct([0, 0.6, 1], positive_weight=73.5).round(6).tolist()
    [0.0, 0.02, 1.0]
    >>> correct([[0.5, 0.5]], kept=0.25).tolist()
    [[0.8, 0.2]]
    """
    raw = _numbers("scores", scores, scores)
    if (outside := (raw < 0) | (raw > 1)).any():
        place = f" at position {np.nonzero(outside)[0][0]:,}" if raw.ndim else ""
        raise Problem(f"Scores must lie between 0 and 1, but one is {float(raw[outside].flat[0])!r}{place}.")
    _reject_multiclass(raw)
    both = _both_classes(raw)
    raw = raw[:, 1] if both else raw
    beta, weight = check_kept(_numbers("kept", kept, scores)), _numbers("positive_weight", positive_weight, scores)
    if (bad := ~(np.isfinite(weight) & (weight > 0))).any():
        raise Problem(f"positive_weight must be a number above 0, not {weight[bad].flat[0]:g}.")
    for name, values in ("kept", beta), ("positive_weight", weight):
        if values.ndim and raw.ndim and values.shape != raw.shape:
            raise Problem(f"{name} has shape {values.shape}, but the scores have shape {raw.shape}.")
    factor = odds_factor(beta, weight)
    if np.any(factor != 1):
        require_uncorrected(getattr(scores, "name", None))
    corrected = rescale(raw, factor)
    return _like(scores, np.c_[1 - corrected, corrected] if both else corrected)


def _reject_multiclass(scores: np.ndarray) -> None:
    """Raise if `scores` is the output of `predict_proba` for over two classes: its complete rows sum to 1."""
    if scores.ndim != 2 or scores.shape[1] <= 2:
        return
    class_count = scores.shape[1]
    row_sums = scores.sum(axis=1)
    row_sums = row_sums[~np.isnan(row_sums)]
    if len(row_sums) and np.abs(row_sums - 1).max() <= min(class_count * MAX_ROUNDING_ERROR, 0.1):
        raise Problem(
            f"scores has {class_count} columns whose rows sum to 1, as for {class_count} classes, and the correction "
            "is for 2. If one class was downsampled, divide its column by kept and rescale each row to a sum of 1."
        )


def _both_classes(scores: np.ndarray) -> bool:
    return scores.shape[1:] == (2,) and not (np.abs(scores.sum(axis=1) - 1) > 0.002).any()


def positive_column(scores: Any) -> np.ndarray:
    """The second column of `predict_proba`'s two. Anything else stays as it is."""
    values = _numbers("scores", scores, scores)
    return values[:, 1] if _both_classes(values) else values


def _like(scores: Any, values: np.ndarray) -> Any:
    if hasattr(scores, "iloc"):
        labelled = scores.astype(float)
        labelled.iloc[:] = values
        return labelled
    if type(scores).__module__.startswith("polars"):
        if values.ndim == 1:
            return type(scores)(scores.name, values, nan_to_null=True)
        return type(scores)(values, scores.columns, orient="row", nan_to_null=True)
    return values if values.ndim else float(values)


def _numbers(name: str, given: Any, scores: Any) -> np.ndarray:
    try:
        if not hasattr(given, "iloc"):
            return np.asarray(given, dtype=float)
        if hasattr(scores, "iloc") and not given.index.equals(scores.index):
            given = given.reindex(scores.index)
        return given.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise Problem(f"{name} must be numbers: {error}.") from None
