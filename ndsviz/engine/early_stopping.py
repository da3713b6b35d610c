"""Give a booster's validation sets the class mix that it is trained on.

A booster evaluates its raw scores. After sampling or class weights those are too high for rows at the natural rate,
so the validation loss would rise from the first round.
"""

from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np

from ndsviz.engine.rows import take

# The fit parameters for validation weights in LightGBM, XGBoost and scikit-learn.
WEIGHT_PARAMETERS = ("eval_sample_weight", "sample_weight_eval_set", "sample_weight_val")
LABEL_PARAMETERS = ("eval_set", "eval_y", "y_val")


@dataclass(frozen=True)
class TrainingMix:
    """The balance of the classes in one fit."""

    labels: np.ndarray  # The negative and the positive label, as the model receives them.
    is_positive: np.ndarray
    sample_weight: np.ndarray
    class_weight_ratio: float  # The weight of a positive over a negative that the model declares.

    @property
    def sample_odds(self) -> float:
        """The odds of a positive under the sample weights alone."""
        return _compute_odds(self.is_positive, self.sample_weight)


def has_validation_set(params: dict[str, Any]) -> bool:
    """Return whether the fit parameters include a validation set."""
    return _find_label_parameter(params) is not None


def encode_eval_set_labels(params: dict[str, Any], labels: np.ndarray) -> dict[str, Any]:
    """Return XGBoost's `eval_set` parameter with 0 and 1 in place of the user's negative and positive `labels`."""
    parameter_name = _find_label_parameter(params)
    if parameter_name is None or not parameter_name.endswith("eval_set"):
        return {}
    encoded_sets = []
    for x, y in params[parameter_name]:
        has_user_labels = set(np.ravel(y).tolist()) <= set(labels.tolist())
        encoded_sets.append((x, (np.ravel(y) == labels[1]).astype(int) if has_user_labels else y))
    return {parameter_name: encoded_sets}


def match_validation_sets(booster: Any, params: dict[str, Any], mix: TrainingMix) -> dict[str, Any]:
    """Return the fit parameters to add or replace, so that every validation set has the odds of `mix`.

    The factor is computed from each set's own labels, so a set that is already downsampled is not adjusted twice.
    """
    parameter_name = _find_label_parameter(params)
    if parameter_name is None:
        return {}
    keyword = parameter_name.rpartition("__")[2]
    prefix = parameter_name.removesuffix(keyword)
    if params.get(f"{prefix}eval_class_weight") is not None:
        return {}  # The caller has set the class mix of the validation sets.

    accepted_keywords = signature(booster.fit).parameters
    weight_keyword = next((name for name in WEIGHT_PARAMETERS if name in accepted_keywords), None)
    if weight_keyword is None:
        if keyword != "eval_set":
            return {}
        return {parameter_name: _subsample_eval_set(params[parameter_name], mix)}

    target_odds = mix.sample_odds * mix.class_weight_ratio
    if booster.get_params().get("is_unbalance"):
        target_odds *= np.count_nonzero(~mix.is_positive) / np.count_nonzero(mix.is_positive)

    weight_name = prefix + weight_keyword
    user_weights = params.get(weight_name)
    if keyword == "y_val":
        return {weight_name: _compute_weights(params[parameter_name], user_weights, mix.labels, target_odds)}
    label_sets = _list_label_sets(keyword, params[parameter_name])
    weights_by_index = user_weights if isinstance(user_weights, dict) else dict(enumerate(user_weights or []))
    weights = [
        _compute_weights(y, weights_by_index.get(set_index), mix.labels, target_odds)
        for set_index, y in enumerate(label_sets)
    ]
    return {weight_name: weights}


def _find_label_parameter(params: dict[str, Any]) -> str | None:
    for name, value in params.items():
        if name.rpartition("__")[2] in LABEL_PARAMETERS and value is not None:
            return name
    return None


def _list_label_sets(keyword: str, value: Any) -> list[Any]:
    if keyword == "eval_y":
        return list(value) if isinstance(value, tuple) else [value]
    pairs = [value] if isinstance(value, tuple) and not isinstance(value[0], tuple) else value
    return [pair[1] for pair in pairs]


def _compute_odds(is_positive: np.ndarray, weight: np.ndarray) -> float:
    return float(weight[is_positive].sum() / weight[~is_positive].sum())


def _compute_weights(y: Any, user_weight: Any, labels: np.ndarray, target_odds: float) -> np.ndarray:
    """Return weights under which the odds of a positive in `y` are `target_odds`."""
    is_positive = np.ravel(y) == labels[1]
    weight = np.ones(len(is_positive)) if user_weight is None else np.asarray(user_weight, dtype=float)
    if not (weight[is_positive].any() and weight[~is_positive].any()):
        return weight
    return np.where(is_positive, weight * target_odds / _compute_odds(is_positive, weight), weight)


def _subsample_eval_set(eval_set: Any, mix: TrainingMix) -> Any:
    """Drop negatives for a model that takes no validation weights. CatBoost applies its class weights itself."""
    if isinstance(eval_set, list):
        return [_subsample_eval_set(pair, mix) for pair in eval_set]
    if not isinstance(eval_set, tuple) or len(eval_set) != 2:
        return eval_set  # A library's own container, such as a CatBoost Pool, holds its own weights.
    x, y = eval_set
    is_positive = np.ravel(y) == mix.labels[1]
    negative_indices = np.flatnonzero(~is_positive)
    kept_count = round(np.count_nonzero(is_positive) / mix.sample_odds)
    if not 0 < kept_count < len(negative_indices):
        return eval_set
    kept_negatives = np.random.default_rng(0).choice(negative_indices, kept_count, replace=False)
    indices = np.sort(np.r_[np.flatnonzero(is_positive), kept_negatives])
    return take(x, indices), np.ravel(y)[indices]
