"""A data frame and a model from Python, as the table and the classifier that the pages take."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer

from ndsviz.data import description
from ndsviz.data.description import Description
from ndsviz.data.table import Roles, Table
from ndsviz.engine.classifier import Classifier
from ndsviz.engine.learner import Task
from ndsviz.engine.rows import Matrix, take
from ndsviz.errors import FitFailure, Problem
from ndsviz.files.dataframes import column_of, frame_of, require_loaded
from ndsviz.files.frame import Frame
from ndsviz.library import as_classifier
from ndsviz.words import listing, quoted

TRIAL_ROW_COUNT = 300  # Rows of each class.
# How NumPy, pandas, scikit-learn and the boosters reject text, categories, dates and missing values.
DATA_TYPE_MESSAGES = (
    "could not convert",
    "cannot convert",
    "cannot cast",
    "could not be promoted",
    "must be a string or a real number",
    "must be int, float",
    "has dtype 'category'",
    "is expected to have a cardinality",
    "contains nan",
    # XGBoost names only the Arrow type of a polars column.
    "datatype(",
    "timestamptype(",
)
PARAMETERS = f"""\
frame : pandas or polars data frame
    One row for each case. Its types are trusted: text is not read as numbers or dates.
target : str
    The column that holds the outcome.
model : classifier, optional
    Every page retrains it. It gets the frame's columns, less ids and constants; if it rejects their types or
    missing values, it gets text as categories, and failing that, numbers.
{description.PARAMETERS}
{description.OUTCOME}
true_rate : float, optional
    In place of `kept`: the share of positives before that sampling.
drop : str or sequence of str, optional
    Columns to leave out.
keep : str or sequence of str, optional
    Columns to use even though they look like ids, and whose levels the pages may list."""


def table_and_model(
    frame: Any,
    target: str,
    model: Any,
    rows: Description,
    true_rate: float | None,
    drop: str | Sequence[str],
    keep: str | Sequence[str],
) -> tuple[Table, Classifier | None]:
    require_loaded("frame", frame)
    if not (hasattr(frame, "shape") and hasattr(frame, "columns")):
        raise Problem(f"frame must be a pandas or polars data frame, not {type(frame).__name__}.")
    columns, named = frame_of(frame).columns, {role: str(name) for role, name in rows.named(frame).items()}
    arrays = {role: each for role, each in rows.given.items() if role not in named}
    for role in arrays:  # a table takes its roles as columns
        named[role] = f"{role} (given)"
        columns[named[role]] = column_of(rows.values(role, frame, frame.shape[0]))
    roles = Roles(
        str(target),
        rows.positive,
        drop=tuple(map(str, np.atleast_1d(drop))),
        keep=tuple(map(str, np.atleast_1d(keep))),
        time=named.get("time"),
        group=named.get("groups"),
        kept=None if rows.kept == 1 else rows.kept,
        true_rate=true_rate,
        weight=named.get("sample_weight"),
    )
    table, classifier = Table(Frame(columns), roles), None
    table.description = replace(table.description, **arrays)
    names = {str(name): name for name in frame.columns}
    if model is not None:
        classifier = as_classifier(model, frame[names[table.target]], table.labels)
        if not classifier.engine.linear:
            table.native = _select_feature_format(classifier, table, frame[[names[name] for name in table.features]])
    return table, classifier


def _select_feature_format(classifier: Classifier, table: Table, native: Matrix) -> Matrix | None:
    """Return the frame as it is, or with text as categories, or None for the encoded features.

    The next format is tried only if the model rejects a data type or a missing value. Any other error is the model's
    own, and is raised at once.
    """
    pandas_frame = native if hasattr(native, "iloc") else native.to_pandas()
    text_columns = pandas_frame.select_dtypes(["object", "string"]).columns
    formats: dict[str, Matrix | None] = {"the frame as it is": native}
    if pandas_frame is not native or len(text_columns):
        formats["text as categories"] = pandas_frame.astype(dict.fromkeys(text_columns, "category"))
    if not _selects_columns(classifier):
        formats["encoded numbers"] = None

    failures: list[FitFailure] = []
    for format_name, x in formats.items():
        try:
            _fit_trial(classifier, table, x)
        except Problem:
            raise
        except Exception as error:  # Libraries have their own exception classes.
            failure = FitFailure.of(f"On {format_name} it raised", error)
            failures.append(failure)
            cause = error
            if not any(message in str(error).lower() for message in DATA_TYPE_MESSAGES):
                break
        else:
            return x

    sentences = ["The model cannot be fitted to this table."]
    if table.left_out:
        sentences.append(f"It was not given {listing(map(quoted, table.left_out))}: name in keep= any that it needs.")
    raise Problem(" ".join([*sentences, *map(str, failures)])) from cause


def _selects_columns(classifier: Classifier) -> bool:
    """Return whether the model has a `ColumnTransformer`, whose selection would mean other columns once encoded."""
    return any(isinstance(component, ColumnTransformer) for component in classifier.estimator.get_params().values())


def _fit_trial(classifier: Classifier, table: Table, x: Matrix | None) -> None:
    """Fit and predict a few rows of each class, in the format `x`, or encoded if that is None."""
    if x is None:
        encoded = table.dataset(0).train
        x = encoded.x
        y = encoded.y
        row_indices = np.arange(len(y))
        positions = np.empty(0, dtype=int)
    else:
        y = table.y
        row_indices = table.index
        columns = (table.frame.columns[name] for name in table.features)
        # The first missing value of each column is included, because the first rows may have none.
        positions = np.array([np.isnan(column.values[row_indices]).argmax() for column in columns], dtype=int)
    positions = np.union1d(positions, np.r_[np.flatnonzero(y)[:TRIAL_ROW_COUNT], np.flatnonzero(~y)[:TRIAL_ROW_COUNT]])
    trial_x = take(x, row_indices[positions])
    groups = np.arange(len(positions)) if table.roles.group else None
    with warnings.catch_warnings(action="ignore"):
        model = classifier.fit(Task(trial_x, y[positions], np.ones(len(positions)), groups=groups))
        model.logits(trial_x)
