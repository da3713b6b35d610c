"""Convert the output of a fitted classifier to log-odds, and validate it."""

from typing import Any

import numpy as np

from ndsviz.engine.newton import to_logits
from ndsviz.engine.rows import Matrix
from ndsviz.errors import Problem

ROUNDING_TOLERANCE = 1e-6  # A float32 probability can exceed [0, 1] by this much.


def detect_margin_output(estimator: Any, x: Matrix) -> bool:
    """Return whether `predict_proba` gives unbounded margins for the rows `x`.

    XGBoost's `binary:logitraw` and custom objectives do. Margins are recognized by a negative value, or by a single
    column. Other scores outside [0, 1] are not log-odds, and `predict_logits` rejects them.
    """
    if not hasattr(estimator, "predict_proba"):
        return False
    output = np.asarray(estimator.predict_proba(x), dtype=float)
    if output.ndim == 1:
        return not _is_in_unit_interval(output)
    return bool((output[:, -1] < -ROUNDING_TOLERANCE).any())


def predict_logits(estimator: Any, x: Matrix, class_index: int, returns_margins: bool = False) -> np.ndarray:
    """Return the log-odds of `classes_[class_index]`, or the decision function if there is no `predict_proba`."""
    sign = 1 if class_index else -1
    if not hasattr(estimator, "predict_proba"):
        return sign * _require_finite(estimator.decision_function(x), "decision_function")

    output = _require_finite(estimator.predict_proba(x), "predict_proba")
    if returns_margins:
        return sign * (output if output.ndim == 1 else output[:, -1])
    if output.shape[1:] != (2,):
        raise Problem(
            f"The model's predict_proba must return one column for each of the 2 classes, not the shape {output.shape}."
        )
    proba = output[:, class_index]
    if not _is_in_unit_interval(proba):
        raise Problem(
            f"The model's predict_proba returned values from {proba.min():.3g} to {proba.max():.3g}, which are neither "
            "probabilities nor log-odds. Train with a binary log-loss objective, such as 'binary' or 'binary:logistic'."
        )
    return to_logits(proba.clip(0, 1))


def _is_in_unit_interval(values: np.ndarray) -> bool:
    return bool(values.min(initial=0) >= -ROUNDING_TOLERANCE and values.max(initial=1) <= 1 + ROUNDING_TOLERANCE)


def _require_finite(output: Any, method_name: str) -> np.ndarray:
    scores = np.asarray(output, dtype=float)
    if not np.isfinite(scores).all():
        raise Problem(f"The model's {method_name} returned NaN or infinity. Check its objective and its features.")
    return scores
