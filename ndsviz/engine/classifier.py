"""Any scikit-learn classifier as a learner."""

import uuid
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from inspect import Parameter, signature
from typing import Any

import numpy as np
from scipy import sparse

from ndsviz.engine import early_stopping
from ndsviz.engine.learner import Learner, Task
from ndsviz.engine.model_output import detect_margin_output, predict_logits
from ndsviz.engine.rows import Matrix, take

PROBE_ROW_COUNT = 100  # Rows of each class that show what kind of scores a fitted model returns.


def logits_of(estimator: Any, x: Matrix, column: int, returns_margins: bool = False) -> np.ndarray:
    """The log-odds of the class in this column of `classes_`; failing those, the decision function."""
    return predict_logits(estimator, _readable(estimator, x), column, returns_margins)


def fresh(estimator: Any) -> Any:
    """An unfitted copy. `clone` refuses a model that copies its own parameters, as CatBoost does `cat_features`."""
    from sklearn import clone

    try:
        return clone(estimator)
    except RuntimeError:
        return deepcopy(estimator)


@dataclass(frozen=True)
class Fitted:
    estimator: Any
    column: int = 1
    own_weight: float = 1.0
    width: int = 0  # of the features as they came; a model that picks or adds some has no line in those
    returns_margins: bool = False  # Its `predict_proba` gives log-odds.

    def logits(self, x: Matrix) -> np.ndarray:
        return logits_of(self.estimator, x, self.column, self.returns_margins)

    @property
    def line(self) -> np.ndarray | None:
        """Of a logistic model, alone or behind scalers, in the units of the features as they came."""
        from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

        *before, last = _steps(self.estimator).values()
        linear = hasattr(last, "coef_") and hasattr(last, "predict_log_proba") and hasattr(last, "fit_intercept")
        scaled = all(isinstance(step, StandardScaler | MinMaxScaler | MaxAbsScaler | RobustScaler) for step in before)
        if not (linear and scaled and np.size(last.coef_) == self.width):
            return None
        intercept, slopes = np.ravel(last.intercept_)[0], last.coef_[0]
        for scaler in reversed(before):
            zero, one = scaler.inverse_transform(np.outer([0.0, 1.0], np.ones(self.width)))
            slopes = slopes / (one - zero)
            intercept -= slopes @ zero
        return np.r_[intercept, slopes] * (1 if self.column else -1)

    @property
    def stopped_short(self) -> bool:
        """Its solver used up its iterations."""
        last = list(_steps(self.estimator).values())[-1]
        return bool(np.max(getattr(last, "n_iter_", 0)) >= (getattr(last, "max_iter", None) or np.inf))


class Classifier(Learner):
    """`labels` are the negative and the positive one as the user has them. `params` go to the model's `fit`."""

    in_order = True

    def __init__(
        self, estimator: Any, labels: Any = (0, 1), params: Mapping[str, Any] | None = None, rows: int = 0
    ) -> None:
        self.estimator, self.labels, self.params, self.rows = estimator, np.asarray(labels), params or {}, rows
        last = list(_steps(estimator).values())[-1]
        self.takes_weights = get_weight_parameter_name(estimator) is not None
        self.has_intercept = "fit_intercept" in last.get_params()
        self.has_own_weights = bool(_weight_parameters(estimator))
        self.name, self.token = type(last).__name__, uuid.uuid4().hex  # the token tells its fits apart in a store

    @property
    def penalised(self) -> bool:
        own = list(_steps(self.estimator).values())[-1].get_params()
        return own.get("penalty", "l2") not in (None, "none") and own.get("C") != np.inf and own.get("alpha") != 0

    @property
    def fits_intercept(self) -> bool:
        return bool(list(_steps(self.estimator).values())[-1].get_params().get("fit_intercept"))

    @property
    def engine(self) -> Learner:
        """What trains it: for ndsviz's own model the engine's solver, which also takes offsets."""
        return self.estimator._ndsviz_learner() if hasattr(self.estimator, "_ndsviz_learner") else self

    def matrix(self, x: Matrix) -> Matrix:
        """The features as `engine` needs them."""
        from sklearn.utils import check_array

        if not self.engine.linear:
            return x
        x = check_array(x, accept_sparse="csr", dtype=np.float64)
        return sparse.csr_array(x) if sparse.issparse(x) else x

    def fit(self, task: Task) -> Fitted:
        from sklearn import config_context, get_config

        labels = _select_labels(self.estimator, self.labels)
        model, y = fresh(self.estimator), labels[task.y.astype(int)]
        route, last = list(_steps(model).items())[-1]
        if not task.intercept:
            last.set_params(fit_intercept=False)
        if not task.own_weights and self.has_own_weights:
            model.set_params(**{name: None if "class" in name[-12:] else 1 for name in _weight_parameters(model)})
        params = {
            name: take(value, task.index) if task.index is not None and has_rows(name, value, self.rows) else value
            for name, value in self.params.items()
        }
        # The engine's own weights need no request from the user, so routing is on only for parameters of theirs.
        routed = get_config()["enable_metadata_routing"] and bool(params)
        weight_name = "sample_weight" if routed else get_weight_parameter_name(model) or ""
        if np.any(task.weight != 1):
            params[weight_name] = task.weight * params.get(weight_name, 1)
        if task.groups is not None and _takes_groups(model if routed else last, routed):
            params["groups" if routed else f"{route}groups"] = task.groups
        if early_stopping.has_validation_set(params):
            if labels is not self.labels:
                params |= early_stopping.encode_eval_set_labels(params, self.labels)
            params |= _match_validation_sets(model, params, labels, y, params.get(weight_name), routed)
        with config_context(enable_metadata_routing=routed):
            model.fit(_readable(model, task.x), y, **{name: _readable(model, each) for name, each in params.items()})
        width = (task.x.shape if hasattr(task.x, "shape") else np.shape(task.x[:1]))[-1]
        fitted_model = getattr(model, "best_estimator_", model)
        own_weight = _compute_class_weight_ratio(fitted_model, labels, y, params.get(weight_name))
        return Fitted(model, _column(model, labels), own_weight, width, _returns_margins(model, task))


