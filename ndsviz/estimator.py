"""The engine's sampling and corrections, around any scikit-learn classifier."""

import warnings
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.utils import Tags, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from ndsviz.data import description
from ndsviz.data.description import Description, numbers, vector, weights, without
from ndsviz.data.labels import Classes, two_classes
from ndsviz.data.repeated_rows import inspect_repeated_rows
from ndsviz.engine import checks
from ndsviz.engine.classifier import Classifier, Fitted, get_weight_parameter_name, has_rows, logits_of
from ndsviz.engine.corrected_columns import require_uncorrected
from ndsviz.engine.duplicates import hash_rows
from ndsviz.engine.newton import sigmoid
from ndsviz.engine.pipeline import Plan, Predictor, Trainer
from ndsviz.engine.rows import Rows, take
from ndsviz.engine.sampling import Balanced
from ndsviz.engine.splitting import seed_of
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.errors import CalibrationWarning, Problem
from ndsviz.files.dataframes import require_loaded
from ndsviz.numpydoc import sharing
from ndsviz.studies.auto_correction import train_with_auto_correction
from ndsviz.words import how_far, quoted

AUTO = "auto"


@sharing(outcome=description.OUTCOME)
class DownsampledClassifier(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """Train on every positive and a sample of the negatives, and predict true probabilities.

    Parameters
    ----------
    estimator : classifier, default=None
        By default `LogisticRegression()`.
    ratio : float or "balanced", default="balanced"
        Keep 1 negative in this many, or as many as there are positives. An aggregated table keeps every row.
    strategy : str, default="auto"
        "auto" tries the formula on a quarter of the rows that a first fit has not seen, or with few positives on
        cross-validated predictions. Where it holds, the result is that of "prior" on all rows; elsewhere it is
        calibrated as by "platt". Any strategy of the dashboard can be named instead, and warns if it is plainly off.
        "prior" also undoes a declared `class_weight` or `scale_pos_weight`; strategies that set their own weights
        switch those off.
    sampler : str, default="undersample"
        Or "hard", "uniform", "groups", "oversample", "smote" or "nearmiss".
    positive_weight : float or "balanced", default=1
        The training weight of a positive when a negative weighs 1, which the correction undoes.
    {outcome}
    random_state : int, RandomState or None, default=None
        Fixes the sample and the calibration rows.

    Attributes
    ----------
    estimator_ : classifier
        The fitted model, whose own scores are the raw ones.
    strategy_ : str
        The strategy that was used.
    beta_ : float
        The share of the negatives that was kept, `kept` included.
    positive_label_ : label
        The class whose rows were all kept.

    Examples
    --------
    >>> random = np.random.default_rng(0)
    >>> X = random.normal(size=(50_000, 1))
    >>> y = X[:, 0] + random.logistic(size=50_000) > 3
    >>> model = DownsampledClassifier(ratio=10, random_state=0).fit(X, y)
    >>> model.strategy_, round(model.beta_, 2), round(float(model.predict_proba(X)[:, 1].mean() / y.mean()), 1)
    ('prior', 0.1, 1.0)
    """

    calibrates = True  # so that a wrapper around this one does not undo the inner model's weights again
    __metadata_request__fit: ClassVar = dict.fromkeys(["sample_weight", "groups", "time", "calibration"], True)

    def __init__(
        self,
        estimator: Any = None,
        *,
        ratio: float | Balanced = "balanced",
        strategy: str = AUTO,
        sampler: str = "undersample",
        positive_weight: float | Balanced = 1,
        kept: float = 1.0,
        positive: Any = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.ratio = ratio
        self.strategy = strategy
        self.sampler = sampler
        self.positive_weight = positive_weight
        self.kept = kept
        self.positive = positive
        self.random_state = random_state

    @sharing(rows=description.PARAMETERS)
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        time: Any = None,
        calibration: Any = None,
        **params: Any,
    ) -> Self:
        """Sample, train and correct.

        Parameters
        ----------
        X : data frame, array, sparse matrix or list
            The features, which go to the model as they are.
        y : array-like
            Two labels.
        {rows}
        calibration : array-like of bool or str, optional
            For "platt" and "isotonic": the rows to calibrate on, or the name of the column that marks them. Give it
            if you set those aside before you sampled the others yourself. By default a quarter of the rows.
        **params
            For the model's `fit`; those with a value for each row are sampled with the rows. Validation rows,
            such as an `eval_set`, are weighted to the class mix of the training sample, because early stopping
            sees the raw scores.

        Returns
        -------
        self
        """
        plan = Plan(self.ratio, self.sampler, self.strategy, self.positive_weight).checked(AUTO)
        described = Description(groups, time, sample_weight, self.kept, self.positive, calibration=calibration)
        require_loaded("X", X)
        require_loaded("y", y)
        table, self._not_features = X, list(described.named(X).values())
        X = without(X, self._not_features)
        validate_data(self, X, y, skip_check_array=True)
        X = X if hasattr(X, "shape") or isinstance(X, list) else np.asarray(X)
        X, y = indexable(X, column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True))
        self._check_dropped_rows_too(X)
        labels = self._negative_and_positive(y)
        if params and get_config()["enable_metadata_routing"]:
            params = process_routing(self, "fit", **params).estimator.fit

        rows, params = self._build_rows(table, X, y == labels[1], described, params)
        split_fields = {name: values for name in ("group", "time") if (values := getattr(rows, name)) is not None}
        repeated_rows = inspect_repeated_rows(
            partial(hash_rows, rows.x), rows.y, rows.weight, split_fields, is_rate_stated=self.kept != 1
        )
        if repeated_rows.copy_groups is not None:
            rows = replace(rows, group=repeated_rows.copy_groups)
        is_aggregated = repeated_rows.cells is not None
        if is_aggregated:
            plan = plan._replace(ratio=1)  # Dropping a row would drop all negatives of its cell.

        classifier = Classifier(self._unfitted(), labels, params, len(rows.y))
        trainer = Trainer(replace(rows, x=classifier.matrix(rows.x)), classifier.engine, seed_of(self.random_state))
        if self.strategy == AUTO:
            self.strategy_, predictor = train_with_auto_correction(trainer, plan, is_aggregated)
        else:
            self.strategy_, predictor = self.strategy, trainer.train(plan)
        self._check_level(predictor)

        self._returns_margins = isinstance(predictor.model, Fitted) and predictor.model.returns_margins
        if isinstance(model := predictor.model, Fitted):
            self.estimator_, self._column = model.estimator, model.column
        else:
            self.estimator_ = clone(self.estimator)._with_line(model.line, labels)
            self._column = int(labels[1] > labels[0])
            if hasattr(self, "feature_names_in_"):
                self.estimator_.feature_names_in_ = self.feature_names_in_
        self.beta_, self.correction_ = predictor.counts.beta, predictor.correction
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The corrected probabilities.

        Parameters
        ----------
        X : data frame, array, sparse matrix or list
            Columns that `fit` was told are no features may be there or not.

        Returns
        -------
        ndarray
            A column for each of `classes_`.
        """
        check_is_fitted(self, "correction_")
        require_loaded("X", X)
        X = without(X, self._not_features)
        logits = self.correction_(logits_of(self.estimator_, X, self._column, self._returns_margins))
        validate_data(self, X, skip_check_array=True, reset=False)
        return sigmoid(np.outer(logits, np.where(self.classes_ == self.positive_label_, 1.0, -1.0)))

    def predict(self, X: Any) -> np.ndarray:
        """The likelier class of each row of `X`, by the corrected probabilities."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def correction_code(self, score: str = "score") -> dict[str, str]:
        """The correction alone, to put behind `estimator_` wherever that is served. It needs no ndsviz.

        Parameters
        ----------
        score : str, default="score"
            The column that holds the raw model's scores.

        Returns
        -------
        dict
            "Python" adds the corrected column to a pandas data frame `df`. "DuckDB" and "Spark SQL" add it to a
            table `scores`. Each starts by saying which of the raw model's outputs it needs.
        """
        from ndsviz.present.formulas import Fix, code
        from ndsviz.scores.recipe import Recipe

        check_is_fitted(self, "correction_")
        require_uncorrected(score)
        if self._returns_margins:
            scale = "logit"
            output = f"the margin that predict_proba(X) gives for classes_[1]{'' if self._column else ', negated'}"
        elif hasattr(self.estimator_, "predict_proba"):
            scale, output = "probability", f"predict_proba(X)[:, {self._column}]"
        else:
            scale, output = "logit", f"decision_function(X){'' if self._column else ', negated'}"
        first = f"{quoted(score)} is the raw model's score for the label {quoted(self.positive_label_)}: {output}."
        return code(Fix((self.correction_,), Recipe(score, scale=scale), (first,)))

    def get_metadata_routing(self) -> MetadataRouter:
        fit = MethodMapping().add(caller="fit", callee="fit")
        return MetadataRouter(owner=self).add_self_request(self).add(estimator=self._unfitted(), method_mapping=fit)

    def __sklearn_tags__(self) -> Tags:
        tags, model = super().__sklearn_tags__(), self._unfitted()
        tags.classifier_tags.multi_class = False
        if hasattr(model, "__sklearn_tags__"):
            tags.input_tags = get_tags(model).input_tags
        else:
            tags.input_tags.allow_nan = True  # it has not said, so it is left to check for itself
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Fill in the attributes that pickles of formats 1 to 3 lack."""
        added: dict[str, Any] = {"sampler": "undersample", "positive_weight": 1, "kept": 1.0, "positive": None}
        if "correction_" in state:
            column = int(state["classes_"][1] == state["positive_label_"])
            added |= {"strategy_": state["strategy"], "_not_features": [], "_column": column, "_returns_margins": False}
        super().__setstate__(added | state)

    def _unfitted(self) -> Any:
        return LogisticRegression() if self.estimator is None else self.estimator

    def _build_rows(
        self, table: Any, X: Any, is_positive: np.ndarray, roles: Description, params: dict[str, Any]
    ) -> tuple[Rows, dict[str, Any]]:
        """Return the rows of non-zero weight with their roles, and the fit parameters for those rows."""
        row_count = len(is_positive)
        splitter = roles.splitter(table, row_count)
        weight = roles.weights(table, is_positive)
        params = dict(params)
        # A pipeline's `step__sample_weight` means the same, and validation rows need it too.
        step_weight = params.pop(get_weight_parameter_name(self._unfitted()) or "", None)
        if step_weight is not None:
            step_weight = numbers("sample_weight", vector("sample_weight", step_weight, row_count))
            weight = weights(step_weight if weight is None else step_weight * weight, is_positive, self.kept)
        indices: np.ndarray | slice = slice(None)
        if weight is not None and not weight.all():
            indices = np.flatnonzero(weight)
            X = take(X, indices)
            weight = weight[indices]
            is_positive = is_positive[indices]
            params = {
                name: take(value, indices) if has_rows(name, value, row_count) else value
                for name, value in params.items()
            }
        fields = splitter.fields(indices) if splitter else {}
        if roles.calibration is not None:
            fields["calibration"] = self._marked(roles.values("calibration", table, row_count))[indices]
        return Rows(X, is_positive, beta=float(self.kept), weight=weight, **fields), params

    def _marked(self, calibration: Any) -> np.ndarray:
        if self.strategy == AUTO or not STRATEGIES[self.strategy].holdout:
            raise Problem(f"calibration is for strategy='platt' or 'isotonic', not {self.strategy!r}.")
        marks = numbers("calibration", calibration)
        if set(np.unique(marks)) != {0, 1}:
            raise Problem("calibration must be True for some rows, and False for all others.")
        return marks == 1

    def _check_level(self, predictor: Predictor) -> None:
        if STRATEGIES[self.strategy_].holdout:
            return
        if not checks.probabilistic(predictor):
            raise Problem("The estimator has no predict_proba, so it needs strategy='auto', 'platt' or 'isotonic'.")
        if self.strategy != "none" and (ratio := checks.plainly_off(predictor)):
            remedy = "Give it more positives" if self.strategy == AUTO else "strategy='auto' measures and calibrates"
            message = f"With {self.strategy_!r} this model's mean prediction is at least {how_far(ratio)}. {remedy}."
            warnings.warn(message, CalibrationWarning, stacklevel=3)

    def _check_dropped_rows_too(self, X: Any) -> None:
        """A bad value should not pass just because its row is not sampled. Composite models may accept anything."""
        accepts = get_tags(self).input_tags
        composite = any("__" in name for name in self._unfitted().get_params())
        if isinstance(X, np.ndarray) and not (composite or accepts.allow_nan or accepts.string):
            check_array(X, estimator=self)

    def _negative_and_positive(self, y: np.ndarray) -> np.ndarray:
        self.classes_, sizes = two_classes(y)
        classes, sampled = Classes("y", [str(each) for each in self.classes_], sizes.tolist()), self.kept != 1
        if self.positive is None and not sampled and classes.guess() is None:
            at = int(sizes[1] <= sizes[0])  # in a tie of unsampled rows, either choice predicts the same truth
        else:
            at = classes.positive(self.positive, sampled=sampled)
        self.positive_label_ = self.classes_[at]
        return self.classes_[[1 - at, at]]
