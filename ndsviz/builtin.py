"""What the dashboard's model has and scikit-learn lacks, as estimators for the code that ndsviz hands out."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from ndsviz.data.description import features
from ndsviz.data.encoding import Encoding
from ndsviz.data.labels import two_classes
from ndsviz.data.weighting import validate_weights
from ndsviz.engine.learner import Task
from ndsviz.engine.logistic import Logistic
from ndsviz.engine.newton import sigmoid
from ndsviz.errors import Problem
from ndsviz.files.dataframes import as_categories, column_of, parsed
from ndsviz.files.frame import Column
from ndsviz.files.precision import reduce_precision
from ndsviz.words import quoted


class LogisticModel(ClassifierMixin, BaseEstimator):
    """The dashboard's logistic regression for two classes, solved exactly by Newton's method.

    Inside `DownsampledClassifier` it is fitted with an offset for each row, which is how prior correction
    undoes the hard negatives' unequal chances.

    Parameters
    ----------
    penalty : {"l2", "l1", "none"}, default="l2"
        Above 500 features, only "l2".
    C : float, default=1.0
        The inverse strength of the penalty, as in scikit-learn.
    penalize_intercept : bool, default=False
        Shrink the intercept like any coefficient.

    Attributes
    ----------
    classes_, coef_, intercept_
        As in scikit-learn's `LogisticRegression`.
    """

    def __init__(self, penalty: str = "l2", C: float = 1.0, penalize_intercept: bool = False) -> None:
        self.penalty = penalty
        self.C = C
        self.penalize_intercept = penalize_intercept

    def _ndsviz_learner(self) -> Logistic:
        if self.penalty not in ("l2", "l1", "none") or not self.C > 0:
            raise Problem(f"penalty must be 'l2', 'l1' or 'none' and C above 0, not {self.penalty!r} and {self.C!r}.")
        return Logistic(self.penalty, self.C, self.penalize_intercept)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to `X`, which holds numbers, and the labels `y`, with a `sample_weight` for each row if there is one."""
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        classes, _ = two_classes(y)
        weight = validate_weights(_check_sample_weight(sample_weight, X), y == classes[1])
        task = Task(sparse.csr_array(X) if sparse.issparse(X) else X, (y == classes[1]).astype(float), weight)
        return self._with_line(self._ndsviz_learner().fit(task).line, classes)

    def _with_line(self, line: np.ndarray, labels: np.ndarray) -> Self:
        """`line` gives the log-odds of the second of `labels`."""
        line = line if labels[0] < labels[1] else -line
        self.classes_, self.intercept_, self.coef_ = np.sort(labels), line[:1], line[None, 1:]
        self.n_features_in_ = len(line) - 1
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The log-odds of `classes_[1]` for each row of `X`."""
        check_is_fitted(self)
        return validate_data(self, X, accept_sparse="csr", reset=False) @ self.coef_[0] + self.intercept_[0]

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of `classes_` for each row of `X`."""
        return sigmoid(np.outer(self.decision_function(X), [-1.0, 1.0]))

    def predict(self, X: Any) -> np.ndarray:
        """The likelier class for each row of `X`."""
        second = self.decision_function(X) > 0
        return self.classes_[second.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class, tags.input_tags.sparse = False, True
        return tags


class Encoder(TransformerMixin, BaseEstimator):
    """A data frame's columns as the features that the dashboard makes of a table.

    Numbers and dates are standardised, and their missing values get the median and a feature of their own.
    Categories are set against their commonest level, and rare or unseen levels share one feature.

    Parameters
    ----------
    columns : sequence of str
        The columns to use. Any others are ignored.
    categories : sequence of str, default=()
        Those of `columns` that are categories. The others are numbers or dates, or their plain texts.
    fold_case : bool, default=False
        Take categories as they are taken from a file: whatever their letter case and padding, and with an empty
        text or a word such as NULL for a missing value.
    dense : bool, default=False
        Never give a sparse matrix, for a model that takes none.
    """

    _format = 1  # `fit` sets the current format, so this applies to pickles that have none

    def __init__(
        self, columns: Sequence[str], categories: Sequence[str] = (), fold_case: bool = False, dense: bool = False
    ) -> None:
        self.columns = columns
        self.categories = categories
        self.fold_case = fold_case
        self.dense = dense

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the medians, scales and levels of the data frame `X`. `y` is not used."""
        self._format = 2
        columns = self._read(X := features(X))
        self._texts = {name: each.kind == "text" for name, each in columns.items() if each.gaps < X.shape[0]}
        self.encoding_ = Encoding.learn(self._typed(columns), np.arange(X.shape[0]))
        return self

    def transform(self, X: Any) -> Any:
        """The features of the data frame `X`, as an array or a sparse matrix."""
        check_is_fitted(self)
        columns = self._read(X := features(X))
        for name in self._texts.keys() & set(self.categories):
            if self._texts[name] != (columns[name].kind == "text") and columns[name].gaps < X.shape[0]:
                was = "text" if self._texts[name] else "numbers"
                raise Problem(f"{quoted(name)} held {was} when this was fitted, and 007 is not 7. Load it as {was}.")
        matrix = self.encoding_.matrix(self._typed(columns), np.arange(X.shape[0]))
        return matrix.toarray() if self.dense and sparse.issparse(matrix) else matrix

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The name of each feature. `input_features` is not used."""
        return np.array(self.encoding_.names, dtype=object)

    def _read(self, X: Any) -> dict[str, Column]:
        if not hasattr(X, "columns") and X.shape[1:] == (len(self.columns),):
            X = dict(zip(self.columns, X.T, strict=True))
        labels = {str(each): each for each in (X if isinstance(X, dict) else getattr(X, "columns", ()))}
        for name in set(self.columns) - labels.keys():
            raise Problem(f"X must be a data frame with the column {quoted(name)}.")
        columns = {name: column_of(X[labels[name]]) for name in self.columns}
        if self._format == 1:
            return {name: reduce_precision(column, name in self.categories) for name, column in columns.items()}
        return columns

    def _typed(self, columns: dict[str, Column]) -> dict[str, Column]:
        found = {}
        for name, column in columns.items():
            found[name] = column = as_categories(column, self.fold_case) if name in self.categories else parsed(column)
            # Other texts would be read by a guess, which the other rows of a batch could change.
            plain = column.kind != "text" and not (column.doubt or column.unreadable or column.convention == "comma")
            if not (plain or name in self.categories):
                raise Problem(f"{quoted(name)} must hold numbers or dates. Load a file with ndsviz.read_table.")
        return found