def _select_labels(model: Any, labels: np.ndarray) -> np.ndarray:
    """Return the labels to fit with: the user's own, or 0 and 1 for XGBoost, which accepts no others."""
    if set(labels.tolist()) == {0, 1}:
        return labels
    base_classes = type(_get_final_estimator(model)).__mro__
    is_xgboost = any(base_class.__module__.partition(".")[0] == "xgboost" for base_class in base_classes)
    return np.array([0, 1]) if is_xgboost else labels


def _get_final_estimator(model: Any) -> Any:
    """Return the classifier inside any pipelines and meta-estimators."""
    last_step = list(_steps(model).values())[-1]
    inner_estimator = last_step.get_params(deep=False).get("estimator")
    return last_step if inner_estimator is None else _get_final_estimator(inner_estimator)


def _match_validation_sets(
    model: Any, params: dict[str, Any], labels: np.ndarray, y: np.ndarray, weight: np.ndarray | None, routed: bool
) -> dict[str, Any]:
    """Return the fit parameters that give the validation sets in `params` the class mix of the labels `y`."""
    booster = _get_final_estimator(model)
    mix = early_stopping.TrainingMix(
        labels=labels,
        is_positive=y == labels[1],
        sample_weight=np.ones(len(y)) if weight is None else np.asarray(weight, dtype=float),
        class_weight_ratio=_compute_class_weight_ratio(booster, labels, y, weight),
    )
    matched_params = early_stopping.match_validation_sets(booster, params, mix)
    if routed:
        booster.set_fit_request(**dict.fromkeys(matched_params, True))
    return matched_params


def _returns_margins(model: Any, task: Task) -> bool:
    """Return whether the fitted model's `predict_proba` gives margins for a sample of its training rows."""
    class_indices = [np.flatnonzero(task.y == label) for label in (0, 1)]
    probe_indices = np.concatenate([indices[:: len(indices) // PROBE_ROW_COUNT + 1] for indices in class_indices])
    return detect_margin_output(model, _readable(model, take(task.x, probe_indices)))


def _compute_class_weight_ratio(model: Any, labels: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> float:
    """Return the weight that the model's parameters give a positive, over that of a negative."""
    sorted_ratio = _own_weight(model, y, weight)
    return sorted_ratio if labels[1] > labels[0] else 1 / sorted_ratio


def _column(model: Any, labels: np.ndarray) -> int:
    """Of the positive label among the model's scores. Its classes need not be sorted, nor of the labels' type."""
    classes = np.asarray(getattr(model, "classes_", ())).tolist()
    for spelled in (lambda each: each), str:
        if spelled(labels.tolist()[1]) in (known := list(map(spelled, classes))):
            return known.index(spelled(labels.tolist()[1]))
    return int(labels[1] > labels[0])


def _own_weight(model: Any, y: np.ndarray, weight: np.ndarray | None) -> float:
    """The weight that the model's parameters give the second of the sorted classes, over that of the first."""
    if not (parameters := _weight_parameters(model)):
        return 1.0  # before the imports, which most models would not otherwise pay for

    from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import LinearSVC
    from sklearn.utils.class_weight import compute_class_weight

    second = 1.0
    for name, value in parameters.items():
        if name.endswith("scale_pos_weight"):
            second *= value
            continue
        owner = model.get_params()[name.rpartition("__")[0]] if "__" in name else model
        # These balance the classes' weights. Others, and LightGBM, balance their rows.
        weighs = isinstance(owner, LogisticRegression | LinearSVC | RandomForestClassifier | ExtraTreesClassifier)
        rule = "balanced" if isinstance(value, str) else value
        pair = compute_class_weight(rule, classes=np.unique(y), y=y, sample_weight=weight if weighs else None)
        second *= pair[1] / pair[0]
    return float(second)


def get_weight_parameter_name(model: Any) -> str | None:
    """The name under which its `fit` takes sample weights, if it does. A search passes them on to its model."""
    *before, (route, last) = _steps(model).items()
    arguments, inner = signature(last.fit).parameters, last.get_params(deep=False).get("estimator")
    if any(hasattr(step, "fit_resample") for _, step in before):
        return None  # a sampler changes the rows, but not the weights that were meant for them
    if "sample_weight" in arguments:
        return f"{route}sample_weight"
    if not any(each.kind is Parameter.VAR_KEYWORD for each in arguments.values()):
        return None
    if any(
        get_weight_parameter_name(each) != "sample_weight"
        for _, each in getattr(last, "estimators", ())
        if each != "drop"
    ):
        return None  # a stack or a vote hands them to each of its models under that one name
    name = "sample_weight" if inner is None else get_weight_parameter_name(inner)
    return name and route + name


def _takes_groups(model: Any, routed: bool) -> bool:
    from sklearn.model_selection._search import BaseSearchCV
    from sklearn.utils.metadata_routing import get_routing_for_object

    if routed:
        return bool(get_routing_for_object(model).consumes("fit", ["groups"]))
    if isinstance(model, BaseSearchCV) and hasattr(model.cv, "split"):  # scikit-learn's others warn of any groups
        own = not type(model.cv).__module__.startswith("sklearn")
        return own or bool(get_routing_for_object(model.cv).consumes("split", ["groups"]))
    return "groups" in signature(model.fit).parameters


def has_rows(name: str, value: Any, rows: int) -> bool:
    """Whether a fit parameter has a value for each training row. Validation rows may be as many by chance."""
    size = value.shape[:1] if hasattr(value, "shape") else (len(value),) if isinstance(value, list) else ()
    return size == (rows,) and rows > 0 and not {"val", "eval"} & set(name.split("_"))


def _readable(model: Any, value: Any) -> Any:
    """LightGBM and CatBoost read categories from pandas alone, and can crash the process on any in a polars frame."""
    if type(value) in (list, tuple) and len(value) < 10:  # such as an `eval_set`
        return type(value)(_readable(model, each) for each in value)
    if not hasattr(value, "to_dummies") or all(kind.is_numeric() for kind in getattr(value, "dtypes", ())):
        return value
    first = next(iter(_steps(model).values()))
    parts = [first, *first.get_params().values()] if hasattr(first, "predict") else []
    fit_keywords = {name for part in parts if hasattr(part, "fit") for name in signature(part.fit).parameters}
    if fit_keywords & {"categorical_feature", "cat_features"}:
        return value.to_pandas()
    return value


def _steps(model: Any, route: str = "") -> dict[str, Any]:
    """The steps of nested pipelines, or else the model itself, by the prefix of their parameters."""
    from sklearn.pipeline import Pipeline

    if not isinstance(model, Pipeline):
        return {route: model}
    return {key: step for name, each in model.steps for key, step in _steps(each, f"{route}{name}__").items()}


def _weight_parameters(model: Any) -> dict[str, Any]:
    """The class weights that the model declares. Whether they shift its scores, only unseen rows can tell."""
    from sklearn.calibration import CalibratedClassifierCV

    route, last = list(_steps(model).items())[-1]
    own = last.get_params(deep=False)
    found = {key: own[key] for key in ("class_weight", "scale_pos_weight") if own.get(key) is not None}
    calibrates = isinstance(last, CalibratedClassifierCV) or getattr(last, "calibrates", False)
    if own.get("estimator") is not None and not calibrates:
        found |= {f"estimator__{key}": value for key, value in _weight_parameters(own["estimator"]).items()}
    return {route + key: value for key, value in found.items()}
